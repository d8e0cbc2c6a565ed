//! The results on a terminal.

use comfy_table::{CellAlignment, Table, presets};

use super::study::Study;
use super::text::{count, one_line, percent, plural};
use super::verdict::{Paragraph, verdict};
use super::{ranking, rates};
use crate::scenario::{Basis, CaseOutline, Kind, Measurement, Results, Row};
use crate::step::Role;

type Cell = fn(&Measurement) -> Option<String>;

/// A column is left out if it is empty in every row.
const COLUMNS: [(&str, Cell); 10] = [
    ("label", |row| Some(one_line(&row.label))),
    ("trials", |row| {
        let pairs = row.link().map(|link| link.linkage.mated.total());
        Some(count(
            row.rate().map(|rate| rate.trials).or(pairs).unwrap_or(0),
        ))
    }),
    ("accepted", |row| Some(count(row.rate()?.accepted))),
    ("no decision", |row| {
        Some(row.rate()?.unavailable)
            .filter(|&trials| trials > 0)
            .map(count)
    }),
    ("rate", |row| Some(rates::accepted(row))),
    ("95% interval", |row| {
        Some(rates::interval(row.rate()?.interval))
    }),
    ("published", |row| {
        row.published
            .filter(|_| row.kind() != Kind::Genuine)
            .map(percent)
    }),
    ("over Wolf", |row| {
        Some(format!("{:+.1} points", 100.0 * row.gain_over_wolf()?))
    }),
    ("mean score", |row| {
        Some(format!(
            "{:.3}",
            row.threshold().and(row.rate()?.mean_score)?
        ))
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
    let (study, faulty) = (Study::new(results), !results.faults.is_empty());
    let swept = study.combinations() > 1;
    for case in &study.cases {
        let CaseOutline {
            scheme,
            scheme_name,
            seed,
            population,
            max_shift,
            ..
        } = case.outline();
        let sweep = if swept {
            format!(" (seed {seed}, population {population}, max_shift {max_shift})")
        } else {
            String::new()
        };
        lines.push(format!(
            "\nScheme {scheme}: {}{sweep}",
            one_line(scheme_name)
        ));
        for rows in case.rows.chunk_by(|a, b| a.rule == b.rule) {
            lines.push(format!("  {}", rule(rows)));
            lines.extend(
                grid(rows, faulty)
                    .lines()
                    .map(|line| format!("   {}", line.trim_end())),
            );
        }
    }
    lines.push(String::new());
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

/// The rule of some rows of one case.
pub(super) fn rule(rows: &[&Measurement]) -> String {
    let (row, number) = (rows[0], rows[0].rule);
    let fmr = rates::highest_fmr(rows.iter().copied())
        .map_or(String::new(), |fmr| format!(" (FMR {})", rates::fmr(fmr)));
    if let Some(rule) = row.threshold() {
        return format!(
            "Rule {number}: {:?} at most {}{fmr}",
            rule.metric, rule.threshold
        );
    }
    let capacity = rows.iter().find_map(|row| row.genuine()?.capacity_bits);
    let capacity = capacity.map_or(String::new(), |bits| {
        format!("; mean capacity {bits:.0} bits")
    });
    format!(
        "Rule {number}: the key of {} bits is recovered{fmr}{capacity}",
        row.outline().key_bits.unwrap_or(0)
    )
}

/// The headings of the columns that these rows fill, and a line of cells for each row.
pub(super) fn cells(rows: &[&Measurement], faulty: bool) -> (Vec<&'static str>, Vec<Vec<String>>) {
    let latency: (_, Cell) = ("p50 / p99 ms", |row| {
        let [median, _, nearly_all] = row.measured.traffic.latency_ms?;
        Some(format!("{median} / {nearly_all}"))
    });
    let (figures, remarks) = COLUMNS.split_at(COLUMNS.len() - 1);
    let columns = figures
        .iter()
        .chain(faulty.then_some(&latency))
        .chain(remarks);
    let columns: Vec<_> = columns
        .filter(|(_, cell)| rows.iter().any(|row| cell(row).is_some()))
        .collect();
    let line = |row: &&Measurement| {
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

fn grid(rows: &[&Measurement], faulty: bool) -> String {
    let (headings, lines) = cells(rows, faulty);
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

fn remarks(row: &Measurement) -> Vec<String> {
    let published = |figure: Option<f64>| {
        figure.map_or(String::new(), |figure| {
            format!(" (published {})", percent(figure))
        })
    };
    let (genuine, link) = (row.genuine(), row.link());
    let is_search = matches!(row.kind(), Kind::Identify | Kind::Trawl) && row.rate().is_some();
    let first = [
        row.measured
            .reason
            .as_ref()
            .map(|reason| one_line(&reason.to_string())),
        row.fnmr()
            .map(|fnmr| format!("FNMR {}{}", percent(fnmr), published(row.published))),
        row.search_errors()
            .map(|(fnir, fpir)| format!("FNIR {}, FPIR {}", percent(fnir), percent(fpir))),
        is_search.then(|| format!("among {}", plural(row.outline().records as u64, "record"))),
        row.fnmr_without_defences
            .map(|fnmr| format!("{} without defences", percent(fnmr))),
        row.eer
            .filter(|_| row.kind() == Kind::Impostor)
            .map(|eer| format!("EER {}{}", percent(eer), published(row.published_eer))),
        link.map(|link| {
            format!(
                "linkability {:.2} ({:.2} by chance)",
                link.d_sys, link.floor
            )
        }),
        link.filter(|link| link.is_chosen)
            .map(|link| format!("by {}", one_line(&link.method))),
        genuine
            .and_then(|genuine| genuine.bits_used)
            .map(|bits| format!("{} used", plural(bits.round() as u64, "bit"))),
        genuine
            .and_then(|genuine| genuine.over_capacity)
            .map(|share| format!("{} of pairs over capacity", percent(share))),
    ];
    let left_out = row.measured.left_out;
    let last = (left_out > 0).then(|| format!("{} left out", plural(left_out, "record")));
    first
        .into_iter()
        .chain(attack_remarks(row).into_iter().flatten())
        .chain([last])
        .flatten()
        .collect()
}

fn attack_remarks(row: &Measurement) -> Option<[Option<String>; 6]> {
    let (attack, found) = (row.attack()?, row.broken()?);
    let work = attack
        .work_bits
        .zip(row.outline().key_bits)
        .map(|((bits, basis), key_bits)| match basis {
            Basis::Measured => format!("work {bits:.1} of {key_bits} bits"),
            Basis::Extrapolated => format!("work {bits:.1} of {key_bits} bits (extrapolated)"),
            Basis::AtLeast => format!("work at least {bits:.1} of {key_bits} bits"),
        });
    let (queries, tells_of_records) = (
        attack.queries_made(),
        attack.role != Role::Sabotage && found.unknown < found.records,
    );
    let recovered = attack
        .bits_recovered
        .filter(|_| queries.is_some() || work.is_some());
    let methods: Vec<&str> = attack
        .methods
        .iter()
        .map(|name| name.full.as_str())
        .collect();
    Some([
        tells_of_records.then(|| {
            format!(
                "{} of {} broken",
                count(found.broken),
                plural(found.records, "record")
            )
        }),
        (attack.locked_out > 0)
            .then(|| format!("{} locked out", plural(attack.locked_out, "attempt"))),
        queries.map(|(mean, _)| format!("{mean:.1} queries")),
        work,
        recovered.map(|share| format!("{} of bits right", percent(share))),
        (attack.role == Role::Strongest)
            .then(|| format!("by {}", one_line(&methods.join(" and ")))),
    ])
}
