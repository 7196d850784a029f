//! Reads the tree of benchmarks that divan prints. Older releases of divan, and CodSpeed's copy of
//! it, list their cases in no other way.

/// Each level is indented by this many characters.
const INDENT: usize = 3;

/// The full name, such as `app::group::sized`, of each benchmark in the tree that is not ignored.
pub(super) fn leaves(output: &str) -> Vec<String> {
    let mut path = Vec::<&str>::new();
    let mut names = Vec::new();
    for line in output.lines() {
        let Some((indent, name)) = line
            .split_once("─ ")
            .filter(|(indent, _)| indent.ends_with(['├', '╰']))
        else {
            // A root is a crate's name. Any other line is a benchmark's own output.
            let is_root = !line.is_empty() && line.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_root {
                path = vec![line];
            }
            continue;
        };
        let depth = indent.chars().count() / INDENT + 1;
        if depth == path.len() && names.last() == Some(&path.join("::")) {
            // This line is a child of the last name that was added, so that name is no leaf.
            names.pop();
        }
        path.truncate(depth);
        path.push(name.trim_end());
        if !name.trim_end().ends_with("(ignored)") {
            names.push(path.join("::"));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_leaves_are_named() {
        let tree = "app\n├─ one\nit prints this\n├─ group\n│  ├─ off   (ignored)\n│  ╰─ sized\n│     ╰─ 2\n╰─ last\n\n";
        assert_eq!(
            super::leaves(tree),
            ["app::one", "app::group::sized::2", "app::last"]
        );
    }
}
