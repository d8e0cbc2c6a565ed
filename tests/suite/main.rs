//! The integration tests, in one binary so that they link once.

mod commands;
mod data;
mod drawn_eye;
mod forget;
mod faults;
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
