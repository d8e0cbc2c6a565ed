//! Numbers and users' words, fit to be shown.

pub use crate::printable::{one_line, printable};

/// A share to about three digits. Only none is shown as 0%, and only all as 100%.
pub fn percent(share: f64) -> String {
    let nearest_end = (100.0 * share).abs().min((100.0 - 100.0 * share).abs());
    if nearest_end == 0.0 {
        return format!("{:.0}%", 100.0 * share);
    }
    let digits = if share.abs() < 0.5 { 2.0 } else { 0.0 };
    let decimals = (digits - (libm::log10(nearest_end) + 1e-6).floor()).clamp(1.0, 12.0) as usize;
    format!("{:.decimals$}%", 100.0 * share)
}

/// A number to ten places, without its last zeros.
pub fn decimal(value: f64) -> String {
    format!("{:.10}", value.abs())
        .trim_end_matches('0')
        .trim_end_matches('.')
        .into()
}

/// A share that was given, not measured.
pub fn exact_percent(share: f64) -> String {
    format!("{}%", decimal(100.0 * share))
}

/// A count with its thousands set apart.
pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// Such as "1 eye" or "1,200 eyes".
pub fn plural(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 { "" } else { "s" }
    )
}

/// Such as "a, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// The first few of a list, and how many more there are.
pub fn some_of(items: &[String]) -> String {
    match items.split_at_checked(4) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => list(items),
    }
}

/// A few of the text's ASCII letters and digits, fit for a file name anywhere.
pub fn slug(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
        .chars()
        .take(40)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_a_rate_none_or_all() {
        let shown = [0.0, 2e-9, 0.001736, 0.1234, 0.5, 0.9911, 0.99999, 1.0].map(percent);
        assert_eq!(
            shown,
            [
                "0%",
                "0.000000200%",
                "0.174%",
                "12.3%",
                "50.0%",
                "99.1%",
                "99.999%",
                "100%"
            ]
        );
    }
}
