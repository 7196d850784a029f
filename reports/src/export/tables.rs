//! CSV, for spreadsheets. Figures are per call.

use boxscore::results::Results;

use super::finished;

/// A spreadsheet runs a cell that starts as a formula does. An apostrophe keeps it text.
fn text(cell: &str) -> String {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}") } else { cell.into() }
}

fn table(header: &str, rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header.split(',').map(String::from).collect()].into_iter().chain(rows) {
        writer.write_record(row).expect("every row has the header's width");
    }
    writer.into_inner().expect("memory does not fail to flush")
}

/// One row for each scenario.
pub fn scenarios_csv(results: &Results) -> Vec<u8> {
    let rows = results.scenarios.iter().map(|scenario| {
        let (mean, error) = (scenario.per_call, scenario.error.as_deref());
        let figures = [
            mean.allocs,
            scenario.min.allocs,
            scenario.max.allocs,
            scenario.first_call.allocs,
            mean.reallocs,
            mean.frees,
            mean.bytes,
            mean.peak_bytes,
            mean.leaked_bytes,
        ];
        let figures = figures.map(|figure| if error.is_some() { String::new() } else { figure.to_string() });
        [text(&scenario.name)]
            .into_iter()
            .chain(figures)
            .chain([scenario.unstable.is_some().to_string(), text(error.unwrap_or(""))])
            .collect()
    });
    table(
        "scenario,allocs,min_allocs,max_allocs,first_call_allocs,reallocs,frees,bytes,peak_bytes,leaked_bytes,unstable,error",
        rows,
    )
}

/// One row for each line, kind and type in each scenario.
pub fn sites_csv(results: &Results) -> Vec<u8> {
    let rows = finished(results).flat_map(|scenario| {
        scenario.lines().into_iter().map(|line| {
            let origin = line.origin;
            let names = [
                &scenario.name,
                origin.kind.name(),
                &origin.label(),
                origin.function.as_deref().unwrap_or(""),
                origin.file.as_deref().unwrap_or(""),
            ]
            .map(text);
            let figures = [line.allocs, line.bytes, line.peak_bytes, line.leaked_bytes]
                .map(|figure| ((figure * 1e6).round() / 1e6).to_string());
            names
                .into_iter()
                .chain([origin.line.map(|line| line.to_string()).unwrap_or_default()])
                .chain(figures)
                .collect()
        })
    });
    table("scenario,kind,type,function,file,line,allocs,bytes,peak_bytes,leaked_bytes", rows)
}
