//! Groups the changes of all scenarios by the source line that caused them.

use std::collections::{BTreeMap, HashMap};

use boxscore_format::group::{self, Totals};
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::{count, number, sizes};
use rayon::prelude::*;

use super::block::{Block, Line, Size};
use super::diff::Diff;
use super::digest;
use super::rows::{Row, amounts, harm, rows_of};
use crate::gate::{Change, Comparison, Status};

/// A scenario that changed, with its explanation.
struct Explained<'a> {
    change: &'a Change,
    after: Option<&'a ScenarioResult>,
    /// The parts of the scenario's change, by the location that is blamed for each.
    rows: BTreeMap<String, Vec<Row>>,
    /// A description of each of `rows`, most harmful first.
    described: Vec<String>,
}

/// What one source line did to one scenario's figures.
struct Effect<'a> {
    scenario: &'a Explained<'a>,
    rows: &'a [Row],
    change: Totals,
    harm: f64,
}

pub(super) struct Causes {
    /// The review's paragraphs, in this order: scenarios that crashed, causes of rises, other
    /// failures, and everything else.
    pub(super) blocks: Vec<Block>,
    /// A list for each of `Comparison::changes`, with a phrase for each cause of that change.
    pub(super) rows: Vec<Vec<String>>,
}

pub(super) fn of<'a>(comparison: &'a Comparison, results: &'a Results, diffs: &[Diff]) -> Causes {
    let scenarios = results.scenarios.iter();
    let by_name: HashMap<_, _> = scenarios.map(|one| (&one.name, one)).collect();
    let changes = comparison.changes.par_iter();
    let explain =
        |change: &'a Change| Explained::of(change, by_name.get(&change.name).copied(), diffs);
    let all: Vec<_> = changes.map(explain).collect();

    let own_blocks = |is_wanted: fn(&Change) -> bool| {
        let wanted = all.iter().filter(move |one| is_wanted(one.change));
        wanted.filter_map(Explained::own_block)
    };
    let mut blocks;
    if comparison.is_exact {
        blocks = causes(&all, share_of_each);
        blocks.iter_mut().for_each(|block| block.size = None);
        blocks.extend(sums(&all));
        blocks.extend(own_blocks(|change| change.status != Status::Failed));
        // Blocks with `is_bad` come first. Among the rest, blocks about scenarios come before
        // blocks about causes.
        blocks.sort_by_key(|block| (!block.is_bad, !block.is_bad && block.is_cause));
    } else {
        // One line can change hundreds of tests, and one test can run hundreds of changed lines. So
        // each test is listed under one cause only, and a summary by status follows.
        blocks = causes(&all, net_of_those_it_leads);
        blocks.extend(own_blocks(Change::has_risen));
        blocks.extend(digest::of(comparison, &by_name));
    }
    blocks.splice(..0, own_blocks(|change| change.status == Status::Failed));
    let rows = all.into_iter().map(|one| one.described).collect();
    Causes { blocks, rows }
}

/// A function that makes the lines under a cause's heading. It is given the cause's location and
/// its effect on each scenario.
type Lines = fn(&str, &[Effect<'_>]) -> Vec<Line>;

fn causes(all: &[Explained<'_>], lines: Lines) -> Vec<Block> {
    let mut by_location = BTreeMap::<&str, Vec<Effect<'_>>>::new();
    for scenario in all {
        for (location, rows) in &scenario.rows {
            let change = total(rows);
            by_location.entry(location).or_default().push(Effect {
                scenario,
                rows,
                change,
                harm: harm(change, scenario.change),
            });
        }
    }
    let mut ranked = Vec::new();
    for (location, mut effects) in by_location {
        effects.sort_by(|a, b| {
            let by_guilt = (b.harm > 0.0).cmp(&(a.harm > 0.0));
            by_guilt.then(b.change.allocs.abs().total_cmp(&a.change.allocs.abs()))
        });
        let harm: f64 = effects.iter().map(|effect| effect.harm).sum();
        let block = cause(location, &effects, lines);
        // Among harmful causes a larger rise sorts first, and among the others a larger fall.
        let direction = if block.is_bad { 1.0 } else { -1.0 };
        let sum = block.size.unwrap_or_default().change;
        let size = (direction * sum.allocs, direction * sum.bytes);
        ranked.push(((harm, block.is_changed && block.is_bad, size), block));
    }
    ranked.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(std::cmp::Ordering::Equal));
    ranked.into_iter().map(|(_, block)| block).collect()
}

fn total(rows: &[Row]) -> Totals {
    rows.iter().map(|row| row.change).sum::<Totals>().tidy()
}

fn share_of_each(_: &str, effects: &[Effect<'_>]) -> Vec<Line> {
    let line = |effect: &Effect<'_>| {
        let change = effect.scenario.change;
        let text = match effect.scenario.rows.len() {
            1 => change.headline(),
            _ => amounts(effect.change, change),
        };
        Line::about(&change.name, text)
    };
    effects.iter().map(line).collect()
}

/// Lists the scenarios whose worst cause is `location`, each with its total change from all causes.
/// A last line counts the other scenarios that `location` made worse.
fn net_of_those_it_leads(location: &str, effects: &[Effect<'_>]) -> Vec<Line> {
    let harmed = effects.iter().filter(|effect| effect.harm > 0.0);
    let (led, others): (Vec<_>, Vec<_>) =
        harmed.partition(|effect| effect.scenario.worst_location() == Some(location));
    let changes = led.iter().map(|effect| effect.scenario.change);
    let mut lines =
        Vec::from_iter(changes.map(|change| Line::about(&change.name, change.headline())));
    if !others.is_empty() {
        let others = count(others.len() as f64, "scenario");
        lines.push(Line::plain(format!("A lesser cause in {others}")));
    }
    lines
}

fn cause(location: &str, effects: &[Effect<'_>], lines: Lines) -> Block {
    const MOST_TYPES: usize = 2;

    let mut types = Vec::new();
    for row in effects.iter().flat_map(|effect| effect.rows) {
        let what = row.what();
        if types.len() <= MOST_TYPES && !types.contains(&what) {
            types.push(what);
        }
    }
    if types.len() > MOST_TYPES {
        types[MOST_TYPES] = "and more".into();
    }
    let first = &effects[0].rows[0];
    let mut places = Vec::from_iter(first.places.first().cloned());
    places.extend(first.origin.own_line());
    places.dedup();
    let change: Totals = effects.iter().map(|effect| effect.change).sum();
    Block {
        heading: Line::plain(format!("{location}: {}", types.join("; "))),
        lines: lines(location, effects),
        is_bad: effects[0].harm > 0.0,
        is_cause: true,
        is_changed: first.is_of_change(),
        places,
        code: first.changed.as_ref().and_then(|line| line.text.clone()),
        size: Some(Size {
            change: change.tidy(),
            reach: effects.len(),
        }),
        ..Block::default()
    }
}

/// An "In all:" block, which gives the total change of each scenario that has several causes.
/// `None` if there is no such scenario.
fn sums(all: &[Explained<'_>]) -> Option<Block> {
    let several = all.iter().filter(|scenario| scenario.rows.len() > 1);
    let changes = Vec::from_iter(several.map(|scenario| scenario.change));
    let line = |change: &&Change| Line::about(&change.name, change.headline());
    Some(Block {
        heading: Line::plain("In all:"),
        is_bad: changes.first()?.has_risen(),
        lines: changes.iter().map(line).collect(),
        ..Block::default()
    })
}

impl<'a> Explained<'a> {
    fn of(change: &'a Change, after: Option<&'a ScenarioResult>, diffs: &[Diff]) -> Explained<'a> {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        let mut described = Vec::new();
        // A test that was not judged has itself changed, so its difference cannot be blamed on a
        // line of the code that it tests.
        let compared = after.filter(|_| change.status != Status::NotJudged);
        for row in compared.map_or(Vec::new(), |after| rows_of(change, after, diffs)) {
            described.push(format!("{}: {}", row.cause(), amounts(row.change, change)));
            rows.entry(row.location()).or_default().push(row);
        }
        Explained {
            change,
            after,
            rows,
            described,
        }
    }

    fn worst_location(&self) -> Option<&str> {
        let harm = |rows: &[Row]| harm(total(rows), self.change);
        let rows = self.rows.iter();
        let (location, _) = rows.max_by(|(_, a), (_, b)| harm(a).total_cmp(&harm(b)))?;
        Some(location)
    }

    /// A block about this scenario alone. It has the scenario's notes and, if a figure fails the
    /// gate, the source lines that contribute most to that figure. `None` if the scenario has no
    /// notes and the blocks of its causes already explain its change.
    fn own_block(&self) -> Option<Block> {
        let change = self.change;
        let mut rows = self.rows.values().flatten();
        let is_explained = if change.has_risen() {
            rows.any(|row| harm(row.change, change) > 0.0)
        } else {
            !self.rows.is_empty()
        };
        if is_explained && change.notes.is_empty() {
            return None;
        }
        let scenario = self.after.or(change.before.as_ref())?;
        let mut block = Block {
            heading: Line::about(&change.name, change.headline_with(self.after)),
            is_bad: change.fails,
            ..Block::default()
        };
        if is_explained && change.status != Status::Failed {
            block.heading.text = change.notes.join("; ");
        } else if change.status != Status::OverBudget {
            block.lines.extend(change.notes.iter().map(Line::plain));
        }
        if change.fails && change.status != Status::Failed {
            add_holders(&mut block, scenario, metric_at_fault(change));
        }
        Some(block)
    }
}

fn metric_at_fault(change: &Change) -> Metric {
    let is_broken = |metric: &Metric| {
        let start = format!("over budget: {}:", metric.limit_name());
        change.notes.iter().any(|note| note.starts_with(&start))
    };
    let broken = Metric::STEADY.into_iter().rfind(is_broken);
    let moved = change.movements.first().map(|moved| moved.metric);
    broken.or(moved).unwrap_or(Metric::Allocs)
}

fn add_holders(block: &mut Block, scenario: &ScenarioResult, metric: Metric) {
    let sites = match metric.steady_twin() {
        Some(_) => scenario.all_first_sites(),
        None => &scenario.sites,
    };
    let own = sites.iter().filter(|site| !site.foreign);
    // Sites are grouped by the whole origin and not by line, since a baseline's sites have a
    // function but no line number.
    let mut lines = group::by(own, |site| site.origin.to_string());
    let figure = |line: &group::Group<'_>| metric.of_sites(line.totals.tidy());
    lines.retain(|line| figure(line) > 0.0);
    lines.sort_by(|a, b| figure(b).total_cmp(&figure(a)));
    let first_place = lines.first().and_then(|line| line.origin().own_line());
    block.places.extend(first_place);
    for line in lines {
        let mut text = format!("{}: {}", line.origin(), sizes(line.totals.tidy()));
        if matches!(metric, Metric::Peak | Metric::Leak) {
            text += &format!(", {} {}", number(figure(&line)), metric.unit());
        }
        block.lines.push(Line::plain(text));
    }
}
