//! Sites added up over many scenarios.

use std::collections::BTreeMap;

use super::measure::Measure;
use super::scenario::ScenarioResult;
use crate::group::{Group, Totals};
use crate::{Frame, Kind, Origin, Site};

/// A site and the scenario that it belongs to. The site's `stack` indexes that scenario's `frames`.
pub type Member<'a> = (&'a ScenarioResult, &'a Site<f64>);

/// The sites of all scenarios that share a key.
pub struct Sum<'a> {
    /// The sites, most allocations first, and their totals.
    pub group: Group<'a>,
    /// The sites of `group`, each with its scenario, in the order of the scenarios.
    pub members: Vec<Member<'a>>,
}

impl<'a> Sum<'a> {
    /// One sum for each value of `key`, most allocations first. A site with no key is left out.
    pub fn by<K: Ord>(
        scenarios: impl IntoIterator<Item = &'a ScenarioResult>,
        key: impl Fn(&'a Site<f64>) -> Option<K>,
    ) -> Vec<Sum<'a>> {
        let finished = scenarios.into_iter().filter(|one| one.error.is_none());
        let members = finished.flat_map(|one| one.own_sites().map(move |site| (one, site)));
        Sum::of_members(members, |_, site| key(site))
    }

    fn of_members<K: Ord>(
        members: impl Iterator<Item = Member<'a>>,
        key: impl Fn(&'a ScenarioResult, &'a Site<f64>) -> Option<K>,
    ) -> Vec<Sum<'a>> {
        let mut all = BTreeMap::<K, Vec<_>>::new();
        for (scenario, site) in members {
            if let Some(key) = key(scenario, site) {
                all.entry(key).or_default().push((scenario, site));
            }
        }
        let mut sums = Vec::from_iter(all.into_values().map(Sum::of));
        sums.sort_by(|a, b| a.totals().most_first(b.totals()));
        sums
    }

    /// One sum for each line, whatever types the line allocates.
    pub fn by_line(scenarios: impl IntoIterator<Item = &'a ScenarioResult>) -> Vec<Sum<'a>> {
        Sum::by(scenarios, |site| Some(line_of(site)))
    }

    /// Splits this sum by `key`, with the part that has most of `measure` first.
    /// A site with no key is left out.
    pub fn parts<K: Ord>(
        &self,
        measure: Measure,
        key: impl Fn(&'a ScenarioResult, &'a Site<f64>) -> Option<K>,
    ) -> Vec<Sum<'a>> {
        let mut parts = Sum::of_members(self.members.iter().copied(), key);
        parts.sort_by(|a, b| measure.largest_first(a.totals(), b.totals()));
        parts
    }

    fn of(members: Vec<Member<'a>>) -> Sum<'a> {
        let mut sites = Vec::from_iter(members.iter().map(|&(_, site)| site));
        sites.sort_by(|a, b| b.allocs.total_cmp(&a.allocs));
        let totals = Totals::of(sites.iter().copied()).tidy();
        Sum {
            group: Group { sites, totals },
            members,
        }
    }

    /// The sum of the sites' figures.
    pub fn totals(&self) -> Totals {
        self.group.totals
    }

    /// How many scenarios have a site in this sum.
    pub fn reach(&self) -> usize {
        let runs = self.members.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b));
        runs.count()
    }

    /// Whether every site in this sum is in a test or a benchmark.
    pub fn in_test(&self) -> bool {
        self.group.sites.iter().all(|site| site.in_test)
    }

    /// Describes this sum in one line, such as `String at src/a.rs:3 in parse, and 2 more types`.
    /// It names the type that has most of `measure`. The count of other types leaves out those that
    /// have none of `measure`.
    pub fn as_line(&self, measure: Measure) -> String {
        let (origin, others) = self.types(measure);
        format!("{origin}{others}")
    }

    /// Returns the origin of the type that has most of `measure`, and a phrase for the other types,
    /// such as `, and 2 more types`. The phrase is empty if there are no others.
    fn types(&self, measure: Measure) -> (&'a Origin, String) {
        let type_of =
            |_, Site { origin, .. }: &'a Site<f64>| Some((origin.label(), &origin.type_path));
        let mut types = self.parts(measure, type_of);
        if measure.of(types[0].totals()) > 0.0 {
            types.retain(|one| measure.of(one.totals()) > 0.0);
        }
        let others = match types.len() - 1 {
            0 => String::new(),
            1 => format!(", and {}", types[1].group.origin().label()),
            more => format!(", and {more} more types"),
        };
        let figure = |site: &Site<f64>| measure.of(Totals::of([site]));
        let sites = types[0].group.sites.iter().copied();
        let leading = sites.min_by(|a, b| figure(b).total_cmp(&figure(a)));
        (&leading.expect("a sum has a site").origin, others)
    }

    /// The lines in dependencies that allocate for these sites, each as a description and totals.
    /// The line with most of `measure` is first.
    pub(crate) fn lines_in_dependencies(&self, measure: Measure) -> Vec<(String, Totals)> {
        let place = |scenario, site| in_dependency(scenario, site)?.place();
        let lines = self.parts(measure, place);
        let describe = |line: &Sum<'a>| {
            let (scenario, site) = line.members[0];
            let frame = in_dependency(scenario, site)?;
            let (origin, others) = line.types(measure);
            let (place, function) = (frame.place()?, frame.short_function());
            let text = format!("{} at {place} in {function}{others}", origin.action());
            Some((text, line.totals()))
        };
        lines.iter().filter_map(describe).collect()
    }
}

/// A site's innermost frame outside std. `None` if there is none, or if it is the user's own code.
fn in_dependency<'a>(scenario: &'a ScenarioResult, site: &'a Site<f64>) -> Option<&'a Frame> {
    let frame = scenario.stack(site).find(|frame| !frame.is_std())?;
    // Results from the first release never set `own`, so the file is compared too.
    (!frame.own && frame.file != site.origin.file).then_some(frame)
}

/// The key that groups sites by line. Sites whose line is unknown are grouped by their type.
pub fn line_of(site: &Site<f64>) -> (&Option<String>, Option<u32>, Option<&str>) {
    let origin = &site.origin;
    let stand_in = origin.best_type().filter(|_| origin.line.is_none());
    (&origin.file, origin.line, stand_in)
}

/// Whether the site allocates a box, a boxed closure or a boxed future.
pub fn is_box(site: &Site<f64>) -> bool {
    matches!(
        site.origin.kind,
        Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture
    )
}
