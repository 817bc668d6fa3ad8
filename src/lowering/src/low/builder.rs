//! Appends Low IR to the blocks of a function.

use larva_abi::functions::RuntimeFunction;
use smallvec::{SmallVec, smallvec};

use super::{
    Abstract, Access, Address, Alias, BinaryOp, Block, BlockId, Call, Callee, Comparison, Conversion, Effect, Function,
    Instruction, Op, Position, Role, Symbol, Terminator, Value, ValueType,
};

pub(crate) struct Builder<'f> {
    pub(crate) function: &'f mut Function,
    pub(crate) block: BlockId,
    pub(crate) position: Position,
}

impl Function {
    /// It ends in [`Terminator::Unreachable`] until it is terminated.
    pub(crate) fn new_block(&mut self, is_cold: bool) -> BlockId {
        let (parameters, instructions, position) = Default::default();
        self.blocks.push(Block { parameters, instructions, terminator: Terminator::Unreachable, position, is_cold })
    }
}

impl<'f> Builder<'f> {
    pub(crate) fn new(function: &'f mut Function, block: BlockId) -> Self {
        Self { function, block, position: Position::default() }
    }

    /// What follows is no place for a debugger to stop.
    pub(crate) fn step_aside(&mut self) {
        if self.position.role == Role::Statement {
            self.position.role = Role::Aside;
        }
    }

    /// A block that is as cold as the current one.
    pub(crate) fn new_block(&mut self) -> BlockId {
        self.function.new_block(self.function.blocks[self.block].is_cold)
    }

    pub(crate) fn new_cold_block(&mut self) -> BlockId {
        self.function.new_block(true)
    }

    pub(crate) fn add_parameter(&mut self, block: BlockId, ty: ValueType) -> Value {
        let value = self.function.values.push(ty);
        self.function.blocks[block].parameters.push(value);
        value
    }

    pub(crate) fn type_of(&self, value: Value) -> ValueType {
        self.function.values[value]
    }

    pub(crate) fn push(&mut self, results: SmallVec<[Value; 4]>, op: Op) {
        self.function.blocks[self.block].instructions.push(Instruction { results, op, position: self.position });
    }

    /// Appends an instruction without a result.
    pub(crate) fn effect(&mut self, op: Op) {
        self.push(SmallVec::new(), op);
    }

    pub(crate) fn value(&mut self, ty: ValueType, op: Op) -> Value {
        let result = self.function.values.push(ty);
        self.push(smallvec![result], op);
        result
    }

    pub(crate) fn abstract_effect(&mut self, op: Abstract) {
        self.effect(Op::Abstract(op));
    }

    /// `bits` is wrapped to the type's width. A null is an [`ValueType::Address`], since it needs no root.
    pub(crate) fn constant(&mut self, ty: ValueType, bits: u64) -> Value {
        let ty = ValueType::from(ty.scalar());
        self.value(ty, Op::Constant(ty.wrapped(bits)))
    }

    pub(crate) fn word(&mut self, bits: u64) -> Value {
        self.constant(ValueType::I64, bits)
    }

    pub(crate) fn symbol(&mut self, symbol: Symbol) -> Value {
        self.value(ValueType::Address, Op::SymbolAddress(symbol))
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.value(self.type_of(left), Op::Binary(op, left, right))
    }

    pub(crate) fn binary_constant(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.binary(op, left, right)
    }

    pub(crate) fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.value(ValueType::I8, Op::Compare(comparison, left, right))
    }

    pub(crate) fn compare_constant(&mut self, comparison: Comparison, left: Value, right: u64) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.compare(comparison, left, right)
    }

    pub(crate) fn convert(&mut self, conversion: Conversion, value: Value, to: ValueType) -> Value {
        self.value(to, Op::Convert(conversion, value))
    }

    /// Truncates an integer, or extends it by its sign.
    pub(crate) fn resize(&mut self, value: Value, is_signed: bool, to: ValueType) -> Value {
        let conversion = match self.type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Conversion::Truncate,
            std::cmp::Ordering::Less if is_signed => Conversion::SignExtend,
            std::cmp::Ordering::Less => Conversion::ZeroExtend,
        };
        self.convert(conversion, value, to)
    }

    pub(crate) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.value(self.type_of(then), Op::Select { condition, then, otherwise })
    }

    /// The address as one value, which may not cross a safepoint if it lies in an object.
    pub(crate) fn materialize(&mut self, address: Address) -> Value {
        if address.offset == 0 { address.base } else { self.value(ValueType::Address, Op::Offset(address)) }
    }

    pub(crate) fn element(&mut self, base: Value, index: Value, stride: u32) -> Value {
        self.value(ValueType::Address, Op::Index { base, index, stride: stride.into(), stays_inside: true })
    }

    pub(crate) fn load(&mut self, ty: ValueType, address: Address, access: impl Into<Access>) -> Value {
        self.value(ty, Op::Load(address, access.into()))
    }

    pub(crate) fn store(&mut self, address: Address, value: Value, access: impl Into<Access>) {
        self.effect(Op::Store(address, value, access.into()));
    }

    /// The thread's context: the first parameter of every function.
    pub(crate) fn context(&self) -> Value {
        self.function.parameters()[0]
    }

    pub(crate) fn load_context(&mut self, ty: ValueType, offset: u32) -> Value {
        self.load(ty, Address::from(self.context()).plus(offset), Alias::Context)
    }

    pub(crate) fn store_context(&mut self, offset: u32, value: Value) {
        self.store(Address::from(self.context()).plus(offset), value, Alias::Context);
    }

    pub(crate) fn load_header(&mut self, object: Value) -> Value {
        self.load(ValueType::I64, Address::header_of(object), Alias::Header)
    }

    pub(crate) fn call(&mut self, call: Call, results: impl IntoIterator<Item = ValueType>) -> SmallVec<[Value; 4]> {
        let results: SmallVec<_> = results.into_iter().map(|ty| self.function.values.push(ty)).collect();
        self.push(results.clone(), Op::Call(Box::new(call)));
        results
    }

    /// Calls a function of the runtime, passing the context if it wants it.
    pub(crate) fn call_runtime(&mut self, function: RuntimeFunction, arguments: &[Value]) -> SmallVec<[Value; 4]> {
        let RuntimeFunction { symbol, takes_context, result, effect, preserves_registers, .. } = function;
        debug_assert!(arguments.iter().map(|&it| self.function.scalar(it)).eq(function.parameters.iter().copied()));
        let arguments = takes_context.then(|| self.context()).into_iter().chain(arguments.iter().copied()).collect();
        let callee = Callee::External { symbol: symbol.into(), effect, preserves_registers };
        let call = Call::new(callee, arguments, matches!(effect, Effect::Collects | Effect::Moves), false);
        self.call(call, result.map(ValueType::from))
    }

    pub(crate) fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.position) = (terminator, self.position);
    }

    pub(crate) fn jump(&mut self, target: BlockId, arguments: &[Value]) {
        self.terminate(Terminator::Jump(target, arguments.to_vec()));
    }

    pub(crate) fn branch(&mut self, condition: Value, then: BlockId, otherwise: BlockId) {
        self.terminate(Terminator::Branch { condition, then, otherwise, counts: None });
    }

    /// Goes on in a new block if the condition holds.
    pub(crate) fn continue_if(&mut self, condition: Value, otherwise: BlockId) {
        let next = self.new_block();
        self.branch(condition, next, otherwise);
        self.block = next;
    }
}

impl Address {
    pub(crate) fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }

    pub(crate) fn header_of(object: Value) -> Self {
        Self { base: object, offset: -(larva_abi::object::HEADER_BYTES as i32) }
    }
}
