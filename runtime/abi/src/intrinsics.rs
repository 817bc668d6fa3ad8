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
use crate::target::Facility;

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
    /// Any handle, optional or not.
    Handle,
    /// A handle, a raw pointer, an `i64` or a `u64`.
    Word,
    /// A `fn` without a result, which takes the call's [`Self::Word`].
    Routine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// The lowering expands it.
    Inline,
    /// The lowering expands it, and nothing checks its ranges: only an unsafe function may use it.
    Unchecked,
    /// A function of the runtime. It takes the context first unless its effect is [`Effect::Pure`].
    Runtime(Effect),
    /// A function of the runtime that may wait. It takes the context, then each argument as the bits of an integer. Where
    /// there are threads it is called through [`BLOCKING`](crate::functions::BLOCKING), and so is a safepoint.
    Blocks,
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
const BLOCKS: Provider = Provider::Blocks;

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

    /// What a target must have for it.
    pub fn needs(self) -> Option<Facility> {
        match self {
            Self::ThreadStart => Some(Facility::Threads),
            Self::NetConnect | Self::NetListen | Self::NetAccept | Self::NetPort => Some(Facility::Sockets),
            Self::ProcessRun | Self::ProcStart | Self::ProcWait => Some(Facility::Processes),
            Self::NativeSymbol => Some(Facility::C),
            _ => None,
        }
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
pub const UNSUPPORTED: &[(&str, &[&str])] = &[("custom collectors", &["gc.custom"])];

intrinsics! {
    PrintI64 = "print.i64" (I64) -> Unit, BLOCKS;
    PrintU64 = "print.u64" (U64) -> Unit, BLOCKS;
    PrintF64 = "print.f64" (F64) -> Unit, BLOCKS;
    PrintBool = "print.bool" (Bool) -> Unit, BLOCKS;
    PrintStr = "print.str" (Utf16) -> Unit, BLOCKS;
    PrintUtf8 = "print.utf8" (Bytes) -> Unit, BLOCKS;
    PrintLine = "print.line" () -> Unit, BLOCKS;
    // These end the line too, before any other thread prints.
    PrintLineI64 = "print.line.i64" (I64) -> Unit, BLOCKS;
    PrintLineU64 = "print.line.u64" (U64) -> Unit, BLOCKS;
    PrintLineUtf8 = "print.line.utf8" (Bytes) -> Unit, BLOCKS;

    ReadLine = "read.line" () -> I64, BLOCKS;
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
    TextReadLine = "text.read_line" () -> I64, BLOCKS;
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

    // These take an `f16`, `f128` or `f256` as its bytes.
    /// Text: as `text.fixed`, `text.scientific` and `text.shortest.f64`.
    WideFixed = "wide.fixed" (Bytes, I64) -> I64, SERVICE;
    WideScientific = "wide.scientific" (Bytes, I64) -> I64, SERVICE;
    WideShortest = "wide.shortest" (Bytes) -> I64, SERVICE;
    /// `(text, float)`: sets the float to the nearest to a decimal number, if the text is one.
    WideParse = "wide.parse" (Bytes, MutableBytes) -> Bool, SERVICE;
    WideSqrt = "wide.sqrt" (MutableBytes) -> Unit, SERVICE;

    /// A number that stands for the object's type, or for the type that it is a box of.
    TypeOfObject = "type.of_object" (Object) -> U64, INLINE;
    /// The same for the type of the elements. The array may be null.
    TypeOfElements = "type.of_elements" (Sequence) -> U64, INLINE;
    /// Text: the name of the type that one of those numbers stands for.
    TypeName = "type.name" (U64) -> I64, SERVICE;

    FileRead = "file.read" (Utf16) -> I64, BLOCKS;
    FileTake = "file.take" (MutableBytes) -> Unit, SERVICE;
    FileWrite = "file.write" (Utf16, Bytes, I64) -> I64, BLOCKS;
    FileKind = "file.kind" (Utf16) -> I64, BLOCKS;
    FileDelete = "file.delete" (Utf16) -> I64, BLOCKS;
    FileTime = "file.time" (Utf16) -> I64, BLOCKS;
    DirCreate = "dir.create" (Utf16) -> I64, BLOCKS;
    DirList = "dir.list" (Utf16) -> I64, BLOCKS;
    DirLength = "dir.length" (I64) -> I64, SERVICE;
    DirUnit = "dir.unit" (I64, I64) -> I64, SERVICE;

    StreamOpen = "stream.open" (Utf16, I64) -> I64, BLOCKS;
    StreamClose = "stream.close" (I64) -> I64, BLOCKS;
    StreamRead = "stream.read" (I64, MutableBytes, I64, I64) -> I64, BLOCKS;
    StreamWrite = "stream.write" (I64, Bytes, I64, I64) -> I64, BLOCKS;
    StreamSeek = "stream.seek" (I64, I64, I64) -> I64, BLOCKS;
    StreamLength = "stream.length" (I64) -> I64, BLOCKS;
    StreamFlush = "stream.flush" (I64) -> I64, BLOCKS;
    ProcessRun = "process.run" (Utf16) -> I64, BLOCKS;
    ProcStart = "proc.start" (Utf16, Utf16) -> I64, BLOCKS;
    ProcWait = "proc.wait" (I64) -> I64, BLOCKS;
    NetConnect = "net.connect" (Utf16, I64) -> I64, BLOCKS;
    NetListen = "net.listen" (I64) -> I64, SERVICE;
    NetAccept = "net.accept" (I64) -> I64, BLOCKS;
    NetPort = "net.port" (I64) -> I64, SERVICE;

    /// Collects fully, at once.
    GcRequest = "gc.request" () -> Unit, COLLECTS;
    GcCollections = "gc.collections" () -> I64, SERVICE;
    /// How many objects are not reclaimed yet, garbage included.
    GcObjects = "gc.objects" () -> I64, SERVICE;
    /// The runtime gives the [`Mode`](crate::Mode) that made the object, which the lowering turns into a domain's number.
    GcDomain = "gc.domain" (RawU8) -> I64, SERVICE;
    /// Finalizes and frees a manual object. It leaves any other, and null, alone.
    GcDelete = "gc.delete" (Handle) -> Unit, INLINE;
    /// Ends the program as running out of memory does. For a size that no length can hold.
    MemoryExhausted = "memory.exhausted" () -> Unit, SERVICE;

    MemAlloc = "mem.alloc" (I64) -> RawU8, SERVICE;
    MemFree = "mem.free" (RawU8) -> Unit, SERVICE;
    MemCopy = "mem.copy" (RawU8, RawU8, I64) -> Unit, SERVICE;
    MemCmp = "mem.cmp" (RawU8, RawU8, I64) -> I64, SERVICE;

    NativeSymbol = "native.symbol" (Utf16, Utf16) -> U64, COLLECTS;
    HandleNew = "handle.new" (RawU8) -> U64, SERVICE;
    HandleGet = "handle.get" (U64) -> RawU8, SERVICE;
    HandleFree = "handle.free" (U64) -> Unit, SERVICE;
    HandleCount = "handle.count" () -> I64, SERVICE;
    // These four need no code: the lowering itself records each crossing to and from C.
    RuntimeEnter = "runtime.enter" () -> Unit, INLINE;
    RuntimeLeave = "runtime.leave" () -> Unit, INLINE;
    RuntimeCallout = "runtime.callout" () -> Unit, INLINE;
    RuntimeCallin = "runtime.callin" () -> Unit, INLINE;
    InitLock = "init.lock" () -> Unit, BLOCKS;
    InitUnlock = "init.unlock" () -> Unit, SERVICE;

    AtomicLoadI64 = "atomic.load.i64" (RawI64) -> I64, INLINE;
    AtomicStoreI64 = "atomic.store.i64" (RawI64, I64) -> Unit, INLINE;
    AtomicAddI64 = "atomic.add.i64" (RawI64, I64) -> I64, INLINE;
    AtomicXchgI64 = "atomic.xchg.i64" (RawI64, I64) -> I64, INLINE;
    AtomicCasI64 = "atomic.cas.i64" (RawI64, I64, I64) -> I64, INLINE;
    AtomicLoadI32 = "atomic.load.i32" (RawI32) -> I32, INLINE;
    AtomicStoreI32 = "atomic.store.i32" (RawI32, I32) -> Unit, INLINE;
    AtomicAddI32 = "atomic.add.i32" (RawI32, I32) -> I32, INLINE;
    AtomicXchgI32 = "atomic.xchg.i32" (RawI32, I32) -> I32, INLINE;
    AtomicCasI32 = "atomic.cas.i32" (RawI32, I32, I32) -> I32, INLINE;
    /// `(at, expected, milliseconds)`: waits while the number is as expected, and perhaps less long.
    AtomicWaitI32 = "atomic.wait.i32" (RawI32, I32, I64) -> Unit, BLOCKS;
    /// `(at, count)`.
    AtomicWakeI32 = "atomic.wake.i32" (RawI32, I32) -> Unit, SERVICE;

    /// Monotonic milliseconds.
    TimeNow = "time.now" () -> I64, SERVICE;
    /// Monotonic nanoseconds.
    TimePrecise = "time.precise" () -> I64, SERVICE;
    /// Ticks of 100 ns since 1970.
    TimeUtc = "time.utc" () -> I64, SERVICE;
    TimeOffset = "time.offset" (I64) -> I64, SERVICE;
    TimeSleep = "time.sleep" (I64) -> Unit, BLOCKS;
    /// 1 on the first thread.
    ThreadId = "thread.id" () -> I64, SERVICE;
    ThreadStart = "thread.start" (Routine, Word) -> I64, SERVICE;
    ThreadJoin = "thread.join" (I64, I64) -> I64, BLOCKS;
    ThreadYield = "thread.yield" () -> Unit, BLOCKS;
    /// It needs no code: a thread of C's holds nothing between its calls.
    ThreadDetach = "thread.detach" () -> Unit, INLINE;
    MutexNew = "mutex.new" () -> I64, SERVICE;
    MutexLock = "mutex.lock" (I64) -> Unit, BLOCKS;
    MutexTryLock = "mutex.trylock" (I64) -> I64, SERVICE;
    MutexUnlock = "mutex.unlock" (I64) -> Unit, SERVICE;
    MutexFree = "mutex.free" (I64) -> Unit, SERVICE;
    CondNew = "cond.new" () -> I64, SERVICE;
    CondWait = "cond.wait" (I64, I64, I64) -> I64, BLOCKS;
    CondSignal = "cond.signal" (I64) -> Unit, SERVICE;
    CondBroadcast = "cond.broadcast" (I64) -> Unit, SERVICE;
    CondFree = "cond.free" (I64) -> Unit, SERVICE;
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

    /// `(index, length)`: panics as an array of this length would.
    ArrayCheckIndex = "array.check_index" (I64, I32) -> Unit, INLINE;

    /// It is gone once the module is linked.
    CoroutineSuspend = "coroutine.suspend" () -> Unit, INLINE;

    /// A hint that this block seldom runs.
    CodeRare = "code.rare" () -> Unit, INLINE;
}
