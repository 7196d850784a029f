//! Finds the paths that Cargo's manifests and configuration files name.

use std::path::{Path, PathBuf};

use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Formatted, Item, KeyMut};

/// A `Cargo.toml` or a `.cargo/config.toml`.
pub(crate) struct CargoFile {
    document: DocumentMut,
    is_manifest: bool,
    /// The folder that its relative paths start from.
    pub(crate) base: PathBuf,
}

/// The two names of cargo's configuration file, relative to the folder that it applies to.
pub(crate) const CONFIGS: [&str; 2] = [".cargo/config.toml", ".cargo/config"];
pub(crate) const MANIFEST: &str = "Cargo.toml";

impl CargoFile {
    /// Parses the text that `read` gives for `path`. `None` if the path is not that of a manifest
    /// or a configuration file, or if there is no text or it is not valid TOML.
    pub(crate) fn at(path: &Path, read: impl FnOnce() -> Option<String>) -> Option<CargoFile> {
        let is_manifest = path.ends_with(MANIFEST);
        let depth = match CONFIGS.iter().any(|name| path.ends_with(name)) {
            true => 2,
            false => is_manifest.then_some(1)?,
        };
        Some(CargoFile {
            document: read()?.parse().ok()?,
            is_manifest,
            base: path.ancestors().nth(depth)?.into(),
        })
    }

    /// The path of the package's build script, which may not exist. `None` if this is no package.
    pub(crate) fn build_script(&self) -> Option<PathBuf> {
        let named = self.document.get("package")?.get("build");
        let name = named.and_then(Item::as_str).unwrap_or("build.rs");
        Some(self.base.join(name))
    }

    pub(crate) fn is_workspace(&self) -> bool {
        self.document.contains_key("workspace")
    }

    /// Calls `redirect` with each path in the file. If it returns a new path, that replaces the old
    /// one. Returns the file's new text, or `None` if no path was replaced.
    pub(crate) fn with_paths(
        mut self,
        redirect: impl FnMut(&Path) -> Option<PathBuf>,
    ) -> Option<String> {
        let mut visitor = Paths {
            is_manifest: self.is_manifest,
            key: String::new(),
            redirect,
            has_changed: false,
        };
        visitor.visit_document_mut(&mut self.document);
        visitor.has_changed.then(|| self.document.to_string())
    }
}

struct Paths<F> {
    is_manifest: bool,
    /// The key of the value that is being visited.
    key: String,
    redirect: F,
    has_changed: bool,
}

impl<F: FnMut(&Path) -> Option<PathBuf>> VisitMut for Paths<F> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        self.key = key.get().into();
        visit_mut::visit_table_like_kv_mut(self, key, item);
    }

    fn visit_string_mut(&mut self, text: &mut Formatted<String>) {
        let is_path = match &*self.key {
            "path" => true,
            "build" | "members" | "workspace" => self.is_manifest,
            _ if self.is_manifest => false,
            "directory" | "local-registry" | "paths" | "value" => true,
            "build-dir" | "target-dir" => false,
            // Cargo takes a linker or a runner with a slash in its name to be a relative path.
            _ => text.value().contains('/') && Path::new(text.value()).is_relative(),
        };
        if is_path && let Some(other) = (self.redirect)(text.value().as_ref()) {
            *text = Formatted::new(other.to_string_lossy().into());
            self.has_changed = true;
        }
    }
}
