//! Which eye a file belongs to, by the conventions of the public data sets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::error::{LoadError, Problem, USE_MANIFEST};
use super::format::Format;

/// A way of naming files.
struct Convention {
    /// The data set, and an example.
    title: &'static str,
    /// Matches the end of a path in upper case, without extensions.
    pattern: Regex,
    /// The eye's name, from the pattern's groups.
    eye: &'static str,
}

const MMU_2: &str = "MMU 2 (010203: subject, eye, capture)";

/// Conventions that tell the side come first, so that no other joins a left eye with a right one.
static CONVENTIONS: LazyLock<[Convention; 6]> = LazyLock::new(|| {
    [
        (
            "CASIA v3 and v4 (S1001L01: subset, subject, side, capture)",
            r"/(S\d{4}[LR])\d\d$",
            "$1",
        ),
        (
            "MMU 1 (1/left/aeval1: subject, side)",
            r"/(\d+)/(?:(L)(?:EFT)?|(R)(?:IGHT)?)/[^/]*$",
            "$1$2$3",
        ),
        (
            "IITD (001/01_L: subject, capture, side)",
            r"/(\d+)/\d\d_([LR])$",
            "$1$2",
        ),
        (
            "CASIA v1 (001_1_2: eye, sitting, capture)",
            r"/(\d+)_\d_\d+$",
            "$1",
        ),
        (
            "UBIRIS v1 (Img_1_1_1: subject, sitting, capture)",
            r"/IMG_(\d+)_\d_\d+$",
            "$1",
        ),
        (MMU_2, r"/(\d{2,3})(0[12])\d\d$", "$1-$2"),
    ]
    .map(|(title, pattern, eye)| Convention {
        title,
        pattern: Regex::new(pattern).expect("valid"),
        eye,
    })
});

/// The part of a path that conventions read.
struct Name {
    /// `/FOLDER/FOLDER/STEM`.
    tail: String,
    /// ICE numbers its TIFF files, and some of those numbers look like MMU 2's.
    tiff: bool,
}

impl Name {
    fn of(path: &Path) -> Self {
        let (mut stem, mut tiff) = (path.to_path_buf(), false);
        while Format::of(&stem).is_some() {
            tiff |= stem
                .extension()
                .is_some_and(|end| end.as_encoded_bytes()[0].eq_ignore_ascii_case(&b't'));
            stem.set_extension("");
        }
        let parts: Vec<_> = stem
            .iter()
            .rev()
            .take(3)
            .map(|part| part.to_string_lossy())
            .collect();
        Self {
            tail: parts
                .iter()
                .rev()
                .flat_map(|part| ["/", part])
                .collect::<String>()
                .to_uppercase(),
            tiff,
        }
    }

    fn stem(&self) -> &str {
        self.tail.rsplit('/').next().unwrap_or_default()
    }
}

impl Convention {
    fn eye(&self, name: &Name) -> Option<String> {
        let groups = self
            .pattern
            .captures(&name.tail)
            .filter(|_| !(name.tiff && self.title == MMU_2))?;
        let mut eye = String::new();
        groups.expand(self.eye, &mut eye);
        Some(eye)
    }
}

/// Whether any convention reads an eye from this path.
pub(super) fn is_conventional(path: &Path) -> bool {
    CONVENTIONS
        .iter()
        .any(|convention| convention.eye(&Name::of(path)).is_some())
}

/// The eye of each path, and the title of the one convention that they all follow.
pub(super) fn eyes(paths: &[&Path]) -> Result<(Vec<String>, &'static str), LoadError> {
    // The subject's folder may be the working directory.
    let whole = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path));
    let names: Vec<Name> = paths.iter().map(|path| Name::of(&whole(path))).collect();
    let followed = |convention: &Convention| {
        Some((
            names
                .iter()
                .map(|name| convention.eye(name))
                .collect::<Option<Vec<_>>>()?,
            convention.title,
        ))
    };
    let (eyes, title) = CONVENTIONS
        .iter()
        .find_map(followed)
        .ok_or_else(|| odd_one_out(paths, &names))?;
    let mut captures = BTreeMap::new();
    for ((path, name), eye) in paths.iter().zip(&names).zip(&eyes) {
        if let Some(other) = captures.insert((eye, name.stem()), path) {
            let cause = format!("by its name it is the same capture as {}", other.display());
            return Err(
                Problem::new(cause, format!("move one of them away, or {USE_MANIFEST}")).at(path),
            );
        }
    }
    match respelled(eyes.iter().map(String::as_str)) {
        Some((at, problem)) => Err(problem.at(paths[at])),
        None => Ok((eyes, title)),
    }
}

fn odd_one_out(paths: &[&Path], names: &[Name]) -> LoadError {
    let followers = |convention: &Convention| {
        names
            .iter()
            .filter(|name| convention.eye(name).is_some())
            .count()
    };
    let best = CONVENTIONS
        .iter()
        .rev()
        .max_by_key(|convention| followers(convention))
        .expect("not empty");
    let odd = names
        .iter()
        .position(|name| best.eye(name).is_none())
        .unwrap_or(0);
    let problem = match followers(best) {
        0 => Problem::new(
            "its name does not reveal the eye",
            format!("name the files EYE_SITTING_CAPTURE, as in 001_1_2, or {USE_MANIFEST}"),
        ),
        count => Problem::new(
            format!(
                "its name does not reveal the eye as {count} of {} do, by {}",
                names.len(),
                best.title
            ),
            format!("rename it, move it away, or {USE_MANIFEST}"),
        ),
    };
    problem.at(paths[odd])
}

/// The first name that differs from an earlier one only as `7` and `007` do, or by case.
/// They may or may not be one eye.
pub(super) fn respelled<'a>(eyes: impl Iterator<Item = &'a str>) -> Option<(usize, Problem)> {
    let mut spellings = BTreeMap::new();
    eyes.enumerate().find_map(|(at, eye)| {
        let plain = eye.trim_start_matches('0').to_lowercase();
        let first = *spellings.entry(plain).or_insert(eye);
        (first != eye).then(|| {
            let cause = format!("the eye `{eye}` may or may not be the eye `{first}`");
            (
                at,
                Problem::new(
                    cause,
                    "spell them alike if they are one eye, and clearly apart if not",
                ),
            )
        })
    })
}
