//! The runtime's services for a program that is not compiled: the interpreter's. It has its own memory and stack, and
//! shares the command line, the streams, text, mathematics and the form of a trace with compiled code.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use larva_abi::entry::{Info, MAX_ARGUMENTS, Outcome};
use larva_abi::intrinsics::{Intrinsic, Kind};

use crate::exports::math;
use crate::services::{Buffers, Bytes, Utf16, files, foreign, streams, text, threads, time, utf16, wide};
use crate::settings::Settings;
use crate::thread::Thread;
use crate::{endings, output, platform, start, trace};

pub struct Host {
    thread: &'static mut Thread,
    settings: Settings,
}

/// What the services have left for a thread that does not run at the moment.
#[derive(Default)]
pub struct Leftovers(String, Buffers);

pub enum Argument {
    /// A number's bits, or an address that is not followed.
    Word(u64),
    /// The bytes of an array's elements.
    Array(Vec<u8>),
}

impl Host {
    /// The last line of the trace of an exception that has reached C.
    pub const REACHED_C: &str = endings::REACHED_C;

    /// A bad setting ends the process.
    pub fn start(words: Vec<Vec<u8>>) -> Self {
        let settings = start::settings();
        platform::buffer_output();
        let words = words.into_iter().map(|word| &*word.leak()).collect();
        // The heap stays empty, so it gets the least room.
        let unused_heap = Settings { heap_limit: Some(1), ..Settings::default() };
        // SAFETY: there are no tables.
        Self { thread: unsafe { start::start(&[], &[], unused_heap, words) }, settings }
    }

    pub fn heap_limit(&self) -> Option<usize> {
        self.settings.heap_limit
    }

    /// The bytes that the process can hope to use.
    pub fn memory() -> usize {
        platform::physical_memory().min(platform::address_space_limit())
    }

    /// Words that do not suit the entry end the process.
    pub fn entry_arguments(&self, info: Info) -> [u64; MAX_ARGUMENTS] {
        start::entry_arguments_or_usage(info, &self.thread.runtime.words)
    }

    /// Ends the process with the entry's result.
    pub fn finish(&self, outcome: Outcome, result: u64) -> ! {
        let code = start::report_result(outcome, result);
        output::flush();
        platform::exit(code)
    }

    /// Ends the process with this on standard error.
    pub fn fail(report: &str, code: i32) -> ! {
        endings::announce(format_args!("{}", report.trim_end_matches('\n')));
        platform::exit(code)
    }

    /// The trace of `count` frames, innermost first. Each has a function, a file and a line.
    pub fn trace<'a>(count: usize, frame: impl Fn(usize) -> (String, &'a str, u32)) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = trace::write_shortened(&mut text, count, |out, index| {
            let (function, file, line) = frame(index);
            trace::write_frame(out, &function, file, line)
        });
        text
    }

    /// Reports the manual objects of these types as leaked, if there are any.
    pub fn report_leaks(types: impl Iterator<Item = String>) {
        crate::chores::leak_report(types).inspect(|report| endings::announce(format_args!("{report}")));
    }

    /// For a change of threads.
    pub fn swap(&mut self, Leftovers(text, buffers): &mut Leftovers) {
        mem::swap(&mut self.thread.text, text);
        mem::swap(&mut self.thread.buffers, buffers);
    }

    /// Whether the stream is a socket on which a write, or else a read or an `accept`, would wait.
    pub fn would_wait(stream: i64, writes: bool) -> bool {
        streams::would_wait(stream, writes)
    }

    /// Leaves text for `text.take`, and gives its length.
    pub fn yield_text(&mut self, text: String) -> u64 {
        self.thread.text = text;
        self.thread.text.len() as u64
    }

    /// Gives the bits of the result, or `None` if the intrinsic needs compiled code or its memory.
    ///
    /// # Panics
    /// If the arguments do not suit the intrinsic's signature.
    pub fn call(&mut self, intrinsic: Intrinsic, arguments: &mut [Argument]) -> Option<u64> {
        let kinds = intrinsic.signature().parameters;
        let mut stored: Vec<_> = arguments.iter().zip(kinds).map(|(argument, &kind)| store(argument, kind)).collect();
        let word = |(argument, stored): (&Argument, &mut Vec<u64>)| match argument {
            Argument::Word(word) => *word,
            Argument::Array(_) => stored.as_mut_ptr().expose_provenance() as u64,
        };
        let words: Vec<_> = arguments.iter().zip(&mut stored).map(word).collect();
        let result = serve(self.thread, intrinsic, &words);
        for ((argument, stored), kind) in arguments.iter_mut().zip(stored).zip(kinds) {
            if let (Argument::Array(bytes), Kind::MutableBytes) = (argument, kind) {
                *bytes = stored[1..].iter().flat_map(|word| word.to_ne_bytes()).take(bytes.len()).collect();
            }
        }
        result
    }
}

/// An array as compiled code has it: its length, then its elements.
fn store(argument: &Argument, kind: Kind) -> Vec<u64> {
    let (bytes, length) = match (argument, kind) {
        (Argument::Array(bytes), Kind::Bytes | Kind::MutableBytes) => (bytes, bytes.len()),
        (Argument::Array(bytes), Kind::Utf16) => (bytes, bytes.len() / 2),
        (Argument::Array(_), _) | (_, Kind::Bytes | Kind::MutableBytes | Kind::Utf16) => panic!("expected {kind:?}"),
        (Argument::Word(_), _) => return Vec::new(),
    };
    let word = |chunk: &[u8]| u64::from_ne_bytes(core::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0)));
    [length as u64].into_iter().chain(bytes.chunks(size_of::<u64>()).map(word)).collect()
}

/// A parameter or the result of a service.
trait Word {
    fn from_word(word: u64) -> Self;
    fn into_word(self) -> u64;
}

macro_rules! words {
    ($($type:ty: $from:expr, $into:expr;)*) => {$(
        impl Word for $type {
            fn from_word(word: u64) -> Self {
                $from(word)
            }

            fn into_word(self) -> u64 {
                $into(self)
            }
        }
    )*};
}

words! {
    (): |_| (), |()| 0;
    i32: |word| word as i32, |number| number as u32 as u64;
    i64: |word| word as i64, |number| number as u64;
    u64: |word| word, |number| number;
    f32: |word| f32::from_bits(word as u32), |number: f32| number.to_bits().into();
    f64: f64::from_bits, f64::to_bits;
    *const u8: |word| word as *const u8, |address| address as u64;
    *mut u8: |word| word as *mut u8, |address| address as u64;
    // SAFETY: it is a pointer, and for this kind of parameter `Host::call` gives that of an array that `store` made.
    Bytes: |word| unsafe { mem::transmute::<usize, Bytes>(word as usize) }, |_| unreachable!("no service gives one");
    // SAFETY: likewise.
    Utf16: |word| unsafe { mem::transmute::<usize, Utf16>(word as usize) }, |_| unreachable!("no service gives one");
}

fn serve(thread: &mut Thread, intrinsic: Intrinsic, words: &[u64]) -> Option<u64> {
    /// A row is an intrinsic, its function, and the position of each argument.
    macro_rules! services {
        ($($variant:ident => $function:path, ($($thread:ident)? $($index:literal)*);)*) => {
            match intrinsic {
                $(Intrinsic::$variant => Some($function($($thread,)? $(Word::from_word(words[$index])),*).into_word()),)*
                _ => None,
            }
        };
    }
    services! {
        PrintI64 => text::larva_print_i64, (thread 0);
        PrintU64 => text::larva_print_u64, (thread 0);
        PrintF64 => text::larva_print_f64, (thread 0);
        PrintBool => text::larva_print_bool, (thread 0);
        PrintStr => utf16::larva_print_str, (thread 0);
        PrintUtf8 => text::larva_print_utf8, (thread 0);
        PrintLine => text::larva_print_line, (thread);
        ReadLine => utf16::larva_read_line, (thread);
        ReadUnit => utf16::larva_read_unit, (thread 0);
        ArgsCount => text::larva_args_count, (thread);
        ArgsLength => utf16::larva_args_length, (thread 0);
        ArgsUnit => utf16::larva_args_unit, (thread 0 1);
        EnvGet => utf16::larva_env_get, (thread 0);
        EnvUnit => utf16::larva_env_unit, (thread 0);
        FormatF64 => utf16::larva_format_f64, (thread 0);
        FormatUnit => utf16::larva_format_unit, (thread 0);
        ParseF64 => utf16::larva_parse_f64, (thread 0);
        TextTake => text::larva_text_take, (thread 0);
        TextReadLine => text::larva_text_read_line, (thread);
        TextArgument => text::larva_text_argument, (thread 0);
        TextVariable => text::larva_text_variable, (thread 0);
        TextFloat => text::larva_text_float, (thread 0);
        TextFixed => text::larva_text_fixed, (thread 0 1);
        TextScientific => text::larva_text_scientific, (thread 0 1);
        TextShortestF64 => text::larva_text_shortest_f64, (thread 0);
        TextShortestF32 => text::larva_text_shortest_f32, (thread 0);
        ParseFloat => text::larva_parse_float, (thread 0);
        FileRead => files::larva_file_read, (thread 0);
        FileTake => files::larva_file_take, (thread 0);
        FileWrite => files::larva_file_write, (thread 0 1 2);
        FileKind => files::larva_file_kind, (thread 0);
        FileDelete => files::larva_file_delete, (thread 0);
        FileTime => files::larva_file_time, (thread 0);
        DirCreate => files::larva_dir_create, (thread 0);
        DirList => files::larva_dir_list, (thread 0);
        DirLength => files::larva_dir_length, (thread 0);
        DirUnit => files::larva_dir_unit, (thread 0 1);
        StreamOpen => streams::larva_stream_open, (thread 0 1);
        StreamClose => streams::larva_stream_close, (thread 0);
        StreamRead => streams::larva_stream_read, (thread 0 1 2 3);
        StreamWrite => streams::larva_stream_write, (thread 0 1 2 3);
        StreamSeek => streams::larva_stream_seek, (thread 0 1 2);
        StreamLength => streams::larva_stream_length, (thread 0);
        StreamFlush => streams::larva_stream_flush, (thread 0);
        ProcessRun => streams::larva_process_run, (thread 0);
        ProcStart => streams::larva_proc_start, (thread 0 1);
        ProcWait => streams::larva_proc_wait, (thread 0);

        HandleNew => foreign::larva_handle_new, (thread 0);
        HandleGet => foreign::larva_handle_get, (thread 0);
        HandleFree => foreign::larva_handle_free, (thread 0);
        HandleCount => foreign::larva_handle_count, (thread);
        TimeNow => time::larva_time_now, (thread);
        TimePrecise => time::larva_time_precise, (thread);
        TimeUtc => time::larva_time_utc, (thread);
        TimeOffset => time::larva_time_offset, (thread 0);
        PrintLineI64 => text::larva_print_line_i64, (thread 0);
        PrintLineU64 => text::larva_print_line_u64, (thread 0);
        PrintLineUtf8 => text::larva_print_line_utf8, (thread 0);
        WideFixed => wide::larva_wide_fixed, (thread 0 1);
        WideScientific => wide::larva_wide_scientific, (thread 0 1);
        WideShortest => wide::larva_wide_shortest, (thread 0);
        WideParse => wide::larva_wide_parse, (thread 0 1);
        WideSqrt => wide::larva_wide_sqrt, (thread 0);
        NetConnect => streams::larva_net_connect, (thread 0 1);
        NetListen => streams::larva_net_listen, (thread 0);
        NetAccept => streams::larva_net_accept, (thread 0);
        NetPort => streams::larva_net_port, (thread 0);
        CpuCount => threads::larva_cpu_count, (thread);
        MathSin => math::larva_math_sin, (0);
        MathCos => math::larva_math_cos, (0);
        MathTan => math::larva_math_tan, (0);
        MathAsin => math::larva_math_asin, (0);
        MathAcos => math::larva_math_acos, (0);
        MathAtan => math::larva_math_atan, (0);
        MathAtan2 => math::larva_math_atan2, (0 1);
        MathExp => math::larva_math_exp, (0);
        MathLog => math::larva_math_log, (0);
        MathLog10 => math::larva_math_log10, (0);
        MathPow => math::larva_math_pow, (0 1);
    }
}
