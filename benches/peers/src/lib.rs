//! The workloads, and the timing loop that each tool's binary runs them in.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Each workload, and how many operations one pass of it makes.
pub const WORKLOADS: [(&str, u32); 10] = [
    ("loop", BOXES),
    ("2 threads", THREAD_BOXES),
    ("40 deep", BOXES),
    ("JSON", 1),
    ("regex", 1),
    ("toml", 1),
    ("syn", 1),
    ("minijinja", 1),
    ("url", 1),
    ("tokio", 1),
];

const BOXES: u32 = 20_000;
const THREAD_BOXES: u32 = 100_000;

/// Boxes and drops `count` numbers, under `depth` recursive calls.
#[inline(never)]
fn boxes(count: u32, depth: u32) {
    if depth == 0 {
        (0..count).for_each(|n| drop(black_box(Box::new(n))))
    } else {
        boxes(count, black_box(depth - 1))
    }
    black_box(());
}

/// One pass of a workload, with its input made beforehand.
pub fn workload(name: &str) -> Box<dyn Fn()> {
    fn on<T>(input: String, work: impl Fn(&str) -> T + 'static) -> Box<dyn Fn()> {
        Box::new(move || drop(black_box(work(&input))))
    }
    let repeated = |count, item: fn(u32) -> String, between| {
        (0..count).map(item).collect::<Vec<_>>().join(between)
    };
    match name {
        "loop" => Box::new(|| boxes(BOXES, 8)),
        "40 deep" => Box::new(|| boxes(BOXES, 40)),
        "2 threads" => Box::new(|| {
            std::thread::scope(|scope| {
                (0..2).for_each(|_| drop(scope.spawn(|| boxes(THREAD_BOXES, 8))))
            })
        }),
        "JSON" => {
            let objects = repeated(
                200,
                |n| {
                    format!(
                        r#"{{"id": {n}, "name": "item {n}", "tags": ["a", "b"], "at": {{"x": 1}}}}"#
                    )
                },
                ",",
            );
            on(format!("[{objects}]"), |json| {
                serde_json::from_str::<serde_json::Value>(json).unwrap()
            })
        }
        "regex" => on(r"(\d{4})-(\d{2})-(\d{2})".into(), |pattern| {
            regex::Regex::new(pattern).unwrap()
        }),
        "toml" => {
            let packages = repeated(
                200,
                |n| {
                    format!(
                        "[[package]]\nname = \"p{n}\"\nversion = \"1.{n}.0\"\nneeds = [\"a\", \"b\"]"
                    )
                },
                "\n",
            );
            on(packages, |text| text.parse::<toml::Table>().unwrap())
        }
        "syn" => on(include_str!("syn_input.rs.txt").into(), |source| {
            syn::parse_file(source).unwrap()
        }),
        "minijinja" => on(
            repeated(
                40,
                |n| {
                    format!(
                        "{{% for i in range(5) %}}<li>{{{{ name | upper ~ (i + {n}) }}}}</li>{{% endfor %}}"
                    )
                },
                "\n",
            ),
            |template| {
                minijinja::Environment::new()
                    .render_str(template, minijinja::context!(name => "item"))
                    .unwrap()
            },
        ),
        "url" => on(
            repeated(
                200,
                |n| format!("https://example.org/a/../b/{n}?q=x%20{n}&page={n}#top"),
                "\n",
            ),
            |text| {
                let urls = text
                    .lines()
                    .map(|line| url::Url::parse(line).unwrap().join("../c?d=e+f").unwrap());
                urls.map(|url| url.query_pairs().into_owned().collect::<Vec<_>>())
                    .collect::<Vec<_>>()
            },
        ),
        "tokio" => on(String::new(), |_| {
            tokio::runtime::Builder::new_current_thread()
                .build()
                .unwrap()
                .block_on(async {
                    let (send, mut receive) = tokio::sync::mpsc::channel(8);
                    for (n, send) in std::iter::repeat_n(send, 500).enumerate() {
                        tokio::spawn(async move { send.send(n.to_string()).await });
                    }
                    while receive.recv().await.is_some() {}
                })
        }),
        _ => panic!("there is no workload {name:?}"),
    }
}

/// Runs the workload that the first argument names inside `tool`, and prints the seconds of its
/// first pass and of its best later pass.
pub fn time_under(tool: impl FnOnce(&mut dyn FnMut())) {
    let pass = workload(&std::env::args().nth(1).expect("name a workload"));
    let timed = || {
        let start = Instant::now();
        pass();
        start.elapsed()
    };
    let (mut cold, mut warm) = (Duration::ZERO, Duration::MAX);
    tool(&mut || {
        cold = timed();
        let start = Instant::now();
        // heaptrack stalls for longer than this now and then, so there is a least number of passes too.
        for _ in
            (0..).take_while(|&passes| passes < 4 || start.elapsed() < Duration::from_millis(100))
        {
            warm = warm.min(timed());
        }
    });
    println!("seconds {} {}", cold.as_secs_f64(), warm.as_secs_f64());
}
