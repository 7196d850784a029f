//! A process's live bytes over time, in memory that does not grow with the time.

use std::collections::HashMap;

/// Past this many points or periods, they are merged in pairs.
const MOST_POINTS: usize = 400;
const MOST_PERIODS: usize = 32;
/// A point keeps this many of the stacks that held most.
const HOLDERS: usize = 2000;
const FIRST_PERIOD_SECONDS: f64 = 0.05;

/// The highest moment of a stretch of time.
#[derive(Clone)]
pub struct Point {
    pub seconds: f64,
    pub bytes: i64,
    /// By innermost call.
    pub holders: Vec<(u32, i64)>,
}

#[derive(Clone)]
pub struct History {
    pub points: Vec<Point>,
    /// Samples within this time of a point's start share that point.
    point_seconds: f64,
    /// For each equal period, the least that each stack held at any sample in it.
    floors: Vec<HashMap<u32, i64>>,
    period_seconds: f64,
    /// The last sample found a process that had not allocated since the one before.
    quiet_samples: u32,
    last_live: HashMap<u32, i64>,
}

impl Default for History {
    fn default() -> History {
        History {
            points: vec![Point {
                seconds: 0.0,
                bytes: 0,
                holders: Vec::new(),
            }],
            point_seconds: 0.004,
            floors: Vec::new(),
            period_seconds: FIRST_PERIOD_SECONDS,
            quiet_samples: 0,
            last_live: HashMap::new(),
        }
    }
}

impl History {
    /// Adds a sample: what was held at the highest moment since the last one, and what is now.
    pub(super) fn add(
        &mut self,
        seconds: f64,
        highest: HashMap<u32, i64>,
        live: HashMap<u32, i64>,
        has_allocated: bool,
    ) {
        self.add_point(seconds, highest);
        self.merge_points();
        self.lower_floor(seconds, &live);
        self.quiet_samples = if has_allocated {
            0
        } else {
            self.quiet_samples + 1
        };
        self.last_live = live;
    }

    /// A process that has not allocated for a while has most likely ended, so it is
    /// read less and less often. Returns whether this sample can be left out.
    pub(super) fn repeat_if_settled(&mut self, seconds: f64) -> bool {
        let is_due = self.quiet_samples < 2 || self.quiet_samples.is_power_of_two();
        if !is_due {
            let live = std::mem::take(&mut self.last_live);
            self.add(seconds, live.clone(), live, false);
        }
        !is_due
    }

    pub(super) fn add_point(&mut self, seconds: f64, held: HashMap<u32, i64>) {
        let mut holders = Vec::from_iter(held);
        let bytes = holders.iter().map(|(_, bytes)| bytes).sum();
        if holders.len() > HOLDERS {
            holders.select_nth_unstable_by_key(HOLDERS, |&(_, bytes)| -bytes);
            holders.truncate(HOLDERS);
            holders.shrink_to_fit();
        }
        self.points.push(Point {
            seconds,
            bytes,
            holders,
        });
    }

    /// Of the points in one stretch, the highest stays, so no peak is ever lost.
    fn merge_points(&mut self) {
        if self.points.len() > MOST_POINTS {
            self.point_seconds *= 2.0;
        }
        let stretch = |point: &Point| (point.seconds / self.point_seconds).ceil() as u64;
        self.points.dedup_by(|later, earlier| {
            let is_same_stretch = stretch(later) == stretch(earlier);
            if is_same_stretch && later.bytes >= earlier.bytes {
                std::mem::swap(later, earlier);
            }
            is_same_stretch
        });
    }

    fn lower_floor(&mut self, seconds: f64, live: &HashMap<u32, i64>) {
        while seconds / self.period_seconds >= MOST_PERIODS as f64 {
            self.period_seconds *= 2.0;
            self.floors = self
                .floors
                .chunks(2)
                .map(|pair| lower_of(&pair[0], &pair[pair.len() - 1]))
                .collect();
        }
        let period = (seconds / self.period_seconds) as usize;
        if let Some(floor) = self.floors.get_mut(period) {
            *floor = lower_of(floor, live);
        } else {
            self.floors.resize(period + 1, live.clone());
        }
    }

    /// The floors of each whole period. The last is left out, since a program that ends frees everything.
    pub fn floors(&self) -> &[HashMap<u32, i64>] {
        &self.floors[..self.floors.len().saturating_sub(1)]
    }
}

fn lower_of(one: &HashMap<u32, i64>, other: &HashMap<u32, i64>) -> HashMap<u32, i64> {
    let both = one
        .iter()
        .filter_map(|(call, &bytes)| Some((*call, bytes.min(*other.get(call)?))));
    both.collect()
}

/// Whether a site kept growing, by the least that it held in each period.
///
/// Many blocks must rise steadily to the very end. A single buffer grows by
/// doubling, so it must have done that in the second half, and before.
pub fn is_growing(floors: &[i64], is_one_buffer: bool) -> bool {
    const FEWEST_PERIODS: usize = 8;

    if floors.len() < FEWEST_PERIODS {
        return false;
    }
    let at = |eighths: usize| floors[(floors.len() - 1) * eighths / 8];
    if is_one_buffer {
        let doubles = |from, to| at(from) > 0 && at(to) * 2 >= at(from) * 3;
        return floors[floors.len() / 4..].is_sorted() && doubles(4, 8) && doubles(1, 4);
    }
    let (early_rise, late_rise) = (at(6) - at(4), at(8) - at(6));
    let has_risen_throughout = at(4) > at(2) && early_rise > 0 && at(8) > at(7);
    let never_fell = [2, 3, 4, 5, 6, 7, 8].map(at).is_sorted();
    // What fills up slows down.
    has_risen_throughout && never_fell && late_rise * 3 >= early_rise
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(bytes_at: fn(f64) -> f64, is_one_buffer: bool) -> bool {
        let floors: Vec<_> = (0..20)
            .map(|period| bytes_at(f64::from(period) / 20.0) as i64)
            .collect();
        is_growing(&floors, is_one_buffer)
    }

    #[test]
    fn a_leak_grows_and_a_cache_that_fills_once_does_not() {
        assert!(verdict(|time| 1e6 + 1000.0 * time, false));
        assert!(verdict(
            |time| (1e6 * time + 1.0).log2().ceil().exp2(),
            true
        ));
        assert!(!verdict(|time| 1e6 * time.min(0.7), false));
        assert!(!verdict(|time| 1e6 * (1.0 - (-8.0 * time).exp()), false));
        assert!(!verdict(
            |time| (1e6 * time.min(0.3) + 1.0).log2().ceil().exp2(),
            true
        ));
        assert!(!verdict(|time| 1e6 * (2.0 + (40.0 * time).sin()), false));
    }

    #[test]
    fn a_short_peak_outlasts_any_amount_of_merging() {
        let mut history = History::default();
        for sample in 1..20_000 {
            let highest = if sample == 77 { 1 << 26 } else { 100 };
            history.add(
                f64::from(sample) * 0.03,
                [(1, highest)].into(),
                [(1, 100)].into(),
                true,
            );
        }
        assert!(history.points.len() <= MOST_POINTS + 1 && history.floors.len() <= MOST_PERIODS);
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
