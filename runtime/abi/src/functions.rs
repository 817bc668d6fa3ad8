//! The functions of the runtime that the lowering calls of its own accord. Those that a program asks for by name are
//! in [`intrinsics`](crate::intrinsics). All follow the platform's C convention and none throws.

use crate::Scalar::{self, F64, I32, I64, Pointer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuntimeFunction {
    pub symbol: &'static str,
    /// The context comes before `parameters`.
    pub takes_context: bool,
    pub parameters: &'static [Scalar],
    pub result: Option<Scalar>,
    pub effect: Effect,
    /// It preserves every general register but `rax` and `r11` (LLVM's `preserve_most`), so that a rare call costs the
    /// code around it nothing. It may still be called as a plain C function, as it is on a target without such stubs.
    pub preserves_registers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the arguments alone.
    Pure,
    /// It only reads what its pointer arguments point to.
    ReadsArguments,
    /// It changes the headers and cards of objects and the runtime's own state, and touches nothing else.
    Remembers,
    /// It may read and write anything, but never collects.
    Opaque,
    /// A safepoint.
    Collects,
    /// A safepoint after which every number is as it was, unless threads race. Only pointers, headers and the context
    /// change. That helps only conservative frames, where no object that is in use moves.
    Moves,
    /// It ends the program, with a trace from its caller.
    Panics,
}

/// How many arguments an intrinsic that blocks may have.
pub const BLOCKING_WORDS: usize = 4;

macro_rules! runtime_functions {
    ($($(#[$doc:meta])* $name:ident = $symbol:literal $context:literal [$($parameter:ident),*] $result:expr,
        $effect:ident, $preserves:literal;)*) => {
        $($(#[$doc])*
        pub const $name: RuntimeFunction = RuntimeFunction {
            symbol: $symbol,
            takes_context: $context,
            parameters: &[$($parameter),*],
            result: $result,
            effect: Effect::$effect,
            preserves_registers: $preserves,
        };)*

        pub const ALL: &[RuntimeFunction] = &[$($name),*];
    };
}

// Columns: symbol, takes the context, parameters, result, effect, preserves registers.
runtime_functions! {
    /// `(bytes)`: makes room for objects of at most `MAX_INLINE_BYTES` in all and returns the new cursor. The caller
    /// then advances the cursor and writes the headers.
    REFILL = "larva_refill" true [I64] Some(Pointer), Collects, true;
    /// `(descriptor, length)`: a handle to a new, zeroed object of any size, with its header and length written. The
    /// length is ignored if the type has no elements. A negative one panics; one too large is "out of memory".
    ALLOCATE = "larva_allocate" true [Pointer, I64] Some(Pointer), Collects, true;
    /// `(handle, address, bytes)`: handles were stored in this range of an object that is `UNLOGGED` or `CARDED`.
    REMEMBER = "larva_remember" true [Pointer, Pointer, I64] None, Remembers, true;
    /// `(address, bytes)`: handles were stored in this range, which lies in the heap, in an object of any age.
    REMEMBER_AT = "larva_remember_at" true [Pointer, I64] None, Remembers, true;
    /// `(address)`: keeps the object that the address lies in, if any, alive and in place. Pinning the same objects
    /// again and again takes no more memory.
    PIN = "larva_pin" true [Pointer] None, Opaque, false;
    /// `(count)`: drops the pins made since the context's `pin_count` had this value.
    UNPIN = "larva_unpin" true [I64] None, Opaque, false;

    /// `(handle, origin, line)`: makes the object the context's exception and starts its trace. The origin is a `u32`
    /// first line, then the function's name and its file, each with a final NUL. `line` is relative to the first.
    THROW = "larva_throw" true [Pointer, Pointer, I32] None, Opaque, false;
    /// As `THROW`, but an object that was thrown lately keeps its trace and gets no new entry.
    RETHROW = "larva_rethrow" true [Pointer, Pointer, I32] None, Opaque, false;
    /// `(origin, line)`: the exception in flight came out of the call at this place.
    TRACE_CALL = "larva_trace_call" true [Pointer, I32] None, Opaque, true;

    /// Waits while the context's `poll` word is not zero.
    POLL = "larva_poll" true [] None, Collects, true;
    /// `(service, arguments)`: calls an intrinsic that [blocks](crate::intrinsics::Provider::Blocks) with the
    /// [`BLOCKING_WORDS`] at that address, and lets other threads collect meanwhile. What they point into stays in place.
    BLOCKING = "larva_blocking" true [Pointer, Pointer] Some(I64), Collects, false;
    /// `(target, source, bytes)`: as `memmove`, but no other thread sees half of a word. A null source gives zeros.
    COPY_WORDS = "larva_copy_words" false [Pointer, Pointer, I64] None, Opaque, false;

    /// `(descriptor, length)`: as `ALLOCATE`, but the payload lies outside the heap and never moves. Until it is freed,
    /// the handles and borrows in it are roots, and stores to it need no barrier.
    ALLOCATE_RAW = "larva_allocate_raw" true [Pointer, I64] Some(Pointer), Opaque, false;
    /// `(address)`: frees a result of `ALLOCATE_RAW`, or ignores null.
    FREE_RAW = "larva_free_raw" true [Pointer] None, Opaque, false;

    /// `(header, length)`: as `ALLOCATE`, for a [cell](crate::cell) with a count of 1.
    ALLOCATE_CELL = "larva_allocate_cell" true [Pointer, I64] Some(Pointer), Collects, true;
    /// `(address)`: changes the count of the counted cell that the address lies in, if there is one. No function that
    /// releases runs a finalizer: that is left to `DO_CHORES`.
    RETAIN = "larva_retain" true [Pointer] None, Opaque, false;
    RELEASE = "larva_release" true [Pointer] None, Opaque, false;
    /// `(handle)`: the cell's last reference is gone.
    DESTROY = "larva_destroy" true [Pointer] None, Opaque, false;
    /// `(address, pointer)`: stores an owned pointer where threads may race, and releases the one that was there.
    EXCHANGE = "larva_exchange" true [Pointer, Pointer] None, Opaque, false;
    /// `(address, descriptor)`: retains all that a value owns.
    RETAIN_VALUE = "larva_retain_value" true [Pointer, Pointer] None, Opaque, false;
    /// `(target, source, descriptor, is_shared)`: moves a value over another, which is released. A null source gives zeros.
    REPLACE_VALUE = "larva_replace_value" true [Pointer, Pointer, Pointer, I32] None, Opaque, false;
    /// `(target, source, descriptor, count)`: as `memmove`, for values that own something.
    COPY_VALUES = "larva_copy_values" true [Pointer, Pointer, Pointer, I64] None, Opaque, false;
    /// Runs the finalizers that are due, and the releases that had to wait for other threads.
    DO_CHORES = "larva_do_chores" true [] None, Collects, false;
    /// `(handle, function)`, for an object that has just been made.
    SET_FINALIZER = "larva_set_finalizer" true [Pointer, Pointer] None, Opaque, false;
    /// `(handle)`: frees a manual object and gives 0, or leaves it to `DELETE_SLOWLY`.
    DELETE = "larva_delete" true [Pointer] Some(I32), Opaque, false;
    DELETE_SLOWLY = "larva_delete_slowly" true [Pointer] None, Collects, false;
    REGION_ENTER = "larva_region_enter" true [] None, Opaque, false;
    /// `(handle)`: ends the innermost region. What the handle reaches in it moves to the next; the result is its new value.
    REGION_EXIT = "larva_region_exit" true [Pointer] Some(Pointer), Collects, false;
    /// The same with the exception in flight.
    REGION_UNWIND = "larva_region_unwind" true [] None, Collects, false;
    /// As `REFILL` and `ALLOCATE`, in the innermost region.
    REGION_REFILL = "larva_region_refill" true [I64] Some(Pointer), Collects, true;
    REGION_ALLOCATE = "larva_region_allocate" true [Pointer, I64] Some(Pointer), Collects, false;

    /// `(library, symbol)`, each with a final NUL: the address of a C function. It exits with 102 if there is none.
    /// Like C itself, it is called between [`CALL_OUT`] and [`CALL_OUT_END`].
    FIND_NATIVE = "larva_find_native" true [Pointer, Pointer] Some(Pointer), Opaque, false;
    /// `(record)`: the caller is about to call C, which may call back and collect. The record is
    /// [`transition_bytes`](crate::target::Description::transition_bytes) of its frame. The caller is never inlined and holds no handle, so those of older frames
    /// are in memory, in its frame or still in callee-saved registers.
    CALL_OUT = "larva_call_out" true [Pointer] None, Opaque, false;
    /// `(record)`: C has returned. It waits while another thread collects.
    CALL_OUT_END = "larva_call_out_end" true [Pointer] None, Opaque, false;
    /// C has called the caller, whose frame starts a new segment of the stack. It gives the context. If the
    /// program has not started, as in a shared library, it starts the runtime and runs the entry wrapper first.
    CALL_IN = "larva_call_in" false [] Some(Pointer), Collects, false;
    /// The caller is about to return to C. If the context holds an exception, the program ends instead.
    CALL_IN_END = "larva_call_in_end" true [] None, Opaque, false;

    /// `(counters, bytes, path)`: when the program ends, these bytes are a [profile](crate::profile) to be saved. The path
    /// has a final NUL.
    RECORD_PROFILE = "larva_record_profile" false [Pointer, I64, Pointer] None, Opaque, false;

    /// `(index, length)`.
    PANIC_INDEX = "larva_panic_index" true [I64, I64] None, Panics, false;
    PANIC_DIVISION = "larva_panic_division" true [] None, Panics, false;
    PANIC_NULL = "larva_panic_null" true [] None, Panics, false;
    /// `larva panic: trap 3`.
    PANIC_UNREACHABLE = "larva_panic_unreachable" true [] None, Panics, false;

    /// C's `fmod`.
    FLOAT_REMAINDER = "larva_math_fmod" false [F64, F64] Some(F64), Pure, false;
    // These take two `larva_numbers::Bits` in memory, and leave a number in the first. A kind is `Kind::code`.
    /// `(operands, kind, operation)`. An integer divisor is not zero.
    WIDE_COMPUTE = "larva_wide_compute" false [Pointer, I32, I32] None, Opaque, false;
    /// `(operand, from, to)`.
    WIDE_CONVERT = "larva_wide_convert" false [Pointer, I32, I32] None, Opaque, false;
    /// `(operands, kind)`: 1 for less, 2 for equal, 4 for greater and 8 for unordered.
    WIDE_COMPARE = "larva_wide_compare" false [Pointer, I32] Some(I32), ReadsArguments, false;
    /// `(operands, kind)`: 1 or 0.
    WIDE_PRODUCT_OVERFLOWS = "larva_wide_product_overflows" false [Pointer, I32] Some(I32), ReadsArguments, false;
    /// `(left, right, bytes)`: the C library's own.
    COMPARE_BYTES = "memcmp" false [Pointer, Pointer, I64] Some(I32), ReadsArguments, false;
}

/// [`COMPARE_BYTES`] where a size has 32 bits.
pub const COMPARE_BYTES_32: RuntimeFunction = RuntimeFunction { parameters: &[Pointer, Pointer, I32], ..COMPARE_BYTES };
