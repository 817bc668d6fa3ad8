//! Low IR's promises, as LLVM's attributes.

use inkwell::attributes::Attribute;
use inkwell::context::{Context, ContextRef};
use inkwell::types::{BasicTypeEnum, IntType};
use larva_lowering::low::{Effect, Fact, Inlining};

use crate::ffi;
use crate::target::Machine;

/// The value of a `memory` attribute: two bits, "reads" and "writes", for each kind of memory in LLVM's `IRMemLocation`.
mod memory {
    pub const NONE: u64 = 0;
    pub const READS_ARGUMENTS: u64 = 0b01;
    pub const CHANGES_ARGUMENTS: u64 = 0b11;
    /// Memory that the module cannot address.
    pub const CHANGES_HIDDEN_STATE: u64 = 0b11 << 2;
    pub const READS_EVERYTHING: u64 = 0b01_01_01_01_01_01;
}

/// LLVM's `UWTableKind::Async`, which a sampling profiler needs.
const UNWINDS_AT_ANY_INSTRUCTION: u64 = 2;

pub fn kind(name: &str) -> u32 {
    Attribute::get_named_enum_kind_id(name)
}

pub fn flag(context: ContextRef, name: &str) -> Attribute {
    number(context, name, 0)
}

fn number(context: ContextRef, name: &str, value: u64) -> Attribute {
    context.create_enum_attribute(kind(name), value)
}

/// What every function that we define has. It lacks `mustprogress`, which would let LLVM delete an endless loop.
pub fn of_every_function(context: &Context, machine: &Machine) -> Vec<Attribute> {
    let settings = [
        ("frame-pointer", "all"),
        // In a realigned frame, slots are at no fixed distance from the frame pointer.
        ("no-realign-stack", ""),
        ("probe-stack", "inline-asm"),
        // This also keeps recursion from becoming a loop.
        ("disable-tail-calls", "true"),
        // No signature holds a vector, so the processor's preferred width decides, as it does in clang.
        ("min-legal-vector-width", "0"),
        ("target-cpu", &machine.cpu),
        ("target-features", &machine.features),
    ];
    let strings = settings.map(|(key, value)| context.create_string_attribute(key, value));
    let numbers = [("nounwind", 0), ("uwtable", UNWINDS_AT_ANY_INSTRUCTION)];
    strings.into_iter().chain(numbers.map(|(name, value)| context.create_enum_attribute(kind(name), value))).collect()
}

pub fn of_inlining(context: ContextRef, inlining: Inlining) -> Option<Attribute> {
    match inlining {
        Inlining::Default => None,
        Inlining::Always => Some(flag(context, "alwaysinline")),
        Inlining::Never => Some(flag(context, "noinline")),
    }
}

/// What a call with this effect has. One that can be in a trace is `nomerge`: two calls made into one have no line.
pub fn of_call(context: ContextRef, effect: Effect) -> Vec<Attribute> {
    let (flags, memory): (&[&str], _) = match effect {
        Effect::Pure => (&["willreturn"], Some(memory::NONE)),
        Effect::ReadsArguments => (&["willreturn"], Some(memory::READS_ARGUMENTS)),
        Effect::Remembers => (&["willreturn"], Some(memory::CHANGES_ARGUMENTS | memory::CHANGES_HIDDEN_STATE)),
        Effect::Opaque | Effect::Collects | Effect::Moves => (&["nomerge"], None),
        // Nothing sees what it writes, so a function that only reads and checks does not seem to write.
        Effect::Panics => {
            (&["nomerge", "noreturn", "cold"], Some(memory::READS_EVERYTHING | memory::CHANGES_HIDDEN_STATE))
        }
    };
    let memory = memory.map(|bits| number(context, "memory", bits));
    flags.iter().map(|name| flag(context, name)).chain(memory).collect()
}

/// What a call has that stays in place, in order with other calls, and disturbs no load or store.
pub fn of_marker(context: ContextRef) -> [Attribute; 3] {
    [flag(context, "nounwind"), flag(context, "willreturn"), number(context, "memory", memory::CHANGES_HIDDEN_STATE)]
}

pub fn of_parameter(context: ContextRef, ty: BasicTypeEnum, fact: Fact) -> Vec<Attribute> {
    let known = match fact {
        Fact::None => None,
        Fact::AtMost(most) => {
            range_end(ty.into_int_type(), most).map(|end| ffi::range_attribute(ty.into_int_type(), end))
        }
        Fact::NonNull | Fact::Dereferenceable(0) => Some(flag(context, "nonnull")),
        Fact::Dereferenceable(bytes) => Some(number(context, "dereferenceable", bytes.into())),
    };
    known.map_or(Vec::new(), |known| vec![known, flag(context, "noundef")])
}

/// The exclusive end of the range from 0 to `most`, unless that is the whole type, which LLVM cannot spell.
pub fn range_end(ty: IntType, most: u64) -> Option<u64> {
    (most < u64::MAX >> (u64::BITS - ty.get_bit_width())).then(|| most + 1)
}
