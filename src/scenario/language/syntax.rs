//! Reading a scenario, with hints for the slips that people make.

use ron::error::{Error as Ron, Position, SpannedError};

use super::{Origin, Scenario};
use crate::ron_text::options;
use crate::scenario::Error;

pub fn parse(mut origin: Origin) -> Result<Scenario, Error> {
    // RON ends a comment only at a line feed, so a lone carriage return would hide what follows it.
    let lines: Vec<String> = origin
        .text
        .split("\r\n")
        .map(|line| line.replace('\r', "\n"))
        .collect();
    origin.text = lines.join("\r\n").into();
    match options().from_str::<Scenario>(&origin.text) {
        Ok(scenario) => Ok(Scenario { origin, ..scenario }),
        Err(SpannedError { code, span }) => {
            let [start, end] =
                [span.start, span.end].map(|position| offset(&origin.text, position));
            let names_token = matches!(
                code,
                Ron::NoSuchEnumVariant { .. } | Ron::NoSuchStructField { .. }
            );
            let (before, after) = origin.text.split_at(end);
            if let Some(quote) = closed_by_curly_quote(&origin.text, end) {
                return Err(origin.blame_offset(quote, "this curly quote doesn't end the text; type a plain double quote, like \"this\"".into()));
            }
            if let Some(unseen) = after
                .trim_ascii_start()
                .chars()
                .next()
                .filter(|&c| is_unseen(c))
            {
                let cause = format!(
                    "this is a non-breaking or invisible space (U+{:04X}), as pasted text often has; type a plain space",
                    u32::from(unseen)
                );
                return Err(
                    origin.blame_offset(origin.text.len() - after.trim_ascii_start().len(), cause)
                );
            }
            Err(origin.blame_offset(
                if names_token { start } else { end },
                explain(&code, before.trim_end(), after.trim_start()),
            ))
        }
    }
}

/// Reading goes on past such a quote, and fails lines later. So this finds the first line up to the
/// failure that leaves a text open and has one, and gives its place.
fn closed_by_curly_quote(text: &str, failure: usize) -> Option<usize> {
    let start = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    let mut read = text.lines().take_while(|line| start(line) <= failure);
    read.find_map(|line| {
        let code = line.split("//").next()?;
        let is_open = (code.matches('"').count() - code.matches("\\\"").count()) % 2 == 1;
        let open = code.rfind('"').filter(|_| is_open)?;
        Some(start(line) + open + code[open..].find(['“', '”', '„'])?)
    })
}

fn is_unseen(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii())
        || matches!(
            c,
            '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}'
        )
}

fn offset(text: &str, Position { line, col }: Position) -> usize {
    let start: usize = text
        .split_inclusive('\n')
        .take(line.saturating_sub(1))
        .map(str::len)
        .sum();
    start
        + text[start..]
            .chars()
            .take(col.saturating_sub(1))
            .map(char::len_utf8)
            .sum::<usize>()
}

/// The error in the scenario's terms. `before` and `after` are the text round the point where reading stopped.
fn explain(code: &Ron, before: &str, after: &str) -> String {
    let word = &before[before
        .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.')
        .len()..];
    let after_number = word.starts_with(|c: char| c.is_ascii_digit());
    match code {
        Ron::NoSuchEnumVariant { expected, found, outer } => unknown(&format!("`{found}`"), found, expected, outer.as_deref()),
        Ron::NoSuchStructField { expected, found, outer } => unknown(&format!("field `{found}`"), found, expected, outer.as_deref()),
        Ron::MissingStructField { field, outer } => format!("`{}` needs a `{field}`", outer.as_deref().unwrap_or("this")),
        Ron::DuplicateStructField { field, .. } => format!("`{field}` is given twice"),
        Ron::ExceededRecursionLimit => "this is nested too deeply; steps and schemes can go about 16 deep".into(),
        _ if before.is_empty() && after.is_empty() => "the file is empty; `irisilo new` starts a scenario".into(),
        _ if after.starts_with("```") || after.starts_with("~~~") => "this is a Markdown code fence, which is no part of a scenario; remove it, and the one at the other end".into(),
        _ if after_number && let Some(digits) = written_out(word, after) => format!("this must be a whole number, written out in digits: write {digits}"),
        Ron::Eof => "the file ends before every bracket is closed".into(),
        _ if after.starts_with('%') => "rates are fractions, not percentages: write 5% as 0.05".into(),
        _ if after.starts_with(['“', '”', '‘', '’', '\'']) => "text goes in plain double quotes, like \"this\"".into(),
        _ if after.starts_with('=') => "a field's name is followed by `:`, not `=`".into(),
        _ if after.starts_with('#') || matches!(code, Ron::ExpectedAttribute) => "comments start with `//`".into(),
        Ron::InvalidEscape(_) => "a backslash in text starts an escape; write paths with `/`".into(),
        Ron::ExpectedIdentifier | Ron::SuggestRawIdentifier(_) if after_number || after.starts_with(|c: char| c.is_ascii_digit()) => {
            "expected a field's name; numbers have no commas: write a thousand as 1000, and decimals take a point, as in 0.5".into()
        }
        Ron::ExpectedIdentifier | Ron::ExpectedMapColon | Ron::SuggestRawIdentifier(_) if !after.is_empty() => {
            "expected a name here; fields are written `name: value`, and choices such as `Block` have no quotes".into()
        }
        Ron::ExpectedStructLike | Ron::ExpectedNamedStructLike(_) if !word.is_empty() && !after_number => {
            format!("`{word}` needs brackets, even with nothing in them: write `{word}()`")
        }
        Ron::ExpectedComma | Ron::ExpectedStructLikeEnd | Ron::ExpectedArrayEnd => match after.chars().next() {
            Some('(') => format!("`{word}` takes no brackets: write just `{word}`"),
            Some('.' | 'e' | 'E') if after_number => "this must be a whole number, written out in digits".into(),
            None => "the file ends before every bracket is closed".into(),
            Some(')' | ']' | '}') => "this bracket doesn't match the one that is open".into(),
            Some(_) => "a comma is missing before this".into(),
        },
        Ron::ExpectedString => "expected text in double quotes".into(),
        Ron::ExpectedArray => "expected a list in square brackets, like `[...]`".into(),
        Ron::IntegerOutOfBounds => "this number is negative or too large".into(),
        Ron::InvalidValueForType { expected, found } => format!("expected {expected}, not {found}"),
        _ => code.to_string(),
    }
}

/// A whole number that was typed with an exponent, of which reading took `read`.
fn written_out(read: &str, after: &str) -> Option<u64> {
    let rest = after
        .split(|c: char| !c.is_alphanumeric() && !"._+".contains(c))
        .next()?;
    let typed = format!("{read}{rest}").to_lowercase();
    let number: f64 = typed.parse().ok().filter(|_| typed.contains('e'))?;
    (number.fract() == 0.0 && number < 1e18).then_some(number as u64)
}

fn unknown(what: &str, found: &str, choices: &[&str], outer: Option<&str>) -> String {
    let within = outer.map_or(String::new(), |outer| format!(" in `{outer}`"));
    format!("unknown {what}{within}{}", offer(found, choices))
}

/// The end of a message about an unknown name: the likeliest choice, and all of them.
pub fn offer(found: &str, choices: &[&str]) -> String {
    let likeness =
        |choice: &str| strsim::jaro_winkler(&choice.to_lowercase(), &found.to_lowercase());
    let nearest = choices
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|choice| likeness(choice) > 0.8);
    let all = if choices.is_empty() {
        "there are none".into()
    } else {
        format!("the choices are `{}`", choices.join("`, `"))
    };
    nearest.map_or_else(
        || format!("; {all}"),
        |nearest| format!("; did you mean `{nearest}`? All of {all}"),
    )
}
