//! What the whole project declares under a name. A file is parsed only if it has that name in it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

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
    files: OnceCell<Vec<(String, OnceCell<Option<File>>)>>,
    functions: RefCell<HashMap<String, Vec<Parameters>>>,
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
            functions: RefCell::default(),
        }
    }

    fn texts(&self) -> &[(String, OnceCell<Option<File>>)] {
        self.files.get_or_init(|| {
            let mut texts = Vec::new();
            read_all(&self.root, &mut texts);
            Vec::from_iter(texts.into_iter().map(|text| (text, OnceCell::new())))
        })
    }

    pub(crate) fn mentions(&self, phrase: &str) -> bool {
        self.texts().iter().any(|(text, _)| text.contains(phrase))
    }

    fn outlines_with<'a>(&'a self, phrase: &'a str) -> impl Iterator<Item = Outline<'a>> {
        let texts = self
            .texts()
            .iter()
            .filter(move |(text, _)| text.contains(phrase));
        let files = texts
            .filter_map(|(text, file)| file.get_or_init(|| File::parse(text.clone())).as_ref());
        files.map(Outline::of)
    }

    /// Whether there is a function of this name, and every one passes `test`.
    pub(crate) fn all_named(&self, name: &str, test: impl Fn(&Parameters) -> bool) -> bool {
        let mut known = self.functions.borrow_mut();
        let functions = known.entry(name.into()).or_insert_with(|| {
            let mut found = Vec::new();
            for outline in self.outlines_with(&format!("fn {name}")) {
                let signatures = outline.functions.iter().map(|&(_, signature, _)| signature);
                found.extend(
                    signatures
                        .filter(|signature| signature.ident == name)
                        .map(Parameters::of),
                );
            }
            found
        });
        !functions.is_empty() && functions.iter().all(test)
    }

    /// Whether a copy of a value of this type could not be told from the original.
    pub(crate) fn is_plain_data(&self, type_name: &str) -> bool {
        let mut seen = BTreeSet::new();
        let mut texts = vec![type_name.to_owned()];
        while let Some(text) = texts.pop() {
            let code = text
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"));
            for word in code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
            {
                let is_stateful =
                    |part: &&str| word == *part || (part.len() > 3 && word.contains(part));
                if STATEFUL.iter().any(is_stateful) {
                    return false;
                }
                if !word.starts_with(char::is_uppercase) || !seen.insert(word.to_owned()) {
                    continue;
                }
                if self.mentions(&format!("Drop for {word}")) {
                    return false;
                }
                for keyword in ["struct", "enum"] {
                    for outline in self.outlines_with(&format!("{keyword} {word}")) {
                        let own = outline.types.iter().filter(|(name, _)| name == word);
                        texts.extend(
                            own.map(|(_, bytes)| outline.file.text[bytes.clone()].to_owned()),
                        );
                    }
                }
            }
        }
        true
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
