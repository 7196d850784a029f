//! Reads MSVC's debug information.
//!
//! It gives every frame a line. But it drops the generic arguments of a function that was inlined,
//! so many types stay unknown.

use std::io::Cursor;
use std::path::Path;

use object::Object;
use pdb_addr2line::pdb::{FallibleIterator, PDB, SymbolData};
use pdb_addr2line::{Context, ContextPdbData, TypeFormatterFlags};
use rustc_hash::FxHashMap;

use super::sections::{Image, MapFile};
use crate::names;
use crate::symbol::Found;

type Source = PDB<'static, Cursor<&'static [u8]>>;

pub(super) struct Pdb {
    context: Context<'static, 'static>,
    /// The mangled name of each public function, by its distance from the image's start.
    symbols: FxHashMap<u32, String>,
}

impl Pdb {
    /// The one that `image` names, if that is beside it or where the linker left it.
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
        // Like the bytes that it points into, it is kept for the rest of the process.
        let data = Box::leak(Box::new(ContextPdbData::try_from_pdb(source).ok()?));
        let only_names = TypeFormatterFlags::NO_FUNCTION_RETURN
            | TypeFormatterFlags::NO_MEMBER_FUNCTION_STATIC
            | TypeFormatterFlags::NO_ARGUMENTS;
        Some(Pdb {
            context: data.make_context_with_formatter_flags(only_names).ok()?,
            symbols,
        })
    }

    /// The functions at a distance from the image's start, innermost first.
    pub(super) fn find(&self, distance: u64) -> Option<Vec<Found>> {
        let function = self.context.find_frames(distance.try_into().ok()?).ok()??;
        let symbol = self.symbols.get(&function.start_rva);
        let outermost = function.frames.len().checked_sub(1)?;
        let mut found = Vec::new();
        for (index, frame) in function.frames.into_iter().enumerate() {
            let named = match symbol.filter(|_| index == outermost) {
                Some(symbol) => names::found_in_symbol(symbol),
                None => found_in_name(&frame.function?),
            };
            found.push(Found {
                path: frame.file.map(String::from),
                line: frame.line,
                ..named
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

/// rustc writes these names as C++ would, such as `app::impl$0::run::closure$1<ref$<str$>>`.
fn found_in_name(name: &str) -> Found {
    let mut segments = names::split_outside(name, "::");
    let mut generics = names::trailing_generics(segments[segments.len() - 1]);
    if generics.iter().any(|argument| argument.contains('$')) {
        generics.clear();
    }
    let is_unnamed = |segment: &&str| segment.split('<').next().unwrap_or_default().contains('$');
    segments.retain(|segment| !is_unnamed(segment));
    Found {
        function: segments.join("::"),
        generics: Vec::from_iter(generics.iter().map(|argument| as_rust(argument))),
        ..Found::default()
    }
}

fn as_rust(argument: &str) -> String {
    argument.replace(" >", ">").replace(',', ", ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_keeps_only_the_arguments_that_are_plain_rust() {
        let read = |name| {
            let found = super::found_in_name(name);
            (
                crate::names::plain_function(&found.function),
                found.generics,
            )
        };
        let (function, generics) = read("alloc::boxed::impl$0::new<a::B<u8,c::D<u16> > >");
        assert_eq!(function, "alloc::boxed::new");
        assert_eq!(generics, ["a::B<u8, c::D<u16>>"]);
        assert_eq!(
            read("app::run::closure$1<ref$<str$> >"),
            ("app::run".into(), Vec::new())
        );
    }
}
