//! A book is one profile's data: what each stack allocated, and which stack owns each live block.

mod file;
mod index;
mod owners;
mod recorder;
mod sampler;
mod shared;
mod shelf;
mod storage;
mod tally;

pub(crate) use file::RecordingFile;
pub(crate) use owners::Owners;
pub(crate) use recorder::{Listener, Recorder};
pub(crate) use sampler::Block;
pub(crate) use shared::{Book, Reading};
pub(crate) use shelf::SHELF;
