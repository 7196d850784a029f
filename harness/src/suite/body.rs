//! A scenario's code, split into the steps that are counted and those that are not.

use std::hint::black_box;

pub(crate) trait Body {
    fn set_up(&mut self);
    fn call(&mut self);
    fn drop_output(&mut self);
    fn drop_input(&mut self);
    fn has_setup(&self) -> bool;
    /// Makes `calls` calls, each with its setup and drops, with no dynamic dispatch between them.
    fn repeat(&mut self, calls: u64);
}

impl dyn Body + '_ {
    /// Runs the setup, the body and the drops once. `observe` is given the body alone to run, so
    /// that it can measure the body without the other steps.
    pub(crate) fn around<R>(&mut self, observe: impl FnOnce(&mut dyn FnMut()) -> R) -> R {
        self.set_up();
        let observed = observe(&mut || self.call());
        self.drop_output();
        self.drop_input();
        observed
    }
}

pub(crate) struct Steps<S, B, I, T> {
    setup: S,
    body: B,
    input: Option<I>,
    output: Option<T>,
    has_setup: bool,
}

impl<S: FnMut() -> I, B: FnMut(&mut I) -> T, I, T> Steps<S, B, I, T> {
    pub(crate) fn new(setup: S, body: B) -> Self {
        Steps {
            setup,
            body,
            input: None,
            output: None,
            has_setup: true,
        }
    }

    /// Calls the body. Recorded stacks are cut at this function, which is found by its name.
    #[inline(never)]
    fn boxscore_scenario_starts_here(&mut self) {
        if let Some(input) = &mut self.input {
            self.output = Some(black_box((self.body)(black_box(input))));
        }
    }
}

impl<S: FnMut() -> I, B: FnMut(&mut I) -> T, I, T> Body for Steps<S, B, I, T> {
    fn set_up(&mut self) {
        self.input = Some((self.setup)());
    }

    fn call(&mut self) {
        self.boxscore_scenario_starts_here();
    }

    fn drop_output(&mut self) {
        self.output = None;
    }

    fn drop_input(&mut self) {
        self.input = None;
    }

    fn has_setup(&self) -> bool {
        self.has_setup
    }

    fn repeat(&mut self, calls: u64) {
        for _ in 0..calls {
            let mut input = (self.setup)();
            black_box(black_box(&mut self.body)(&mut input));
        }
    }
}

/// The steps of a body that takes no input.
pub(crate) fn without_setup<T>(mut body: impl FnMut() -> T) -> impl Body {
    Steps {
        has_setup: false,
        ..Steps::new(|| (), move |(): &mut ()| body())
    }
}
