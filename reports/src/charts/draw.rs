//! Draws line and bar charts with plotters. The page's style sheet recolours them for its theme.

use std::ops::Range;

use boxscore_format::text::{number, one_line};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// A drawn chart.
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// A whole SVG document.
    pub svg: String,
}

const SIZE: (u32, u32) = (480, 340);
const GRID: RGBColor = RGBColor(0xDD, 0xDD, 0xDD);
/// Colours from the Okabe-Ito palette, which colour-blind readers can distinguish. Each line of a
/// chart also has its own shape from `MARKERS`.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 0x72, 0xB2),
    RGBColor(0xD5, 0x5E, 0),
    RGBColor(0, 0x9E, 0x73),
    RGBColor(0xE6, 0x9F, 0),
    RGBColor(0xCC, 0x79, 0xA7),
];
const MARKERS: [&str; 5] = ["●", "■", "▲", "◆", "▼"];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// The font for labels. Its size is set high, since plotters draws text about a fifth smaller than
/// the size that it is given.
fn font() -> TextStyle<'static> {
    ("sans-serif", 17).into()
}

fn centred(colour: &'static RGBColor) -> TextStyle<'static> {
    let centre = Pos::new(HPos::Center, VPos::Center);
    font().color(colour).pos(centre)
}

/// Draws the title and the legend, and leaves the rest to `body`.
fn canvas(
    title: &str,
    legend: &[(&str, &'static RGBColor, &str)],
    body: impl FnOnce(&Area<'_>) -> Drawn,
) -> Chart {
    let mut svg = String::new();
    let draw = |root: Area<'_>| {
        root.fill(&WHITE)?;
        root.draw_text(title, &("sans-serif", 19, FontStyle::Bold).into(), (8, 6))?;
        let (mut x, mut y) = (14, 40);
        let beside = font().pos(Pos::new(HPos::Left, VPos::Center));
        for (marker, colour, name) in legend {
            let name = one_line(&name.chars().take(56).collect::<String>());
            // An estimate of the legend entry's width in pixels, which allows for a wide sans-serif
            // font and a gap before the next entry.
            let width = 40 + 8 * name.chars().count() as i32;
            if x > 14 && x + width > SIZE.0 as i32 + 10 {
                (x, y) = (14, y + 18);
            }
            root.draw_text(marker, &centred(colour), (x, y))?;
            root.draw_text(&name, &beside, (x + 10, y))?;
            x += width;
        }
        body(&root.margin(y + 18, 2, 2, 22))?;
        root.present()
    };
    draw(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area())
        .expect("drawing into a string cannot fail");
    Chart {
        title: title.into(),
        svg,
    }
}

/// An axis's title, range and tick labels.
struct Axis<'a>(&'a str, Range<f64>, &'a dyn Fn(&f64) -> String);

fn plot<'a, 'b>(area: &'a Area<'b>, x: Axis<'_>, y: Axis<'_>) -> Drawn<Plot<'a, 'b>> {
    let mut plot = ChartBuilder::on(area)
        .x_label_area_size(42)
        .y_label_area_size(64)
        .build_cartesian_2d(x.1, y.1)?;
    let mut mesh = plot.configure_mesh();
    mesh.disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(GRID)
        .label_style(font())
        .axis_desc_style(font());
    mesh.x_labels(7)
        .y_labels(8)
        .x_desc(one_line(x.0))
        .y_desc(one_line(y.0))
        .x_label_formatter(x.2)
        .y_label_formatter(y.2)
        .draw()?;
    Ok(plot)
}

/// Such as `1.5M`.
fn compact(value: &f64) -> String {
    let (scale, suffix) = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(scale, _)| value.abs() >= *scale)
        .unwrap_or((1.0, ""));
    number(value / scale) + suffix
}

/// One line of a chart: its name, and its `(x, y)` points.
pub type Line = (String, Vec<(f64, f64)>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with labels only at whole numbers.
    Whole,
    /// Both axes go in powers of ten. Zero has no logarithm, so it is drawn where 0.1 would be.
    Logarithmic,
}

pub(super) fn line_chart(
    title: &str,
    [x, y]: [&str; 2],
    scale: Scale,
    lines: impl IntoIterator<Item = Line>,
) -> Chart {
    let lines = merge_zeros(lines);
    let place = |value: f64| match scale {
        Scale::Logarithmic => value.max(0.1).log10(),
        _ => value.clamp(-1e20, 1e20),
    };
    let label = |at: &f64| match (scale, at.fract() == 0.0) {
        (Scale::Linear, _) | (Scale::Whole, true) => compact(at),
        (Scale::Logarithmic, true) => compact(&10f64.powf(*at).floor()),
        (_, false) => String::new(),
    };
    let points = || lines.iter().flat_map(|(_, points)| points);
    let xs = span(points().map(|point| place(point.0)), 0.0, 0.01);
    let ys = span(points().map(|point| place(point.1)), place(0.0), 0.05);
    let styled = || lines.iter().zip(MARKERS.into_iter().zip(&COLOURS).cycle());
    let legend = styled().map(|((name, _), (marker, colour))| (marker, colour, &**name));
    canvas(title, &Vec::from_iter(legend), |area| {
        let mut plot = plot(area, Axis(x, xs, &label), Axis(y, ys, &label))?;
        for ((_, points), (marker, colour)) in styled() {
            let placed = points.iter().map(|&(x, y)| (place(x), place(y)));
            plot.draw_series(LineSeries::new(placed.clone(), colour.stroke_width(2)))?;
            let marked = placed.step_by(points.len() / 12 + 1);
            plot.draw_series(marked.map(|at| Text::new(marker, at, centred(colour))))?;
        }
        Ok(())
    })
}

/// The range of an axis that covers `start` and all of `places`. Each end is extended by the
/// fraction `margin`, so that a line of zeros is not drawn on top of the axis.
fn span(places: impl Iterator<Item = f64> + Clone, start: f64, margin: f64) -> Range<f64> {
    let low = places.clone().fold(start, f64::min);
    let mut high = places.fold(f64::MIN, f64::max);
    if high <= low + 1e-6 {
        high = low + low.abs().max(1.0);
    }
    low - (high - low) * margin..high + (high - low) * margin
}

/// Lines that are all zeros would hide each other, so they become one line with all their names.
fn merge_zeros(lines: impl IntoIterator<Item = Line>) -> Vec<Line> {
    let is_zero = |(_, points): &Line| points.iter().all(|point| point.1 == 0.0);
    let (zeros, others): (Vec<_>, Vec<_>) = lines.into_iter().partition(is_zero);
    let name = Vec::from_iter(zeros.iter().map(|(name, _)| &**name)).join(", ") + ": 0";
    let merged = zeros.into_iter().next().map(|(_, points)| (name, points));
    merged.into_iter().chain(others).collect()
}

/// One bar of a bar chart.
pub struct Bar {
    /// Its name in the legend.
    pub name: &'static str,
    /// Its height.
    pub value: f64,
    /// A figure to compare the bar with, which is drawn as a ring.
    pub reference: Option<f64>,
}

/// A chart of labelled groups of bars. `reference` is the legend's name for the bars' rings.
pub fn bars(title: &str, unit: &str, reference: &str, groups: &[(&str, Vec<Bar>)]) -> Chart {
    // The scenario catalogue's page shows the same equality comparers in a bar chart and in line
    // charts. This order gives each comparer the same colour in both.
    let colours = [0, 3, 4, 1, 2].map(|index| &COLOURS[index]);
    let first = groups.iter().take(1).flat_map(|(_, bars)| bars);
    let legend = first
        .zip(colours)
        .map(|(bar, colour)| ("■", colour, bar.name));
    let legend = Vec::from_iter(legend.chain([("○", &BLACK, reference)]));
    let all = groups.iter().flat_map(|(_, bars)| bars);
    let top = all.map(|bar| bar.value).fold(1.0, f64::max);
    let mut small = centred(&BLACK);
    small.font = small.font.resize(15.0);
    canvas(title, &legend, |area| {
        let x = Axis("", 0.0..groups.len() as f64, &|_| String::new());
        let plot = plot(area, x, Axis(unit, top * -0.05..top * 1.15, &compact))?;
        let area = plot.plotting_area();
        for (group, (name, bars)) in groups.iter().enumerate() {
            let below = Text::new(name.to_string(), (0, 30), small.clone());
            area.draw(&(EmptyElement::at((group as f64 + 0.5, 0.0)) + below))?;
            let width = 0.85 / bars.len() as f64;
            for (index, (bar, colour)) in bars.iter().zip(colours).enumerate() {
                let left = group as f64 + 0.075 + index as f64 * width;
                let middle = left + width * 0.45;
                // Bars start just below zero, so a value of zero shows as a thin bar and does not
                // look like a missing figure.
                let corners = [(left, top * -0.015), (left + width * 0.9, bar.value)];
                area.draw(&Rectangle::new(corners, colour.filled()))?;
                let above = (middle, bar.value + top * 0.08);
                area.draw(&Text::new(number(bar.value), above, centred(&BLACK)))?;
                if let Some(objects) = bar.reference {
                    area.draw(&Circle::new((middle, objects), 4, BLACK))?;
                }
            }
        }
        Ok(())
    })
}
