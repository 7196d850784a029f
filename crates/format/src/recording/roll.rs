//! The roll: one file in which all of a program's processes log their starts, `exec`s and ends.
//!
//! It starts with a [`Head`], which every process maps. Then come events, each appended in one
//! write. `cargo boxscore` reads the roll to find processes that ran but left no recording.

use std::io::Write;

/// The name of the roll's file, in the folder of recordings.
pub const FILE: &str = "roll";

/// The start of the file. It is mapped, so a process can change it even when opening or writing
/// a file would fail.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Head<N = i64> {
    /// 0, or the system's error number if any process could not record or write to the roll.
    pub error: N,
    /// The number of forks in progress. A parent adds 1 before it forks, and the child subtracts 1
    /// once it has reported itself.
    pub forks: N,
}

impl Head {
    /// The head's size, in bytes.
    pub const BYTES: usize = size_of::<Head>();

    /// Reads the head from the first bytes of the file.
    pub fn parse(bytes: [u8; Head::BYTES]) -> Head {
        let word = |at: usize| i64::from_ne_bytes(std::array::from_fn(|index| bytes[at + index]));
        Head {
            error: word(0),
            forks: word(size_of::<i64>()),
        }
    }
}

/// What happened to a process. Each variant says what `Event::number` and `Event::path` mean for
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The process began to record. The number is the suffix after the hyphen in the name of its
    /// recording's file.
    Began,
    /// It is about to run the program at the path. The number is 1 if that program's environment
    /// lacks a variable that the recorder needs.
    Execs,
    /// Its `exec` failed, so it goes on with the same program.
    Stayed,
    /// Its parent has started it with the program at the path. The number is 1 if that program's
    /// environment lacks a variable that the recorder needs.
    Spawned,
    /// The process called `exit`. The number is its exit code.
    Exited,
    /// Its parent saw it end. The number is the status, as `wait` gives it.
    Reaped,
    /// The process called `system` or `popen` while its environment lacked a variable that the
    /// recorder needs, so the shell is not recorded.
    LostShell,
    /// The process opened the library at the path with `RTLD_DEEPBIND`, so that library's calls of
    /// `malloc` bypass the recorder.
    DeepBound,
}

impl Kind {
    const ALL: [Kind; 8] = [
        Kind::Began,
        Kind::Execs,
        Kind::Stayed,
        Kind::Spawned,
        Kind::Exited,
        Kind::Reaped,
        Kind::LostShell,
        Kind::DeepBound,
    ];
}

/// One event of the roll. It is written as `kind process number path`, and a zero byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event<'a> {
    /// What happened.
    pub kind: Kind,
    /// The id of the process that it happened to.
    pub process: u32,
    /// A number whose meaning depends on the [`Kind`].
    pub number: i32,
    /// A program or a library, for each [`Kind`] that has one. It has no zero byte.
    pub path: &'a [u8],
}

impl<'a> Event<'a> {
    /// The byte after each event.
    pub const END: u8 = 0;

    /// Writes the event and its `END` into `buffer`, and returns those bytes. A path that does not
    /// fit is cut short. This allocates nothing, since a child of `vfork` calls it.
    pub fn encode<'b>(&self, buffer: &'b mut [u8; 1024]) -> &'b [u8] {
        let room = buffer.len() - 1;
        let mut rest = &mut buffer[..room];
        _ = write!(
            rest,
            "{} {} {} ",
            self.kind as u8, self.process, self.number
        );
        _ = rest.write_all(self.path);
        let end = room - rest.len();
        buffer[end] = Event::END;
        &buffer[..=end]
    }

    /// Reads an event from the bytes before its [`END`](Self::END). `None` if they are malformed,
    /// as when a full disk cut them short.
    pub fn parse(bytes: &'a [u8]) -> Option<Event<'a>> {
        let mut parts = bytes.splitn(4, |&byte| byte == b' ');
        let mut number = || std::str::from_utf8(parts.next()?).ok()?.parse::<i64>().ok();
        Some(Event {
            kind: *Kind::ALL.get(usize::try_from(number()?).ok()?)?,
            process: number()?.try_into().ok()?,
            number: number()?.try_into().ok()?,
            path: parts.next()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_event_reads_back() {
        for kind in Kind::ALL {
            let event = Event {
                kind,
                process: u32::MAX,
                number: i32::MIN,
                path: b"/a b/\xff\n",
            };
            let bytes = event.encode(&mut [1; 1024]).to_vec();
            let bytes = bytes.strip_suffix(&[Event::END]).unwrap();
            assert_eq!(Event::parse(bytes), Some(event));
        }
    }
}
