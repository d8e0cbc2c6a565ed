//! Every table and figure of a report, each made once for the page and for its own file.

use super::figure::{Figure, heat_table, sequence};
use super::grid::Grid;
use super::scores::{Panel, panels};
use super::study::Study;
use super::{pictures, ranking, story, trends};
use crate::world::MAX_STORY;

/// The most cases, and rules, that the tables of attacks cover.
pub const MAX_CASES: usize = 64;
pub const MAX_RULES: usize = 8;

pub struct Exhibits<'a> {
    pub ranking: Option<Grid>,
    /// One for each rule.
    pub attacks: Vec<Grid>,
    pub trends: Vec<Figure>,
    pub panels: Vec<Panel<'a>>,
    /// Two for each panel.
    pub scores: Vec<[Figure; 2]>,
    pub pictures: Vec<Figure>,
    pub story: Option<Figure>,
}

impl<'a> Exhibits<'a> {
    pub fn new(study: &Study<'a>) -> Self {
        let (panels, cases) = (
            panels(study),
            &study.cases[..study.cases.len().min(MAX_CASES)],
        );
        let layouts = study.results.scenario.as_ref().and_then(pictures::layouts);
        Self {
            ranking: ranking::grid(study),
            attacks: (0..study.rules().min(MAX_RULES))
                .filter_map(|rule| Grid::of_attacks(study, cases, rule))
                .collect(),
            trends: trends::figures(study, &panels),
            scores: panels
                .iter()
                .map(|panel| [panel.distributions(), panel.rates()])
                .collect(),
            panels,
            pictures: pictures::forgeries(study)
                .into_iter()
                .chain(pictures::gain_maps(study))
                .chain(layouts)
                .collect(),
            story: story_of(study),
        }
    }

    pub fn into_figures(self) -> impl Iterator<Item = Figure> {
        let ranking = self.ranking.map(|grid| heat_table("ranking".into(), &grid));
        let attacks = self
            .attacks
            .into_iter()
            .enumerate()
            .map(|(rule, grid)| heat_table(format!("attacks-{rule}"), &grid));
        let drawn = self
            .trends
            .into_iter()
            .chain(self.scores.into_iter().flatten())
            .chain(self.pictures);
        ranking
            .into_iter()
            .chain(attacks)
            .chain(drawn)
            .chain(self.story)
    }
}

fn story_of(study: &Study) -> Option<Figure> {
    let (events, case) = (&study.results.story, study.cases.first()?);
    let cut = if events.len() >= MAX_STORY {
        " Only its first events were kept, so later steps are missing."
    } else {
        ""
    };
    let caption = format!(
        "What happened to record 0 under {}, in virtual time. The world is the users, and presents the attacker's \
         forgeries too. Orange marks what the attacker gets or does; blue and dashes mark faults.{cut}",
        case.name
    );
    (!events.is_empty()).then(|| sequence(caption, &story::cast(events), &story::lines(events)))
}
