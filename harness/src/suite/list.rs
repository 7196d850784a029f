//! The scenarios of one bench target.

use boxscore_format::results::{self, Series};
use futures_lite::future;

use super::body::{self, Body, Steps};
use super::scenario::{Plan, Scenario};

/// A list of scenarios. See [`main!`](crate::main).
#[derive(Default)]
pub struct Suite {
    scenarios: Vec<Scenario>,
}

impl Suite {
    /// The suite that `scenarios` defines, to run some other way than through `main!`.
    pub fn of(scenarios: impl FnOnce(&mut Suite)) -> Suite {
        let mut suite = Suite::default();
        scenarios(&mut suite);
        suite
    }

    /// Adds a scenario. The value that `body` returns goes through `black_box`, so that it is not
    /// optimised away, and is dropped after the call has been counted.
    ///
    /// ```
    /// let mut suite = boxscore::Suite::default();
    /// suite.add("greet", || format!("hello {}", 1)).budget(boxscore::Budget::new().allocs(1));
    /// ```
    pub fn add<T: 'static>(
        &mut self,
        name: impl Into<String>,
        body: impl FnMut() -> T + 'static,
    ) -> &mut Scenario {
        self.push(name.into(), Box::new(body::without_setup(body)))
    }

    /// Adds a scenario whose every call gets a fresh input. Making and dropping it are not counted.
    ///
    /// ```
    /// let mut suite = boxscore::Suite::default();
    /// suite.add_with_setup("sort", || vec![3, 1, 2], |list| list.sort());
    /// ```
    pub fn add_with_setup<I: 'static, T: 'static>(
        &mut self,
        name: impl Into<String>,
        setup: impl FnMut() -> I + 'static,
        body: impl FnMut(&mut I) -> T + 'static,
    ) -> &mut Scenario {
        self.push(name.into(), Box::new(Steps::new(setup, body)))
    }

    fn push(&mut self, name: String, body: Box<dyn Body>) -> &mut Scenario {
        self.scenarios.push(Scenario {
            plan: Plan {
                name,
                ..Plan::default()
            },
            body,
            collections: None,
        });
        self.scenarios.last_mut().expect("it was just added")
    }

    /// Adds an `async` scenario, on an executor that allocates nothing.
    ///
    /// For a future that needs tokio, call the runtime's `block_on` in an ordinary scenario.
    ///
    /// ```
    /// let mut suite = boxscore::Suite::default();
    /// suite.add_async("ready", async || std::future::ready(1).await);
    /// ```
    pub fn add_async<T: 'static>(
        &mut self,
        name: impl Into<String>,
        mut body: impl AsyncFnMut() -> T + 'static,
    ) -> &mut Scenario {
        // The executor makes its waker on first use, which is not the scenario's cost.
        future::block_on(async {});
        self.add(name, move || future::block_on(body()))
    }

    /// Adds a scenario called `name/SIZE` for each size. With three or more sizes, the results say
    /// how allocations grow with the size.
    ///
    /// ```
    /// let mut suite = boxscore::Suite::default();
    /// suite.add_sizes("collect", [10, 100, 1000], |size| move || (0..size).map(Box::new).collect::<Vec<_>>());
    /// ```
    pub fn add_sizes<T: 'static, B: FnMut() -> T + 'static>(
        &mut self,
        name: &str,
        sizes: impl IntoIterator<Item = usize>,
        mut body_for: impl FnMut(usize) -> B,
    ) -> &mut [Scenario] {
        let start = self.scenarios.len();
        let sizes = Vec::from_iter(sizes);
        for &size in &sizes {
            let series = Series {
                name: name.into(),
                size: size as u64,
                sizes: sizes.len(),
            };
            let scenario = self.add(format!("{name}/{size}"), body_for(size));
            scenario.plan.series = Some(series);
        }
        &mut self.scenarios[start..]
    }

    /// Its scenarios, in the order that they were added.
    pub fn scenarios(&mut self) -> &mut [Scenario] {
        &mut self.scenarios
    }

    /// Says what is wrong with the names, if anything is.
    pub(crate) fn check_names(&self) -> Result<(), String> {
        let names = self.scenarios.iter().map(Scenario::name);
        names.clone().try_for_each(results::check_name)?;
        results::check_unique(names)
    }

    pub(crate) fn into_scenarios(self) -> Vec<Scenario> {
        self.scenarios
    }
}
