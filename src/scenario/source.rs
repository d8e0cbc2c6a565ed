//! Where scenarios come from: text, files, folders, and those built into the program.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use super::language::{Origin, offer, parse};
use super::{Error, Scenario};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The largest scenario file.
const MAX_BYTES: u64 = 1 << 20;

/// A scenario that comes with the program.
#[derive(Clone, Debug)]
pub struct BuiltIn {
    /// Such as `replacement`, or `paper/block` for one of the group `paper`.
    pub name: String,
    /// The file.
    pub text: &'static str,
}

impl Scenario {
    /// Reads a scenario from text. Its paths are relative to the working folder.
    pub fn parse(text: &str) -> Result<Self, Error> {
        read(text, "scenario".into(), PathBuf::new())
    }

    /// Reads a scenario file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::at(path))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::at(path)(
                "this is larger than the limit of 1 MiB for a scenario file",
            ));
        }
        // UTF-16 without its mark passes for UTF-8, but for its zeros.
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| Error::at(path)("this is not UTF-8 text; save the scenario as UTF-8"))?;
        read(
            &text,
            path.display().to_string(),
            path.parent().map(Into::into).unwrap_or_default(),
        )
    }
}

fn read(text: &str, name: String, folder: PathBuf) -> Result<Scenario, Error> {
    parse(Origin {
        name,
        text: text.trim_start_matches('\u{feff}').into(),
        folder,
        notes: Vec::new(),
    })
}

impl BuiltIn {
    /// The scenario.
    pub fn scenario(&self) -> Result<Scenario, Error> {
        read(self.text, self.name.clone(), PathBuf::new())
    }

    /// The question that it answers: its opening comment.
    pub fn question(&self) -> String {
        let comment = self.text.lines().map_while(|line| line.strip_prefix("// "));
        let comment = comment.collect::<Vec<_>>().join(" ");
        comment
            .split_inclusive('?')
            .next()
            .unwrap_or_default()
            .into()
    }
}

/// Every built-in scenario, by name.
pub fn built_ins() -> Vec<BuiltIn> {
    let files = SHIPPED.files().chain(SHIPPED.dirs().flat_map(Dir::files));
    let built_in = |file: &'static include_dir::File| {
        Some(BuiltIn {
            name: file.path().to_str()?.strip_suffix(".ron")?.into(),
            text: file.contents_utf8()?,
        })
    };
    let mut all: Vec<BuiltIn> = files.filter_map(built_in).collect();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

/// The scenarios that a name stands for: a file, every `.ron` file under a folder, a built-in
/// scenario, or a group of those.
pub fn find(name: impl AsRef<Path>) -> Result<Vec<Scenario>, Error> {
    let path = name.as_ref();
    if path.exists() && !path.is_dir() {
        return Ok(vec![Scenario::load(path)?]);
    }
    let files = if path.is_dir() {
        files_under(path)?
    } else {
        Vec::new()
    };
    if !files.is_empty() {
        return files.iter().map(Scenario::load).collect();
    }
    let (all, name) = (built_ins(), path.to_string_lossy());
    let is_named = |built_in: &&BuiltIn| {
        built_in.name == name || built_in.name.starts_with(&format!("{name}/"))
    };
    let named: Vec<Scenario> = all
        .iter()
        .filter(is_named)
        .map(BuiltIn::scenario)
        .collect::<Result<_, _>>()?;
    if !named.is_empty() {
        return Ok(named);
    }
    if path.is_dir() {
        return Err(Error::at(path)("there is no `.ron` file in this folder"));
    }
    let mut names: Vec<&str> = all
        .iter()
        .filter_map(|built_in| built_in.name.split('/').next())
        .collect();
    names.dedup();
    Err(Error::at(path)(format!(
        "there is no such file, folder or built-in scenario{}",
        offer(&name, &names)
    )))
}

/// Hidden entries, and the copies of scenarios in saved runs further down, are passed over.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_run = || {
            entry.path().join("scenario.ron").exists() && entry.path().join("results.json").exists()
        };
        entry.depth() == 0 || !(entry.file_name().to_string_lossy().starts_with('.') || is_run())
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        let path = entry.map_err(Error::at(folder))?.into_path();
        if path.is_file()
            && path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
        {
            files.push(path);
        }
    }
    Ok(files)
}
