//! The CLI, driven as a user drives it, on real temporary Cargo projects.

mod builds;
mod cargo;
mod copy;
mod demo;
mod existing;
mod facts;
mod gate;
mod heap;
mod history;
mod host;
mod judging;
mod processes;
mod programs;
mod project;
mod recorder;
mod review;
mod revisions;
mod saved;
mod scenarios;
mod show;
mod time;
mod toolchain;
mod trouble;
mod trust;
mod types;
mod workspace;
