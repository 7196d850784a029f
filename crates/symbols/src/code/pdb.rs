//! Reads MSVC's debug information.

use std::io::Cursor;
use std::path::Path;

use object::Object;
use pdb_addr2line::pdb::{FallibleIterator, PDB, SymbolData};
use pdb_addr2line::{Context, ContextPdbData, TypeFormatterFlags};
use rustc_hash::FxHashMap;

use super::pdb_names;
use super::sections::{Image, MapFile};
use crate::names;
use crate::symbol::Symbol;

type Source = PDB<'static, Cursor<&'static [u8]>>;

pub(super) struct Pdb {
    context: Context<'static, 'static>,
    /// The mangled name of each public function, by its offset from the start of the image (its
    /// RVA).
    symbols: FxHashMap<u32, String>,
}

impl Pdb {
    /// Opens the PDB that `image` names, if it is beside the program or where the linker left it.
    pub(super) fn of(image: &Image, path: &Path, map: MapFile) -> Option<Pdb> {
        let wanted = image.pdb_info().ok()??;
        let named = std::str::from_utf8(wanted.path()).ok()?;
        let beside = path.with_file_name(named.rsplit(['/', '\\']).next()?);
        let open = |path: &Path| {
            let bytes = map(&std::fs::File::open(path).ok()?).ok()?;
            let mut source = PDB::open(Cursor::new(bytes)).ok()?;
            let id = source.pdb_information().ok()?.guid;
            (id.to_bytes_le() == wanted.guid()).then_some(source)
        };
        let mut source = open(&beside).or_else(|| open(named.as_ref()))?;
        let symbols = public_symbols(&mut source)?;
        // The context borrows this data, so the data is kept for the rest of the process, as the
        // file is.
        let data = Box::leak(Box::new(ContextPdbData::try_from_pdb(source).ok()?));
        // An inlined function's types can only be read from its signature, so names are formatted
        // with their signatures.
        let signatures =
            TypeFormatterFlags::NO_MEMBER_FUNCTION_STATIC | TypeFormatterFlags::NAME_ONLY;
        Some(Pdb {
            context: data.make_context_with_formatter_flags(signatures).ok()?,
            symbols,
        })
    }

    /// The functions at the offset `distance` from the start of the image, innermost first.
    pub(super) fn find(&self, distance: u64) -> Option<Vec<Symbol>> {
        let function = self.context.find_frames(distance.try_into().ok()?).ok()??;
        let mangled = self.symbols.get(&function.start_rva);
        let outermost = function.frames.len().checked_sub(1)?;
        let mut found = Vec::new();
        for (index, frame) in function.frames.into_iter().enumerate() {
            let (written, generics) = pdb_names::read_signature(&frame.function?);
            // Only a mangled name says which type an `impl` is for. Inlined functions have none.
            let mangled = mangled.filter(|_| index == outermost);
            let name = mangled.map_or(written, |mangled| names::demangle(mangled));
            let path = frame.file.as_deref().map(with_empty_folder_marked);
            found.push(Symbol {
                generics,
                is_rust: mangled.is_some_and(|mangled| *mangled != name),
                ..Symbol::new(&name, path, frame.line)
            });
        }
        Some(found)
    }
}

fn public_symbols(source: &mut Source) -> Option<FxHashMap<u32, String>> {
    let addresses = source.address_map().ok()?;
    let table = source.global_symbols().ok()?;
    let mut all = table.iter();
    let mut symbols = FxHashMap::default();
    while let Some(symbol) = all.next().ok()? {
        if let Ok(SymbolData::Public(public)) = symbol.parse() {
            let start = public.offset.to_rva(&addresses).filter(|_| public.function);
            symbols.extend(start.map(|start| (start.0, public.name.to_string().into())));
        }
    }
    Some(symbols)
}

/// Replaces the leading slash with a backslash if no file exists at `path`. `Roots::place` reads
/// such a path as relative to the workspace. These paths arise when boxscore compiles a copy of a
/// source file and remaps its folder to the empty string: LLVM still joins the file's name to that
/// empty folder, which gives `/src/main.rs`.
fn with_empty_folder_marked(path: &str) -> String {
    match path.strip_prefix('/') {
        Some(name) if !Path::new(path).exists() => format!("\\{name}"),
        _ => path.into(),
    }
}
