//! A heap profile as Go writes it, which is what pprof tools expect.
//!
//! The messages are those of `profile.proto` in github.com/google/pprof. Entries
//! of its tables are numbered from 1.

use std::collections::HashMap;
use std::io::Write;

use boxscore_format::results::{Results, ScenarioResult};
use boxscore_format::{Frame, Site};
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::stacks::total;

const MAPPING: u64 = 1;

/// The gzipped profile. The type is each stack's leaf, and the scenario is its root.
pub fn pprof(results: &Results) -> Vec<u8> {
    let is_timed = results.finished().any(|it| it.time_share.is_some());
    let mut builder = Builder::new(is_timed);
    for scenario in results.finished() {
        builder.add(scenario);
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let written = gzip.write_all(&builder.profile.encode_to_vec());
    written
        .and_then(|()| gzip.finish())
        .expect("a Vec takes every write")
}

#[derive(Default)]
struct Builder {
    profile: HeapProfile,
    strings: HashMap<String, i64>,
    /// By name and file.
    functions: HashMap<(i64, i64), u64>,
    locations: HashMap<Line, u64>,
}

impl Builder {
    fn new(is_timed: bool) -> Builder {
        let mut builder = Builder::default();
        builder.string("");
        let always = [
            ("alloc_objects", "count"),
            ("alloc_space", "bytes"),
            ("inuse_objects", "count"),
            ("inuse_space", "bytes"),
        ];
        let time = is_timed.then_some(("alloc_time", "nanoseconds"));
        for (name, unit) in always.into_iter().chain(time) {
            let (name, unit) = (builder.string(name), builder.string(unit));
            builder.profile.sample_types.push(ValueType { name, unit });
        }
        builder.profile.default_sample_type = builder.string("alloc_objects");
        let filename = builder.string("boxscore");
        builder.profile.mappings.push(Mapping {
            id: MAPPING,
            filename,
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        });
        builder
    }

    fn add(&mut self, scenario: &ScenarioResult) {
        let root = self.location(&scenario.name, "", 0);
        let frames = Vec::from_iter(scenario.frames.iter().map(|frame| self.frame(frame)));
        for site in scenario.own_sites() {
            let mut locations = vec![self.leaf(site)];
            locations.extend(site.stack.iter().filter_map(|&at| frames.get(at as usize)));
            locations.push(root);
            let means = [
                site.allocs,
                site.bytes,
                site.leaked_blocks,
                site.leaked_bytes,
            ];
            let values = means.map(|mean| total(scenario, mean).min(i64::MAX as u64) as i64);
            let seconds = site.time_share.unwrap_or(0.0) * scenario.cpu_seconds.unwrap_or(0.0);
            let mut values = [&values[..], &[(seconds * 1e9) as i64]].concat();
            values.truncate(self.profile.sample_types.len());
            self.profile.samples.push(Sample { locations, values });
        }
    }

    fn leaf(&mut self, site: &Site<f64>) -> u64 {
        let origin = &site.origin;
        let file = origin.file.as_deref().unwrap_or_default();
        self.location(&origin.label(), file, origin.line.unwrap_or(0))
    }

    fn frame(&mut self, frame: &Frame) -> u64 {
        let file = frame.file.as_deref().unwrap_or_default();
        self.location(&frame.function, file, frame.line.unwrap_or(0))
    }

    fn location(&mut self, function: &str, file: &str, number: u32) -> u64 {
        let line = Line {
            function: self.function(function, file),
            number: number.into(),
        };
        let table = &mut self.profile.locations;
        *self.locations.entry(line).or_insert_with(|| {
            let id = table.len() as u64 + 1;
            table.push(Location {
                id,
                mapping: MAPPING,
                lines: vec![line],
            });
            id
        })
    }

    fn function(&mut self, name: &str, file: &str) -> u64 {
        let (name, filename) = (self.string(name), self.string(file));
        let table = &mut self.profile.functions;
        *self.functions.entry((name, filename)).or_insert_with(|| {
            let id = table.len() as u64 + 1;
            table.push(Function { id, name, filename });
            id
        })
    }

    fn string(&mut self, text: &str) -> i64 {
        let table = &mut self.profile.strings;
        *self.strings.entry(text.into()).or_insert_with(|| {
            table.push(text.into());
            table.len() as i64 - 1
        })
    }
}

#[derive(Message)]
struct HeapProfile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// The leaf is first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "5")]
    filename: i64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_filenames: bool,
    #[prost(bool, tag = "9")]
    has_line_numbers: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(int64, tag = "2")]
    number: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    filename: i64,
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use boxscore_format::Kind;

    use super::*;

    fn results() -> Results {
        let mut site = Site::default();
        site.origin.kind = Kind::Box;
        site.origin.type_name = Some("Enemy".into());
        site.origin.file = Some("src/spawn.rs".into());
        site.origin.line = Some(7);
        site.allocs = 2.0;
        site.bytes = 48.0;
        site.leaked_blocks = 0.5;
        site.leaked_bytes = 12.0;
        site.stack = vec![1, 0];
        let frame = |name: &str, line| Frame::new(name.into(), Some("src/spawn.rs".into()), line);
        let scenario = ScenarioResult {
            name: "wave".into(),
            calls: 10,
            sites: vec![site],
            frames: vec![frame("tick", Some(30)), frame("spawn", Some(7))],
            ..ScenarioResult::default()
        };
        Results {
            scenarios: vec![scenario],
            ..Results::default()
        }
    }

    #[test]
    fn a_sample_has_the_totals_and_runs_from_the_type_to_the_scenario() {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(&pprof(&results())[..])
            .read_to_end(&mut bytes)
            .unwrap();
        let profile = HeapProfile::decode(&bytes[..]).unwrap();
        let text = |index: i64| profile.strings[index as usize].as_str();
        assert_eq!(text(0), "");
        assert_eq!(text(profile.default_sample_type), "alloc_objects");

        let [sample] = &profile.samples[..] else {
            panic!("{:?}", profile.samples);
        };
        let names = profile.sample_types.iter().map(|kind| text(kind.name));
        assert_eq!(
            Vec::from_iter(names.zip(sample.values.iter().copied())),
            [
                ("alloc_objects", 20),
                ("alloc_space", 480),
                ("inuse_objects", 5),
                ("inuse_space", 120)
            ]
        );

        let stack = sample.locations.iter().map(|&id| {
            let location = &profile.locations[id as usize - 1];
            let line = location.lines[0];
            let function = &profile.functions[line.function as usize - 1];
            assert_eq!((location.id, function.id), (id, line.function));
            (text(function.name), text(function.filename), line.number)
        });
        assert_eq!(
            Vec::from_iter(stack),
            [
                ("Box<Enemy>", "src/spawn.rs", 7),
                ("spawn", "src/spawn.rs", 7),
                ("tick", "src/spawn.rs", 30),
                ("wave", "", 0)
            ]
        );
    }
}
