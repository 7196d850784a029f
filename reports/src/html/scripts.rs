//! Puts the modules of `script/` into the page. They need no build step.

use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, json};

const MODULES: [(&str, &str); 24] = [
    ("amounts", include_str!("script/amounts.js")),
    ("breakdown", include_str!("script/breakdown.js")),
    ("callers", include_str!("script/callers.js")),
    ("data", include_str!("script/data.js")),
    ("detail", include_str!("script/detail.js")),
    ("dom", include_str!("script/dom.js")),
    ("explorer", include_str!("script/explorer.js")),
    ("filter", include_str!("script/filter.js")),
    ("flame", include_str!("script/flame.js")),
    ("focus", include_str!("script/focus.js")),
    ("graph", include_str!("script/graph.js")),
    ("grouping", include_str!("script/grouping.js")),
    ("holders", include_str!("script/holders.js")),
    ("layout", include_str!("script/layout.js")),
    ("matches", include_str!("script/matches.js")),
    ("reach", include_str!("script/reach.js")),
    ("rows", include_str!("script/rows.js")),
    ("scenarios", include_str!("script/scenarios.js")),
    ("sites", include_str!("script/sites.js")),
    ("sum", include_str!("script/sum.js")),
    ("table", include_str!("script/table.js")),
    ("timeline", include_str!("script/timeline.js")),
    ("tree", include_str!("script/tree.js")),
    ("view", include_str!("script/view.js")),
];

/// `data`, and then the script. An import map lets each module stay one, in one file.
pub(super) fn with(data: Markup) -> Markup {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b'<');

    let mut imports = Map::new();
    for (name, source) in MODULES {
        let source = utf8_percent_encode(source, ESCAPED);
        let address = format!("data:text/javascript;charset=utf-8,{source}");
        imports.insert(format!("page/{name}"), address.into());
    }
    html! {
        (data)
        script type="importmap" { (PreEscaped(json!({ "imports": imports }).to_string())) }
        script type="module" { (PreEscaped(include_str!("script/main.js"))) }
    }
}
