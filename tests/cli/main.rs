//! The CLI, driven as a user drives it, on real temporary Cargo projects.

mod builds;
mod demo;
mod gate;
mod project;
mod saved;
mod scenarios;
mod workspace;
