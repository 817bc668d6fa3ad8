//! The intrinsics. Those that concern the program's memory are done here, and the rest by the runtime's own services.

use crate::lifetimes::Life;
use crate::memory::AllocationId;
use larva_abi::intrinsics::Kind;
use larva_ir::{Intrinsic, Operand, Type};
use larva_runtime::Argument;

use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::{Address, Region};
use crate::places::{Location, dereference};

/// The elements of one array.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Address,
    length: u64,
    stride: u64,
}

impl Span {
    pub fn size(self) -> usize {
        self.length.saturating_mul(self.stride) as usize
    }

    fn part(self, start: u64, length: u64) -> Step<Self> {
        if start.checked_add(length).is_none_or(|end| end > self.length) {
            let (start, count, length) = (start as i64, length as i64, self.length);
            let problem = format!("{count} elements from index {start}, and the array has {length}");
            return Err(Stop::Fault(format!("access outside an allocation: {problem}")));
        }
        Ok(Self { start: self.start + start * self.stride, length, ..self })
    }
}

impl Machine<'_> {
    /// Every intrinsic takes and gives scalars.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Step<u64> {
        use Intrinsic::*;
        let arguments: Vec<(u64, Type)> = match &self.threads.wait {
            Some(wait) => wait.arguments.clone(),
            None => operands
                .iter()
                .map(|operand| self.inspect(operand).map(|(value, ty)| (value.bits(), ty)))
                .collect::<Step<_>>()?,
        };
        if let Some(result) = self.threaded(intrinsic, &arguments)? {
            return Ok(result);
        }
        let word = |index: usize| arguments[index].0;
        let float = || f64::from_bits(word(0));
        let size = |index: usize| (word(index) as i64).max(0) as usize;
        let unit = |()| 0;
        Ok(match intrinsic {
            MathSqrt => float().sqrt().to_bits(),
            MathFloor => float().floor().to_bits(),
            MathCeil => float().ceil().to_bits(),
            F64Bits if float().is_nan() => 0x7ff8_0000_0000_0000,
            F32Bits if f32::from_bits(word(0) as u32).is_nan() => 0x7fc0_0000,
            F64Bits | F32Bits | F64FromBits | F32FromBits => word(0),

            ArrayHoldsReferences => {
                let (_, sequence) = arguments[0].1.as_pointer().expect("a sequence lies behind a pointer");
                let element = self.types.shape(sequence)?.sequence().expect("it has elements").element;
                self.types.shape(element)?.holds_references().into()
            }
            ArrayCopy | ArrayCompare => {
                let first = self.elements_behind(arguments[0])?.part(word(1), word(4))?;
                let second = self.elements_behind(arguments[2])?.part(word(3), word(4))?;
                match intrinsic {
                    ArrayCopy => {
                        let element = arguments[0]
                            .1
                            .as_pointer()
                            .and_then(|(_, it)| self.module.element_type(it))
                            .expect("it has elements");
                        self.count_at(first.start, element, first.length, true)?;
                        self.count_at(second.start, element, second.length, false)?;
                        self.copy(second.start, first.start, first.size()).map(unit)?
                    }
                    _ => self.compare(first.start, second.start, first.size())?,
                }
            }
            ArrayAssumeInside => self.elements_behind(arguments[0])?.part(word(1), 1).map(|_| 0)?,
            ArrayCheckIndex => match (word(0) as i64, (word(1) as i32).max(0)) {
                (index, length) if (0..length.into()).contains(&index) => 0,
                (index, length) => return Err(Stop::Panic(format!("index {index} out of bounds for length {length}"))),
            },
            CodeRare => 0,
            CoroutineSuspend => unreachable!("the module is linked"),
            TypeOfObject => {
                let ty = self.type_of(word(0))?;
                self.types.number(ty)
            }
            TypeOfElements => {
                let element = arguments[0]
                    .1
                    .as_pointer()
                    .and_then(|(_, sequence)| self.module.element_type(sequence))
                    .expect("it has elements");
                let class = self.classes.object_class(element).filter(|_| element.as_optional().is_none());
                self.types.number(class.unwrap_or(element))
            }
            TypeName => {
                let ty = self
                    .types
                    .numbered(word(0))
                    .ok_or_else(|| Stop::Fault("`type.name` of a number that stands for no type".into()))?;
                self.host.yield_text(self.module.short_type_name(ty).to_string())
            }
            TextTypeName => {
                let name = self.module.short_type_name(self.type_of(word(0))?);
                self.host.yield_text(name.to_string())
            }

            GcRequest => self.collect().map(unit)?,
            GcCollections => self.collector.collection_count,
            GcObjects => {
                let sole =
                    self.lifetimes.lives.values().filter(|life| matches!(life, Life::Boxed(_) | Life::Manual { .. }));
                (self.memory.usage(Region::Collected).count - sole.count()) as u64
            }
            GcDelete => self.delete(word(0)).map(unit)?,
            GcDomain => self.domain_of(word(0)),
            MemoryExhausted => return Err(Stop::OutOfMemory),
            MemAlloc => self.allocate_bytes(word(0) as i64)?,
            MemFree => self.free(word(0)).map(unit)?,
            MemCopy => self.copy(word(0), word(1), size(2)).map(unit)?,
            MemCmp => self.compare(word(0), word(1), size(2))?,
            HandleNew => {
                let number = self.service(intrinsic, &arguments)?;
                self.handles.insert(number, word(0));
                self.lifetimes.retain(AllocationId::of(word(0)));
                number
            }
            HandleFree => {
                self.handles.remove(&word(0)).inspect(|&object| self.lifetimes.release(AllocationId::of(object)));
                self.service(intrinsic, &arguments)?
            }

            AtomicLoadI64 => self.memory.read_scalar(word(0), 8)?,
            AtomicLoadI32 => self.memory.read_scalar(word(0), 4)?,
            AtomicStoreI64 => self.memory.write_scalar(word(0), 8, word(1)).map(unit)?,
            AtomicStoreI32 => self.memory.write_scalar(word(0), 4, word(1)).map(unit)?,
            AtomicAddI64 => self.update(word(0), 8, |old| old.wrapping_add(word(1)))?,
            AtomicAddI32 => self.update(word(0), 4, |old| old + word(1))?,
            AtomicXchgI64 => self.update(word(0), 8, |_| word(1))?,
            AtomicXchgI32 => self.update(word(0), 4, |_| word(1))?,
            AtomicCasI64 => self.update(word(0), 8, |old| if old == word(1) { word(2) } else { old })?,
            AtomicCasI32 => self.update(word(0), 4, |old| if old == word(1) { word(2) } else { old })?,
            RuntimeEnter | RuntimeLeave | RuntimeCallout | RuntimeCallin => 0,

            _ => self.service(intrinsic, &arguments)?,
        })
    }

    pub fn elements(&mut self, array: Location) -> Step<Span> {
        let sequence = self.types.shape(array.ty)?.sequence().expect("the verifier demands a sequence");
        let length = self.length(array)?;
        Ok(Span { start: self.address(array)?.wrapping_add(sequence.start), length, stride: sequence.stride })
    }

    fn elements_behind(&mut self, (address, pointer): (Address, Type)) -> Step<Span> {
        self.elements(dereference(address, pointer)?)
    }

    fn copy(&mut self, target: Address, source: Address, size: usize) -> Step {
        if size == 0 { Ok(()) } else { self.memory.write(target, &self.memory.read(source, size)?) }
    }

    fn compare(&self, left: Address, right: Address, size: usize) -> Step<u64> {
        if size == 0 {
            return Ok(0);
        }
        Ok(self.memory.read_data(left, size)?.cmp(self.memory.read_data(right, size)?) as i64 as u64)
    }

    /// Gives the old value.
    fn update(&mut self, address: Address, size: usize, change: impl FnOnce(u64) -> u64) -> Step<u64> {
        let old = self.memory.read_scalar(address, size)?;
        self.memory.write_scalar(address, size, change(old)).map(|()| old)
    }

    /// The service gets a copy of each array, which goes back if it may have been written to.
    fn service(&mut self, intrinsic: Intrinsic, operands: &[(u64, Type)]) -> Step<u64> {
        let signature = intrinsic.signature();
        let (mut arguments, mut written) = (Vec::new(), Vec::new());
        for (&operand, &kind) in operands.iter().zip(signature.parameters) {
            if !matches!(kind, Kind::Bytes | Kind::MutableBytes | Kind::Utf16) {
                arguments.push(Argument::Word(operand.0));
                continue;
            }
            let span = self.elements_behind(operand)?;
            if kind == Kind::MutableBytes {
                written.push((arguments.len(), span));
            }
            arguments.push(Argument::Array(self.memory.read_data(span.start, span.size())?.to_vec()));
        }
        let result = self.host.call(intrinsic, &mut arguments);
        let result = result.ok_or_else(|| Stop::Unsupported(format!("run the intrinsic `{}`", signature.name)))?;
        for (index, span) in written {
            if let Argument::Array(bytes) = &arguments[index] {
                self.memory.write_data(span.start, bytes)?;
            }
        }
        Ok(result)
    }
}
