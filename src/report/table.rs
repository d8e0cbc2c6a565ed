//! The results on a terminal.

use comfy_table::{CellAlignment, Table, presets};

use super::ranking;
use super::study::{Study, interval};
use super::text::{count, one_line, percent, plural};
use super::verdict::{Paragraph, verdict};
use crate::scenario::{Basis, Kind, Results, Row};

type Cell = fn(&Row) -> Option<String>;

/// A column is left out if it is empty in every row.
const COLUMNS: [(&str, Cell); 10] = [
    ("label", |row| Some(one_line(&row.label))),
    ("trials", |row| Some(count(row.trials))),
    ("accepted", |row| row.rate.map(|_| count(row.accepted))),
    ("no decision", |row| {
        (row.unavailable > 0).then(|| count(row.unavailable))
    }),
    ("rate", |row| Some(row.rate.map_or("n/a".into(), percent))),
    ("95% interval", interval),
    ("published", |row| {
        row.published
            .filter(|_| row.kind != Kind::Genuine)
            .map(percent)
    }),
    ("over Wolf", gain_over_wolf),
    ("mean score", |row| {
        row.mean_score.map(|score| format!("{score:.3}"))
    }),
    ("", |row| Some(remarks(row).join(", "))),
];

/// The title, a table for each scheme and rule, the ranking of the schemes, and the verdict.
pub fn table(results: &Results) -> String {
    let name = results
        .scenario
        .as_ref()
        .map_or("", |scenario| scenario.name());
    let mut lines = vec![one_line(if results.title.is_empty() {
        name
    } else {
        &results.title
    })];
    let (swept, faulty) = (
        results
            .rows
            .iter()
            .any(|row| !row.is_beside(&results.rows[0])),
        !results.faults.is_empty(),
    );
    for case in results
        .rows
        .chunk_by(|a, b| a.is_beside(b) && a.scheme == b.scheme)
    {
        let Row {
            scheme,
            scheme_name,
            seed,
            population,
            max_shift,
            ..
        } = &case[0];
        let sweep = if swept {
            format!(" (seed {seed}, population {population}, max_shift {max_shift})")
        } else {
            String::new()
        };
        lines.push(format!(
            "\nScheme {scheme}: {}{sweep}",
            one_line(scheme_name)
        ));
        for rows in case.chunk_by(|a, b| a.rule == b.rule) {
            lines.push(format!("  {}", rule(&rows[0])));
            lines.extend(
                grid(rows, faulty)
                    .lines()
                    .map(|line| format!("   {}", line.trim_end())),
            );
        }
    }
    lines.push(String::new());
    let study = Study::new(results);
    lines.extend(ranking::grid(&study).map(|grid| format!("Ranking\n{}\n", grid.for_terminal())));
    lines.extend(footnotes(results));
    lines.push(format!(
        "Seed {}, digest {}.\n\nVerdict",
        results.seed, results.digest
    ));
    for Paragraph {
        subject, sentences, ..
    } in verdict(&study)
    {
        lines.push(match &sentences[..] {
            [sentence] => format!("  {subject}: {sentence}"),
            _ => format!("  {subject}:\n    {}", sentences.join("\n    ")),
        });
    }
    lines.join("\n") + "\n"
}

/// What else the reader should know.
pub(super) fn footnotes(results: &Results) -> Vec<String> {
    let faults: Vec<String> = results
        .faults
        .iter()
        .map(|(fault, times)| format!("{fault} {}", count(*times)))
        .collect();
    let faults = (!faults.is_empty())
        .then(|| format!("Faults that struck mid-request: {}.", faults.join(", ")));
    results
        .notes
        .iter()
        .map(|note| one_line(note))
        .chain(against_published(&results.rows))
        .chain(faults)
        .collect()
}

/// How far attack rates lie from their published figures, if they have any.
pub fn against_published<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<String> {
    let attacks = rows.into_iter().filter(|row| row.kind == Kind::Attack);
    let errors: Vec<f64> = attacks
        .filter_map(|row| Some(100.0 * (row.rate? - row.published?).abs()))
        .collect();
    let (mean, near) = (
        errors.iter().sum::<f64>() / errors.len() as f64,
        errors.iter().filter(|&&error| error <= 10.0).count(),
    );
    let cells = errors.len();
    (cells > 0).then(|| {
        format!(
            "Against {}: mean absolute error {mean:.2} points, {near} within 10.",
            plural(cells as u64, "published attack rate")
        )
    })
}

pub(super) fn rule(row: &Row) -> String {
    let fmr = row
        .fmr
        .map_or(String::new(), |fmr| format!(" (FMR {})", percent(fmr)));
    match row.metric.zip(row.threshold) {
        Some((metric, threshold)) => {
            format!("Rule {}: {metric:?} at most {threshold}{fmr}", row.rule)
        }
        None => {
            let key = row
                .key_bits
                .map_or("key".into(), |bits| format!("key of {bits} bits"));
            let capacity = row.capacity_bits.map_or(String::new(), |bits| {
                format!("; mean capacity {bits:.0} bits")
            });
            format!("Rule {}: the {key} is recovered{fmr}{capacity}", row.rule)
        }
    }
}

/// The headings of the columns that these rows fill, and a line of cells for each row.
pub(super) fn cells(rows: &[&Row], faulty: bool) -> (Vec<&'static str>, Vec<Vec<String>>) {
    let latency: (_, Cell) = ("p50 / p99 ms", |row| {
        Some(format!("{} / {}", row.latency_p50_ms?, row.latency_p99_ms?))
    });
    let (figures, remarks) = COLUMNS.split_at(COLUMNS.len() - 1);
    let columns = figures
        .iter()
        .chain(faulty.then_some(&latency))
        .chain(remarks);
    let columns: Vec<_> = columns
        .filter(|(_, cell)| rows.iter().any(|row| cell(row).is_some()))
        .collect();
    let line = |row: &&Row| {
        columns
            .iter()
            .map(|(_, cell)| cell(row).unwrap_or_default())
            .collect()
    };
    (
        columns.iter().map(|(heading, _)| *heading).collect(),
        rows.iter().map(line).collect(),
    )
}

fn grid(rows: &[Row], faulty: bool) -> String {
    let (headings, lines) = cells(&rows.iter().collect::<Vec<_>>(), faulty);
    let (mut table, figures) = (Table::new(), headings.len() - 2);
    table
        .load_style(presets::NOTHING)
        .set_header(headings)
        .add_rows(lines);
    table
        .column_iter_mut()
        .skip(1)
        .take(figures)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

/// Trials without a decision might all have got in.
fn gain_over_wolf(row: &Row) -> Option<String> {
    let points = 100.0 * row.gain_over_wolf?;
    Some(match row.unavailable {
        0 => format!("{points:+.1} points"),
        _ if points > 0.0 => format!("at least {points:+.1} points"),
        _ => "unknown".into(),
    })
}

fn work(row: &Row) -> Option<String> {
    let (bits, key_bits) = (row.work_bits?, row.key_bits?);
    Some(match row.work_basis? {
        Basis::Measured => format!("work {bits:.1} of {key_bits} bits"),
        Basis::Extrapolated => format!("work {bits:.1} of {key_bits} bits (extrapolated)"),
        Basis::AtLeast => format!("work at least {bits:.1} of {key_bits} bits"),
    })
}

fn remarks(row: &Row) -> Vec<String> {
    let published = |figure: Option<f64>| {
        figure.map_or(String::new(), |figure| {
            format!(" (published {})", percent(figure))
        })
    };
    let is_attack = row.kind == Kind::Attack;
    let remarks = [
        row.reason.as_deref().map(one_line),
        row.fnmr
            .map(|fnmr| format!("FNMR {}{}", percent(fnmr), published(row.published))),
        row.fnir
            .zip(row.fpir)
            .map(|(fnir, fpir)| format!("FNIR {}, FPIR {}", percent(fnir), percent(fpir))),
        matches!(row.kind, Kind::Identify | Kind::Trawl)
            .then(|| format!("among {}", plural(row.records as u64, "record"))),
        row.fnmr_without_defences
            .map(|fnmr| format!("{} without defences", percent(fnmr))),
        row.eer
            .filter(|_| row.kind == Kind::Impostor)
            .map(|eer| format!("EER {}{}", percent(eer), published(row.published_eer))),
        row.eyes_broken
            .filter(|_| is_attack && row.unavailable < row.trials)
            .map(|share| {
                format!(
                    "{:.0} of {} broken",
                    share * row.eyes as f64,
                    plural(row.eyes as u64, "eye")
                )
            }),
        row.linkability
            .zip(row.linkability_floor)
            .map(|(d_sys, floor)| format!("linkability {d_sys:.2} ({floor:.2} by chance)")),
        row.bits_used
            .map(|bits| format!("{} used", plural(bits.round() as u64, "bit"))),
        row.queries_mean
            .map(|queries| format!("{queries:.1} queries")),
        row.over_capacity
            .map(|share| format!("{} of pairs over capacity", percent(share))),
        work(row),
        row.queries_mean
            .or(row.work_bits)
            .and(row.bits_recovered)
            .map(|share| format!("{} of bits right", percent(share))),
        row.method
            .as_deref()
            .filter(|_| row.chosen)
            .map(|method| format!("by {}", one_line(method))),
        (row.left_out > 0).then(|| format!("{} left out", plural(row.left_out, "record"))),
    ];
    remarks.into_iter().flatten().collect()
}
