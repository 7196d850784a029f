//! A private copy of a repository, in which any version of it can be built and run.
//!
//! A [`Tree`] lists the files of one version, and a [`Replica`] lays a tree out in a temporary
//! folder. That folder mirrors the whole file system: `/home/me/app/src` becomes
//! `FOLDER/home/me/app/src`. Every link and every path dependency leads to a place in the mirror,
//! so no relative path that a test or a build script follows can reach a file of the user's.
//!
//! ```no_run
//! use boxscore_replica::Replica;
//!
//! let replica = Replica::new(".".as_ref(), "target".as_ref(), &[], || {})?;
//! let tree = replica.commit("HEAD")?;
//! replica.lay(&tree, "base")?;
//! // Build in `replica.path_of(..)` here.
//! replica.settle()?;
//! # anyhow::Ok(())
//! ```

mod disk;
pub mod git;
mod manifests;
mod mirror;
mod references;
mod replica;
mod repository;
mod times;
mod tree;

pub use replica::Replica;
pub use tree::Tree;
