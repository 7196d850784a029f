//! A scenario's flame graph, drawn by inferno.

use boxscore_format::Frame;
use boxscore_format::results::ScenarioResult;
use inferno::flamegraph::{self, Direction, Options, color};

use crate::export::folded_lines;

/// The standard library's frames say nothing that the type at the tip does not.
fn is_informative(frame: &Frame) -> bool {
    frame.file.is_some() && !frame.is_std()
}

/// An SVG element with only the frames: inferno's script and styles assume a page of their own.
pub(crate) fn flame_graph(scenario: &ScenarioResult) -> Option<String> {
    const WIDTH: usize = 960;

    let mut options = Options::default();
    options.direction = Direction::Inverted;
    options.colors = color::Palette::Basic(color::BasicPalette::Aqua);
    options.count_name = format!("allocations in {} calls", scenario.calls.max(1));
    (options.image_width, options.frame_height, options.min_width) = (Some(WIDTH), 20, 0.3);
    (
        options.font_width,
        options.deterministic,
        options.no_javascript,
    ) = (0.66, true, true);

    let mut svg = Vec::new();
    flamegraph::from_lines(
        &mut options,
        folded_lines(scenario, is_informative)
            .iter()
            .map(String::as_str),
        &mut svg,
    )
    .ok()?;
    let svg = String::from_utf8(svg).ok()?;
    let height: usize = svg
        .split_once(" height=\"")?
        .1
        .split_once('"')?
        .0
        .parse()
        .ok()?;
    let frames = svg.split_once("<svg id=\"frames\"")?.1;
    // Its title and status line leave margins, which the view box crops.
    let (top, shown) = (
        options.font_size * 3,
        height.saturating_sub(options.font_size * 4),
    );
    Some(format!(
        r#"<svg class="flame" role="img" aria-label="Flame graph" viewBox="0 0 {WIDTH} {shown}"><svg y="-{top}" overflow="visible"{frames}"#
    ))
}
