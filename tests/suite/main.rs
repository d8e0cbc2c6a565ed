//! The integration tests, in one binary so that they link once.

mod drawn_eye;
mod data;
mod harness;
mod images;
mod shipped;
