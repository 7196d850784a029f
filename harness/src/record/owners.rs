//! Which stack allocated each live block.
//!
//! A block's address indexes a shadow page. Threads write different cells, so they need no lock,
//! and a block may be freed by any thread. The pages take about a quarter of the heap's size.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::capture::StackId;

/// Bytes of heap for each cell. A block that starts between two cells goes on a page of its own.
const GRAIN: usize = 16;
const CELLS: usize = 1024;
/// The address bits that pick a cell. The others pick the page.
const CELL_BITS: usize = (CELLS - 1) * GRAIN;
const RECENT: usize = 256;

type Page = [AtomicU32; CELLS];
type KeyedPage = (usize, Arc<Page>);

/// All of a profile's pages.
#[derive(Default)]
pub(super) struct Pages(Mutex<FxHashMap<usize, Arc<Page>>>);

/// The pages that one thread has used.
pub(super) struct Owners {
    recent: [Option<KeyedPage>; RECENT],
    known: FxHashMap<usize, Arc<Page>>,
}

impl Default for Owners {
    fn default() -> Owners {
        Owners { recent: [const { None }; RECENT], known: FxHashMap::default() }
    }
}

impl Owners {
    /// Sets the owner of `block` and returns the one before.
    #[inline(always)]
    pub(super) fn replace(&mut self, pages: &Pages, block: usize, owner: Option<StackId>) -> Option<StackId> {
        let key = block & !CELL_BITS;
        let way = (block / (CELLS * GRAIN) + block % GRAIN) % RECENT;
        let page = match &self.recent[way] {
            Some((recent, page)) if *recent == key => page,
            _ => self.find(pages, key, way),
        };
        let cell = &page[(block & CELL_BITS) / GRAIN];
        let before = cell.load(Relaxed);
        cell.store(owner.map_or(0, StackId::get), Relaxed);
        StackId::new(before)
    }

    #[cold]
    #[inline(never)]
    fn find(&mut self, pages: &Pages, key: usize, way: usize) -> &Page {
        let page = self.known.entry(key).or_insert_with(|| {
            let mut pages = crate::lock(&pages.0);
            Arc::clone(pages.entry(key).or_insert_with(|| Arc::new([const { AtomicU32::new(0) }; CELLS])))
        });
        &self.recent[way].insert((key, Arc::clone(page))).1
    }
}
