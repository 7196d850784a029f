//! The language. Programs are Rust values, built with the functions here.

/// A variable or a field.
pub type Name = &'static str;

/// What an expression does with the values of its operands.
#[derive(Clone, Debug)]
pub enum Form {
    /// An integer.
    Int(i64),
    /// `true` or `false`.
    Bool(bool),
    /// `x`
    Var(Name),
    /// `&x`
    Address(Name),
    /// `x := E`
    Assign(Name),
    /// `E + E`, which wraps.
    Add,
    /// `E - E`, which wraps.
    Subtract,
    /// `E * E`, which wraps.
    Multiply,
    /// `E == E`, for integers.
    Equal,
    /// `let x = E in body`
    Let(Name, Box<Expr>),
    /// `if E then yes else no`
    If(Box<Expr>, Box<Expr>),
    /// `E; next`
    Then(Box<Expr>),
    /// `proc x body`
    Proc(Name, Box<Expr>),
    /// `E(E)`
    Call,
    /// `{x := E, y := E}`. With no fields it is unit.
    Record(Vec<Name>),
    /// `E.x`
    Field(Name),
    /// `&E.x`
    FieldAddress(Name),
    /// `E.x := E`
    SetField(Name),
    /// `*E`
    Load,
    /// `*E := E`
    Store,
    /// `free(E)`
    Free,
}

/// An expression. Its operands are evaluated from left to right, and then its form is applied.
#[derive(Clone, Debug)]
pub struct Expr {
    pub(super) form: Form,
    pub(super) operands: Vec<Expr>,
}

macro_rules! builders {
    ($($doc:literal $name:ident($($parameter:ident: $type:ty),*) => $form:expr, [$($operand:ident),*];)*) => {$(
        #[doc = concat!("`", $doc, "`")]
        pub fn $name($($parameter: $type),*) -> Expr {
            Expr { form: $form, operands: vec![$($operand),*] }
        }
    )*};
}

builders! {
    "7" int(value: i64) => Form::Int(value), [];
    "true" boolean(value: bool) => Form::Bool(value), [];
    "{}" unit() => Form::Record(Vec::new()), [];
    "x" var(name: Name) => Form::Var(name), [];
    "&x" address(name: Name) => Form::Address(name), [];
    "x := value" assign(name: Name, value: Expr) => Form::Assign(name), [value];
    "a + b" add(a: Expr, b: Expr) => Form::Add, [a, b];
    "a - b" subtract(a: Expr, b: Expr) => Form::Subtract, [a, b];
    "a * b" multiply(a: Expr, b: Expr) => Form::Multiply, [a, b];
    "a == b" equal(a: Expr, b: Expr) => Form::Equal, [a, b];
    "let x = value in body" bind(name: Name, value: Expr, body: Expr) => Form::Let(name, body.into()), [value];
    "if test then yes else no" when(test: Expr, yes: Expr, no: Expr) => Form::If(yes.into(), no.into()), [test];
    "first; next" then(first: Expr, next: Expr) => Form::Then(next.into()), [first];
    "proc x body" procedure(parameter: Name, body: Expr) => Form::Proc(parameter, body.into()), [];
    "callee(argument)" call(callee: Expr, argument: Expr) => Form::Call, [callee, argument];
    "record.x" field(record: Expr, name: Name) => Form::Field(name), [record];
    "&record.x" field_address(record: Expr, name: Name) => Form::FieldAddress(name), [record];
    "record.x := value" set_field(record: Expr, name: Name, value: Expr) => Form::SetField(name), [record, value];
    "*pointer" load(pointer: Expr) => Form::Load, [pointer];
    "*pointer := value" store(pointer: Expr, value: Expr) => Form::Store, [pointer, value];
    "free(pointer)" free(pointer: Expr) => Form::Free, [pointer];
}

/// `{x := E, y := E}`
pub fn record(fields: impl IntoIterator<Item = (Name, Expr)>) -> Expr {
    let (names, operands) = fields.into_iter().unzip();
    Expr {
        form: Form::Record(names),
        operands,
    }
}

/// `first; …; last`
pub fn sequence(steps: impl IntoIterator<Item = Expr, IntoIter: DoubleEndedIterator>) -> Expr {
    steps
        .into_iter()
        .rev()
        .reduce(|next, first| then(first, next))
        .unwrap_or_else(unit)
}
