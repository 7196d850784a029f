//! One module for each command.

mod against;
pub mod bisect;
pub mod check;
pub mod demo;
pub mod experiment;
pub mod heap;
pub mod history;
pub mod init;
pub mod profile;
pub mod run;
pub mod saved;
pub mod show;
