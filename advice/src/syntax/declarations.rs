//! What the whole project declares under a name. A file is parsed only if it has that name in it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use syn::FnArg;

use super::file::File;
use super::outline::Outline;
use super::shapes::Outer;

/// Through these, a shared value can change, or be seen to end.
const STATEFUL: [&str; 9] = [
    "Atomic", "Cell", "Lock", "Mutex", "Rc", "Arc", "Sender", "Guard", "dyn",
];

pub(crate) struct Declarations {
    root: PathBuf,
    files: OnceCell<Vec<(String, OnceCell<Declared>)>>,
    mentions: Memo<bool>,
    functions: Memo<Vec<Parameters>>,
    /// By a type's name, the names in its declarations.
    parts: Memo<Rc<[String]>>,
    plain: Memo<bool>,
}

/// What one file declares, by name.
#[derive(Default)]
struct Declared {
    functions: Vec<(String, Parameters)>,
    /// Structs and enums, with their bytes.
    types: Vec<(String, Range<usize>)>,
}

/// Answers by name. Each takes a search of the whole project.
#[derive(Default)]
struct Memo<T>(RefCell<HashMap<String, T>>);

impl<T: Clone> Memo<T> {
    fn get(&self, name: &str, find: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(name) {
            return known.clone();
        }
        let found = find();
        self.0.borrow_mut().insert(name.into(), found.clone());
        found
    }
}

/// Those of one function.
#[derive(Clone, Default)]
pub(crate) struct Parameters {
    /// Its `self`, if it has one.
    pub(crate) receiver: Option<Outer>,
    pub(crate) others: Vec<Outer>,
}

impl Declarations {
    pub(crate) fn under(root: &Path) -> Declarations {
        Declarations {
            root: root.into(),
            files: OnceCell::new(),
            mentions: Memo::default(),
            functions: Memo::default(),
            parts: Memo::default(),
            plain: Memo::default(),
        }
    }

    fn texts(&self) -> &[(String, OnceCell<Declared>)] {
        self.files.get_or_init(|| {
            let mut texts = Vec::new();
            read_all(&self.root, &mut texts);
            Vec::from_iter(texts.into_iter().map(|text| (text, OnceCell::new())))
        })
    }

    pub(crate) fn mentions(&self, phrase: &str) -> bool {
        self.mentions.get(phrase, || {
            self.texts().iter().any(|(text, _)| text.contains(phrase))
        })
    }

    fn files_with<'a>(&'a self, phrase: &'a str) -> impl Iterator<Item = (&'a str, &'a Declared)> {
        let files = self
            .texts()
            .iter()
            .filter(move |(text, _)| text.contains(phrase));
        files.map(|(text, declared)| (text.as_str(), declared.get_or_init(|| Declared::of(text))))
    }

    /// Whether there is a function of this name, and every one passes `test`.
    pub(crate) fn all_named(&self, name: &str, test: impl Fn(&Parameters) -> bool) -> bool {
        let functions = self.functions.get(name, || {
            let phrase = format!("fn {name}");
            let all = self
                .files_with(&phrase)
                .flat_map(|(_, declared)| &declared.functions);
            let named = all.filter(|(own, _)| own == name);
            named.map(|(_, parameters)| parameters.clone()).collect()
        });
        !functions.is_empty() && functions.iter().all(test)
    }

    /// Whether a copy of a value of this type could not be told from the original.
    pub(crate) fn is_plain_data(&self, type_name: &str) -> bool {
        self.plain.get(type_name, || {
            let mut seen = HashSet::new();
            let mut names = Vec::from_iter(names_in(type_name));
            while let Some(name) = names.pop() {
                if !seen.insert(name.clone()) {
                    continue;
                }
                let is_stateful =
                    |part: &&str| name == *part || (part.len() > 3 && name.contains(part));
                if STATEFUL.iter().any(is_stateful) || self.mentions(&format!("Drop for {name}")) {
                    return false;
                }
                names.extend_from_slice(&self.parts_of(&name));
            }
            true
        })
    }

    fn parts_of(&self, name: &str) -> Rc<[String]> {
        self.parts.get(name, || {
            let mut parts = BTreeSet::new();
            for keyword in ["struct", "enum"] {
                for (text, declared) in self.files_with(&format!("{keyword} {name}")) {
                    let own = declared.types.iter().filter(|(own, _)| own == name);
                    parts.extend(own.flat_map(|(_, bytes)| names_in(&text[bytes.clone()])));
                }
            }
            parts.into_iter().collect()
        })
    }
}

/// The words of `code` that may be types, and `dyn`.
fn names_in(code: &str) -> impl Iterator<Item = String> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words
        .filter(|word| word.starts_with(char::is_uppercase) || *word == "dyn")
        .map(String::from)
}

impl Declared {
    fn of(text: &str) -> Declared {
        let Some(file) = File::parse(text.into()) else {
            return Declared::default();
        };
        let outline = Outline::of(&file);
        let signatures = outline.functions.iter().map(|&(_, signature, _)| signature);
        let named =
            |signature: &syn::Signature| (signature.ident.to_string(), Parameters::of(signature));
        Declared {
            functions: signatures.map(named).collect(),
            types: outline.types,
        }
    }
}

impl Parameters {
    pub(super) fn of(signature: &syn::Signature) -> Parameters {
        let mut parameters = Parameters::default();
        for input in &signature.inputs {
            match input {
                FnArg::Typed(typed) => parameters.others.push(Outer::of(&typed.ty)),
                FnArg::Receiver(receiver) => {
                    parameters.receiver = Some(match &receiver.kind {
                        syn::ReceiverKind::Reference(_, _, exclusive) => Outer {
                            name: "Self".into(),
                            is_reference: true,
                            is_exclusive: exclusive.is_some(),
                        },
                        _ => Outer::default(),
                    });
                }
            }
        }
        parameters
    }
}

/// Links, hidden folders and build folders are passed over.
fn read_all(folder: &Path, texts: &mut Vec<String>) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !is_hidden && !path.join("CACHEDIR.TAG").exists() {
                read_all(&path, texts);
            }
        } else if path.extension().is_some_and(|end| end == "rs") {
            texts.extend(std::fs::read_to_string(path));
        }
    }
}
