//! What can be told about a program from its file, before it runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use object::{Object, ObjectSection, ObjectSymbol};

const EXECUTABLE: u32 = 0o111;
const SET_ID: u32 = 0o6000;

/// The file of a program.
pub struct Binary {
    /// The path of the file.
    pub path: PathBuf,
    bytes: &'static [u8],
    /// The parsed file. `None` if it is not machine code, such as a script.
    image: Option<object::File<'static>>,
}

impl Binary {
    /// Opens the file at `path`, and maps it into memory.
    pub fn open(path: &Path) -> Result<Binary> {
        let cannot_run = || format!("cannot run {}", path.display());
        let file = File::open(path).with_context(cannot_run)?;
        ensure!(
            file.metadata()?.is_file(),
            "{}: it is not a file. Give the path of a built program",
            cannot_run()
        );
        let bytes = boxscore_host::files::map_program(&file).with_context(cannot_run)?;
        Ok(Binary {
            path: path.into(),
            bytes,
            image: object::File::parse(bytes).ok(),
        })
    }

    /// Opens the program `name`. A bare name that is not in the current folder is sought in `PATH`.
    pub fn find(name: &Path) -> Result<Binary> {
        let search = std::env::var_os("PATH").unwrap_or_default();
        let mut places = std::env::split_paths(&search).map(|folder| folder.join(name));
        let is_bare = name.components().count() == 1 && !name.exists();
        // A shell, too, passes over a file in `PATH` that is not executable.
        let can_run = |path: &Path| path.is_file() && has_mode(path, EXECUTABLE) != Some(false);
        let found = places.find(|path| is_bare && can_run(path));
        Binary::open(&std::path::absolute(found.as_deref().unwrap_or(name))?)
    }

    fn section_has(&self, name: &str, text: &str) -> Option<bool> {
        let section = self.image.as_ref()?.section_by_name(name)?;
        Some(memmem::find(section.data().ok()?, text.as_bytes()).is_some())
    }

    /// Whether glibc's loader starts the program, and so can load a library into it.
    pub(crate) fn is_dynamic(&self) -> bool {
        self.section_has(".interp", "/ld-musl-") == Some(false)
    }

    /// Whether `text` is anywhere in the file.
    pub fn contains(&self, text: &str) -> bool {
        memmem::find(self.bytes, text.as_bytes()).is_some()
    }

    /// Whether the program contains code from the crate `name`. For `serde`, this looks for
    /// `5serde` in the mangled symbols. If the file has no symbols, as with MSVC, this looks for
    /// `serde-`, which occurs in the source paths of panic messages.
    pub fn has_code_of(&self, name: &str) -> bool {
        match self.symbols().next() {
            Some(_) => self.has_symbol(&[&format!("{}{name}", name.len())]),
            None => self.contains(&format!("{}-", name.replace('_', "-"))),
        }
    }

    /// Whether the file is a `#!` script, so that the program that really runs is its interpreter.
    pub(crate) fn is_script(&self) -> bool {
        self.bytes.starts_with(b"#!")
    }

    /// Whether the program is setuid or setgid. The loader preloads nothing into such a program.
    pub(crate) fn is_set_id(&self) -> bool {
        has_mode(&self.path, SET_ID) == Some(true)
    }

    /// Fails, with the reason, if the recorder cannot be preloaded into this program.
    pub fn check_preloadable(&self) -> Result<()> {
        let name = self.path.display();
        ensure!(
            has_mode(&self.path, EXECUTABLE) != Some(false),
            "{name} is not executable. Give the path of a built program, or `chmod +x` it"
        );
        ensure!(
            !self.is_set_id(),
            "{name} is setuid or setgid, so the loader would not record it. Profile a copy without those bits"
        );
        if self.is_script() {
            return Ok(());
        }
        let Some(image) = &self.image else {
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

    /// Whether the program exports its own `malloc`, which would override the recorder's.
    pub(super) fn defines_malloc(&self) -> bool {
        let mut exported = self.image.iter().flat_map(Object::dynamic_symbols);
        exported.any(|symbol| symbol.is_definition() && symbol.name() == Ok("malloc"))
    }

    /// The distance from the entry point to the function whose symbol ends in `name`.
    pub(super) fn distance_to(&self, name: &str) -> Option<i64> {
        // Link-time optimisation may append `.llvm.` and a number to a symbol's name.
        let has_name = |it: &str| it.split(".llvm.").next().unwrap_or(it).ends_with(name);
        let mut defined = self.symbols().filter(ObjectSymbol::is_definition);
        let function = defined.find(|symbol| symbol.name().is_ok_and(has_name))?;
        Some(
            function
                .address()
                .wrapping_sub(self.image.as_ref()?.entry()) as i64,
        )
    }

    /// Whether the program defines a symbol with exactly this name.
    pub(super) fn defines(&self, name: &str) -> bool {
        let mut defined = self.symbols().filter(ObjectSymbol::is_definition);
        defined.any(|symbol| symbol.name() == Ok(name))
    }

    /// Whether any of the program was compiled by rustc.
    pub(crate) fn is_rust(&self) -> bool {
        let mentions = |section, text| self.section_has(section, text) == Some(true);
        mentions(".comment", "rustc")
            || mentions(".rodata", "/rustc/")
            || mentions(".rodata", "RUST_BACKTRACE")
    }

    /// Whether the program's symbols show that its global allocator is the system's or boxscore's.
    pub(crate) fn has_known_allocator(&self) -> bool {
        self.has_symbol(&["__rdl_alloc"])
            || self.has_symbol(&["boxscore_recorder", "plain"])
            || self.is_wrapped()
    }

    /// Whether boxscore built the program with the recorder wrapped around the program's own global
    /// allocator. Finding the symbol of `Wrapped` is enough, since the linker drops it if unused.
    pub(crate) fn is_wrapped(&self) -> bool {
        self.has_symbol(&["boxscore_recorder", "Wrapped"])
    }

    fn has_symbol(&self, parts: &[&str]) -> bool {
        let mut names = self.symbols().filter_map(|symbol| symbol.name().ok());
        names.any(|name| parts.iter().all(|part| name.contains(part)))
    }

    fn symbols(&self) -> impl Iterator<Item = object::Symbol<'static, '_>> {
        self.image.iter().flat_map(Object::symbols)
    }
}

/// Whether the file has any of these permission bits. `None` if the system has no such bits, or
/// they cannot be read.
fn has_mode(_file: &Path, _bits: u32) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(&_file.metadata().ok()?) & _bits != 0);
    #[cfg(not(unix))]
    None
}
