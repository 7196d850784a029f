//! The evaluator. It keeps pending work in two lists, where the collector can find its roots.

use super::store::Store;
use super::syntax::{Expr, Form, Name};
use super::value::{Environment, Fault, Location, Value};

const MOST_TASKS: usize = 1_000_000;
const MOST_CALLS: u64 = 2_000_000;

/// What becomes of a location that is no longer needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// The location is kept for ever. `free` does nothing.
    #[default]
    NeverFree,
    /// The program must `free` every location, even those of its variables.
    Manual,
    /// A garbage collector frees it. A collection runs once the store has both doubled and grown by
    /// this many locations since the last one, or before every step with 0. `free` does nothing.
    Collected(usize),
}

pub(super) struct Task<'p> {
    expr: &'p Expr,
    pub(super) environment: Environment,
    /// Whether the operands have been evaluated, and so are on top of `Machine::values`.
    ready: bool,
}

/// An interpreter for `Expr` programs, with the store (its heap) that they allocate in.
#[derive(Default)]
pub struct Machine<'p> {
    policy: Policy,
    pub(super) store: Store<'p>,
    pub(super) globals: Environment,
    /// The last task is the current one. The others wait for it, each with its own environment.
    pub(super) tasks: Vec<Task<'p>>,
    pub(super) values: Vec<Value<'p>>,
    /// The locations that the collector has yet to visit. A field, so that its buffer is reused.
    work: Vec<Location>,
    /// How many locations the last collection left.
    survivors: usize,
    collections: u64,
    calls: u64,
}

impl<'p> Machine<'p> {
    /// A machine with an empty store.
    pub fn new(policy: Policy) -> Self {
        Machine {
            policy,
            ..Machine::default()
        }
    }

    /// How many locations the store holds.
    pub fn live(&self) -> usize {
        self.store.len()
    }

    /// How many collections have run.
    pub fn collections(&self) -> u64 {
        self.collections
    }

    /// Binds `name` to the value of `expr`, for all later programs.
    pub fn define(&mut self, name: Name, expr: &'p Expr) -> Result<(), Fault> {
        let value = self.run(expr)?;
        self.globals = self.globals.with(self.store.allocate(name, value));
        Ok(())
    }

    /// Evaluates a program.
    pub fn run(&mut self, program: &'p Expr) -> Result<Value<'p>, Fault> {
        self.run_watched(program, |_| {})
    }

    /// Evaluates a program, and calls `before_step` before each step.
    pub fn run_watched(
        &mut self,
        program: &'p Expr,
        mut before_step: impl FnMut(&mut Self),
    ) -> Result<Value<'p>, Fault> {
        self.calls = 0;
        self.values.clear();
        self.tasks.clear();
        self.schedule(program, self.globals.clone());
        while !self.tasks.is_empty() {
            if let Policy::Collected(growth) = self.policy
                && (growth == 0 || self.live() >= self.survivors + growth.max(self.survivors))
            {
                self.collect();
            }
            before_step(self);
            self.step()?;
        }
        if self.policy == Policy::Manual {
            let mut leaked = Vec::new();
            self.trace(|location| leaked.push(location.name));
            if !leaked.is_empty() {
                return Err(Fault::Leak(leaked));
            }
        }
        Ok(self.pop())
    }

    /// Drops every location that cannot be reached.
    pub fn collect(&mut self) {
        self.trace(|_| {});
        self.survivors = self.live();
        self.collections += 1;
    }

    /// Drops each location that cannot be reached from the globals, the tasks' environments or the
    /// pending values, and tells `on_dropped` of it.
    fn trace(&mut self, on_dropped: impl FnMut(Location)) {
        self.work.extend(self.globals.locations());
        for task in &self.tasks {
            self.work.extend(task.environment.locations());
        }
        for value in &self.values {
            value.trace(&mut self.work);
        }
        self.store.collect(&mut self.work, on_dropped);
    }

    fn schedule(&mut self, expr: &'p Expr, environment: Environment) {
        self.tasks.push(Task {
            expr,
            environment,
            ready: expr.operands.is_empty(),
        });
    }

    fn step(&mut self) -> Result<(), Fault> {
        if self.tasks.len() > MOST_TASKS || self.calls > MOST_CALLS {
            return Err(Fault::RunawayRecursion);
        }
        let Some(Task {
            expr,
            environment,
            ready,
        }) = self.tasks.pop()
        else {
            return Ok(());
        };
        if ready {
            let value = self.apply(&expr.form, environment)?;
            self.values.extend(value);
        } else {
            self.tasks.push(Task {
                expr,
                environment: environment.clone(),
                ready: true,
            });
            for operand in expr.operands.iter().rev() {
                self.schedule(operand, environment.clone());
            }
        }
        Ok(())
    }

    /// Returns the value, or `None` if a task was scheduled that will give it.
    fn apply(
        &mut self,
        form: &'p Form,
        environment: Environment,
    ) -> Result<Option<Value<'p>>, Fault> {
        let find = |name| {
            environment
                .locations()
                .find(|location| location.name == name)
                .ok_or(Fault::Unbound(name))
        };
        let (next, environment) = match form {
            Form::Let(name, body) => {
                let value = self.pop();
                (&**body, environment.with(self.store.allocate(name, value)))
            }
            Form::If(yes, no) => match self.pop() {
                Value::Bool(test) => (&**if test { yes } else { no }, environment),
                _ => return Err(Fault::Type("a boolean")),
            },
            Form::Then(next) => {
                self.pop();
                (&**next, environment)
            }
            Form::Call => {
                let (argument, Value::Proc(parameter, body, captured)) = (self.pop(), self.pop())
                else {
                    return Err(Fault::Type("a procedure"));
                };
                self.calls += 1;
                let location = self.store.allocate(parameter, argument);
                (body, captured.with(location))
            }
            Form::Proc(parameter, body) => {
                return Ok(Some(Value::Proc(parameter, body, environment)));
            }
            _ => return self.compute(form, find).map(Some),
        };
        self.schedule(next, environment);
        Ok(None)
    }

    /// Applies a form that gives its value at once, with no further task.
    fn compute(
        &mut self,
        form: &Form,
        find: impl Fn(Name) -> Result<Location, Fault>,
    ) -> Result<Value<'p>, Fault> {
        Ok(match *form {
            Form::Int(value) => Value::Int(value),
            Form::Bool(value) => Value::Bool(value),
            Form::Add => self.arithmetic(|a, b| Value::Int(a.wrapping_add(b)))?,
            Form::Subtract => self.arithmetic(|a, b| Value::Int(a.wrapping_sub(b)))?,
            Form::Multiply => self.arithmetic(|a, b| Value::Int(a.wrapping_mul(b)))?,
            Form::Equal => self.arithmetic(|a, b| Value::Bool(a == b))?,
            Form::Record(ref names) if names.is_empty() => Value::Unit,
            Form::Record(ref names) => {
                let values = self.values.drain(self.values.len() - names.len()..);
                let allocate = |(&name, value)| self.store.allocate(name, value);
                Value::Record(names.iter().zip(values).map(allocate).collect())
            }
            Form::Address(name) => Value::Pointer(find(name)?),
            Form::FieldAddress(name) => Value::Pointer(self.pop_field(name)?),
            Form::Var(name) => self.read(|_| find(name))?,
            Form::Field(name) => self.read(|machine| machine.pop_field(name))?,
            Form::Load => self.read(Self::pop_pointer)?,
            Form::Assign(name) => self.write(|_| find(name))?,
            Form::SetField(name) => self.write(|machine| machine.pop_field(name))?,
            Form::Store => self.write(Self::pop_pointer)?,
            Form::Free => {
                let location = self.pop_pointer()?;
                if self.policy == Policy::Manual {
                    self.store.free(location)?;
                }
                Value::Unit
            }
            Form::Let(..) | Form::If(..) | Form::Then(_) | Form::Call | Form::Proc(..) => {
                unreachable!("`apply` has these")
            }
        })
    }

    fn read(
        &mut self,
        place: impl FnOnce(&mut Self) -> Result<Location, Fault>,
    ) -> Result<Value<'p>, Fault> {
        let location = place(self)?;
        self.store.get(location).cloned()
    }

    fn write(
        &mut self,
        place: impl FnOnce(&mut Self) -> Result<Location, Fault>,
    ) -> Result<Value<'p>, Fault> {
        let value = self.pop();
        let location = place(self)?;
        *self.store.get(location)? = value;
        Ok(Value::Unit)
    }

    fn arithmetic(&mut self, operate: fn(i64, i64) -> Value<'p>) -> Result<Value<'p>, Fault> {
        match (self.pop(), self.pop()) {
            (Value::Int(right), Value::Int(left)) => Ok(operate(left, right)),
            _ => Err(Fault::Type("an integer")),
        }
    }

    fn pop(&mut self) -> Value<'p> {
        self.values.pop().expect("each operand leaves one value")
    }

    fn pop_pointer(&mut self) -> Result<Location, Fault> {
        match self.pop() {
            Value::Pointer(location) => Ok(location),
            _ => Err(Fault::Type("a location")),
        }
    }

    fn pop_field(&mut self, name: Name) -> Result<Location, Fault> {
        let Value::Record(fields) = self.pop() else {
            return Err(Fault::Type("a record"));
        };
        let field = fields.iter().find(|field| field.name == name);
        field.copied().ok_or(Fault::MissingField(name))
    }
}
