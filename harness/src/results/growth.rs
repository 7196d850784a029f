//! How allocations grow with the size of the input.

use serde::{Deserialize, Serialize};

/// A scenario's place among those that differ only in input size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Series {
    /// The name that they share.
    pub name: String,
    /// This one's input size.
    pub size: u64,
    /// How many sizes there are.
    pub sizes: usize,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Growth {
    /// The same at every size.
    Constant,
    /// As a `Vec` that doubles.
    Logarithmic,
    /// So many for each item.
    Linear,
    /// As a merge sort that allocates for each item on each level.
    #[serde(rename = "n log n")]
    NLogN,
    /// So many for each pair of items.
    Quadratic,
    /// No curve above fits.
    #[serde(rename = "none of these")]
    Other,
}

type Curve = fn(f64) -> f64;

impl Growth {
    /// The simplest curve `a + b·f(size)` that fits three or more pairs of size and allocations.
    ///
    /// ```
    /// use boxscore::results::Growth;
    /// assert_eq!(Growth::fit(&[(10.0, 21.0), (100.0, 201.0), (1000.0, 2001.0)]), Some(Growth::Linear));
    /// ```
    pub fn fit(points: &[(f64, f64)]) -> Option<Growth> {
        /// A fit may miss a point by this share of its value, or by one allocation.
        const TOLERANCE: f64 = 0.08;

        if points.len() < 3 {
            return None;
        }
        let counts = || points.iter().map(|&(_, count)| count);
        if counts().fold(0.0, f64::max) <= counts().fold(f64::MAX, f64::min) * 1.01 {
            return Some(Growth::Constant);
        }
        let curves: [(Growth, Curve); 4] = [
            (Growth::Logarithmic, |n| n.max(1.0).log2()),
            (Growth::Linear, |n| n),
            (Growth::NLogN, |n| n * n.max(1.0).log2()),
            (Growth::Quadratic, |n| n * n),
        ];
        let misses = curves.map(|(growth, curve)| (growth, worst_miss(points, curve, TOLERANCE)));
        let best = misses.iter().map(|&(_, miss)| miss).fold(f64::INFINITY, f64::min);
        // A steeper curve must fit clearly better to win.
        let simplest = misses.iter().find(|&&(_, miss)| miss <= 1.0 && miss <= best * 2.0 + 0.05);
        Some(simplest.map_or(Growth::Other, |&(growth, _)| growth))
    }

    /// As it reads in a sentence.
    pub fn name(self) -> &'static str {
        ["constant", "logarithmic", "linear", "n log n", "quadratic", "none of these"][self as usize]
    }
}

/// Fits by weighted least squares, and returns the largest miss as a share of what is allowed.
fn worst_miss(points: &[(f64, f64)], curve: Curve, tolerance: f64) -> f64 {
    let allowed = |count: f64| (count * tolerance).max(1.0);
    let weighted = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        points.iter().map(|&(size, count)| term(curve(size), count) / allowed(count).powi(2)).sum()
    };
    let weight = weighted(&|_, _| 1.0);
    let (mean_x, mean_y) = (weighted(&|x, _| x) / weight, weighted(&|_, y| y) / weight);
    let slope = weighted(&|x, y| (x - mean_x) * (y - mean_y)) / weighted(&|x, _| (x - mean_x).powi(2));
    if slope.is_nan() || slope <= 0.0 {
        return f64::INFINITY;
    }
    let miss = |&(size, count): &(f64, f64)| (mean_y + slope * (curve(size) - mean_x) - count).abs() / allowed(count);
    points.iter().map(miss).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_is_recognised_over_usual_sizes() {
        let curves: [(Growth, Curve); 10] = [
            (Growth::Constant, |_| 0.0),
            (Growth::Constant, |_| 7.0),
            (Growth::Logarithmic, |n| n.log2().ceil() - 1.0),
            (Growth::Linear, |n| 2.0 * n + 50.0),
            (Growth::Linear, |n| n + n.log2().ceil()),
            (Growth::Linear, |n| (n / 6.0).ceil()),
            (Growth::NLogN, |n| (n * n.log2()).round()),
            (Growth::Quadratic, |n| n * (n - 1.0) / 2.0),
            (Growth::Other, |n| n * n * n),
            (Growth::Other, |n| 1e6 / n),
        ];
        for sizes in [&[10.0, 100.0, 1000.0][..], &[16.0, 64.0, 256.0, 1024.0], &[10.0, 100.0, 1e3, 1e4]] {
            for (index, (growth, curve)) in curves.iter().enumerate() {
                let points: Vec<_> = sizes.iter().map(|&size| (size, curve(size))).collect();
                assert_eq!(Growth::fit(&points), Some(*growth), "curve {index} at {sizes:?}");
            }
        }
        assert_eq!(Growth::fit(&[(1.0, 1.0), (2.0, 2.0)]), None);
    }
}
