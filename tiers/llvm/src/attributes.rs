//! Low IR's promises, as LLVM's attributes.

use inkwell::attributes::Attribute;
use inkwell::context::{Context, ContextRef};
use inkwell::types::{BasicTypeEnum, IntType};
use larva_abi::target::{Format, Processor};
use larva_abi::unwinding;
use larva_lowering::low::{Effect, Fact, Inlining, Platform};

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
pub fn of_every_function(context: &Context, machine: &Machine, platform: Platform) -> Vec<Attribute> {
    let mut settings = vec![
        // This also keeps recursion from becoming a loop.
        ("disable-tail-calls", "true"),
        // No signature holds a vector, so the processor's preferred width decides, as it does in clang.
        ("min-legal-vector-width", "0"),
        ("target-cpu", &machine.cpu),
        ("target-features", &machine.features),
    ];
    let mut numbers = Vec::from_iter((!platform.unwinds).then_some(("nounwind", 0)));
    if platform.target.processor != Processor::Wasm32 {
        // LLVM has no inline probes for Windows.
        let probe = if platform.target.format == Format::Coff { unwinding::PROBE_SYMBOL } else { "inline-asm" };
        // In a realigned frame, slots are at no fixed distance from the frame pointer.
        settings.extend([("frame-pointer", "all"), ("no-realign-stack", ""), ("probe-stack", probe)]);
        numbers.push(("uwtable", UNWINDS_AT_ANY_INSTRUCTION));
    }
    let strings = settings.into_iter().map(|(key, value)| context.create_string_attribute(key, value));
    strings.chain(numbers.into_iter().map(|(name, value)| context.create_enum_attribute(kind(name), value))).collect()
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
        Fact::Unaliased => Some(flag(context, "noalias")),
        Fact::ResultAddress => Some(result_address(context)),
        Fact::NonNull | Fact::Dereferenceable(0) => Some(flag(context, "nonnull")),
        Fact::Dereferenceable(bytes) => Some(number(context, "dereferenceable", bytes.into())),
    };
    known.map_or(Vec::new(), |known| vec![known, flag(context, "noundef")])
}

/// The type only has to have a size.
pub fn result_address(context: ContextRef) -> Attribute {
    context.create_type_attribute(kind("sret"), context.i8_type().into())
}

/// The exclusive end of the range from 0 to `most`, unless that is the whole type, which LLVM cannot spell.
pub fn range_end(ty: IntType, most: u64) -> Option<u64> {
    (most < u64::MAX >> (u64::BITS - ty.get_bit_width())).then(|| most + 1)
}
