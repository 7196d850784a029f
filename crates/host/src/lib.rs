//! What every part of `cargo boxscore` needs from the machine: files that are written whole,
//! temporary folders, a cache, and the terminal.

pub mod files;
pub mod hash;
pub mod scratch;
pub mod terminal;
pub mod user_cache;
