//! CSV, for spreadsheets. Figures are per call.

use boxscore_format::results::{Metric, Results};

/// Puts an apostrophe before a cell that starts like a formula, so that no spreadsheet runs it.
fn text(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula {
        format!("'{cell}")
    } else {
        cell.into()
    }
}

/// Writes a CSV file, with `header` as its first line.
fn table(header: &str, rows: Vec<Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(format!("{header}\n").into_bytes());
    for row in rows {
        writer.write_record(row).expect("all rows are equally long");
    }
    writer.into_inner().expect("memory does not fail to flush")
}

/// One row for each scenario.
pub fn scenarios_csv(results: &Results) -> Vec<u8> {
    const HEADER: &str = "scenario,allocs,min_allocs,max_allocs,first_call_allocs,\
        reallocs,frees,bytes,peak_bytes,leaked_bytes,unstable,error";

    let mut rows = Vec::new();
    for scenario in &results.scenarios {
        let mean = scenario.per_call;
        let figures = [
            mean.allocs,
            scenario.extremes().low.allocs,
            scenario.extremes().high.allocs,
            scenario.figure(Metric::FirstAllocs),
            mean.reallocs,
            mean.frees,
            mean.bytes,
            mean.peak_bytes,
            mean.leaked_bytes,
        ];
        let mut row = vec![text(&scenario.name)];
        row.extend(figures.map(|figure| match scenario.error {
            Some(_) => String::new(),
            None => figure.to_string(),
        }));
        row.push(scenario.unstable.is_some().to_string());
        row.push(text(scenario.error.as_deref().unwrap_or("")));
        rows.push(row);
    }
    table(HEADER, rows)
}

/// A CSV file with one row for each combination of scenario, source line, kind and type.
pub fn sites_csv(results: &Results) -> Vec<u8> {
    const HEADER: &str =
        "scenario,kind,type,function,file,line,allocs,bytes,peak_bytes,leaked_bytes";

    let mut rows = Vec::new();
    for scenario in results.finished() {
        for line in scenario.lines() {
            let origin = line.origin();
            let mut row = vec![
                text(&scenario.name),
                text(origin.kind.name()),
                text(&origin.label()),
                text(origin.function.as_deref().unwrap_or("")),
                text(origin.file.as_deref().unwrap_or("")),
                origin.line.map(|line| line.to_string()).unwrap_or_default(),
            ];
            let totals = line.totals.tidy();
            row.extend(Metric::STEADY.map(|metric| metric.of_sites(totals).to_string()));
            rows.push(row);
        }
    }
    table(HEADER, rows)
}
