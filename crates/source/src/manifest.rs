//! Gives a `Cargo.toml` what another version's tests need.

use toml_edit::{DocumentMut, Item};

/// Returns the manifest `code` with its test and bench targets replaced by those of the manifest
/// `tests`. Any dev or workspace dependency that only `tests` has is added too. `None` if nothing
/// changes, or if either is not valid TOML.
pub(crate) fn with_tests_of(tests: &str, code: &str) -> Option<String> {
    let (tests, mut code): (DocumentMut, DocumentMut) = (tests.parse().ok()?, code.parse().ok()?);
    let before = code.to_string();
    for key in ["test", "bench"] {
        match tests.get(key) {
            Some(targets) => code[key] = targets.clone(),
            None => _ = code.remove(key),
        }
    }
    let mut tables = vec![vec!["dev-dependencies"], vec!["workspace", "dependencies"]];
    let platforms = tests.get("target").and_then(Item::as_table_like);
    for (platform, _) in platforms.iter().flat_map(|platforms| platforms.iter()) {
        tables.push(vec!["target", platform, "dev-dependencies"]);
    }
    for keys in tables {
        let table = keys
            .iter()
            .try_fold(tests.as_item(), |item, key| item.get(key));
        // Dev-dependencies with a `path` are not copied. Their folder may be missing in this
        // version, and cargo would then build nothing. Leaving one out loses only the tests that
        // use it.
        let is_available = |(_, dependency): &(&str, &Item)| {
            dependency.get("path").is_none() || keys[0] == "workspace"
        };
        let dependencies = table
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|table| table.iter());
        for (name, dependency) in dependencies.filter(is_available) {
            let own = keys.iter().fold(code.as_item_mut(), |item, key| {
                item[key].or_insert(toml_edit::table())
            });
            own[name].or_insert(dependency.clone());
        }
    }
    Some(code.to_string()).filter(|after| *after != before)
}
