//! Builds the body of a function. It works out the type of each result, and leaves all checking to the verifier.

use std::collections::HashSet;

use larva_ir::{self as ir, BinaryOp, BodyBuilder, Callee, Constant, LocalId, Operand, Rvalue, TerminatorKind};

use super::types::plain;
use super::{Function, ModuleBuilder, Type};

/// A result, which keeps its value until the code that computed it runs again.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    local: LocalId,
    ty: Type,
}

/// Where a value is kept: a variable, a field or an element. Its checks happen when it is loaded or stored.
#[derive(Clone, Debug)]
pub struct Place {
    pub(super) place: ir::Place,
    pub(super) ty: Type,
}

/// A run of code that can be jumped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(ir::BlockId);

/// Where the exceptions of one type go. See [`FunctionBuilder::attempt`].
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    block: Block,
    ty: Type,
}

/// An operation on two numbers of one type. `bool` has the bitwise ones, and `bool` and handles have equality.
///
/// Integers wrap, a zero divisor panics, and a shift count is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    fn operand(self) -> Operand {
        self.local.into()
    }
}

impl Place {
    /// The type of what it holds.
    pub fn ty(&self) -> Type {
        self.ty
    }
}

impl From<Value> for Place {
    fn from(value: Value) -> Place {
        Place { place: value.local.into(), ty: value.ty }
    }
}

/// Appends code to a current block. [`ModuleBuilder::define`] gives one.
///
/// Types must match exactly, and [`convert`](Self::convert) makes them. Code after a jump, a return or a throw is
/// never reached, and a block that ends in none of them panics. Null and bounds checks are Larva's to add.
pub struct FunctionBuilder<'m> {
    module: &'m mut ModuleBuilder,
    body: BodyBuilder,
    name: ir::Name,
    parameters: Vec<Place>,
    /// Innermost last.
    catches: Vec<ir::Catch>,
    /// The blocks that have no code yet.
    waiting: HashSet<Block>,
}

impl<'m> FunctionBuilder<'m> {
    pub(super) fn new(module: &'m mut ModuleBuilder, declared: &ir::Function) -> Self {
        let (name, locals) = (declared.name.clone(), &declared.locals);
        let body = BodyBuilder::new(name.clone(), declared.arguments().map(|id| locals[id].clone()), declared.result());
        let parameters = declared.arguments().map(|id| Place { place: id.into(), ty: Type(locals[id].ty) }).collect();
        Self { module, body, name, parameters, catches: Vec::new(), waiting: HashSet::new() }
    }

    pub(super) fn finish(self) -> ir::Function {
        self.body.finish()
    }

    /// The module, to declare more in it.
    pub fn module(&mut self) -> &mut ModuleBuilder {
        self.module
    }

    /// Sets the place in the [source](ModuleBuilder::set_source), counted from 1, of the code that follows.
    pub fn set_position(&mut self, line: u32, column: u32) {
        self.body.set_position(ir::Position { line, column });
    }

    /// The function's parameters.
    pub fn parameters(&self) -> &[Place] {
        &self.parameters
    }

    /// Declares a variable, which is zero each time that this point is reached. A debugger shows it by this name.
    pub fn variable(&mut self, name: &str, ty: Type) -> Place {
        let local = self.body.new_local(ty.0, Some(name.into()));
        self.body.push(ir::StatementKind::StorageLive(local));
        self.body.assign(local, Rvalue::Zeroed(ty.0));
        Place { place: local.into(), ty }
    }

    /// A field of an object or a value.
    pub fn field(&mut self, owner: impl Into<Place>, name: &str) -> Place {
        let Place { place, ty } = owner.into();
        let structure = ty.structure().and_then(|id| self.module.module.structs.get(id));
        let fields = structure.map_or(&[][..], |structure| &structure.fields);
        let Some(index) = fields.iter().rposition(|field| &*field.name == name) else {
            return self.refuse(format!("there is no field `{name}`")).into();
        };
        let owner = if ty.0.handle_target().is_some() { place.deref() } else { place };
        Place { place: owner.field(index as u32), ty: Type(fields[index].ty) }
    }

    /// An element of an array. The index has any integer type.
    pub fn element(&mut self, array: Value, index: Value) -> Place {
        match array.ty.0.handle_target().map(ir::Type::kind) {
            Some(ir::TypeKind::Array(element)) => {
                Place { place: ir::Place::from(array.local).deref().index(index.local), ty: Type(element) }
            }
            _ => self.refuse("only an array has elements".into()).into(),
        }
    }

    /// Reads a place.
    pub fn load(&mut self, place: &Place) -> Value {
        self.compute(place.ty, Rvalue::Use(place.place.clone().into()))
    }

    /// Writes a place.
    pub fn store(&mut self, place: &Place, value: Value) {
        self.body.assign(place.place.clone(), Rvalue::Use(value.operand()));
    }

    /// An `i64`. [`convert`](Self::convert) gives the other widths.
    pub fn integer(&mut self, value: i64) -> Value {
        self.constant(Constant::integer(ir::Primitive::I64, value.into()))
    }

    /// An `f64`.
    pub fn float(&mut self, value: f64) -> Value {
        self.constant(Constant::f64(value))
    }

    /// A `bool`.
    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(Constant::boolean(value))
    }

    /// A [string](ModuleBuilder::string_type).
    pub fn string(&mut self, value: &str) -> Value {
        self.constant(Constant::Text(self.module.string, value.as_bytes().into()))
    }

    /// Zero, null, unit, or a value whose fields are all those.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.compute(ty, Rvalue::Zeroed(ty.0))
    }

    /// A new object of a class, with every field zero.
    pub fn new_object(&mut self, class: Type) -> Value {
        match class.0.handle_target() {
            Some(target) => self.compute(class, Rvalue::NewObject(target, None)),
            None => self.refuse("only a class has objects".into()),
        }
    }

    /// A new array, with every element zero. The length has any integer type.
    pub fn new_array(&mut self, element: Type, length: Value) -> Value {
        self.compute(element.array(), Rvalue::NewArray(element.0, length.operand()))
    }

    /// The length of an array, as a `u64`.
    pub fn length(&mut self, array: Value) -> Value {
        self.compute(Type::U64, Rvalue::Len(ir::Place::from(array.local).deref()))
    }

    /// Applies an operator.
    pub fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let operator = BinaryOp::ALL[operator as usize];
        let ty = if operator.is_comparison() { Type::BOOL } else { left.ty };
        self.compute(ty, Rvalue::Binary(operator, left.operand(), right.operand()))
    }

    /// Changes the sign of a number.
    pub fn negate(&mut self, value: Value) -> Value {
        self.compute(value.ty, Rvalue::Unary(ir::UnaryOp::Neg, value.operand()))
    }

    /// Flips a `bool`, or every bit of an integer.
    pub fn not(&mut self, value: Value) -> Value {
        self.compute(value.ty, Rvalue::Unary(ir::UnaryOp::Not, value.operand()))
    }

    /// Converts among primitives (integers wrap, floats saturate), to and from an optional, up and down the classes,
    /// and into and out of a box. It panics at run time where the value is null or not of that type.
    pub fn convert(&mut self, value: Value, ty: Type) -> Value {
        let (from, to, operand) = (value.ty.0, ty.0, value.operand());
        let rvalue = match to.as_optional() {
            _ if from == to => return value,
            _ if from.as_primitive().is_some() && to.as_primitive().is_some() => Rvalue::Cast(operand, to),
            _ if from.as_optional() == Some(to) => Rvalue::Unwrap(operand),
            Some(inner) if from.as_optional().is_none() && from.handle_target().is_none() || inner == from => {
                Rvalue::Wrap(self.convert(value, Type(inner)).operand())
            }
            _ if from.handle_target().is_none() => Rvalue::ToObject(operand, to),
            _ if self.module.derives(value.ty, ty) => Rvalue::HandleCast(operand, to),
            _ => Rvalue::FromObject(operand, to),
        };
        self.compute(ty, rvalue)
    }

    /// Whether an object is not null and can be [converted](Self::convert) to this type.
    pub fn is_instance(&mut self, object: Value, ty: Type) -> Value {
        self.compute(Type::BOOL, Rvalue::IsInstance(object.operand(), ty.0))
    }

    /// Whether an optional or a handle is null.
    pub fn is_null(&mut self, value: Value) -> Value {
        self.compute(Type::BOOL, Rvalue::IsNull(value.local.into()))
    }

    /// Calls a function.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        match self.module.module.functions.get(function.0) {
            Some(declared) => self.invoke(Callee::Direct(function.0.into()), arguments, declared.result()),
            None => self.refuse("it calls a function from another builder".into()),
        }
    }

    /// Calls the method that the object's own class has under this name.
    pub fn call_method(&mut self, object: Value, name: &str, arguments: &[Value]) -> Value {
        let Some((owner, slot)) = self.module.struct_id(object.ty).and_then(|id| self.module.find_slot(id, name))
        else {
            return self.refuse(format!("there is no method `{name}`"));
        };
        let result = self.module.module.structs[owner].slots[slot as usize].result;
        let method = ir::MethodRef { owner: plain(owner), slot };
        self.invoke(Callee::Method(method), &[&[object], arguments].concat(), result)
    }

    /// Makes a block, to [`begin`](Self::begin) later.
    pub fn new_block(&mut self) -> Block {
        let block = Block(self.body.new_block());
        self.waiting.insert(block);
        block
    }

    /// Continues in a block that has no code yet. The current one, if it has not ended, falls through to it.
    pub fn begin(&mut self, block: Block) {
        self.body.goto(block.0);
        self.enter(block);
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, target: Block) {
        self.body.goto(target.0);
    }

    /// Ends the current block with a choice.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.body.terminate(TerminatorKind::If {
            condition: condition.operand(),
            then: then.0,
            otherwise: otherwise.0,
        });
    }

    /// Leaves the function, with a result unless its type is unit.
    pub fn leave(&mut self, result: Option<Value>) {
        let result = result.map_or(Constant::Unit.into(), Value::operand);
        self.body.assign(LocalId::RESULT, Rvalue::Use(result));
        self.body.terminate(TerminatorKind::Return);
    }

    /// Throws a value of any type.
    pub fn throw(&mut self, exception: Value) {
        let catches = self.active_catches();
        self.body.terminate(TerminatorKind::Throw { exception: exception.operand(), is_rethrow: false, catches });
    }

    /// Runs `build`. What its code throws goes to the handler, if it has the type `caught` or derives from it.
    pub fn attempt<T>(&mut self, caught: Type, build: impl FnOnce(&mut Self) -> T) -> (Handler, T) {
        let block = self.new_block();
        self.catches.push(ir::Catch { ty: Some(caught.0), handler: block.0 });
        let result = build(self);
        self.catches.pop();
        (Handler { block, ty: caught }, result)
    }

    /// Continues in a handler, after the current block has ended, and gives the exception.
    pub fn catch(&mut self, handler: Handler) -> Value {
        if self.body.current_block().is_some() {
            self.refuse("the code before a handler must end in a jump, a return or a throw".into());
        }
        self.enter(handler.block);
        self.compute(handler.ty, Rvalue::Caught)
    }

    fn enter(&mut self, block: Block) {
        if self.waiting.remove(&block) {
            self.body.switch_to(block.0);
        } else {
            self.refuse("a block is begun twice, or is another function's".into());
        }
    }

    fn active_catches(&self) -> Vec<ir::Catch> {
        self.catches.iter().rev().copied().collect()
    }

    fn invoke(&mut self, callee: Callee, arguments: &[Value], result: ir::Type) -> Value {
        let (local, catches) = (self.body.new_local(result, None), self.active_catches());
        self.body.call(local, callee, arguments.iter().map(|argument| argument.operand()).collect(), catches);
        Value { local, ty: Type(result) }
    }

    fn constant(&mut self, constant: Constant) -> Value {
        self.compute(Type(constant.ty()), Rvalue::Use(constant.into()))
    }

    fn compute(&mut self, ty: Type, rvalue: Rvalue) -> Value {
        Value { local: self.body.temporary(ty.0, rvalue), ty }
    }

    /// Records a misuse, and gives something to go on with.
    fn refuse(&mut self, misuse: String) -> Value {
        let line = Some(self.body.position().line).filter(|&line| line > 0).map(|line| format!(" at line {line}"));
        self.module.refuse(format!("in `{}`{}: {misuse}", self.name, line.unwrap_or_default()));
        self.zero(Type::UNIT)
    }
}
