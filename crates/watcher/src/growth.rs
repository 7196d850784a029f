//! Whether live memory keeps rising as a process does more work.
//!
//! Work is measured in allocations, and not in time, so idle time and slow starts change nothing.

use std::collections::HashMap;
use std::rc::Rc;

/// Once there are more periods than this, neighbouring periods are merged in pairs.
const MOST_PERIODS: usize = 160;

/// The live bytes of each call stack. The key is the id of the stack's innermost call.
type Held = HashMap<u32, i64>;

/// Splits a run into periods of equally many allocations, and keeps the fewest live bytes that each
/// stack had in each period.
#[derive(Clone, Default)]
pub struct Floors {
    /// For each period, the fewest live bytes of each stack. A period in which no sample was taken
    /// gets the figures of the next sample.
    periods: Vec<Rc<Held>>,
    /// A period is `1 << doublings` allocations long.
    doublings: u32,
}

impl Floors {
    /// Adds a sample: `live` is what each stack held once the process had made `allocations`.
    pub(super) fn add(&mut self, allocations: u64, live: Held) {
        while allocations >> self.doublings >= MOST_PERIODS as u64 {
            self.doublings += 1;
            let merge = |pair: &[Rc<Held>]| lower_of(&pair[0], &pair[pair.len() - 1]);
            self.periods = self.periods.chunks(2).map(merge).collect();
        }
        let period = (allocations >> self.doublings) as usize;
        let live = Rc::new(live);
        match self.periods.get_mut(period) {
            Some(floor) => *floor = lower_of(floor, &live),
            None => self.periods.resize(period + 1, live),
        }
    }

    /// The fewest live bytes of each stack in each period. The last period is left out, since a
    /// program that is ending frees everything then.
    pub fn whole_periods(&self) -> &[Rc<Held>] {
        &self.periods[..self.periods.len().saturating_sub(1)]
    }
}

fn lower_of(one: &Rc<Held>, other: &Rc<Held>) -> Rc<Held> {
    if Rc::ptr_eq(one, other) {
        return Rc::clone(one);
    }
    let lower = |(call, &bytes): (&u32, &i64)| Some((*call, bytes.min(*other.get(call)?)));
    Rc::new(one.iter().filter_map(lower).collect())
}

/// Whether the memory that an allocation site holds kept growing. `floors` has the site's fewest
/// live bytes in each period.
///
/// The bytes must have risen to the very end, and over at least the last eighth of the work. A
/// single buffer grows in rare, large steps, so it must have grown over most of the work.
pub fn is_growing(floors: &[i64], is_one_buffer: bool) -> bool {
    if is_one_buffer {
        return keeps_doubling(floors);
    }
    let last = |eighths: usize| &floors[floors.len() - floors.len() * eighths / 8..];
    [6, 4, 2, 1]
        .into_iter()
        .any(|eighths| rises_throughout(last(eighths)))
}

/// Nine evenly spaced values of `floors`, from first to last. `None` if it has fewer than nine.
fn by_eighths(floors: &[i64]) -> Option<[i64; 9]> {
    let at = |eighths: usize| floors[(floors.len() - 1) * eighths / 8];
    (floors.len() >= 9).then(|| std::array::from_fn(at))
}

fn rises_throughout(floors: &[i64]) -> bool {
    let Some(at) = by_eighths(floors) else {
        return false;
    };
    let never_fell = at.is_sorted();
    let rises = [0, 2, 4, 6].map(|from| at[from + 2] - at[from]);
    // A cache that is filling up grows ever more slowly, while a leak keeps its pace.
    let keeps_pace = (rises[2] + rises[3]) * 2 >= rises[0] + rises[1] && rises[3] * 3 >= rises[2];
    never_fell && rises.iter().all(|&rise| rise > 0) && keeps_pace
}

fn keeps_doubling(floors: &[i64]) -> bool {
    let Some(at) = by_eighths(floors) else {
        return false;
    };
    let doubles = |from: usize, to: usize| at[from] > 0 && at[to] * 2 >= at[from] * 3;
    floors[floors.len() / 4..].is_sorted() && doubles(4, 8) && doubles(1, 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `bytes_at` takes the share of the work that is done.
    fn verdict(bytes_at: fn(f64) -> f64, is_one_buffer: bool) -> bool {
        let mut floors = Floors::default();
        // It idles at the end, for ten times as long as it worked.
        for sample in (0..1000).chain([1000; 10_000]) {
            let bytes = bytes_at(sample as f64 / 1000.0) as i64;
            floors.add(sample * 77, [(1, bytes)].into());
        }
        let periods = floors.whole_periods().iter();
        is_growing(&Vec::from_iter(periods.map(|held| held[&1])), is_one_buffer)
    }

    #[test]
    fn a_leak_grows_however_late_it_starts() {
        assert!(verdict(|work| 1e6 + 1000.0 * work, false));
        assert!(verdict(|work| 1e6 * (work - 0.85).max(0.0), false));
        assert!(verdict(
            |work| (1e6 * work + 1.0).log2().ceil().exp2(),
            true
        ));
    }

    #[test]
    fn what_fills_once_or_swings_does_not() {
        assert!(!verdict(|work| 1e6 * work.min(0.7), false));
        assert!(!verdict(|work| 1e3 * (1.0 - (-12.0 * work).exp()), false));
        assert!(!verdict(
            |work| (1e6 * work.min(0.3) + 1.0).log2().ceil().exp2(),
            true
        ));
        assert!(!verdict(|work| 1e6 * (2.0 + (40.0 * work).sin()), false));
    }
}
