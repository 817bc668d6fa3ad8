//! Folds what is known without running the code: the class of an object, and with it type tests, the targets of calls
//! and the branches that depend on them. Arithmetic in general is left to the tier.

use larva_abi::object::HEADER_BYTES;
use larva_ir::Table;
use smallvec::smallvec;

use super::Catalog;
use crate::low::{
    Abstract, Address, BinaryOp, BlockId, Callee, Check, Comparison, Conversion, Function, Instruction, Op, Scalar,
    Symbol, Terminator, Value, ValueType,
};
use crate::passes::{dead_code, tidy};

/// A round sees what the last one learnt about back edges.
const MAX_ROUNDS: usize = 3;

#[derive(Clone, PartialEq)]
enum Known {
    Nothing,
    /// Its bits, or null.
    Number(u64),
    Within(Symbol, i64),
    /// A handle to an object with this descriptor.
    Object(Symbol),
}

pub(super) fn run(function: &mut Function, catalog: &Catalog<'_>) {
    for _ in 0..MAX_ROUNDS {
        let mut simplifier = Simplifier {
            catalog,
            known: Table::filled(Known::Nothing, function.values.len()),
            replacements: function.values.ids().collect(),
            has_changed_flow: false,
        };
        simplifier.walk(function);
        tidy::run(function);
        if !simplifier.has_changed_flow {
            break;
        }
    }
    dead_code::run(function);
}

struct Simplifier<'a> {
    catalog: &'a Catalog<'a>,
    known: Table<Value, Known>,
    replacements: Table<Value, Value>,
    has_changed_flow: bool,
}

impl Simplifier<'_> {
    fn walk(&mut self, function: &mut Function) {
        let mut jumps_to = Table::filled(Vec::new(), function.blocks.len());
        for (id, block) in function.blocks.iter() {
            if let Terminator::Jump(target, _) = block.terminator {
                jumps_to[target].push(id);
            }
        }
        for id in function.blocks.ids() {
            if id != BlockId::ENTRY {
                self.drop_idle_parameters(function, id, &jumps_to[id]);
            }
            let instructions = std::mem::take(&mut function.blocks[id].instructions);
            let mut kept = Vec::with_capacity(instructions.len());
            instructions.into_iter().for_each(|instruction| self.visit(function, instruction, &mut kept));
            let block = &mut function.blocks[id];
            block.instructions = kept;
            block.terminator.operands_mut().iter_mut().for_each(|value| *value = self.replacements[*value]);
            if let Some(target) = self.only_successor(&block.terminator, block.instructions.last()) {
                block.terminator = Terminator::Jump(target, Vec::new());
                self.has_changed_flow = true;
            }
        }
    }

    /// Those that get one value on every edge.
    fn drop_idle_parameters(&mut self, function: &mut Function, id: BlockId, sources: &[BlockId]) {
        for index in (0..function.blocks[id].parameters.len()).rev() {
            let parameter = function.blocks[id].parameters[index];
            let arguments = sources.iter().map(|&source| function.blocks[source].terminator.operands()[index]);
            let mut others = arguments.map(|it| self.replacements[it]).filter(|&it| it != parameter);
            let Some(only) = others.next().filter(|&first| others.all(|it| it == first)) else { continue };
            self.replacements[parameter] = only;
            self.has_changed_flow |= sources.iter().any(|&source| source >= id);
            function.blocks[id].parameters.remove(index);
            for &source in sources {
                if let Terminator::Jump(_, arguments) = &mut function.blocks[source].terminator {
                    arguments.remove(index);
                }
            }
        }
    }

    fn visit(&mut self, function: &mut Function, mut instruction: Instruction, kept: &mut Vec<Instruction>) {
        instruction.op.for_each_operand_mut(|value| *value = self.replacements[*value]);
        match (&mut instruction.op, instruction.results.as_slice()) {
            (&mut Op::Abstract(Abstract::Check(Check::NonNull(value) | Check::Present(value))), _)
                if !matches!(self.known[value], Known::Nothing | Known::Number(0)) =>
            {
                return;
            }
            (Op::Call(call), _) => {
                if let Callee::Indirect(code) = call.callee
                    && let Known::Within(symbol, 0) = &self.known[code]
                {
                    self.catalog.redirect(call, symbol);
                }
            }
            (op, &[result]) => {
                let ty = function.values[result];
                self.known[result] = self.evaluate(op, ty, &function.values).unwrap_or(Known::Nothing);
                match (&self.known[result], &*op) {
                    (&Known::Number(bits), _) => {
                        (*op, function.values[result]) = (Op::Constant(bits), ty.scalar().into());
                    }
                    (Known::Within(symbol, offset), Op::Load(..) | Op::Abstract(Abstract::DescriptorOf(_))) => {
                        let (base, position) = (function.values.push(ValueType::Address), instruction.position);
                        kept.push(Instruction {
                            results: smallvec![base],
                            op: Op::SymbolAddress(symbol.clone()),
                            position,
                        });
                        *op = Op::Offset(Address { base, offset: *offset as i32 });
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        kept.push(instruction);
    }

    fn number(&self, value: Value) -> Option<u64> {
        if let Known::Number(bits) = self.known[value] { Some(bits) } else { None }
    }

    fn within(&self, Address { base, offset }: Address) -> Option<(&Symbol, i64)> {
        let Known::Within(symbol, start) = &self.known[base] else { return None };
        Some((symbol, start.checked_add(offset.into())?))
    }

    fn evaluate(&self, op: &Op, ty: ValueType, types: &Table<Value, ValueType>) -> Option<Known> {
        let wrapped = |bits: u64| Known::Number(ty.wrapped(bits));
        Some(match *op {
            Op::Constant(bits) => Known::Number(bits),
            Op::SymbolAddress(ref symbol) => Known::Within(symbol.clone(), 0),
            Op::Offset(address) => self.within(address).map(|(symbol, at)| Known::Within(symbol.clone(), at))?,
            Op::Index { base, index, stride, stays_inside: true } => {
                let offset = self.number(index)?.checked_mul(stride)?.try_into().ok()?;
                self.within(Address { base, offset }).map(|(symbol, at)| Known::Within(symbol.clone(), at))?
            }
            Op::Load(address, _) => self.load(address, ty.scalar())?,
            Op::Abstract(Abstract::Length(address)) => {
                let (symbol, offset) = self.within(address)?;
                Known::Number(self.catalog.image.length(symbol, offset)?)
            }
            Op::Binary(BinaryOp::And, left, right) => wrapped(self.number(left)? & self.number(right)?),
            Op::Binary(BinaryOp::ShiftRightUnsigned, left, right) => {
                wrapped(self.number(left)?.checked_shr(self.number(right)?.try_into().ok()?)?)
            }
            Op::Convert(Conversion::Truncate | Conversion::ZeroExtend, value) => wrapped(self.number(value)?),
            Op::Convert(Conversion::SignExtend, value) => wrapped(types[value].signed(self.number(value)?) as u64),
            Op::Compare(Comparison::Eq, left, right) => wrapped(self.are_equal(left, right)?.into()),
            Op::Compare(Comparison::Ne, left, right) => wrapped((!self.are_equal(left, right)?).into()),
            Op::Compare(Comparison::UnsignedGe, left, right) => {
                wrapped((self.number(left)? >= self.number(right)?).into())
            }
            Op::Abstract(Abstract::Allocate(ref allocation)) => Known::Object(allocation.descriptor.clone()),
            Op::Abstract(Abstract::Narrow { descriptor: Some(ref it), .. }) => Known::Object(it.clone()),
            Op::Abstract(Abstract::Narrow { object, .. }) => self.known[object].clone(),
            Op::Abstract(Abstract::DescriptorOf(object)) => match &self.known[object] {
                Known::Object(descriptor) => Known::Within(descriptor.clone(), 0),
                _ => self.load(Address { base: object, offset: -(HEADER_BYTES as i32) }, Scalar::Pointer)?,
            },
            _ => return None,
        })
    }

    fn load(&self, address: Address, scalar: Scalar) -> Option<Known> {
        let ((symbol, offset), image) = (self.within(address)?, &self.catalog.image);
        match image.pointer(symbol, offset).filter(|_| scalar == Scalar::Pointer) {
            Some(pointer) => Some(Known::Within(pointer.target.clone(), pointer.addend.into())),
            None => {
                let bits = image.number(symbol, offset, scalar.bytes())?;
                (bits == 0 || scalar != Scalar::Pointer).then_some(Known::Number(bits))
            }
        }
    }

    fn are_equal(&self, left: Value, right: Value) -> Option<bool> {
        use Known::{Number, Object, Within};
        match (&self.known[left], &self.known[right]) {
            (Number(left), Number(right)) => Some(left == right),
            (Object(_) | Within(..), Number(0)) | (Number(0), Object(_) | Within(..)) => Some(false),
            (Within(left, 0), Within(right, 0)) => {
                let image = &self.catalog.image;
                (left == right || image.defines(left) && image.defines(right)).then_some(left == right)
            }
            _ => None,
        }
    }

    fn only_successor(&self, terminator: &Terminator, last: Option<&Instruction>) -> Option<BlockId> {
        match *terminator {
            Terminator::Branch { condition, then, otherwise, .. } => {
                Some(if self.number(condition)? != 0 { then } else { otherwise })
            }
            Terminator::AfterCall { returned, .. } => {
                let Op::Call(call) = &last?.op else { return None };
                (!self.catalog.summary_of(&call.callee)?.may_throw).then_some(returned)
            }
            _ => None,
        }
    }
}
