//! Low IR: scalars in SSA form, stack slots, loads, stores, calls and branches.
//!
//! Layout, argument passing, checks, roots and barriers are all spelled out, so a tier only translates. In a finished
//! [`Program`] there is no [`Op::Abstract`] and, unless it [unwinds](Platform::unwinds), no exception edge. Every block is reachable, and a block comes after
//! those that dominate it.

mod builder;
pub mod debug;
mod fingerprint;
mod instruction;
mod intermediate;
mod print;
pub(crate) mod verify;

use std::sync::Arc;

pub(crate) use builder::Builder;
pub use instruction::{
    Access, Address, Alias, Atomic, BinaryOp, Call, Callee, Comparison, Conversion, Fact, Instruction, Op, Position,
    Role, Terminator, UnaryOp,
};
pub use intermediate::{Abstract, Allocation, Check, Owner, Space};
pub use larva_abi::Scalar;
pub use larva_abi::functions::Effect;
pub use larva_abi::stack_map::{Root, RootKind};
pub use larva_abi::target::Target;
pub use larva_ir::{Id, Inlining, Table};

larva_ir::define_id!(Value, BlockId, SlotId, VariableId, ScopeId, SiteId, CellId);

/// The name of a function or of data in an object file. It never holds a NUL. One that a program uses and does not
/// define is in another object of the same executable or shared library.
pub type Symbol = Arc<str>;

/// A function whose symbol ends in this and a number is a nest of loops for a polyhedral optimizer.
pub const NEST_MARK: &str = ".$nest";

pub struct Program {
    pub name: Arc<str>,
    pub platform: Platform,
    pub roots: Roots,
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
    pub bounds_checks: BoundsChecks,
    /// Set if the object is to carry debug information.
    pub debug: Option<Arc<debug::Info>>,
    /// How many functions the profile that it was lowered with has nothing on.
    pub unprofiled_functions: usize,
}

impl Program {
    pub fn empty(name: Arc<str>, platform: Platform, roots: Roots) -> Self {
        let (functions, data, bounds_checks) = Default::default();
        Self { name, platform, roots, functions, data, bounds_checks, debug: None, unprofiled_functions: 0 }
    }
}

/// What all the objects of a program must agree on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    pub target: Target,
    /// The system's unwinder carries exceptions, so the program keeps its exception edges and no function returns a flag.
    /// Only LLVM gets such a program.
    pub unwinds: bool,
}

/// How the collector finds the handles of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Roots {
    /// In the slots that [`Slot::roots`] lists.
    Precise,
    /// In any word of the frame and any callee-saved register. No slot lists roots.
    Conservative,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BoundsChecks {
    pub kept: usize,
    pub eliminated: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Known only in its own object file.
    Internal,
    /// Known to the other objects of the program, but not outside it.
    Export,
    /// Data that other objects may define too, alike. The linker keeps one, and prefers an `Export`.
    LinkOnce,
    /// Known to C, outside a shared library too.
    Public,
    /// Another object exports it. Its contents are here only to be inlined or folded, and the object does not define it.
    Copy,
}

#[derive(Clone, Debug, Hash)]
pub struct Data {
    pub symbol: Symbol,
    pub linkage: Linkage,
    pub section: Section,
    pub alignment: u32,
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Addresses to write over `bytes`, in ascending order.
    pub pointers: Vec<DataPointer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// Its address is an identity, so it is never merged with equal data.
    ReadOnly,
    Writable,
    /// Goes to [`larva_abi::GLOBAL_ROOTS_SECTION`], and is kept although nothing refers to it.
    GlobalRoots,
    /// Goes to [`larva_abi::INTERFACE_SECTION`], which is not loaded. It has no pointers and needs no symbol.
    Interface,
}

#[derive(Clone, Debug, Hash)]
pub struct DataPointer {
    pub offset: u32,
    pub target: Symbol,
    pub addend: u32,
}

/// A function in the platform's C convention, whose results all fit in the target's registers.
/// The bits of a register above a value's width are undefined, in arguments and in results.
#[derive(Clone, Debug, Hash)]
pub struct Function {
    pub symbol: Symbol,
    pub linkage: Linkage,
    pub inlining: Inlining,
    /// How often it was called, if a profile says.
    pub entry_count: Option<u64>,
    /// Absent for a generated function, which traces leave out.
    pub origin: Option<Origin>,
    /// What is known of each parameter. The parameters themselves are those of the first block.
    pub parameter_facts: Vec<Fact>,
    pub results: Vec<ValueType>,
    pub values: Table<Value, ValueType>,
    pub slots: Table<SlotId, Slot>,
    /// It has variables and scopes only in a debug build.
    pub debug: debug::Source,
    /// Each comes after the one that it lies in.
    pub sites: Table<SiteId, InlinedCall>,
    /// Nothing jumps to the first.
    pub blocks: Table<BlockId, Block>,
}

#[derive(Clone, Debug, Hash)]
pub struct InlinedCall {
    /// It has no blocks.
    pub callee: Arc<Function>,
    pub position: Position,
}

impl BlockId {
    pub const ENTRY: Self = Self(0);
}

impl Function {
    /// One that has no parameters, results or code yet.
    pub fn new(symbol: Symbol, linkage: Linkage, origin: Option<Origin>) -> Self {
        let (parameter_facts, results, values, slots, debug, sites, blocks) = Default::default();
        let (inlining, entry_count) = (Inlining::Default, None);
        Self {
            symbol,
            linkage,
            inlining,
            entry_count,
            origin,
            parameter_facts,
            results,
            values,
            slots,
            debug,
            sites,
            blocks,
        }
    }

    /// The function that a position's line belongs to.
    pub fn source_of(&self, position: Position) -> &Self {
        position.site.map_or(self, |site| &self.sites[site].callee)
    }

    /// All that a trace or a debugger needs of a function without variables.
    pub(crate) fn outline(&self) -> Self {
        let debug = debug::Source { is_hidden: self.debug.is_hidden, ..Default::default() };
        Self { debug, ..Self::new(self.symbol.clone(), self.linkage, self.origin.clone()) }
    }

    pub fn parameters(&self) -> &[Value] {
        &self.blocks[BlockId::ENTRY].parameters
    }

    /// How many instructions and blocks it has.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| 1 + block.instructions.len()).sum()
    }

    /// Its size outside cold blocks.
    pub(crate) fn usual_size(&self) -> usize {
        self.blocks.values().filter(|block| !block.is_cold).map(|block| 1 + block.instructions.len()).sum()
    }

    /// Those outside cold blocks, each with its block.
    pub(crate) fn usual_calls(&self) -> impl Iterator<Item = (BlockId, &Call)> {
        self.blocks.iter().filter(|(_, block)| !block.is_cold).flat_map(|(id, block)| {
            block
                .instructions
                .iter()
                .filter_map(move |it| if let Op::Call(call) = &it.op { Some((id, &**call)) } else { None })
        })
    }

    pub(crate) fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.values().flat_map(|block| &block.instructions).map(|instruction| &instruction.op)
    }

    pub fn has_loop(&self) -> bool {
        self.blocks.iter().any(|(id, block)| block.terminator.successors().any(|next| next.index() <= id.index()))
    }

    /// Roughly: whether each block lies between the two ends of a back edge.
    pub fn blocks_in_loops(&self) -> Vec<bool> {
        let mut is_in_loop = vec![false; self.blocks.len()];
        let mut earliest_header = usize::MAX;
        for (id, block) in self.blocks.iter().rev() {
            earliest_header = block.terminator.successors().map(Id::index).fold(earliest_header, usize::min);
            is_in_loop[id.index()] = earliest_header <= id.index();
        }
        is_in_loop
    }

    /// The position, and then that of each call that it was inlined at.
    pub fn outwards(&self, position: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(Some(position), |inner| Some(self.sites[inner.site?].position))
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.values[value].scalar()
    }
}

/// How a trace names a function.
#[derive(Clone, Debug, Hash)]
pub struct Origin {
    pub name: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
}

impl Origin {
    /// The line of the file that a position in this function stands for.
    pub fn line_of(&self, position: Position) -> u32 {
        self.line.saturating_add_signed(position.line)
    }
}

/// A [`Scalar`], with pointers told apart by what they mean to the collector. To a tier the three are one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// It keeps nothing alive, so one that is derived from a handle never crosses a safepoint.
    Address,
    /// Null or a handle.
    Handle,
    /// It may point into an object, which it keeps alive and in place.
    Borrow,
}

impl ValueType {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::I8 => Scalar::I8,
            Self::I16 => Scalar::I16,
            Self::I32 => Scalar::I32,
            Self::I64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
            Self::Address | Self::Handle | Self::Borrow => Scalar::Pointer,
        }
    }

    pub(crate) fn root_kind(self) -> Option<RootKind> {
        match self {
            Self::Handle => Some(RootKind::Handle),
            Self::Borrow => Some(RootKind::Borrow),
            _ => None,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        8 * self.scalar().bytes()
    }

    /// Drops the bits above its width.
    pub(crate) fn wrapped(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.bits())
    }

    /// Reads the bits of its width as a signed number.
    pub(crate) fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }
}

impl From<Scalar> for ValueType {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::I8 => Self::I8,
            Scalar::I16 => Self::I16,
            Scalar::I32 => Self::I32,
            Scalar::I64 => Self::I64,
            Scalar::F32 => Self::F32,
            Scalar::F64 => Self::F64,
            Scalar::Pointer => Self::Address,
        }
    }
}

/// Memory in the frame, for the whole activation.
#[derive(Clone, Debug)]
pub struct Slot {
    pub bytes: u32,
    /// At most 16.
    pub alignment: u32,
    /// The words that the collector reads, and may write, at every safepoint. The tier zeroes them in the prologue of
    /// the machine frame that they end up in, lists them in its stack map, and shares their place with nothing. If it
    /// inlines the function, it zeroes them again where that returns.
    pub roots: Vec<Root>,
}

#[derive(Clone, Debug, Hash)]
pub struct Block {
    /// Only [`Terminator::Jump`] leads to a block with parameters.
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Of the terminator.
    pub position: Position,
    /// It seldom runs: a slow path, a panic, or an exception on its way.
    pub is_cold: bool,
}

impl Block {
    pub(crate) fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        self.instructions.iter().for_each(|instruction| instruction.op.for_each_operand(&mut visit));
        self.terminator.operands().iter().copied().for_each(visit);
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = Value> {
        self.parameters.iter().chain(self.instructions.iter().flat_map(|instruction| &instruction.results)).copied()
    }
}
