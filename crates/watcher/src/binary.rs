//! What can be told about a program from its file, before it runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSymbol};

/// The file of a program.
pub struct Binary {
    /// Where it is.
    pub path: PathBuf,
    bytes: &'static [u8],
}

impl Binary {
    /// Maps the file at `path`.
    pub fn open(path: &Path) -> Result<Binary> {
        let cannot_run = || format!("cannot run {}", path.display());
        let file = File::open(path).with_context(cannot_run)?;
        ensure!(
            file.metadata()?.is_file(),
            "{}: it is not a file. Give the path of a built program",
            cannot_run()
        );
        Ok(Binary {
            path: path.into(),
            bytes: boxscore_host::files::map_program(&file).with_context(cannot_run)?,
        })
    }

    /// As a shell does, it looks along `PATH` for a bare name that is not a file here.
    pub fn find(name: &Path) -> Result<Binary> {
        let search = std::env::var_os("PATH").unwrap_or_default();
        let mut places = std::env::split_paths(&search).map(|folder| folder.join(name));
        let is_bare = name.components().count() == 1 && !name.exists();
        let found = places.find(|path| is_bare && path.is_file());
        Binary::open(&std::path::absolute(found.as_deref().unwrap_or(name))?)
    }

    fn image(&self) -> Option<object::File<'static>> {
        object::File::parse(self.bytes).ok()
    }

    /// Whether glibc's loader starts it, and so can load a library into it.
    pub fn is_dynamic(&self) -> bool {
        self.image()
            .is_some_and(|image| image.section_by_name(".interp").is_some())
            && !self.has_text_in_header("/ld-musl-")
    }

    /// Whether `text` is anywhere in the file.
    pub fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(self.bytes, text.as_bytes()).is_some()
    }

    /// Whether it has code of the crate `name`. Both manglings put a name's length first. MSVC
    /// keeps symbols elsewhere, and there the crate's files are named for its panics.
    pub fn has_code_of(&self, name: &str) -> bool {
        let has_symbols = self
            .image()
            .is_some_and(|image| image.symbols().next().is_some());
        self.has_symbol(&[&format!("{}{name}", name.len())])
            || (!has_symbols && self.contains(&format!("{}-", name.replace('_', "-"))))
    }

    /// Whether boxscore has built it with the recorder around a global allocator of its own.
    pub(crate) fn has_wrapped_allocator(&self) -> bool {
        self.has_symbol(&["boxscore_recorder", "Wrapped"])
    }

    fn has_text_in_header(&self, text: &str) -> bool {
        let start = &self.bytes[..self.bytes.len().min(4096)];
        memchr::memmem::find(start, text.as_bytes()).is_some()
    }

    /// Whether it is text for an interpreter, and so not itself the program that runs.
    pub fn is_script(&self) -> bool {
        self.bytes.starts_with(b"#!")
    }

    /// Whether it runs as another user or group. The loader preloads nothing into such a program.
    #[cfg(unix)]
    pub fn is_set_id(&self) -> bool {
        use std::os::unix::fs::MetadataExt;

        const SET_ID: u32 = 0o6000;
        self.path
            .metadata()
            .is_ok_and(|file| file.mode() & SET_ID != 0)
    }

    /// Only Unix has such programs.
    #[cfg(not(unix))]
    pub fn is_set_id(&self) -> bool {
        false
    }

    /// Refuses a program that the preloaded library would never get into.
    pub fn check_preloadable(&self) -> Result<()> {
        let name = self.path.display();
        #[cfg(unix)]
        {
            const EXECUTABLE: u32 = 0o111;

            let mode =
                std::os::unix::fs::PermissionsExt::mode(&self.path.metadata()?.permissions());
            ensure!(
                mode & EXECUTABLE != 0,
                "{name} is not executable. Give the path of a built program, or `chmod +x` it"
            );
        }
        ensure!(
            !self.is_set_id(),
            "{name} is setuid or setgid, so the loader would not record it. Profile a copy without those bits"
        );
        if self.is_script() {
            return Ok(());
        }
        let Some(image) = self.image() else {
            bail!("{name} is not an executable. Give the path of a built program")
        };
        ensure!(
            image.entry() != 0,
            "{name} is a library, and not an executable. Give the path of a program that uses it"
        );
        ensure!(
            self.is_dynamic(),
            "{name} is linked statically or with musl, so its allocations cannot be seen. Build it for a `-gnu` target, without `crt-static`"
        );
        Ok(())
    }

    /// Whether it has a `malloc` of its own, which comes before the recorder's.
    pub(super) fn defines_malloc(&self) -> bool {
        let is_it = |symbol: object::Symbol<'_, '_>| {
            symbol.is_definition() && symbol.name() == Ok("malloc")
        };
        self.image()
            .is_some_and(|image| image.dynamic_symbols().any(is_it))
    }

    /// Its defined symbols, each with its distance from the entry point.
    pub(super) fn symbols(&self) -> Vec<(&'static str, i64)> {
        let Some(image) = self.image() else {
            return Vec::new();
        };
        let defined = image.symbols().filter(|symbol| symbol.is_definition());
        let place = |symbol: object::Symbol<'static, '_>| {
            Some((
                symbol.name().ok()?,
                symbol.address().wrapping_sub(image.entry()) as i64,
            ))
        };
        defined.filter_map(place).collect()
    }

    /// Whether rustc made any of it.
    pub fn is_rust(&self) -> bool {
        use object::ObjectSection;

        let section = |name| self.image()?.section_by_name(name)?.data().ok();
        let mentions = |name, text: &str| {
            section(name).is_some_and(|data| memchr::memmem::find(data, text.as_bytes()).is_some())
        };
        mentions(".comment", "rustc")
            || mentions(".rodata", "/rustc/")
            || mentions(".rodata", "RUST_BACKTRACE")
    }

    /// Whether its symbols show that its global allocator is the system's, or the recorder's.
    pub fn has_known_allocator(&self) -> bool {
        self.has_symbol(&["__rdl_alloc"])
            || self.has_symbol(&["boxscore_recorder", "plain"])
            || self.is_wrapped()
    }

    /// Whether the recorder stands around a global allocator of its own. A linker keeps that code
    /// only if it is used.
    pub fn is_wrapped(&self) -> bool {
        self.has_symbol(&["boxscore_recorder", "Wrapped"])
    }

    fn has_symbol(&self, parts: &[&str]) -> bool {
        let has_all = |name: &str| parts.iter().all(|part| name.contains(part));
        let is_it = |symbol: object::Symbol<'_, '_>| symbol.name().is_ok_and(has_all);
        self.image().is_some_and(|image| image.symbols().any(is_it))
    }
}
