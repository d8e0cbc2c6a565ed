//! Which of several probes breaks the most references that are still unbroken.

use super::matcher::Matcher;
use super::panel::Panel;
use crate::template::Template;

/// A rival was tuned on the panel, so part of its lead is luck. With fewer eyes than this, luck is
/// large beside the real differences between probes, and one standard error is too little to ask.
const ENOUGH_EYES: f64 = 512.0;

/// Rates probes on a panel.
pub struct Judge<'a> {
    pub matcher: &'a Matcher,
    pub panel: &'a Panel,
    /// What breaking each reference is worth. There may be more of these than references.
    pub worth: &'a [f64],
}

/// A probe that has been tried on a panel.
pub struct Tried {
    pub probe: Template,
    /// For each reference, the chance that one like it accepts the probe.
    pub chances: Vec<f64>,
    /// The sum of the chances, each times its reference's worth.
    pub gain: f64,
}

impl Judge<'_> {
    pub fn tried(&self, probe: Template) -> Tried {
        let chances = self.panel.chances(self.matcher, &probe);
        let gains = chances.iter().zip(self.worth);
        Tried {
            gain: gains.map(|(chance, worth)| chance * worth).sum(),
            probe,
            chances,
        }
    }

    /// The favourite, unless a rival leads it by more than the luck of the panel's eyes explains.
    pub fn choose(&self, favourite: Template, rivals: impl IntoIterator<Item = Template>) -> Tried {
        let favourite = self.tried(favourite);
        let (mut winner, mut lead) = (None, 0.0);
        let errors = (ENOUGH_EYES / self.panel.eyes as f64).sqrt().max(1.0);
        for rival in rivals.into_iter().map(|rival| self.tried(rival)) {
            let sure = rival.gain - favourite.gain - errors * self.error(&rival, &favourite);
            if sure > lead {
                (winner, lead) = (Some(rival), sure);
            }
        }
        winner.unwrap_or(favourite)
    }

    /// The standard error of the difference between two gains. References of one eye share their luck.
    fn error(&self, a: &Tried, b: &Tried) -> f64 {
        let mut by_eye = vec![0.0; self.panel.eyes];
        for at in 0..self.panel.len() {
            by_eye[at % self.panel.eyes] += (a.chances[at] - b.chances[at]) * self.worth[at];
        }
        let mean = (a.gain - b.gain) / by_eye.len() as f64;
        let squares = by_eye.iter().map(|lead| (lead - mean) * (lead - mean));
        squares.sum::<f64>().sqrt()
    }
}
