//! What to picture: one forgery for each scheme, gain maps, and the layouts of divisions.

use super::figure::{BLUE, FAINT, Figure, INK, PAPER, Strip, VERMILION, strips};
use super::situation;
use super::study::{Group, Study};
use super::text::{one_line, percent};
use crate::random::stream;

use crate::scenario::{Eyes, Scenario};

use crate::step::{GainMap, Sample};
use crate::template::{Bits, Geometry, Metric, Template};

/// The most pictures of one kind.
const MAX_PICTURES: usize = 6;
const GREY: &str = "#A5ADB7";

/// The first trial of the attack that broke the most of each scheme's records. Loaded eyes have a sample only on request.
pub fn forgeries(study: &Study) -> Vec<Figure> {
    let picture = |scheme: &Group| {
        let incident = scheme.worst_incident()?;
        let row = incident.worst_attack()?;
        let sample = row.attack()?.sample.as_ref()?;
        let (name, label) = (&scheme.name, one_line(&row.label));
        let caption = format!(
            "{name}, {}: the first trial of \"{label}\", not the best.",
            situation::describe(incident)
        );
        let pictures = [
            bits("Reference", &sample.reference, "masked"),
            bits("What the attacker knew", &sample.known, "unknown"),
            bits("Forgery", &sample.forgery, "masked"),
            difference(sample, row.outline().max_shift),
        ];
        Some(strips(
            format!("forgery-{}", row.outline().scheme),
            &caption,
            sample.reference.geometry(),
            &pictures,
        ))
    };
    study
        .schemes
        .iter()
        .filter_map(picture)
        .take(MAX_PICTURES)
        .collect()
}

/// How the first record of each refining scheme was refined.
pub fn gain_maps(study: &Study) -> Vec<Figure> {
    let picture = |scheme: &Group| {
        let GainMap {
            original,
            gains,
            refined,
        } = scheme
            .rows
            .iter()
            .find_map(|row| row.genuine()?.gain_map.as_ref())?;
        let cell = |(index, gain): (usize, &i16)| {
            original
                .get(index)
                .map_or(3, |_| (gain.signum() + 1) as usize)
        };
        let key = [
            (FAINT, "a flip loses"),
            (BLUE, "no change"),
            (VERMILION, "a flip gains"),
            (GREY, "masked"),
        ];
        let gains = Strip {
            title: "Gain in agreeing captures, were each bit flipped".into(),
            key: key.map(|(colour, meaning)| (colour, meaning.into())).into(),
            cells: gains.iter().enumerate().map(cell).collect(),
        };
        let pictures = [
            bits("First capture", original, "masked"),
            gains,
            bits("Refined reference", refined, "dropped"),
        ];
        let caption = format!("{}: the gain map of the first record.", scheme.name);
        Some(strips(
            format!("gains-{}", scheme.outline().scheme),
            &caption,
            original.geometry(),
            &pictures,
        ))
    };
    study
        .schemes
        .iter()
        .filter_map(picture)
        .take(MAX_PICTURES)
        .collect()
}

fn bits(title: &str, template: &Template, absent: &str) -> Strip {
    let cells =
        (0..template.geometry().bits()).map(|index| template.get(index).map_or(2, usize::from));
    let key = vec![
        (PAPER, "0".into()),
        (INK, "1".into()),
        (GREY, absent.into()),
    ];
    Strip {
        title: title.into(),
        key,
        cells: cells.collect(),
    }
}

fn difference(
    Sample {
        reference, forgery, ..
    }: &Sample,
    max_shift: usize,
) -> Strip {
    let best = forgery.compare(reference, max_shift, Metric::Hamming);
    let aligned = forgery.rolled(best.map_or(0, |best| best.shift));
    let cell = |index| {
        aligned
            .get(index)
            .zip(reference.get(index))
            .map_or(2, |(a, b)| usize::from(a != b))
    };
    let share = best.map_or("no bit compared".into(), |best| {
        format!("{} differ", percent(best.score))
    });
    Strip {
        title: format!("Forgery against reference, at the best shift: {share}"),
        key: vec![
            (FAINT, "same".into()),
            (VERMILION, "different".into()),
            (GREY, "not compared".into()),
        ],
        cells: (0..reference.geometry().bits()).map(cell).collect(),
    }
}

/// Each division is dealt over random bits, because a Z-dispersion's layout shows its template.
pub fn layouts(scenario: &Scenario) -> Option<Figure> {
    let geometry = match &scenario.population {
        Eyes::Synthetic(model) => Geometry::new(model.planes, model.rows, model.columns),
        Eyes::Files { rows, columns, .. } => Geometry::new(2, *rows, *columns),
    };
    let (geometry, mut random) = (
        geometry.ok()?,
        stream(scenario.seed, "pictured layout", &[]),
    );
    let template = Template::new(
        geometry,
        Bits::random(geometry.bits(), &mut random),
        Bits::ones(geometry.bits()),
    );
    let mut layouts: Vec<(String, Vec<Bits>)> = Vec::new();
    for mut design in scenario.schemes.iter().cloned() {
        let layout = design
            .protocol_mut()
            .and_then(|protocol| protocol.sample_layout(&template, &mut random));
        if let Some(layout) =
            layout.filter(|(title, _)| layouts.iter().all(|(known, _)| known != title))
        {
            layouts.push(layout);
        }
        if layouts.len() == MAX_PICTURES {
            break;
        }
    }
    let strip = |(title, pieces): (String, Vec<Bits>)| {
        let mut cells = vec![0; geometry.bits()];
        for (piece, positions) in pieces.iter().enumerate().skip(1) {
            positions
                .indices()
                .for_each(|index| cells[index] = 2 - piece % 2);
        }
        let key = vec![
            (BLUE, "piece 0".into()),
            (FAINT, "odd pieces".into()),
            (GREY, "even pieces".into()),
        ];
        Strip { title, key, cells }
    };
    let pictures: Vec<Strip> = layouts.into_iter().map(strip).collect();
    let caption =
        format!("How each division deals out a template, drawn on a made-up one of {geometry}.");
    (!pictures.is_empty()).then(|| strips("layouts".into(), &caption, geometry, &pictures))
}
