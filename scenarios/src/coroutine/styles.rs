//! `post_item` in five styles. Each requests a token, creates a post with it, and processes the post.

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use super::server::{Continuation, Reply, Server, process_post};

/// Direct style. A step that is not ready blocks the thread.
pub fn direct(server: &Server, item: u64) -> Reply {
    let wait = |reply| {
        if server.suspends() {
            std::thread::yield_now();
        }
        reply
    };
    let token = wait(server.request_token())?;
    let post = wait(server.create_post(token, item))?;
    Ok(process_post(post))
}

/// Nested callbacks. Each captures what comes after it, so each is a box.
pub fn callbacks(server: &Server, item: u64) -> Reply {
    let done: fn(&Server, Reply) = black_box(Server::complete);
    let with_token = move |server: &Server, token: Reply| match token {
        Err(error) => done(server, Err(error)),
        Ok(token) => {
            let with_post =
                move |server: &Server, post: Reply| done(server, post.map(process_post));
            server.deliver(server.create_post(token, item), Box::new(with_post));
        }
    };
    server.deliver(server.request_token(), Box::new(with_token));
    server.run()
}

/// The object that Kotlin makes of a `suspend fun`: a label, the saved locals and the last result.
struct PostItem {
    label: u8,
    item: u64,
    token: u64,
    posts_left: u32,
    result: Reply,
}

impl Continuation for PostItem {
    fn resume(mut self: Box<Self>, server: &Server, reply: Reply) {
        self.result = reply;
        loop {
            let Ok(value) = self.result else {
                return server.complete(self.result);
            };
            (self.label, self.result) = match self.label {
                0 => (1, server.request_token()),
                2 if self.posts_left == 0 => return server.complete(Ok(process_post(value))),
                label => {
                    if label == 1 {
                        self.token = value;
                    }
                    self.posts_left -= 1;
                    (2, server.create_post(self.token, self.item))
                }
            };
            if server.suspends() {
                let reply = self.result;
                return server.park(self, reply);
            }
        }
    }
}

/// Runs Kotlin's state machine. It creates the post `posts` times, to allow more suspensions.
pub fn state_machine(server: &Server, item: u64, posts: u32) -> Reply {
    let machine = Box::new(PostItem {
        label: 0,
        item,
        token: 0,
        posts_left: posts.max(1),
        result: Ok(0),
    });
    black_box(machine).resume(server, Ok(0));
    server.run()
}

async fn step(server: &Server, reply: Reply) -> Reply {
    let mut waits = server.suspends();
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::take(&mut waits) {
            Poll::Pending
        } else {
            Poll::Ready(reply)
        }
    })
    .await
}

/// A native `async fn`. It is a state machine too, but its caller decides where it lives.
pub async fn native(server: &Server, item: u64) -> Reply {
    let token = step(server, server.request_token()).await?;
    let post = step(server, server.create_post(token, item)).await?;
    Ok(process_post(post))
}

type BoxFuture<'a> = Pin<Box<dyn Future<Output = Reply> + 'a>>;

/// As `async-trait` writes it: the function and each step return a `Box<dyn Future>`.
pub fn boxed_futures(server: &Server, item: u64) -> BoxFuture<'_> {
    black_box(Box::pin(async move {
        let request_token: BoxFuture<'_> = Box::pin(step(server, server.request_token()));
        let token = black_box(request_token).await?;
        let create_post: BoxFuture<'_> = Box::pin(step(server, server.create_post(token, item)));
        Ok(process_post(black_box(create_post).await?))
    }))
}

/// Pins a future on the stack and polls it in a loop. No step waits, so no real waker is needed.
pub fn drive(future: impl Future<Output = Reply>) -> Reply {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(reply) = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            return reply;
        }
    }
}
