//! Charts that compare cases: DET curves, risk against silos, success against queries, and linking.

use super::figure::{Axis, Chart, Estimate, Figure, Series, Shape};
use super::scores::{Panel, edge, outline, span};
use super::situation;
use super::study::{Group, Study};
use super::text::one_line;

use crate::scenario::{Incident, Kind};
use crate::scheme::Design;
use crate::step::Rate;
use crate::world::Breach;

/// The most curves in a chart, and charts of one kind.
const MAX_SERIES: usize = 7;
const MAX_CHARTS: usize = 6;

pub fn figures(study: &Study, panels: &[Panel]) -> Vec<Figure> {
    [
        leaked_silos(study),
        silos(study),
        queries(study),
        det(panels),
        links(study),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Spreads many curves over several charts.
fn charts(
    name: &str,
    caption: &str,
    series: &[Series],
    axes: impl Fn(&[Series]) -> [Axis; 2],
) -> Vec<Figure> {
    let shown = MAX_SERIES * MAX_CHARTS;
    let cut = if series.len() > shown {
        format!(" Only {shown} of {} curves are drawn.", series.len())
    } else {
        String::new()
    };
    let chart = |(at, series): (usize, &[Series])| {
        let [x, y] = axes(series);
        Chart {
            x,
            y,
            series: series.to_vec(),
            marks: Vec::new(),
        }
        .figure(format!("{name}-{at}"), &format!("{caption}{cut}"))
    };
    series
        .chunks(MAX_SERIES)
        .take(MAX_CHARTS)
        .enumerate()
        .map(chart)
        .collect()
}

fn det(panels: &[Panel]) -> Vec<Figure> {
    let (mut series, mut most_trials) = (Vec::<(Series, usize)>::new(), [1, 1]);
    for panel in panels {
        let first = |kind| {
            panel
                .rows
                .iter()
                .find(|(row, _)| row.kind() == kind)
                .map(|&(_, rate)| rate)
        };
        let Some((genuine, impostor)) = first(Kind::Genuine).zip(first(Kind::Impostor)) else {
            continue;
        };
        most_trials = [
            most_trials[0].max(impostor.trials),
            most_trials[1].max(genuine.trials),
        ];
        let shape = Shape::Line(trade_off(genuine, impostor));
        match series.iter_mut().find(|(known, _)| known.shape == shape) {
            Some((_, twins)) => *twins += 1,
            None => series.push((
                Series {
                    name: panel.title.clone(),
                    shape,
                },
                0,
            )),
        }
    }
    let named = |(series, twins): (Series, usize)| match twins {
        0 => series,
        _ => Series {
            name: format!("{}, and {twins} more with the same scores", series.name),
            ..series
        },
    };
    let [x, y] = most_trials.map(|trials| 1.0 / trials as f64);
    let axes = |_: &[Series]| {
        [
            Axis::normal("False match rate", x),
            Axis::normal("False non-match rate", y),
        ]
    };
    let caption =
        "DET curves, on normal-deviate axes. Rates beyond an axis, zero included, lie on its edge.";
    charts(
        "det",
        caption,
        &series.into_iter().map(named).collect::<Vec<_>>(),
        axes,
    )
}

/// The FMR and FNMR at every threshold at which either changes.
fn trade_off(genuine: &Rate, impostor: &Rate) -> Vec<(f64, f64)> {
    let mated = genuine
        .histogram
        .occupied()
        .map(|(edge, count)| (edge, count, 0));
    let mut steps: Vec<_> = mated
        .chain(
            impostor
                .histogram
                .occupied()
                .map(|(edge, count)| (edge, 0, count)),
        )
        .collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut refused, mut accepted) = (genuine.trials, 0);
    let point = |tied: &[(f64, u64, u64)]| {
        tied.iter().for_each(|(_, mated, others)| {
            (refused, accepted) = (refused - mated, accepted + others)
        });
        (
            accepted as f64 / impostor.trials as f64,
            refused as f64 / genuine.trials as f64,
        )
    };
    [(0.0, 1.0)]
        .into_iter()
        .chain(steps.chunk_by(|a, b| a.0 == b.0).map(point))
        .collect()
}

/// Schemes that differ only in their number of silos share a curve for each incident.
fn silos(study: &Study) -> Vec<Figure> {
    let designs = study
        .results
        .scenario
        .iter()
        .flat_map(|scenario| scenario.schemes.iter().cloned());
    let mut families: Vec<(Design, String, Vec<&Group>)> = Vec::new();
    for (mut design, scheme) in designs.zip(&study.schemes) {
        let Some((division, silos)) = design.protocol_mut().and_then(|protocol| protocol.family())
        else {
            continue;
        };
        *silos = 0;
        match families.iter_mut().find(|(known, ..)| *known == design) {
            Some((.., schemes)) => schemes.push(scheme),
            None => families.push((design, division, vec![scheme])),
        }
    }
    let mut curves = Vec::new();
    for (_, division, schemes) in families {
        for (at, incident) in schemes[0].incidents.iter().enumerate() {
            let points = schemes
                .iter()
                .filter_map(|scheme| estimate(scheme.outline().silos, &scheme.incidents[at]));
            let name = format!(
                "{division}, as scheme {}: {}",
                schemes[0].outline().scheme,
                situation::name(incident)
            );
            curves.push((name, points.collect()));
        }
    }
    risks(
        "silos",
        "Silos that the template is divided among",
        "Leak risk against the number of silos",
        curves,
    )
}

fn leaked_silos(study: &Study) -> Vec<Figure> {
    let curve = |scheme: &Group| {
        let is_plain_leak = |incident: &&Incident| {
            let situation = incident.situation;
            let Breach {
                silos, named_silos, ..
            } = situation.breach.clone();
            situation.breach
                == Breach {
                    silos,
                    named_silos,
                    ..Breach::default()
                }
                && situation.rule == scheme.incidents[0].situation.rule
                && situation.remedy.is_none()
                && !(situation.is_tampering || incident.is_mixed())
        };
        let leaks = scheme.incidents.iter().filter(is_plain_leak);
        let points =
            leaks.filter_map(|incident| estimate(incident.situation.breach.silos, incident));
        (scheme.name.clone(), points.collect())
    };
    let divided = study
        .schemes
        .iter()
        .filter(|scheme| scheme.outline().silos > 1);
    risks(
        "leaked-silos",
        "Silos leaked",
        "Risk against the number of silos that leak",
        divided.map(curve).collect(),
    )
}

fn estimate(silos: usize, incident: &Incident) -> Option<Estimate> {
    let found = incident.broken?;
    Some(Estimate {
        at: silos as f64,
        rate: found.worst_share(),
        low: found.interval.low,
        high: found.interval.high,
    })
}

fn risks(
    name: &str,
    x_title: &str,
    caption: &str,
    curves: Vec<(String, Vec<Estimate>)>,
) -> Vec<Figure> {
    let (mut series, mut counts, mut least) = (Vec::new(), Vec::new(), 1.0_f64);
    for (name, mut points) in curves {
        points.sort_by(|a, b| a.at.total_cmp(&b.at).then(b.rate.total_cmp(&a.rate)));
        points.dedup_by_key(|point| point.at);
        if points.len() > 1 {
            counts.extend(points.iter().map(|point| point.at));
            let figures = points.iter().flat_map(|point| [point.rate, point.high]);
            least = figures.filter(|&rate| rate > 0.0).fold(least, f64::min);
            series.push(Series {
                name,
                shape: Shape::Estimates(points),
            });
        }
    }
    let axes = |_: &[Series]| {
        [
            Axis::counts(x_title, &counts),
            Axis::logarithmic_from_zero("Records broken", least),
        ]
    };
    charts(
        name,
        &format!("{caption}, with 95% intervals, under the rule in force."),
        &series,
        axes,
    )
}

fn queries(study: &Study) -> Vec<Figure> {
    let mut series = Vec::new();
    for case in &study.cases {
        for &(row, attack) in case.incidents.iter().flat_map(|incident| &incident.attacks) {
            let Some(rate) = row.rate() else { continue };
            let (mut points, mut successes) = (vec![(0.0, 0.0)], 0);
            for &(queries, hits) in &attack.queries {
                let before = successes;
                successes += hits.accepted;
                points
                    .extend([before, successes].map(|so_far| {
                        (queries as f64, 100.0 * so_far as f64 / rate.trials as f64)
                    }));
            }
            let name = format!("{}: {}", case.name, one_line(&row.label));
            if points.len() > 1 {
                series.push(Series {
                    name,
                    shape: Shape::Line(points),
                });
            }
        }
    }
    let axes = |series: &[Series]| {
        let most = series
            .iter()
            .flat_map(|series| series.shape.points())
            .map(|(queries, _)| queries)
            .fold(5.0, f64::max);
        [
            Axis::linear("Queries made", 0.0, most * 1.03),
            Axis::linear("Trials that got in (%)", 0.0, 103.0),
        ]
    };
    charts(
        "queries",
        "Success against queries: the trials that got in after at most so many.",
        &series,
        axes,
    )
}

/// The attacker's distances between leaked enrolments, for the first few schemes in which they differ.
fn links(study: &Study) -> Vec<Figure> {
    let mut drawn = Vec::new();
    let chart = |scheme: &Group| {
        let link = scheme.most_linkable()?;
        let (linkage, d_sys) = (&link.linkage, link.d_sys);
        if drawn.contains(&linkage.mated) {
            return None;
        }
        drawn.push(linkage.mated.clone());
        let pairs = [
            ("same eye", &linkage.mated),
            ("different eyes", &linkage.non_mated),
        ];
        let bins = span(
            pairs
                .iter()
                .flat_map(|(_, scores)| scores.occupied())
                .map(|(edge, _)| edge),
        )?;
        let series = pairs.map(|(name, scores)| Series {
            name: name.into(),
            shape: outline(scores, bins),
        });
        let x = Axis::linear(
            "The attacker's distance between two enrolments",
            edge(bins[0]),
            edge(bins[1]),
        );
        let y = Axis::linear("Pairs, relative to the peak", 0.0, 1.05);
        let caption = format!(
            "{}: a linkability of {d_sys:.2}. The less the two overlap, the higher it is.",
            scheme.name
        );
        Some(
            Chart {
                x,
                y,
                series: series.into(),
                marks: Vec::new(),
            }
            .figure(format!("link-{}", scheme.outline().scheme), &caption),
        )
    };
    study
        .schemes
        .iter()
        .filter_map(chart)
        .take(MAX_CHARTS)
        .collect()
}
