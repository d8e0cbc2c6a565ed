//! Eyes named on the command line, loaded with a progress bar and an account on stderr.

use std::io;
use std::path::Path;

use super::engine::progress;
use super::{print, warn};
use crate::population::{self, Gallery, LoadOptions, Population, Written};
use crate::printable::shown;
use crate::scenario::{self, Eyes, Options};

/// The eyes of a scenario file, of a built-in scenario, or of the files at `source`.
pub(super) fn population(source: &Path) -> anyhow::Result<Population> {
    let from_files = |path: &Path, options| Ok(Population::loaded(gallery(path, &options)?.into()));
    let is_scenario = match source.extension() {
        Some(extension) => extension.eq_ignore_ascii_case("ron"),
        None => !source.exists(),
    };
    if !is_scenario {
        return from_files(source, LoadOptions::default());
    }
    let scenarios = scenario::find(source)?;
    let [scenario] = &scenarios[..] else {
        let names: Vec<_> = scenarios
            .iter()
            .map(|scenario| shown(scenario.name()))
            .collect();
        anyhow::bail!(
            "that is a group of scenarios; name one of {}",
            names.join(", ")
        );
    };
    match &scenario.population {
        Eyes::Synthetic(_) => Ok(scenario.population(&Options::default())?),
        &Eyes::Files {
            ref path,
            rows,
            columns,
            ..
        } => from_files(
            &source.with_file_name("").join(path),
            LoadOptions {
                rows,
                columns,
                ..LoadOptions::default()
            },
        ),
    }
}

/// Loads files, and says what was understood.
fn gallery(path: &Path, options: &LoadOptions) -> anyhow::Result<Gallery> {
    let progress = progress();
    let loaded = population::load(path, options, &|done, total| {
        progress("Loading", done, total)
    })?;
    warn(&loaded.notes.join("\n"));
    Ok(loaded.gallery)
}

/// Says on stdout what an archive holds.
pub(super) fn report_written(out: &Path, written: Written) -> io::Result<()> {
    let arrays = if written.responses {
        "code, mask, eye, response"
    } else {
        "code, mask, eye"
    };
    print(&format!(
        "wrote {} (templates: {}; arrays: {arrays})\n",
        shown(out),
        written.templates
    ))
}
