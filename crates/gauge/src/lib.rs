//! Measures a project's suites, tests and benchmarks: as they are now, or at any version that
//! `boxscore_judge` asks for when it compares old and new code.

pub mod existing;
pub mod measure;
pub mod probe;
mod settings;
pub mod versions;

pub use settings::Settings;
