//! Makes a tree of the blocks, in which freeing a block would free all the blocks under it.
//!
//! A block with one owner already has its parent. So dominators are worked out only for the blocks
//! that `Rc`s share, and for the blocks that lead to those.

use petgraph::algo::{dominators, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::FxHashMap;

use crate::census::Share;
use crate::claims::{Claims, Grip, NO_BLOCK};
use crate::contents::{Contents, Form, Memory};
use crate::labels::{Label, LabelId, Role};
use crate::snapshot::BlockId;

/// The leaked cycles of `Rc`s or `Arc`s, which nothing outside the cycle points to. Each is given
/// as one of its blocks, with the label of the field that closes the cycle. In the ownership tree,
/// everything that the cycle keeps alive is under that block.
pub(crate) type Cycles = FxHashMap<BlockId, LabelId>;

/// Sets each block's final parent and label in `claims`. Returns the cycles that nothing reaches.
pub(crate) fn make_tree(memory: Memory<'_>, claims: &mut Claims, shares: &[Share]) -> Cycles {
    // A raw pointer proves no ownership, so it must not close a cycle.
    let mut pointed = Vec::new();
    for (id, claim) in (0..).zip(&mut claims.all) {
        if claims.grips[id as usize] == Grip::Pointer && claim.parent != NO_BLOCK {
            pointed.push((id, std::mem::replace(&mut claim.parent, NO_BLOCK)));
        }
    }
    let mut graph = Graph::of(memory, claims, shares);
    let cycles = graph.hang_unreachable_cycles(memory, claims);
    let dominators = dominators::simple_fast(&graph.edges, graph.root);
    for node in graph.edges.node_indices() {
        if let Some(dominator) = dominators.immediate_dominator(node) {
            claims.all[graph.edges[node] as usize].parent = graph.edges[dominator];
        }
    }
    graph.name_shared_blocks(memory, claims);
    hang_by_pointers(claims, &pointed);
    cycles
}

struct Graph {
    /// The pointers between blocks. Each edge has the label of the field that holds the pointer, or
    /// `None` if it stands for an `Rc` or an `Arc` outside the heap.
    edges: DiGraph<BlockId, Option<LabelId>>,
    root: NodeIndex,
    nodes: FxHashMap<BlockId, NodeIndex>,
    shared: Vec<BlockId>,
}

impl Graph {
    fn of(memory: Memory<'_>, claims: &Claims, shares: &[Share]) -> Graph {
        let mut edges = DiGraph::new();
        let root = edges.add_node(NO_BLOCK);
        let mut graph = Graph {
            edges,
            root,
            nodes: FxHashMap::from_iter([(NO_BLOCK, root)]),
            shared: Vec::new(),
        };
        for share in shares {
            if !graph.nodes.contains_key(&share.to) {
                graph.nodes.insert(share.to, graph.edges.add_node(share.to));
                graph.shared.push(share.to);
            }
        }
        for share in shares {
            let from = graph.add_with_ancestors(share.from, claims);
            let to = graph.nodes[&share.to];
            graph.edges.add_edge(from, to, Some(share.label));
        }
        for id in &graph.shared {
            // If the pointers found in the heap do not add up to the strong count, the others are
            // taken to be outside the heap, so the block gets an edge from the root.
            let node = graph.nodes[id];
            let found = graph.edges.edges_directed(node, petgraph::Incoming).count() as u64;
            if memory.strong_count(*id) != Some(found) {
                graph.edges.add_edge(root, node, None);
            }
        }
        for id in blocks_on_loops(claims) {
            graph.add_with_ancestors(id, claims);
        }
        graph
    }

    fn add_with_ancestors(&mut self, id: BlockId, claims: &Claims) -> NodeIndex {
        let mut added = Vec::new();
        let mut next = id;
        while !self.nodes.contains_key(&next) {
            self.nodes.insert(next, self.edges.add_node(next));
            added.push(next);
            next = claims.all[next as usize].parent;
        }
        for id in added {
            let claim = &claims.all[id as usize];
            let (from, to) = (self.nodes[&claim.parent], self.nodes[&id]);
            self.edges.add_edge(from, to, Some(claim.label));
        }
        self.nodes[&id]
    }

    fn hang_unreachable_cycles(&mut self, memory: Memory<'_>, claims: &Claims) -> Cycles {
        let mut search = Dfs::new(&self.edges, self.root);
        while search.next(&self.edges).is_some() {}
        let mut cycles = Cycles::default();
        if search.discovered.is_full() {
            return cycles;
        }
        // In reverse order, a cycle comes before all the blocks that it keeps alive.
        for component in kosaraju_scc(&self.edges).into_iter().rev() {
            if search.discovered.contains(component[0].index()) {
                continue;
            }
            let claim = |node: NodeIndex| &claims.all[self.edges[node] as usize];
            let counted = component
                .iter()
                .copied()
                .filter(|&node| claim(node).contents.form == Form::Counted);
            let labels = &memory.types.labels;
            let head =
                counted.min_by_key(|&node| (!labels.is_own(claim(node).label), claim(node).label));
            cycles.extend(head.map(|head| (self.edges[head], claim(head).label)));
            let head = head.unwrap_or(component[0]);
            self.edges
                .add_edge(self.root, head, Some(claim(head).label));
            search.move_to(head);
            while search.next(&self.edges).is_some() {}
        }
        cycles
    }

    /// Gives a label such as `shared Config` to each block that several different fields or
    /// variables point to. A block that only one field points to keeps that field's label, even if
    /// many instances of the field point to it.
    fn name_shared_blocks(&self, memory: Memory<'_>, claims: &mut Claims) {
        let mut labels = FxHashMap::default();
        for id in &self.shared {
            let claim = &mut claims.all[*id as usize];
            let node = self.nodes[id];
            let mut edges = self.edges.edges_directed(node, petgraph::Incoming);
            if edges.any(|edge| *edge.weight() != Some(claim.label)) {
                let contents = claim.contents;
                let key = (contents.is_known(), contents.item, contents.is_text);
                let label = labels.entry(key);
                claim.label = *label.or_insert_with(|| shared_label(memory, contents));
            }
        }
    }
}

/// The label of a block that several holders share, such as `shared Config`.
fn shared_label(memory: Memory<'_>, contents: Contents) -> LabelId {
    let item = contents.is_known().then(|| memory.types.get(contents.item));
    let name = match &item {
        Some(_) if contents.is_text => "str".into(),
        Some(item) => item.name(),
        None => "value".into(),
    };
    memory.types.labels.add(Label {
        name: format!("shared {name}"),
        role: Role::Shared,
        definition: item.map(|item| item.definition.clone()).unwrap_or_default(),
    })
}

/// Finds the loops in the blocks' `parent` links, and returns one block of each. A cycle of `Rc`s
/// makes such a loop if each has a strong count of 1, since those are not listed as shared.
fn blocks_on_loops(claims: &Claims) -> Vec<BlockId> {
    let mut first_seen_from = vec![NO_BLOCK; claims.all.len()];
    let mut found = Vec::new();
    for start in 0..claims.all.len() as BlockId {
        let mut id = start;
        while first_seen_from.get(id as usize) == Some(&NO_BLOCK) {
            first_seen_from[id as usize] = start;
            id = claims.all[id as usize].parent;
        }
        found.extend((first_seen_from.get(id as usize) == Some(&start)).then_some(id));
    }
    found
}

/// Puts each block under the block that has a raw pointer to it, unless that would close a loop.
fn hang_by_pointers(claims: &mut Claims, pointed: &[(BlockId, BlockId)]) {
    if pointed.is_empty() {
        return;
    }
    let mut trees = petgraph::unionfind::UnionFind::<BlockId>::new(claims.all.len());
    for (id, claim) in (0..).zip(&claims.all) {
        if claim.parent != NO_BLOCK {
            trees.union(id, claim.parent);
        }
    }
    for &(id, parent) in pointed {
        if trees.union(id, parent) {
            claims.all[id as usize].parent = parent;
        }
    }
}
