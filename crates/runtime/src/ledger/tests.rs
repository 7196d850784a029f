//! The ledger against a plain model, in which every scope hears of every event.
//!
//! One real thread plays all the threads, so events happen in a known order.

use std::collections::{BTreeMap, BTreeSet};

use super::opening::Books;
use super::scope::{PoolId, Reach};
use super::state::{Holder, Ledger};
use crate::own;
use crate::slot::{Tag, Tie};

const STACKS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct StackFigures {
    allocs: i64,
    live: i64,
    at_peak: i64,
}

struct ModelScope {
    tag: Tag,
    reach: Reach,
    has_book: bool,
    /// Allocations, frees, bytes and net bytes.
    totals: [i64; 4],
    peak: i64,
    /// Live bytes, as far as members have seen.
    seen_live: [i64; STACKS as usize],
    stacks: [StackFigures; STACKS as usize],
    blocks: BTreeSet<usize>,
}

struct Thread {
    holder: Holder,
    /// Its own scopes, innermost last.
    opened: Vec<Tag>,
    inherited: Vec<Tag>,
    is_in_pool: bool,
}

struct World {
    ledger: Ledger,
    pool: PoolId,
    threads: Vec<Thread>,
    scopes: Vec<ModelScope>,
    /// The stack and size of each live block.
    blocks: BTreeMap<usize, (u32, i64)>,
    next_block: usize,
    closed: usize,
}

impl ModelScope {
    fn has(&self, thread: &Thread) -> bool {
        let is_tied = thread.opened.contains(&self.tag) || thread.inherited.contains(&self.tag);
        is_tied
            || self.reach == Reach::Process
            || (matches!(self.reach, Reach::Pool(_)) && thread.is_in_pool)
    }
}

impl World {
    fn new() -> World {
        let mut ledger = Ledger::new();
        let first = Thread {
            holder: ledger.claim(&[]),
            opened: Vec::new(),
            inherited: Vec::new(),
            is_in_pool: false,
        };
        let pool = PoolId::unused();
        World {
            ledger,
            pool,
            threads: vec![first],
            scopes: Vec::new(),
            blocks: BTreeMap::new(),
            next_block: 4096,
            closed: 0,
        }
    }

    /// Does what the hook does.
    fn event(&mut self, thread: usize, block: usize, stack: u32, change: i64) {
        let holder = self.threads[thread].holder;
        let counters = &holder.slot().counters;
        if counters.is_stale() {
            self.ledger.report(holder);
        }
        let size = change.unsigned_abs() as usize;
        // SAFETY: this thread is the only one.
        let is_past_limit = own::uncounted(|paused| unsafe {
            holder.slot().desk(paused, |_, desk| {
                if change < 0 {
                    desk.freed(block, size, counters);
                    return false;
                }
                let block = crate::book::Block {
                    address: block,
                    size,
                    old_size: None,
                    is_blank: false,
                };
                desk.allocated(stack, block, counters)
            })
        });
        if is_past_limit {
            self.ledger.report(holder);
        }
        for scope in &mut self.scopes {
            model_event(scope, &self.threads[thread], block, stack as usize, change);
        }
    }

    fn allocate(&mut self, thread: usize, stack: u32, size: i64) {
        self.next_block += 16;
        self.blocks.insert(self.next_block, (stack, size));
        self.event(thread, self.next_block, stack, size);
    }

    fn free(&mut self, thread: usize, index: usize) {
        let Some(&block) = self.blocks.keys().nth(index % self.blocks.len().max(1)) else {
            return;
        };
        let (stack, size) = self.blocks.remove(&block).unwrap();
        self.event(thread, block, stack, -size);
    }

    fn open(&mut self, thread: usize, reach: Reach, has_book: bool) {
        let has_book = has_book && reach != Reach::Process;
        let books = if has_book { Books::New } else { Books::None };
        let tag = self.ledger.open(self.threads[thread].holder, reach, books);
        self.threads[thread].opened.push(tag);
        self.scopes.push(ModelScope {
            tag,
            reach,
            has_book,
            totals: [0; 4],
            peak: 0,
            seen_live: Default::default(),
            stacks: Default::default(),
            blocks: BTreeSet::new(),
        });
    }

    fn close(&mut self, thread: usize) {
        let Some(tag) = self.threads[thread].opened.pop() else {
            return;
        };
        let holder = self.threads[thread].holder;
        let mut closed = self.ledger.read(holder, tag);
        self.ledger.close(holder, tag, &mut closed);
        let model = self.scopes.remove(
            self.scopes
                .iter()
                .position(|scope| scope.tag == tag)
                .unwrap(),
        );

        let stats = closed.stats();
        assert_eq!(
            [
                stats.allocs as i64,
                stats.frees as i64,
                stats.bytes as i64,
                stats.net_bytes
            ],
            model.totals
        );
        assert_eq!(stats.peak_bytes as i64, model.peak);
        let mut stacks = [StackFigures::default(); STACKS as usize];
        for stack in closed.into_stacks() {
            let figures = &mut stacks[stack.call as usize];
            figures.allocs += stack.tally.allocs();
            figures.live += stack.tally.live.bytes;
            figures.at_peak += stack.tally.at_peak.bytes;
        }
        if model.has_book {
            assert_eq!(stacks, model.stacks);
        }
        self.closed += 1;
    }

    fn spawn(&mut self, parent: usize) {
        let parent = &self.threads[parent];
        let slot = parent.holder.slot();
        slot.handovers
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let ties: Vec<Tie> = slot.ties.lock().clone();
        let child = Thread {
            holder: self.ledger.claim(&ties),
            opened: Vec::new(),
            inherited: [&parent.inherited[..], &parent.opened].concat(),
            is_in_pool: parent.is_in_pool,
        };
        self.threads.push(child);
    }

    /// `to` does one job for `from`.
    fn carry(&mut self, from: usize, to: usize, stack: u32, size: i64) {
        let tags = self.ledger.hand_over(self.threads[from].holder);
        let carried = [
            &self.threads[from].inherited[..],
            &self.threads[from].opened,
        ]
        .concat();
        let own = self.threads[to].inherited.clone();
        self.ledger.enter(self.threads[to].holder, &tags);
        self.threads[to].inherited.extend(carried);
        self.allocate(to, stack, size);
        self.ledger.exit(self.threads[to].holder, &tags);
        self.threads[to].inherited = own;
    }

    fn step(&mut self, random: &mut fastrand::Rng) {
        let thread = random.usize(..self.threads.len());
        match random.u32(..100) {
            0..35 => self.allocate(thread, random.u32(..STACKS), random.i64(1..1000)),
            35..62 => self.free(thread, random.usize(..)),
            62..74 => self.open(thread, Reach::StartedThreads, random.u8(..4) > 0),
            74 => self.open(thread, Reach::Pool(self.pool), random.bool()),
            75 => self.open(thread, Reach::Process, false),
            76..90 => self.close(thread),
            90..93 if self.threads.len() < 5 => self.spawn(thread),
            93..97 if thread > 0 && self.threads[thread].opened.is_empty() => {
                self.ledger.release(self.threads.remove(thread).holder);
            }
            97 => {
                self.ledger.enrol(self.threads[thread].holder, self.pool);
                self.threads[thread].is_in_pool = true;
            }
            98.. => self.carry(
                thread,
                random.usize(..self.threads.len()),
                random.u32(..STACKS),
                random.i64(1..1000),
            ),
            _ => {}
        }
    }
}

fn model_event(scope: &mut ModelScope, thread: &Thread, block: usize, stack: usize, change: i64) {
    let is_member = scope.has(thread);
    let is_own_block = if change > 0 {
        is_member && scope.blocks.insert(block)
    } else {
        scope.blocks.remove(&block)
    };
    if is_own_block {
        scope.stacks[stack].live += change;
        scope.stacks[stack].allocs += i64::from(change > 0);
    }
    if !is_member {
        return;
    }
    if is_own_block {
        scope.seen_live[stack] += change;
    }
    let [allocs, frees, bytes, net] = &mut scope.totals;
    *allocs += i64::from(change > 0);
    *frees += i64::from(change < 0);
    *bytes += change.max(0);
    *net += change;
    if *net > scope.peak {
        scope.peak = *net;
        for (figures, live) in scope.stacks.iter_mut().zip(scope.seen_live) {
            figures.at_peak = live;
        }
    }
}

#[test]
fn random_threads_and_scopes_read_as_in_the_model() {
    let mut closed = 0;
    for seed in 0..300 {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new();
        for _ in 0..400 {
            world.step(&mut random);
        }
        closed += world.closed;
    }
    assert!(closed > 10_000, "{closed}");
}
