//! A table of schemes, for a terminal, a page or a figure.

use comfy_table::{CellAlignment, Table, presets};

use super::rates;
use super::study::{Group, Study};
use super::text::{one_line, percent};
use crate::scenario::{Kind, Measurement};
use crate::step::Role;

pub struct Grid {
    pub columns: Vec<String>,
    /// Each with its heading.
    pub lines: Vec<(String, Vec<Cell>)>,
    /// How to read it.
    pub key: String,
}

pub struct Cell {
    pub text: String,
    /// Small print, a line each.
    pub details: Vec<String>,
    /// The rate that gives it its colour.
    pub heat: Option<f64>,
}

/// The rates at which a cell gets a darker shade.
pub const SHADES: [f64; 5] = [0.001, 0.01, 0.05, 0.2, 0.6];

/// From 0 to the number of [`SHADES`].
pub fn shade(rate: f64) -> usize {
    SHADES.partition_point(|&from| from <= rate)
}

impl Cell {
    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            details: Vec::new(),
            heat: None,
        }
    }

    pub fn shade(&self) -> Option<usize> {
        self.heat.map(shade)
    }
}

impl Grid {
    /// Leaves out the columns that are empty in every line.
    pub fn new(mut columns: Vec<String>, mut lines: Vec<(String, Vec<Cell>)>, key: String) -> Self {
        for at in (0..columns.len()).rev() {
            if lines.iter().all(|(_, cells)| cells[at].text.is_empty()) {
                columns.remove(at);
                for (_, cells) in &mut lines {
                    cells.remove(at);
                }
            }
        }
        Self {
            columns,
            lines,
            key,
        }
    }

    /// Every case by every attack, under one rule.
    pub fn of_attacks(study: &Study, cases: &[Group], rule: usize) -> Option<Self> {
        let is_shown = |row: &&&Measurement| row.kind() == Kind::Attack && row.rule == rule;
        let columns: Vec<_> = cases
            .first()?
            .rows
            .iter()
            .filter(is_shown)
            .map(|row| one_line(&row.label))
            .collect();
        let line = |case: &Group| {
            (
                case.name.clone(),
                case.rows
                    .iter()
                    .filter(is_shown)
                    .map(|row| attack(row))
                    .collect(),
            )
        };
        let key = format!(
            "{} How often each attack got in, with its 95% interval.",
            study.rule_in_words(rule)
        );
        (!columns.is_empty()).then(|| Self::new(columns, cases.iter().map(line).collect(), key))
    }

    pub fn for_terminal(&self) -> String {
        let mut table = Table::new();
        let headings = self
            .columns
            .iter()
            .map(|column| textwrap::fill(column, textwrap::Options::new(8).break_words(false)));
        table
            .load_style(presets::NOTHING)
            .set_header([String::new()].into_iter().chain(headings));
        for (name, cells) in &self.lines {
            let texts = cells.iter().map(|cell| {
                [std::slice::from_ref(&cell.text), &cell.details]
                    .concat()
                    .join("\n")
            });
            table.add_row([textwrap::fill(name, 28)].into_iter().chain(texts));
        }
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(CellAlignment::Right);
            column.set_padding((2, 0));
        }
        format!("{}\n{}", table.trim_fmt(), textwrap::fill(&self.key, 100))
    }
}

fn attack(row: &Measurement) -> Cell {
    let Some(rate) = row.rate() else {
        return Cell::plain("n/a");
    };
    let is_chosen = row
        .attack()
        .is_some_and(|attack| attack.role == Role::Strongest);
    let methods: Vec<&str> = row
        .methods()
        .iter()
        .map(|name| name.short.as_str())
        .collect();
    let undecided = rate.unavailable as f64 / rate.trials as f64;
    let details = [
        Some(rates::interval(rate.interval)),
        row.published
            .map(|published| format!("published {}", percent(published))),
        is_chosen.then(|| format!("by {}", one_line(&methods.join(", ")))),
        (rate.unavailable > 0).then(|| format!("{} undecided", percent(undecided))),
    ];
    Cell {
        text: rates::accepted(row),
        details: details.into_iter().flatten().collect(),
        heat: Some(rate.share() + undecided),
    }
}
