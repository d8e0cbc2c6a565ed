//! The integration tests, in one binary so that they link once.

mod harness;
mod shipped;
//! Tests of the library and the command as their users meet them.

mod drawn_eye;
mod images;
