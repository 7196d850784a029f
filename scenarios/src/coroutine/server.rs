//! The service that `post_item` talks to, and the one-slot event loop that resumes its callers.

use std::cell::Cell;

/// A step that the server refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    /// The server refuses `request_token`.
    Token,
    /// The server refuses `create_post`.
    Post,
}

/// The result of one step. The number stands for a token, a post or a processed post.
pub type Reply = Result<u64, Refused>;

/// The rest of a computation, waiting for a reply.
pub trait Continuation {
    /// Carries on with a value or an error.
    fn resume(self: Box<Self>, server: &Server, reply: Reply);
}

impl<F: FnOnce(&Server, Reply)> Continuation for F {
    fn resume(self: Box<Self>, server: &Server, reply: Reply) {
        self(server, reply);
    }
}

/// A mock server. It answers each request at once, or suspends the caller and resumes it later.
#[derive(Default)]
pub struct Server {
    refuses: Option<Refused>,
    /// How many more steps will suspend.
    suspensions: Cell<u32>,
    parked: Cell<Option<(Box<dyn Continuation>, Reply)>>,
    outcome: Cell<Option<Reply>>,
}

impl Server {
    /// A server whose first `suspensions` steps suspend.
    pub fn new(suspensions: u32, refuses: Option<Refused>) -> Server {
        Server {
            refuses,
            suspensions: suspensions.into(),
            ..Server::default()
        }
    }

    /// How many more steps will suspend.
    pub fn suspensions_left(&self) -> u32 {
        self.suspensions.get()
    }

    pub(super) fn request_token(&self) -> Reply {
        if self.refuses == Some(Refused::Token) {
            Err(Refused::Token)
        } else {
            Ok(7)
        }
    }

    pub(super) fn create_post(&self, token: u64, item: u64) -> Reply {
        if self.refuses == Some(Refused::Post) {
            Err(Refused::Post)
        } else {
            Ok(token * 100 + item)
        }
    }

    pub(super) fn suspends(&self) -> bool {
        self.suspensions
            .replace(self.suspensions.get().saturating_sub(1))
            > 0
    }

    pub(super) fn park(&self, continuation: Box<dyn Continuation>, reply: Reply) {
        self.parked
            .set(Some((std::hint::black_box(continuation), reply)));
    }

    /// Passes `reply` to `callback`: at once, or later from the event loop if this step suspends.
    pub(super) fn deliver(&self, reply: Reply, callback: Box<dyn Continuation>) {
        if self.suspends() {
            self.park(callback, reply)
        } else {
            std::hint::black_box(callback).resume(self, reply)
        }
    }

    pub(super) fn complete(&self, outcome: Reply) {
        self.outcome.set(Some(outcome));
    }

    /// The event loop. It resumes each suspended continuation, and returns the final outcome.
    pub(super) fn run(&self) -> Reply {
        while let Some((continuation, reply)) = self.parked.take() {
            continuation.resume(self, reply);
        }
        self.outcome
            .take()
            .expect("a computation either parks or completes")
    }
}

pub(super) fn process_post(post: u64) -> u64 {
    post * 2
}
