//! The rule behind `cargo boxscore check`: **run the same tests on the old code and on the new
//! code, and compare what the product (the code that ships) allocates.**
//!
//! This package only decides what to measure, and what the figures mean. A [`Gauge`] does the
//! measuring, so the rule can be tested with a fake one, and with no cargo and no git.
//!
//! | Module | Job |
//! |---|---|
//! | `rule` | Chooses whether each test is compared in its old or its new form |
//! | `suites` | Compares suites, each version with its own code |
//! | `trial` | Runs what differs again, until chance cannot explain the difference |
//! | `findings` | Gathers what became of each test into a verdict |
//! | `unseen` | Finds the changed lines that no compared test ran |
//!
//! ```
//! use boxscore_format::results::{Figures, Results, ScenarioResult, Source};
//! use boxscore_judge::{Gauge, Measurement, Question, Request, Side, judge};
//!
//! struct Doubling;
//!
//! impl Gauge for Doubling {
//!     fn measure(&mut self, request: &Request<'_>) -> anyhow::Result<Measurement> {
//!         let allocs = if request.version.code == Side::Old { 1.0 } else { 2.0 };
//!         let figures = Figures { allocs, ..Figures::default() };
//!         let test = ScenarioResult { name: "a".into(), ..ScenarioResult::of_one_call(figures) };
//!         let mut results = Results { scenarios: vec![test], ..Results::default() };
//!         results.selection.source = Source::Tests;
//!         Ok(Measurement { results, lines: None })
//!     }
//! }
//!
//! let mut change = boxscore_judge::Change::default();
//! change.touched.product = true;
//! let question = Question {
//!     source: Source::Tests,
//!     change: &change,
//!     policy: &Default::default(),
//!     against: "main",
//!     needs_sites: false,
//! };
//! assert!(!judge(&mut Doubling, &question)?.comparison.passed());
//! # anyhow::Ok(())
//! ```

mod findings;
mod gauge;
mod question;
mod rule;
mod suites;
mod trial;
mod unseen;

pub use findings::Judged;
pub use gauge::{Gauge, Lines, Measurement, Names, Request, Side, Version};
pub use question::{Change, Question};
pub use rule::judge;
pub use suites::ensure_comparable;
