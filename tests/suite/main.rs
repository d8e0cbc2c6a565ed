//! The integration tests, in one binary so that they link once.

mod codes;
mod cohort;
mod combinations;
mod commands;
mod data;
mod docs;
mod drawn_eye;
mod faults;
mod forget;
mod harness;
mod images;
mod invariants;
mod key_binding;
mod knowledge;
mod linking;
mod offline;
mod online;
mod population;
mod protection;
mod refusals;
mod released;
mod report;
mod rows;
mod shipped;
mod verdict;
