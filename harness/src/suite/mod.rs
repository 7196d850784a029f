//! Named scenarios, to count together.

pub(crate) mod body;
pub(crate) mod count;

use futures_lite::future;

use crate::Budget;
use crate::results::Series;
use body::{Body, Steps};

/// Makes a bench target a suite, and installs the allocator.
///
/// Give it a function that fills a [`Suite`], and set `harness = false` for the target.
///
/// ```no_run
/// boxscore::main!(scenarios);
///
/// fn scenarios(suite: &mut boxscore::Suite) {
///     let list = vec![1, 2, 3];
///     suite.add("list/contains", move || list.contains(&2));
/// }
/// ```
///
/// To count on top of another allocator, add its type and value:
///
/// ```no_run
/// use std::alloc::System;
/// boxscore::main!(|suite| _ = suite.add("empty", || ()), System = System);
/// ```
#[macro_export]
macro_rules! main {
    ($scenarios:expr $(,)?) => {
        $crate::main!($scenarios, ::std::alloc::System = ::std::alloc::System);
    };
    ($scenarios:expr, $allocator:ty = $inner:expr $(,)?) => {
        #[global_allocator]
        static BOXSCORE_ALLOC: $crate::Alloc<$allocator> = $crate::Alloc::new($inner);

        fn main() -> ::std::process::ExitCode {
            $crate::runner::main($scenarios)
        }
    };
}

/// A list of scenarios. See [`main!`](crate::main).
#[derive(Default)]
pub struct Suite {
    scenarios: Vec<Scenario>,
}

/// One named piece of work in a [`Suite`].
pub struct Scenario {
    pub(crate) plan: Plan,
    pub(crate) body: Box<dyn Body>,
    pub(crate) collections: Option<Box<dyn Fn() -> u64>>,
}

/// How to count a body.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) calls: Option<u64>,
    pub(crate) budget: Budget,
    pub(crate) series: Option<Series>,
}

impl Suite {
    /// The suite that `scenarios` defines, to run some other way than through `main!`.
    pub fn of(scenarios: impl FnOnce(&mut Suite)) -> Suite {
        let mut suite = Suite::default();
        scenarios(&mut suite);
        suite
    }

    /// Adds a scenario. What `body` returns is kept from the optimiser, and dropped outside the count.
    ///
    /// ```
    /// let mut suite = boxscore::Suite::default();
    /// suite.add("greet", || format!("hello {}", 1)).budget(boxscore::Budget::new().allocs(1));
    /// ```
    pub fn add<T: 'static>(&mut self, name: impl Into<String>, body: impl FnMut() -> T + 'static) -> &mut Scenario {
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
        self.scenarios.push_mut(Scenario { plan: Plan { name, ..Plan::default() }, body, collections: None })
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

    /// Adds `name/SIZE` for each size. With three or more, the results say how allocations grow.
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
        let (start, sizes) = (self.scenarios.len(), Vec::from_iter(sizes));
        for &size in &sizes {
            let series = Series { name: name.into(), size: size as u64, sizes: sizes.len() };
            self.add(format!("{name}/{size}"), body_for(size)).plan.series = Some(series);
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
        match names.clone().find(|name| name.trim().is_empty() || name.contains(char::is_control)) {
            Some(name) => Err(format!("the scenario name {name:?} is empty or has a control character; rename it")),
            None => crate::results::check_unique(names),
        }
    }
}

impl Scenario {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// Fails the run if any call after the first breaks `budget`.
    pub fn budget(&mut self, budget: Budget) -> &mut Scenario {
        self.plan.budget = budget;
        self
    }

    /// Sets how many calls follow the first. The default is 1,000, or 100 for a heavy scenario.
    pub fn calls(&mut self, calls: u64) -> &mut Scenario {
        self.plan.calls = Some(calls.max(1));
        self
    }

    /// For code with a collector of its own: tells the experiment how many collections have run.
    pub fn collections(&mut self, so_far: impl Fn() -> u64 + 'static) -> &mut Scenario {
        self.collections = Some(Box::new(so_far));
        self
    }

    /// Makes one call, for another tool to observe. `around` must run the call that it is given.
    ///
    /// ```
    /// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
    /// let mut suite = boxscore::Suite::default();
    /// let (_, stats) = suite.add("box", || Box::new(1)).run(|call| boxscore::measure(call));
    /// assert_eq!(stats.allocs, 1);
    /// ```
    pub fn run<R>(&mut self, around: impl FnOnce(&mut dyn FnMut()) -> R) -> R {
        self.body.around(around)
    }
}
