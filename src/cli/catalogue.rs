//! `irisilo list` and `irisilo new`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{print, quoted, warn};
use crate::disk::{clean_up_on_interrupt, write_new};
use crate::printable::shown;
use crate::scenario::built_ins;

/// Start a scenario file from a built-in one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  irisilo new mine.ron\n  irisilo new mine.ron --from replacement"
)]
pub struct Args {
    /// The file to make; `.ron` is added if it has no ending. Without one, the scenario is printed
    file: Option<PathBuf>,
    /// The built-in scenario to copy [default: the one named like the file, or one-silo-breached]
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
}

pub fn list() -> Result<()> {
    let all = built_ins();
    let width = all
        .iter()
        .map(|built_in| built_in.name.len())
        .max()
        .unwrap_or(0);
    Ok(all.iter().try_for_each(|built_in| {
        print(&format!(
            "{:width$}  {}\n",
            built_in.name,
            built_in.question()
        ))
    })?)
}

pub fn new(Args { file, from }: Args) -> Result<()> {
    let all = built_ins();
    let named = |name: &str| all.iter().find(|built_in| built_in.name == name);
    let like_file = file
        .as_ref()
        .and_then(|file| named(file.file_stem()?.to_str()?));
    let built_in = from
        .as_deref()
        .map_or(like_file.or(named("one-silo-breached")), named);
    let built_in = built_in.with_context(|| {
        format!(
            "there is no built-in scenario {:?}; `irisilo list` names them",
            from.unwrap_or_default()
        )
    })?;
    // The copy is there to be changed, and would then fail on the original's digest.
    let text: String = built_in
        .text
        .split_inclusive('\n')
        .filter(|line| !line.trim_start().starts_with("Digest("))
        .collect();
    let Some(mut file) = file else {
        return Ok(print(&text)?);
    };
    if file.extension().is_none() {
        file.set_extension("ron");
    }
    clean_up_on_interrupt()?;
    write_new(&file, &text)
        .with_context(|| format!("{} can't be made, and nothing is overwritten", shown(&file)))?;
    warn(&format!(
        "Copied {}. Edit it, then: irisilo run {}",
        built_in.name,
        quoted(&file.to_string_lossy())
    ));
    Ok(())
}
