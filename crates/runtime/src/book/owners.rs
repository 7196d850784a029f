//! Which stack allocated each live block.
//!
//! The table is shadow memory: pages of 8-byte cells, with one cell for each 16 bytes of heap. A
//! block's address selects its cell. Threads write different cells, so they need no lock, and any
//! thread may free a block.

use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use boxscore_format::recording::Live;

use super::shelf::Shelved;
use crate::os::memory::ZeroedWords;

/// The bytes of heap that one cell covers. A block whose address is not a multiple of this has its
/// cell in a separate page, so that two small blocks never share a cell.
const GRAIN: usize = 16;
/// The number of cells in a page of the table. Together they fill one 2 MiB huge page.
const CELLS: usize = 1 << 18;
/// The address bits that pick a cell. The others pick the page.
const CELL_BITS: usize = (CELLS - 1) * GRAIN;
const BUCKETS: usize = 1024;
const RECENT: usize = 8;

/// How many finished profiles' tables are kept for reuse. A table is kept only if it has at most
/// `MOST_SPARE_PAGES` pages.
const MOST_SPARE_TABLES: usize = 8;
const MOST_SPARE_PAGES: u32 = 8;
/// The highest serial number that a table gives to a book (a profile), so that serials never wrap.
const LAST_SERIAL: u32 = 1 << 31;

static SPARE: Shelved<Vec<Pages>> = Shelved::new(Vec::new());

/// Who allocated a block: the serial number of the book (the profile), and the id of the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Owner(u64);

impl Owner {
    #[inline(always)]
    pub(super) fn new(serial: u32, call: u32) -> Owner {
        Owner(u64::from(serial) << 32 | u64::from(call))
    }

    /// The serial of the book in which the block was allocated.
    #[inline(always)]
    pub(super) fn serial(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn call(self) -> u32 {
        self.0 as u32 & !Owner::SAMPLED
    }

    /// A flag that is set in the stack's id if the block is being sampled. No real id is this high.
    pub(super) const SAMPLED: u32 = 1 << 31;

    #[inline(always)]
    pub(super) fn is_sampled(self) -> bool {
        self.0 as u32 & Owner::SAMPLED != 0
    }
}

type Cells = [AtomicU64; CELLS];

struct Page {
    key: usize,
    cells: ZeroedWords<CELLS>,
    next: *mut Page,
}

/// A hash table of shadow pages. Pages are only ever added, at the front of their bucket's list.
struct Pages {
    buckets: Box<[AtomicPtr<Page>; BUCKETS]>,
    pages: AtomicU32,
    last_serial: AtomicU32,
}

impl Pages {
    fn new() -> Pages {
        // The array is built on the heap, since the thread may have little stack.
        let buckets = Box::from_iter((0..BUCKETS).map(|_| AtomicPtr::default()));
        Pages {
            buckets: buckets.try_into().expect("it has that length"),
            pages: AtomicU32::new(0),
            last_serial: AtomicU32::new(0),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        for bucket in self.buckets.iter_mut() {
            let mut next = *bucket.get_mut();
            while !next.is_null() {
                // SAFETY: each page was a box, and is in one list.
                next = unsafe { Box::from_raw(next) }.next;
            }
        }
    }
}

/// Which stack allocated each live block, for one book (profile) and the books nested in it.
///
/// A table is reused without being cleared. A cell with a serial number below `first_serial` is
/// left from an earlier book, and counts as empty.
pub(crate) struct Owners {
    table: std::mem::ManuallyDrop<Pages>,
    pub(super) first_serial: u32,
    /// The blocks and bytes that threads outside the profile have freed, keyed by who allocated
    /// them.
    pub(super) freed_elsewhere: Shelved<HashMap<Owner, Live>>,
}

impl Owners {
    pub(super) fn new() -> Owners {
        Owners::with(SPARE.with(Vec::pop).unwrap_or_else(Pages::new))
    }

    /// Makes a fresh table that no other book has used, or ever will. The book's serial number is
    /// 1.
    pub(super) fn unshared() -> Owners {
        let owners = Owners::with(Pages::new());
        owners.table.last_serial.store(LAST_SERIAL, Relaxed);
        owners
    }

    fn with(table: Pages) -> Owners {
        Owners {
            first_serial: table.last_serial.fetch_add(1, Relaxed) + 1,
            table: std::mem::ManuallyDrop::new(table),
            freed_elsewhere: Shelved::default(),
        }
    }

    /// A serial number for a nested book, higher than any before. `None` if they have run out.
    pub(super) fn next_serial(&self) -> Option<u32> {
        let last = &self.table.last_serial;
        (last.load(Relaxed) < LAST_SERIAL).then(|| last.fetch_add(1, Relaxed) + 1)
    }

    #[inline(always)]
    fn bucket(&self, block: usize) -> &AtomicPtr<Page> {
        let hash = ((block & !CELL_BITS) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &self.table.buckets[(hash >> (u64::BITS - BUCKETS.ilog2())) as usize]
    }

    fn find(&self, block: usize) -> Option<&Cells> {
        let mut next = self.bucket(block).load(Acquire);
        loop {
            // SAFETY: a page lasts as long as its table.
            let page = unsafe { next.as_ref() }?;
            if page.key == block & !CELL_BITS {
                return Some(&page.cells);
            }
            next = page.next;
        }
    }

    /// Calls `visit` with each live block's address, size and stack id. Use this only on the table
    /// of a whole program, since no other table keeps sizes.
    #[cfg(glibc)]
    pub(crate) fn each_block(&self, mut visit: impl FnMut(usize, usize, u32)) {
        // SAFETY: a page lasts as long as its table.
        let page_at = |page: *mut Page| unsafe { page.as_ref() };
        let pages = self.table.buckets.iter().flat_map(|bucket| {
            std::iter::successors(page_at(bucket.load(Acquire)), |page| page_at(page.next))
        });
        let cell = |block: usize| Some(&self.find(block)?[(block & CELL_BITS) / GRAIN]);
        let read = |block| Some(Owner(cell(block)?.load(Relaxed)));
        for page in pages {
            for (index, cell) in page.cells.iter().enumerate() {
                let (owner, block) = (Owner(cell.load(Relaxed)), page.key + index * GRAIN);
                if let Some(size) = size_in(owner, block, read) {
                    visit(block, size, owner.call());
                }
            }
        }
    }

    /// Whether many blocks lie at the end of the address range just below the page of `block`. If
    /// so, the heap is probably growing upwards, and the page of `block` will fill up too.
    fn is_heap_growing_into(&self, block: usize) -> bool {
        const NEAR_THE_END: usize = 2048;
        const MANY: usize = 8;

        let Some(below) = self.find(block.wrapping_sub(CELLS * GRAIN)) else {
            return false;
        };
        let last = below[CELLS - NEAR_THE_END..].iter();
        last.filter(|cell| cell.load(Relaxed) != 0).count() >= MANY
    }

    fn find_or_add(&self, block: usize) -> &Cells {
        let bucket = self.bucket(block);
        loop {
            let next = bucket.load(Acquire);
            if let Some(cells) = self.find(block) {
                return cells;
            }
            let cells = ZeroedWords::new();
            if self.is_heap_growing_into(block) {
                cells.will_fill();
            }
            let key = block & !CELL_BITS;
            let page = Box::into_raw(Box::new(Page { key, cells, next }));
            match bucket.compare_exchange(next, page, Release, Relaxed) {
                Ok(_) => _ = self.table.pages.fetch_add(1, Relaxed),
                // SAFETY: another thread came first, so nobody has seen this page.
                Err(_) => drop(unsafe { Box::from_raw(page) }),
            }
        }
    }
}

/// One thread's access to a table of block owners, with a cache of the pages that it last used.
pub(crate) struct Cursor {
    pub(super) owners: Arc<Owners>,
    first_serial: u32,
    /// The cache of recently used pages: each page's key, and a pointer to its cells.
    recent: [(usize, NonNull<Cells>); RECENT],
    /// The owner of the block that a `realloc` is moving.
    pub(super) moving: Option<Owner>,
}

// SAFETY: the cursor's pointers lead only into `owners`, which it keeps alive.
unsafe impl Send for Cursor {}

impl Cursor {
    pub(super) fn new(owners: &Arc<Owners>) -> Cursor {
        // No page has the key `CELL_BITS`, so it marks a cache entry as empty.
        let recent = [(CELL_BITS, NonNull::dangling()); RECENT];
        Cursor {
            owners: Arc::clone(owners),
            first_serial: owners.first_serial,
            recent,
            moving: None,
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, block: usize, owner: Owner) {
        if let Some(cell) = self.cell(block, true) {
            cell.store(owner.0, Relaxed);
        }
    }

    /// Stores a block's stack and size, when a whole program is recorded. Only one book uses that
    /// table, so the half of the cell that normally holds the book's serial number holds the size
    /// plus one. A size that does not fit goes in the next two cells, which are unused since so
    /// large a block covers their addresses too.
    #[inline(always)]
    pub(super) fn set_sized(&mut self, block: usize, size: usize, call: u32) {
        let note = u32::try_from(size + 1).unwrap_or(u32::MAX);
        self.set(block, Owner::new(note, call));
        if note == u32::MAX {
            self.set(block + GRAIN, Owner::new(0, (size >> 16) as u32));
            self.set(block + 2 * GRAIN, Owner::new(0, size as u16 as u32));
        }
    }

    /// The size and the stack that [`set_sized`](Self::set_sized) kept. `None` for an unknown
    /// block.
    #[inline(always)]
    pub(crate) fn look_up(&mut self, block: usize) -> Option<(usize, u32)> {
        let mut read = |block| Some(Owner(self.cell(block, false)?.load(Relaxed)));
        let owner = read(block)?;
        Some((size_in(owner, block, read)?, owner.call()))
    }

    /// Forgets the owner of `block`, and returns it. `None` if the block was not recorded.
    #[inline(always)]
    pub(super) fn take(&mut self, block: usize) -> Option<Owner> {
        let first_serial = self.first_serial;
        let cell = self.cell(block, false)?;
        let owner = Owner(cell.load(Relaxed));
        if owner.serial() < first_serial {
            return None;
        }
        cell.store(0, Relaxed);
        Some(owner)
    }

    /// Removes the owner of `block`, which is about to be resized, from the table, and keeps it in
    /// `moving`.
    #[inline(always)]
    pub(crate) fn begin_move(&mut self, block: usize) {
        self.moving = self.take(block);
    }

    /// Gives `block` its owner back, after a `realloc` has failed.
    pub(crate) fn cancel_move(&mut self, block: usize) {
        if let Some(owner) = self.moving.take() {
            self.set(block, owner);
        }
    }

    #[inline(always)]
    fn cell(&mut self, block: usize, may_add: bool) -> Option<&AtomicU64> {
        // `way` is the page's place in the cache. Blocks that are aligned to only 8 bytes have
        // separate pages, which get a different place so that the two kinds do not evict each
        // other.
        let way = (block / (CELLS * GRAIN) + block / 2 % (GRAIN / 2)) % RECENT;
        if self.recent[way].0 != block & !CELL_BITS {
            self.fetch(block, way, may_add)?;
        }
        // SAFETY: the key matches, so `fetch` put a page of `owners` there.
        let cells = unsafe { self.recent[way].1.as_ref() };
        Some(&cells[(block & CELL_BITS) / GRAIN])
    }

    #[cold]
    #[inline(never)]
    fn fetch(&mut self, block: usize, way: usize, may_add: bool) -> Option<()> {
        let cells = if may_add {
            self.owners.find_or_add(block)
        } else {
            self.owners.find(block)?
        };
        self.recent[way] = (block & !CELL_BITS, cells.into());
        Some(())
    }
}

/// Decodes the size that [`Cursor::set_sized`] stored for `block`. `owner` is the content of the
/// block's cell, and `read` reads another cell. `None` if the block's cell is empty.
#[inline(always)]
fn size_in(
    owner: Owner,
    block: usize,
    mut read: impl FnMut(usize) -> Option<Owner>,
) -> Option<usize> {
    match owner.serial() {
        0 => None,
        u32::MAX => Some(
            (read(block + GRAIN)?.call() as usize) << 16 | read(block + 2 * GRAIN)?.call() as usize,
        ),
        note => Some(note as usize - 1),
    }
}

impl Drop for Owners {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let table = unsafe { std::mem::ManuallyDrop::take(&mut self.table) };
        let is_small = table.pages.load(Relaxed) <= MOST_SPARE_PAGES;
        if is_small && table.last_serial.load(Relaxed) < LAST_SERIAL / 2 {
            SPARE.with(|spare| {
                if spare.len() < MOST_SPARE_TABLES {
                    spare.push(table);
                }
            });
        }
    }
}
