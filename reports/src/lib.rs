//! Turns results into verdicts, text, pages and exports. Nothing here touches a file.
//!
//! ```
//! let results = boxscore_reports::saved::parse(br#"{"format": 1, "scenarios": []}"#).unwrap();
//! assert!(boxscore_reports::html::page(&results, None, None).starts_with("<!DOCTYPE html>"));
//! ```

pub mod charts;
mod error;
pub mod explore;
pub mod export;
pub mod gate;
pub mod heap;
pub mod history;
pub mod html;
pub mod progress;
pub mod review;
pub mod saved;

pub use error::Error;
