//! Puts the modules of `script/` into the page. They need no build step.

use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, json};

/// The name and the source of each module.
macro_rules! modules {
    ($($name:ident),*) => {
        [$((stringify!($name), include_str!(concat!("script/", stringify!($name), ".js")))),*]
    };
}

/// The page's `<script>` elements. An import map has each module as a `data:` URL, so that the page
/// is still one file.
pub(super) fn elements() -> Markup {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b'<');

    let modules = modules![
        address, amounts, callers, data, detail, dom, explorer, filter, flame, focus, graph,
        grouping, holders, layout, main, matches, reach, rows, scenarios, sites, source, sum,
        table, timeline, tree, view
    ];
    let mut imports = Map::new();
    for (name, source) in modules {
        let source = utf8_percent_encode(source, ESCAPED);
        let address = format!("data:text/javascript;charset=utf-8,{source}");
        imports.insert(format!("page/{name}"), address.into());
    }
    html! {
        script type="importmap" { (PreEscaped(json!({ "imports": imports }).to_string())) }
        script type="module" { (PreEscaped(include_str!("script/start.js"))) }
    }
}
