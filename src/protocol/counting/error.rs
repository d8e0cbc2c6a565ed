//! Why a template can't be split as a scenario asks.

use super::Split;
use crate::template::Geometry;

#[derive(Debug, thiserror::Error)]
pub(super) enum SplitError {
    #[error("a grid needs from 1 to {most} rows here, not {rows}")]
    GridRows { rows: usize, most: usize },
    #[error("{silos} silos don't fill a grid of {rows} rows; try {below} or {above}")]
    UnfilledGrid {
        silos: usize,
        rows: usize,
        below: usize,
        above: usize,
    },
    #[error(
        "this division needs at least {fewest} bits, one for each silo, and {geometry} has fewer; \
         use a larger template"
    )]
    TooSmallToDivide { fewest: usize, geometry: Geometry },
    #[error(
        "this division has room for {fewest} to {most} silos in {geometry}, not {silos}: each needs {each}"
    )]
    SilosDontFit {
        silos: usize,
        fewest: usize,
        most: usize,
        geometry: Geometry,
        each: &'static str,
    },
    #[error("there can be at most {most} silos, not {0}", most = Split::MAX_SILOS)]
    TooManySilos(usize),
    #[error("`replicas` must be from 1 to {most} here, not {replicas}")]
    Replicas { replicas: usize, most: usize },
    #[error(
        "`{option}` is for matching in the silos, but here the tally joins the pieces; remove it"
    )]
    NeedsCounts { option: &'static str },
    #[error("blinded counts mean nothing until all are added, so none can be skipped")]
    BlindSkip,
}
