//! The integration tests, in one binary so that they link once.

mod data;
mod drawn_eye;
mod forget;
mod harness;
mod images;
mod linking;
mod population;
mod shipped;
