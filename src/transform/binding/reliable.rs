//! Picking the bits of a reference that are least likely to flip.

use crate::template::{Capture, Site, Template};

/// The `count` most reliable of some `sites`, in their order. Among equals, those nearest the pupil win.
pub(super) fn most_reliable(reference: &Capture, sites: &[usize], count: usize) -> Vec<usize> {
    let (template, geometry) = (&reference.template, reference.template.geometry());
    let strength = |site: usize| match (template.get(site), &reference.response) {
        (None, _) => -1.0,
        (Some(_), Some(response)) => response[site].abs(),
        (Some(_), None) => crest(template, geometry.site(site)) as f32,
    };
    let mut ranked: Vec<_> = sites
        .iter()
        .map(|&site| (strength(site), geometry.site(site).row, site))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut chosen: Vec<usize> = ranked[..count].iter().map(|&(.., site)| site).collect();
    chosen.sort_unstable();
    chosen
}

/// How much a bit looks like the crest of a wave, from the bits alone: its neighbours agree with it,
/// and the other plane of its filter changes sign there.
fn crest(template: &Template, site: Site) -> usize {
    let geometry = template.geometry();
    let (columns, partner) = (
        geometry.columns(),
        (site.plane ^ 1).min(geometry.planes() - 1),
    );
    let bit = |plane, turn: usize| {
        template.get(geometry.index(Site {
            plane,
            column: (site.column + turn) % columns,
            ..site
        }))
    };
    let signs = |step: usize| {
        let (ahead, behind) = (step, columns - step);
        let crosses = bit(partner, ahead)
            .zip(bit(partner, behind))
            .is_some_and(|(a, b)| a != b);
        let agrees = |turn| usize::from(bit(site.plane, turn) == bit(site.plane, 0));
        agrees(ahead) + agrees(behind) + usize::from(crosses && partner != site.plane)
    };
    (1..=columns.div_ceil(64)).map(signs).sum()
}
