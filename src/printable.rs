//! Users' words and file names, made safe to show.

/// The text with every control code but the line break spelled out, so that it can't drive a terminal.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let breaks_xml = |c: char| matches!(c, '\u{fffe}' | '\u{ffff}');
    let spelled = |c: char| {
        if (c.is_control() && c != '\n') || reorders(c) || breaks_xml(c) {
            c.escape_default().collect()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spelled).collect()
}

/// A file's name on one line.
pub fn shown(path: impl AsRef<std::path::Path>) -> String {
    one_line(&path.as_ref().to_string_lossy())
}

/// The text on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}
