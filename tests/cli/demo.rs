//! `demo`, which needs no project.

use crate::project::Project;

#[test]
fn it_names_the_boxed_enum_and_writes_the_report() {
    let project = Project::empty();
    let chosen = "enum/dict-contains-key/boxed/miss";
    project
        .plain(&format!(
            "demo --out out --duration 0.1 --interval 0.05 --export svg --experiment {chosen}"
        ))
        .expect(0, &["Box<Colour> at scenarios/src/enums/comparers.rs"]);
    let boxed = project.scenario("enum/list-contains/boxed/first");
    assert_eq!(
        (
            boxed.per_call.allocs,
            boxed.per_call.frees,
            boxed.per_call.bytes
        ),
        (2.0, 2.0, 8.0)
    );
    let results = project.results();
    for site in boxed.sites {
        assert_eq!(site.origin.type_name.as_deref(), Some("Colour"));
        assert!(
            results.sources[&site.origin.file.unwrap()][&site.origin.line.unwrap()]
                .contains("Box::new(")
        );
    }
    assert_eq!(results.experiments.len(), 1);
    let page = project.read("out/index.html");
    assert!(
        page.contains("No, unless its comparer needs an object.") && page.contains("(modelled)")
    );
    let (_, after_heading) = page.split_once(&format!("{chosen}</a></h3>")).unwrap();
    let (chart, _) = after_heading.split_once("</svg>").unwrap();
    assert!(chart.contains("(modelled)") && chart.contains(chosen));
    assert!(!page.contains(crate::project::REPOSITORY));
    assert!(
        project
            .read("out/charts/02-allocations-measured.svg")
            .starts_with("<svg")
    );

    project
        .plain("report out/results.json --out again")
        .expect(0, &[]);
    assert!(project.read("again/index.html") == page);
}

#[test]
fn bad_arguments_are_refused_before_any_work() {
    let project = Project::empty();
    project
        .write("file", "")
        .plain("demo --out file/below")
        .expect(2, &["cannot write to the folder", "--out"]);
    project.plain("demo --nursery 0").expect(2, &["4MiB"]);
    project
        .plain("demo --experiment nothing")
        .expect(2, &["no scenario is named"]);
    project.plain("dance").expect(2, &["Usage"]);
}
