//! The catalogue as a suite, which this repository's own gate runs.

boxscore::main!(boxscore_scenarios::scenarios);
