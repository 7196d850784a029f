//! `bisect` and `history`.

use crate::project::Project;

const LIBRARY: &str = "pub fn work(key: &String) -> String {
    key.clone()
}
";

#[test]
fn bisect_finds_the_commit_and_its_line_and_skips_what_does_not_build() {
    let body = r#"let key = String::from("key"); suite.add("work", move || bisected::work(&key)).calls(2);"#;
    let project = Project::new("bisected", body);
    let mut library = String::from(LIBRARY);
    let mut guilty = String::new();
    for number in 0..4 {
        if number == 1 {
            let planted = "    std::hint::black_box(key.to_uppercase());\n    key.clone()";
            library = library.replace("    key.clone()", planted);
        }
        library += &format!("// {number}\n");
        let flaw = if number == 2 { "does not build" } else { "" };
        project.write("src/lib.rs", &format!("{library}{flaw}"));
        project.commit(&format!("number{number}"));
        if number == 1 {
            guilty = project.git("rev-parse HEAD");
        }
    }
    project.write("src/lib.rs", "not committed");
    let state = || project.git("status --porcelain --branch") + &project.git("reflog");
    let before = state();
    project
        .plain("bisect wor --good HEAD~3 --profile dev")
        .expect(
            0,
            &[
                &format!("The first worse commit is {} number1", guilty.trim()),
                "src/lib.rs:2 in work (added): String\n  work   1 -> 2 allocations",
                "number2: the build failed",
            ],
        );
    assert_eq!(state(), before);
    assert_eq!(project.read("src/lib.rs"), "not committed");

    let backwards = project.plain("bisect work --good HEAD --bad HEAD~1");
    backwards.expect(2, &["does not lead to"]);
}

#[test]
fn history_names_the_site_behind_each_step() {
    let baseline = |boxes: u32| {
        format!(
            "format = 1\n[scenarios.any.level]\nallocs = 0\n[scenarios.any.\"<b>\"]\nallocs = {}\nbytes = {}\nsites = [\n\
            {{ allocs = 1, bytes = 8, kind = \"string\", type = \"String\", in = \"name\" }},\n\
            {{ allocs = {boxes}, bytes = {}, kind = \"box\", type = \"u64\", in = \"work\" }}]\n",
            1 + boxes,
            8 + 8 * boxes,
            8 * boxes
        )
    };
    let project = Project::empty();
    project.write("boxscore.baseline", &baseline(1));
    project
        .plain("history")
        .expect(2, &["needs a git repository"]);
    project.commit("first");
    project
        .write("boxscore.baseline", "<<<<<<< HEAD")
        .commit("conflict");
    project
        .write("boxscore.baseline", &baseline(5))
        .commit("more");
    project
        .write("boxscore.baseline", &baseline(2))
        .commit("fewer");
    project.plain("history --out out").expect(
        0,
        &[
            "1 of 2 scenarios changed over 3 commits",
            "2 -> 6 allocations per call (+4, +200%)",
            "in work: Box<u64>: +4 allocations",
            "in work: Box<u64>: -3 allocations",
            "its baseline cannot be read",
        ],
    );
    let page = project.read("out/index.html");
    assert!(page.contains("<b>&lt;b&gt;</b>") && page.contains("<svg") && page.contains("fewer"));
    project
        .plain("history none")
        .expect(2, &["matches \"none\""]);
}

#[test]
fn history_is_by_commit_and_stays_small_when_one_changes_hundreds() {
    let baseline = |boxes: fn(u32) -> u32| {
        let entry = |test| {
            let allocs = boxes(test);
            format!(
                "[scenarios.any.test_{test}]\nallocs = {allocs}\n\
                sites = [{{ allocs = {allocs}, bytes = 0, kind = \"box\", type = \"u64\", in = \"work\" }}]\n"
            )
        };
        format!("format = 1\n{}", String::from_iter((1..=625).map(entry)))
    };
    let project = Project::empty();
    let commit = |subject, boxes| {
        project
            .write("boxscore.baseline", &baseline(boxes))
            .commit(subject);
    };
    commit("start", |_| 1);
    commit("sweeping", |test| 1 + test);
    commit("slight", |test| test + u32::from(test != 7));

    let ran = project.plain("history --out out");
    let ran = ran.expect(
        0,
        &["in work: Box<u64>: +195,625 allocations, 0 bytes in 625 scenarios\n    test_625   1 -> 626"],
    );
    let order = ["sweeping", "slight", "start"].map(|subject| ran.text.find(subject).unwrap());
    assert!(order.is_sorted() && ran.text.lines().count() < 30);
    assert!(project.read("out/index.html").len() < 200_000);

    let filtered = project.plain("history test_625 --out out");
    let filtered = filtered.expect(0, &["+625 allocations, 0 bytes in 1 scenario\n"]);
    assert!(!filtered.text.contains("slight"));
}
