//! Figures as people read them.

/// A figure with thousands separators. A mean keeps its fraction, so that it
/// never reads as 0 or as its neighbour.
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
