//! What the C# compiler makes of a lambda, written out in Rust.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;

/// A C# delegate: a method, and the object to call it on.
pub struct Delegate<T, A, R> {
    target: T,
    method: fn(&T, A) -> R,
}

impl<T, A, R> Delegate<T, A, R> {
    /// `new Func<A, R>(target.Method)`.
    fn new(target: T, method: fn(&T, A) -> R) -> Box<Self> {
        black_box(Box::new(Delegate { target, method }))
    }

    /// Calls the delegate, as C#'s `Invoke` does.
    pub fn invoke(&self, argument: A) -> R {
        (self.method)(&self.target, argument)
    }
}

/// The heap object that holds a captured local. The lambda and the enclosing method share it.
pub struct DisplayClass {
    local: Cell<i32>,
}

fn hoist(local: i32) -> Rc<DisplayClass> {
    black_box(Rc::new(DisplayClass {
        local: Cell::new(local),
    }))
}

/// A lambda over a captured local.
pub type Lambda<A, R> = Box<Delegate<Rc<DisplayClass>, A, R>>;

/// `x => x + 1`. It captures nothing, so one delegate is made once and cached.
pub fn noncapturing(wanted: bool) -> Option<&'static Delegate<(), i32, i32>> {
    static CACHED: Delegate<(), i32, i32> = Delegate {
        target: (),
        method: |(), x| x + 1,
    };
    wanted.then_some(&CACHED)
}

/// `x => x + this.field`. The lambda becomes an instance method, and each use makes a delegate.
pub fn capture_this(this: &Rc<i32>, wanted: bool) -> Option<Box<Delegate<Rc<i32>, i32, i32>>> {
    wanted.then(|| Delegate::new(Rc::clone(this), |this, x| x + **this))
}

/// `x => x + local`. The local moves to the heap when declared, even if no lambda is then made.
pub fn capture_local(local: i32, wanted: bool) -> Option<Lambda<i32, i32>> {
    let display = hoist(local);
    wanted.then(|| Delegate::new(display, |display, x| x + display.local.get()))
}

/// `int key = 10; Func<string, string> join = text => key + text; join("A")`
pub fn join() -> String {
    let join = Delegate::new(hoist(10), |display, text: &str| {
        format!("{}{text}", display.local.get())
    });
    join.invoke("A")
}

/// `int count = 0; return () => ++count;`
pub fn counter() -> Lambda<(), i32> {
    Delegate::new(hoist(0), |display, ()| {
        display.local.set(display.local.get() + 1);
        display.local.get()
    })
}

/// `int x = 1; Func<int> read = () => x; x = 10; read()`
pub fn set_after_capture() -> i32 {
    let display = hoist(1);
    let read = Delegate::new(Rc::clone(&display), |display, ()| display.local.get());
    display.local.set(10);
    read.invoke(())
}

/// `List<string>`: an object that points to an array.
pub struct StringList(pub Vec<&'static str>);

/// `words.Where(word => word.Length <= most).ToList()`
pub fn where_to_list(words: &[&'static str], most: i32) -> Box<StringList> {
    let predicate = Delegate::new(hoist(most), |display, word: &str| {
        word.len() as i32 <= display.local.get()
    });
    let matches: Box<dyn Iterator<Item = _>> = Box::new(
        words
            .iter()
            .copied()
            .filter(move |word| predicate.invoke(word)),
    );
    Box::new(StringList(black_box(matches).collect()))
}
