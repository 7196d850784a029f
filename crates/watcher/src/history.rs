//! A process's live bytes over time, kept in a bounded amount of memory however long it runs.

use std::collections::HashMap;

use super::clock::Times;
use super::growth::Floors;

/// Once there are more points than this, each point covers twice as much time.
const MOST_POINTS: usize = 400;
/// The most call stacks that a `Point` lists. Those with the most live bytes are kept.
const HOLDERS: usize = 2000;

/// The moment with the most live bytes in one stretch of time.
#[derive(Clone, Default)]
pub struct Point {
    /// The time since the program was started.
    pub seconds: f64,
    pub bytes: i64,
    /// The call stacks that held the most, as pairs: the id of the stack's innermost call, and the
    /// stack's live bytes.
    pub holders: Vec<(u32, i64)>,
}

#[derive(Clone)]
pub struct History {
    pub points: Vec<Point>,
    /// The length of the stretch of time that one point covers.
    point_seconds: f64,
    pub floors: Floors,
    /// Where the process's CPU time went, if that is known.
    pub times: Option<Times>,
}

impl Default for History {
    fn default() -> History {
        History {
            points: vec![Point::default()],
            point_seconds: 0.004,
            floors: Floors::default(),
            times: None,
        }
    }
}

impl Point {
    pub(super) fn new(seconds: f64, held: HashMap<u32, i64>) -> Point {
        let mut holders = Vec::from_iter(held);
        let bytes = holders.iter().map(|(_, bytes)| bytes).sum();
        if holders.len() > HOLDERS {
            holders.select_nth_unstable_by_key(HOLDERS, |&(_, bytes)| -bytes);
            holders.truncate(HOLDERS);
            holders.shrink_to_fit();
        }
        Point {
            seconds,
            bytes,
            holders,
        }
    }
}

impl History {
    /// Adds a point. Each stretch of time keeps only its highest point, so no peak is ever lost.
    pub(super) fn add(&mut self, point: Point) {
        self.points.push(point);
        if self.points.len() > MOST_POINTS {
            self.point_seconds *= 2.0;
        }
        let stretch = |point: &Point| (point.seconds / self.point_seconds).ceil() as u64;
        self.points.dedup_by(|later, earlier| {
            if stretch(later) != stretch(earlier) {
                return false;
            }
            if later.bytes >= earlier.bytes {
                std::mem::swap(later, earlier);
            }
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_peak_outlasts_any_amount_of_merging() {
        let mut history = History::default();
        for sample in 1..20_000 {
            let highest = if sample == 77 { 1 << 26 } else { 100 };
            history.add(Point::new(f64::from(sample) * 0.03, [(1, highest)].into()));
        }
        assert!(history.points.len() <= MOST_POINTS + 1);
        let peak = history
            .points
            .iter()
            .max_by_key(|point| point.bytes)
            .unwrap();
        assert_eq!(
            (peak.bytes, peak.seconds, &peak.holders[..]),
            (1 << 26, 77.0 * 0.03, &[(1, 1 << 26)][..])
        );
    }
}
