//! The integration tests, in one binary so that they link once.

mod commands;
mod data;
mod drawn_eye;
mod faults;
mod forget;
mod harness;
mod images;
mod invariants;
mod linking;
mod population;
mod refusals;
mod rows;
mod report;
mod shipped;
mod verdict;
