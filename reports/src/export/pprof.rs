//! A heap profile as Go writes it, which is what pprof tools expect.
//!
//! The messages are those of `profile.proto` in github.com/google/pprof. Entries
//! of its tables are numbered from 1.

use std::io::Write;

use boxscore_format::results::{Results, ScenarioResult};
use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::IndexSet;
use prost::Message;

use super::stacks::total;

const MAPPING: u64 = 1;
/// The name and the unit of each value in a sample. `alloc_time` is written only if the run
/// measured time.
const SAMPLE_TYPES: [(&str, &str); 5] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("inuse_objects", "count"),
    ("inuse_space", "bytes"),
    ("alloc_time", "nanoseconds"),
];

/// The gzipped pprof profile. Each stack has the scenario as root and the allocated type as leaf.
pub fn pprof(results: &Results) -> Vec<u8> {
    let is_timed = results.finished().any(|it| it.time_share.is_some());
    let mut tables = Tables::default();
    tables.string("");
    let kinds = &SAMPLE_TYPES[..SAMPLE_TYPES.len() - usize::from(!is_timed)];
    let sample_type = |&(name, unit): &(&str, &str)| ValueType {
        name: tables.string(name),
        unit: tables.string(unit),
    };
    let sample_types = Vec::from_iter(kinds.iter().map(sample_type));
    let mapping = Mapping {
        id: MAPPING,
        filename: tables.string("boxscore"),
        has_functions: true,
        has_filenames: true,
        has_line_numbers: true,
    };
    let samples = results
        .finished()
        .flat_map(|it| samples(it, kinds.len(), &mut tables));
    let samples = Vec::from_iter(samples);

    let location = |(id, line)| Location {
        id,
        mapping: MAPPING,
        lines: vec![line],
    };
    let function = |(id, (name, filename))| Function { id, name, filename };
    let profile = HeapProfile {
        default_sample_type: sample_types[0].name,
        sample_types,
        samples,
        mappings: vec![mapping],
        locations: (1..).zip(tables.locations).map(location).collect(),
        functions: (1..).zip(tables.functions).map(function).collect(),
        strings: Vec::from_iter(tables.strings),
    };
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let written = gzip.write_all(&profile.encode_to_vec());
    written.and(gzip.finish()).expect("a Vec takes every write")
}

/// Makes one sample for each of the scenario's sites, except the foreign sites, which its figures
/// leave out. `kinds` is how many of the [`SAMPLE_TYPES`], from the first, each sample has.
fn samples(scenario: &ScenarioResult, kinds: usize, tables: &mut Tables) -> Vec<Sample> {
    let root = tables.location(&scenario.name, &None, None);
    let frames = scenario.frames.iter();
    let frames = Vec::from_iter(frames.map(|it| tables.location(&it.function, &it.file, it.line)));
    let mut samples = Vec::new();
    for site in scenario.own_sites() {
        let origin = &site.origin;
        let mut locations = vec![tables.location(&origin.label(), &origin.file, origin.line)];
        locations.extend(site.stack.iter().filter_map(|&at| frames.get(at as usize)));
        locations.push(root);
        let total = |mean| total(scenario, mean).min(i64::MAX as u64) as i64;
        let mut values = vec![total(site.allocs), total(site.bytes)];
        values.extend([site.leaked_blocks, site.leaked_bytes].map(total));
        let seconds = site.time_share.unwrap_or(0.0) * scenario.cpu_seconds.unwrap_or(0.0);
        values.push((seconds * 1e9) as i64);
        values.truncate(kinds);
        samples.push(Sample { locations, values });
    }
    samples
}

/// The profile's tables of strings, functions and locations. Messages refer to entries by number.
#[derive(Default)]
struct Tables {
    strings: IndexSet<String>,
    /// The name and the file of each function, as indexes into `strings`.
    functions: IndexSet<(i64, i64)>,
    locations: IndexSet<Line>,
}

impl Tables {
    fn location(&mut self, function: &str, file: &Option<String>, line: Option<u32>) -> u64 {
        let file = file.as_deref().unwrap_or_default();
        let function = (self.string(function), self.string(file));
        let line = Line {
            function: self.functions.insert_full(function).0 as u64 + 1,
            number: line.unwrap_or(0).into(),
        };
        self.locations.insert_full(line).0 as u64 + 1
    }

    fn string(&mut self, text: &str) -> i64 {
        self.strings.insert_full(text.into()).0 as i64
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

    use boxscore_format::{Frame, Kind, Site};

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
