//! How allocations grow with the size of the input.

use serde::{Deserialize, Serialize};

/// A scenario's place in a series: a set of scenarios that differ only in input size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Series {
    /// The name that the scenarios of the series share.
    pub name: String,
    /// This scenario's input size.
    pub size: u64,
    /// The number of input sizes in the series.
    pub sizes: usize,
}

/// How a figure grows with the input. The classes are in order from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Growth {
    /// The same at every size.
    Constant,
    /// The figure rises by a fixed step each time that the size doubles, as the allocations of a
    /// growing `Vec` do.
    Logarithmic,
    /// A fixed number for each item.
    Linear,
    /// The figure grows as `n log n`, as in a merge sort that allocates for each item on each
    /// level.
    #[serde(rename = "n log n")]
    NLogN,
    /// A fixed number for each pair of items.
    Quadratic,
    /// None of the other curves fits.
    #[serde(rename = "none of these")]
    Other,
}

type Curve = fn(f64) -> f64;

/// The curves to try, from the flattest to the steepest.
const CURVES: [(Growth, Curve); 4] = [
    (Growth::Logarithmic, |n| n.max(1.0).log2()),
    (Growth::Linear, |n| n),
    (Growth::NLogN, |n| n * n.max(1.0).log2()),
    (Growth::Quadratic, |n| n * n),
];

/// A fit may miss a point by this share of its value, or by 1 if that is more.
const TOLERANCE: f64 = 0.08;

impl Growth {
    /// The simplest curve `a + b·f(size)` that fits `points`, which are pairs of size and figure.
    /// `None` if there are fewer than three.
    ///
    /// ```
    /// use boxscore_format::results::Growth;
    /// assert_eq!(Growth::fit(&[(10.0, 21.0), (100.0, 201.0), (1000.0, 2001.0)]), Some(Growth::Linear));
    /// ```
    pub fn fit(points: &[(f64, f64)]) -> Option<Growth> {
        if points.len() < 3 {
            return None;
        }
        let counts = || points.iter().map(|&(_, count)| count);
        let (least, most) = (counts().reduce(f64::min)?, counts().reduce(f64::max)?);
        if most <= least * 1.01 {
            return Some(Growth::Constant);
        }
        let misses = CURVES.map(|(_, curve)| worst_miss(points, curve));
        let best = misses.into_iter().fold(f64::INFINITY, f64::min);
        for ((growth, _), miss) in CURVES.into_iter().zip(misses) {
            // A steeper curve must fit clearly better to win.
            if miss <= 1.0 && miss <= best * 2.0 + 0.05 {
                return Some(growth);
            }
        }
        Some(Growth::Other)
    }

    /// The name that messages and the baseline use.
    pub fn name(self) -> &'static str {
        match self {
            Growth::Constant => "constant",
            Growth::Logarithmic => "logarithmic",
            Growth::Linear => "linear",
            Growth::NLogN => "n log n",
            Growth::Quadratic => "quadratic",
            Growth::Other => "none of these",
        }
    }
}

/// How far a fitted curve may be from a point whose measured figure is `count`.
fn allowed_miss(count: f64) -> f64 {
    (count * TOLERANCE).max(1.0)
}

/// Fits `curve` to `points` by weighted least squares. Returns the largest error at any point,
/// divided by that point's `allowed_miss`, so a result of 1 or less is a fit.
fn worst_miss(points: &[(f64, f64)], curve: Curve) -> f64 {
    let weighted_sum = |term: &dyn Fn(f64, f64) -> f64| {
        let weighted = |&(size, count)| term(curve(size), count) / allowed_miss(count).powi(2);
        points.iter().map(weighted).sum::<f64>()
    };
    let weight = weighted_sum(&|_, _| 1.0);
    let mean_x = weighted_sum(&|x, _| x) / weight;
    let mean_y = weighted_sum(&|_, y| y) / weight;
    let covariance = weighted_sum(&|x, y| (x - mean_x) * (y - mean_y));
    let slope = covariance / weighted_sum(&|x, _| (x - mean_x).powi(2));
    if slope.is_nan() || slope <= 0.0 {
        return f64::INFINITY;
    }
    let mut worst = 0.0_f64;
    for &(size, count) in points {
        let fitted = mean_y + slope * (curve(size) - mean_x);
        worst = worst.max((fitted - count).abs() / allowed_miss(count));
    }
    worst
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
        for sizes in [
            &[10.0, 100.0, 1000.0][..],
            &[16.0, 64.0, 256.0, 1024.0],
            &[10.0, 100.0, 1e3, 1e4],
        ] {
            for (index, (growth, curve)) in curves.iter().enumerate() {
                let points: Vec<_> = sizes.iter().map(|&size| (size, curve(size))).collect();
                assert_eq!(
                    Growth::fit(&points),
                    Some(*growth),
                    "curve {index} at {sizes:?}"
                );
            }
        }
        assert_eq!(Growth::fit(&[(1.0, 1.0), (2.0, 2.0)]), None);
    }
}
