//! Figures as people read them.

use crate::group::Totals;
use crate::results::Range;

/// A figure with thousands separators. A mean keeps up to six decimals, so that a small fraction is
/// not rounded away.
///
/// ```
/// use boxscore_format::text::number;
/// assert_eq!([164_434.0, 0.01, 2.0 / 3.0].map(number), ["164,434", "0.01", "0.666667"]);
/// ```
pub fn number(value: f64) -> String {
    // Whole numbers are far quicker to format.
    let is_whole = value.fract() == 0.0 && value.abs() < 1e18;
    let digits = if is_whole {
        (value.abs() as u64).to_string()
    } else {
        format!("{:.6}", value.abs())
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}

/// One number, or `low..high`.
pub fn range(range: Range) -> String {
    if range.varies() {
        format!("{}..{}", number(range.low), number(range.high))
    } else {
        number(range.low)
    }
}

/// Such as `1 byte` or `2,048 bytes`.
pub fn count(value: f64, noun: &str) -> String {
    let ending = if value.abs() == 1.0 { "" } else { "s" };
    format!("{} {noun}{ending}", number(value))
}

/// Such as `2 allocations of 16 bytes`.
pub fn sizes(totals: Totals) -> String {
    let allocs = count(totals.allocs, "allocation");
    format!("{allocs} of {}", count(totals.bytes, "byte"))
}

/// Such as `512 B`, `5.12 kB` or `141 MB`.
///
/// ```
/// assert_eq!(boxscore_format::text::size(999_999), "1.00 MB");
/// assert_eq!(boxscore_format::text::size(99_990), "100 kB");
/// ```
pub fn size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let rounds_to_one = |&(scale, _): &(f64, _)| bytes as f64 >= 0.9995 * scale;
    let Some((scale, unit)) = units.into_iter().find(rounds_to_one) else {
        return format!("{bytes} B");
    };
    let value = bytes as f64 / scale;
    // There are three digits after rounding, so 99.96 is written as 100.
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

/// `part` as a percentage of `whole`, such as `42%` or `0.3%`. Rounding never gives `100%` for less
/// than the whole, or `0%` for more than zero.
pub fn percent(part: u64, whole: u64) -> String {
    let tenths = u128::from(part) * 1000 / u128::from(whole.max(1));
    match tenths {
        0 if part > 0 => "under 0.1%".into(),
        1..10 | 991..1000 => format!("{}.{}%", tenths / 10, tenths % 10),
        _ => format!("{}%", (tenths + 5) / 10),
    }
}

/// A sampled share from 0 to 1, such as `42%` or `0.3%`.
pub fn share(share: f64) -> String {
    let decimals = usize::from(share < 0.0995);
    format!("{:.decimals$}%", share * 100.0)
}
