//! The services that a program asks for by name. `docs/intrinsics.md` says what each does.
//!
//! Unless it is [`Inline`](Provider::Inline), an intrinsic is the C function `larva_` plus its name with `_` for `.`.
//! A `bool` crosses as an `i32`, and an array as the address of its `u64` length, which the elements follow.
//!
//! No intrinsic allocates an object. One that yields text leaves it in a buffer of the thread and returns its length, or
//! -1 for none.

use alloc::format;
use alloc::string::String;

use crate::functions::Effect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unit,
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// A handle or borrow of a `[u8]`, or of a class whose only field is one.
    Bytes,
    /// As `Bytes`, but not a shared borrow.
    MutableBytes,
    /// A handle or borrow of a `[u16]`.
    Utf16,
    /// A `*mut u8`, a `*mut i32` and a `*mut i64`.
    RawU8,
    RawI32,
    RawI64,
    /// A handle or borrow of a `[T]`, or of a class that ends in one. All those of one call have the same `T`.
    Sequence,
    /// A handle to a class or interface.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// The lowering expands it.
    Inline,
    /// The lowering expands it, and nothing checks its ranges: only an unsafe function may use it.
    Unchecked,
    /// A function of the runtime. It takes the context first unless its effect is [`Effect::Pure`].
    Runtime(Effect),
}

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub parameters: &'static [Kind],
    pub result: Kind,
    pub provider: Provider,
}

const INLINE: Provider = Provider::Inline;
const UNCHECKED: Provider = Provider::Unchecked;
const PURE: Provider = Provider::Runtime(Effect::Pure);
const SERVICE: Provider = Provider::Runtime(Effect::Opaque);
const COLLECTS: Provider = Provider::Runtime(Effect::Collects);
/// Other threads run meanwhile, and may collect.
const WAITS: Provider = COLLECTS;

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal ($($parameter:ident),*) -> $result:ident, $provider:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn signature(self) -> &'static Signature {
                match self {
                    $(Self::$variant => &Signature {
                        name: $name,
                        parameters: &[$(Kind::$parameter),*],
                        result: Kind::$result,
                        provider: $provider,
                    },)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

impl Intrinsic {
    /// The runtime's symbol for it.
    pub fn symbol(self) -> String {
        format!("larva_{}", self.signature().name.replace('.', "_"))
    }

    /// The message for a name that [`Self::from_name`] does not know.
    pub fn refusal(name: &str) -> String {
        match UNSUPPORTED.iter().find(|(_, names)| names.contains(&name)) {
            Some((feature, _)) => format!("the intrinsic `{name}` is not supported yet: it needs {feature}"),
            None => format!("there is no intrinsic named `{name}`"),
        }
    }
}

/// The names that are reserved for a feature that the runtime lacks.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("threads", &["thread.start", "thread.join", "thread.yield", "thread.detach"]),
    ("threads", &["mutex.new", "mutex.lock", "mutex.trylock", "mutex.unlock", "mutex.free"]),
    ("threads", &["cond.new", "cond.wait", "cond.signal", "cond.broadcast", "cond.free"]),
    ("sockets", &["net.connect", "net.listen", "net.accept", "net.port"]),
    ("custom collectors", &["gc.custom"]),
];

intrinsics! {
    PrintI64 = "print.i64" (I64) -> Unit, SERVICE;
    PrintU64 = "print.u64" (U64) -> Unit, SERVICE;
    PrintF64 = "print.f64" (F64) -> Unit, SERVICE;
    PrintBool = "print.bool" (Bool) -> Unit, SERVICE;
    PrintStr = "print.str" (Utf16) -> Unit, SERVICE;
    PrintUtf8 = "print.utf8" (Bytes) -> Unit, SERVICE;
    PrintLine = "print.line" () -> Unit, SERVICE;

    ReadLine = "read.line" () -> I64, SERVICE;
    ReadUnit = "read.unit" (I64) -> I64, SERVICE;
    ArgsCount = "args.count" () -> I64, SERVICE;
    ArgsLength = "args.length" (I64) -> I64, SERVICE;
    ArgsUnit = "args.unit" (I64, I64) -> I64, SERVICE;
    EnvGet = "env.get" (Utf16) -> I64, SERVICE;
    EnvUnit = "env.unit" (I64) -> I64, SERVICE;
    FormatF64 = "format.f64" (F64) -> I64, SERVICE;
    FormatUnit = "format.unit" (I64) -> I64, SERVICE;
    ParseF64 = "parse.f64" (Utf16) -> I64, SERVICE;

    /// Copies as much of the text buffer as fits into the bytes.
    TextTake = "text.take" (MutableBytes) -> Unit, SERVICE;
    /// Text: flushes standard output, then reads a line without its ending. Invalid UTF-8 becomes U+FFFD.
    TextReadLine = "text.read_line" () -> I64, SERVICE;
    /// Text: the argument with this number, not counting the program's name.
    TextArgument = "text.argument" (I64) -> I64, SERVICE;
    /// Text: the value of the environment variable with this name.
    TextVariable = "text.variable" (Bytes) -> I64, SERVICE;
    /// Text: the name of the object's type.
    TextTypeName = "text.type_name" (Object) -> I64, SERVICE;
    /// Text: as C's `%.15g` if that reads back as the same number, else `%.16g` or `%.17g` likewise, with the shortest
    /// digits; `nan`, `inf`, `-inf`.
    TextFloat = "text.float" (F64) -> I64, SERVICE;
    /// Text: a finite number with this many decimals, rounded exactly, ties to even: `-0.50`.
    TextFixed = "text.fixed" (F64, I64) -> I64, SERVICE;
    /// Text: likewise in scientific form, with a plain exponent: `1.50e3`, `-2e-7`.
    TextScientific = "text.scientific" (F64, I64) -> I64, SERVICE;
    /// Text: the scientific form with the shortest digits that read back as the same number.
    TextShortestF64 = "text.shortest.f64" (F64) -> I64, SERVICE;
    TextShortestF32 = "text.shortest.f32" (F32) -> I64, SERVICE;
    /// The `f64` nearest to a decimal number; NaN if the bytes are not one.
    ParseFloat = "parse.float" (Bytes) -> F64, SERVICE;

    FileRead = "file.read" (Utf16) -> I64, SERVICE;
    FileTake = "file.take" (MutableBytes) -> Unit, SERVICE;
    FileWrite = "file.write" (Utf16, Bytes, I64) -> I64, SERVICE;
    FileKind = "file.kind" (Utf16) -> I64, SERVICE;
    FileDelete = "file.delete" (Utf16) -> I64, SERVICE;
    FileTime = "file.time" (Utf16) -> I64, SERVICE;
    DirCreate = "dir.create" (Utf16) -> I64, SERVICE;
    DirList = "dir.list" (Utf16) -> I64, SERVICE;
    DirLength = "dir.length" (I64) -> I64, SERVICE;
    DirUnit = "dir.unit" (I64, I64) -> I64, SERVICE;

    StreamOpen = "stream.open" (Utf16, I64) -> I64, SERVICE;
    StreamClose = "stream.close" (I64) -> I64, SERVICE;
    StreamRead = "stream.read" (I64, MutableBytes, I64, I64) -> I64, SERVICE;
    StreamWrite = "stream.write" (I64, Bytes, I64, I64) -> I64, SERVICE;
    StreamSeek = "stream.seek" (I64, I64, I64) -> I64, SERVICE;
    StreamLength = "stream.length" (I64) -> I64, SERVICE;
    StreamFlush = "stream.flush" (I64) -> I64, SERVICE;
    ProcessRun = "process.run" (Utf16) -> I64, SERVICE;
    ProcStart = "proc.start" (Utf16, Utf16) -> I64, SERVICE;
    ProcWait = "proc.wait" (I64) -> I64, SERVICE;

    /// Collects fully, at once.
    GcRequest = "gc.request" () -> Unit, COLLECTS;
    GcCollections = "gc.collections" () -> I64, SERVICE;
    /// How many objects are not reclaimed yet, garbage included.
    GcObjects = "gc.objects" () -> I64, SERVICE;
    GcDomain = "gc.domain" (RawU8) -> I64, SERVICE;
    /// Ends the program as running out of memory does. For a size that no length can hold.
    MemoryExhausted = "memory.exhausted" () -> Unit, SERVICE;

    MemAlloc = "mem.alloc" (I64) -> RawU8, SERVICE;
    MemFree = "mem.free" (RawU8) -> Unit, SERVICE;
    MemCopy = "mem.copy" (RawU8, RawU8, I64) -> Unit, SERVICE;
    MemCmp = "mem.cmp" (RawU8, RawU8, I64) -> I64, SERVICE;

    NativeSymbol = "native.symbol" (Utf16, Utf16) -> U64, WAITS;
    HandleNew = "handle.new" (RawU8) -> U64, SERVICE;
    HandleGet = "handle.get" (U64) -> RawU8, SERVICE;
    HandleFree = "handle.free" (U64) -> Unit, SERVICE;
    HandleCount = "handle.count" () -> I64, SERVICE;
    // These four need no code: the lowering itself records each crossing to and from C.
    RuntimeEnter = "runtime.enter" () -> Unit, INLINE;
    RuntimeLeave = "runtime.leave" () -> Unit, INLINE;
    RuntimeCallout = "runtime.callout" () -> Unit, INLINE;
    RuntimeCallin = "runtime.callin" () -> Unit, INLINE;
    InitLock = "init.lock" () -> Unit, WAITS;
    InitUnlock = "init.unlock" () -> Unit, SERVICE;

    AtomicLoadI64 = "atomic.load.i64" (RawI64) -> I64, SERVICE;
    AtomicStoreI64 = "atomic.store.i64" (RawI64, I64) -> Unit, SERVICE;
    AtomicAddI64 = "atomic.add.i64" (RawI64, I64) -> I64, SERVICE;
    AtomicXchgI64 = "atomic.xchg.i64" (RawI64, I64) -> I64, SERVICE;
    AtomicCasI64 = "atomic.cas.i64" (RawI64, I64, I64) -> I64, SERVICE;
    AtomicLoadI32 = "atomic.load.i32" (RawI32) -> I32, SERVICE;
    AtomicStoreI32 = "atomic.store.i32" (RawI32, I32) -> Unit, SERVICE;
    AtomicAddI32 = "atomic.add.i32" (RawI32, I32) -> I32, SERVICE;
    AtomicXchgI32 = "atomic.xchg.i32" (RawI32, I32) -> I32, SERVICE;
    AtomicCasI32 = "atomic.cas.i32" (RawI32, I32, I32) -> I32, SERVICE;

    /// Monotonic milliseconds.
    TimeNow = "time.now" () -> I64, SERVICE;
    /// Monotonic nanoseconds.
    TimePrecise = "time.precise" () -> I64, SERVICE;
    /// Ticks of 100 ns since 1970.
    TimeUtc = "time.utc" () -> I64, SERVICE;
    TimeOffset = "time.offset" (I64) -> I64, SERVICE;
    TimeSleep = "time.sleep" (I64) -> Unit, WAITS;
    /// 1 on the first thread.
    ThreadId = "thread.id" () -> I64, SERVICE;
    CpuCount = "cpu.count" () -> I64, SERVICE;

    MathSqrt = "math.sqrt" (F64) -> F64, INLINE;
    MathFloor = "math.floor" (F64) -> F64, INLINE;
    MathCeil = "math.ceil" (F64) -> F64, INLINE;
    MathSin = "math.sin" (F64) -> F64, PURE;
    MathCos = "math.cos" (F64) -> F64, PURE;
    MathTan = "math.tan" (F64) -> F64, PURE;
    MathAsin = "math.asin" (F64) -> F64, PURE;
    MathAcos = "math.acos" (F64) -> F64, PURE;
    MathAtan = "math.atan" (F64) -> F64, PURE;
    MathAtan2 = "math.atan2" (F64, F64) -> F64, PURE;
    MathExp = "math.exp" (F64) -> F64, PURE;
    MathLog = "math.log" (F64) -> F64, PURE;
    MathLog10 = "math.log10" (F64) -> F64, PURE;
    MathPow = "math.pow" (F64, F64) -> F64, PURE;
    /// Every NaN gives the bits of the positive quiet one.
    F64Bits = "f64.bits" (F64) -> I64, INLINE;
    F64FromBits = "f64.from_bits" (I64) -> F64, INLINE;
    F32Bits = "f32.bits" (F32) -> U32, INLINE;
    F32FromBits = "f32.from_bits" (U32) -> F32, INLINE;

    /// A constant: whether the elements hold anything that keeps an object alive.
    ArrayHoldsReferences = "array.holds_references" (Sequence) -> Bool, INLINE;
    /// `(source, source index, target, target index, count)`. The ranges may overlap. It runs the barrier.
    ArrayCopy = "array.copy" (Sequence, I64, Sequence, I64, I64) -> Unit, UNCHECKED;
    /// `(left, left index, right, right index, count)`: compares the bytes of elements that hold no pointers, and gives
    /// a number below, at or above zero.
    ArrayCompare = "array.compare" (Sequence, I64, Sequence, I64, I64) -> I64, UNCHECKED;
    /// A promise that the array exists and has an element at this index, unless threads race.
    ArrayAssumeInside = "array.assume_inside" (Sequence, I64) -> Unit, UNCHECKED;

    /// A hint that this block seldom runs.
    CodeRare = "code.rare" () -> Unit, INLINE;
}
