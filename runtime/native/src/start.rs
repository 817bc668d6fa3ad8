//! Runs a program from its command line to its exit code, or starts a shared library at its first call.

use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use core::time::Duration;
use core::{mem, ptr, str};

use larva_abi::entry::{Info, MAX_ARGUMENTS, Outcome};

use crate::code::CodeTables;
use crate::crossings::NO_BASE;
use crate::heap::Heap;
use crate::platform::{self, Routine, Stack};
use crate::settings::Settings;

use crate::thread::{Runtime, Thread};
use crate::{endings, float_text, output, stopping};

/// Room for millions of frames. Only what is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// A compiled program, loaded in this process.
#[derive(Clone, Copy)]
pub struct Program {
    /// See [`larva_abi::entry::FUNCTION_SYMBOL`] for its real type.
    pub entry: unsafe extern "C" fn(),
    pub info: Info,
    pub code_tables: &'static [u8],
    /// The address of each handle in a global, or null.
    pub global_roots: &'static [usize],
}

/// Null until it has started.
static RUNTIME: AtomicPtr<Runtime> = AtomicPtr::new(ptr::null_mut());
/// The thread that is initialising a shared library's statics, or 0.
static INITIALIZER: AtomicUsize = AtomicUsize::new(0);
static HAS_RUN: AtomicBool = AtomicBool::new(false);

/// Whether the process is another program's, which has loaded this one as a library.
pub fn is_guest() -> bool {
    !HAS_RUN.load(Acquire) && platform::is_shared_library()
}

/// Runs the program on a stack of its own, and ends the process as the program ends.
///
/// # Safety
/// The program's code and tables follow [`larva_abi`].
pub unsafe fn run(program: Program, words: Vec<&'static [u8]>) -> ! {
    HAS_RUN.store(true, Release);
    let settings = settings();
    let arguments = entry_arguments_or_usage(program.info, &words);
    platform::buffer_output();

    let stack = new_stack(1).unwrap_or_else(|| endings::out_of_memory());
    // SAFETY: the caller's promise, and nothing else runs on this stack.
    let (thread, result) = unsafe {
        let thread = start(program.code_tables, program.global_roots, settings, words);
        let result = call(thread, Routine::Entry(program.entry, arguments), Some(&stack));
        // The last finalizers get the same stack as the others.
        let wind_up = mem::transmute::<extern "C" fn(&mut Thread, usize) -> u32, unsafe extern "C" fn()>(wind_up);
        call(thread, Routine::WithWord(wind_up, 0), Some(&stack));
        (thread, result)
    };
    let exit_code = report_result(program.info.result, result);
    endings::exit(thread, exit_code)
}

extern "C" fn wind_up(thread: &mut Thread, _: usize) -> u32 {
    thread.wind_up();
    0
}

/// This share of the first thread's.
pub fn new_stack(divisor: usize) -> Option<Stack> {
    Stack::reserve(STACK_BYTES.min(platform::address_space_limit() / 8) / divisor)
}

/// For a call from C. The first starts a shared library, and those of other threads wait for it.
#[inline]
pub fn started_runtime() -> &'static Runtime {
    loop {
        // SAFETY: a runtime is freed only once its program is over.
        match (unsafe { RUNTIME.load(Acquire).as_ref() }, INITIALIZER.load(Acquire)) {
            (Some(runtime), initializer) if initializer == 0 || runtime.own_context().is_some() => return runtime,
            _ => start_or_wait(),
        }
    }
}

/// A library is a guest: it takes no stack, signal or buffer from its host.
#[cold]
fn start_or_wait() {
    if INITIALIZER.compare_exchange(0, platform::current_thread(), AcqRel, Acquire).is_err() {
        return platform::time::sleep(Duration::from_millis(1));
    }
    if RUNTIME.load(Acquire).is_null() {
        let Some(program) = library() else { endings::call_before_main() };
        // SAFETY: the program is the one that this runtime is linked with, and its entry only initialises.
        unsafe {
            let thread = start(program.code_tables, program.global_roots, settings(), Vec::new());
            call(thread, Routine::Entry(program.entry, [0; MAX_ARGUMENTS]), None);
            Thread::leave(thread);
        }
    }
    INITIALIZER.store(0, Release);
}

/// The program, if the runtime is part of a shared library.
fn library() -> Option<Program> {
    #[cfg(not(any(test, feature = "hosted")))]
    return platform::is_shared_library().then(crate::executable::program);
    #[cfg(any(test, feature = "hosted"))]
    None
}

/// # Safety
/// The program never runs again.
pub unsafe fn free_runtime() {
    let runtime = RUNTIME.swap(ptr::null_mut(), AcqRel);
    if !runtime.is_null() {
        // SAFETY: the caller's promise.
        unsafe { Runtime::free(runtime) };
    }
}

pub fn settings() -> Settings {
    Settings::read(platform::variable).unwrap_or_else(|message| endings::usage(format_args!("{message}")))
}

/// # Safety
/// As for [`run`].
#[expect(clippy::mut_from_ref, reason = "the context is newly allocated")]
pub unsafe fn start(
    code_tables: &'static [u8],
    global_roots: &'static [usize],
    settings: Settings,
    words: Vec<&'static [u8]>,
) -> &'static mut Thread {
    let heap = Heap::new(settings, platform::address_space_limit() / 4 * 3).unwrap_or_else(|| endings::out_of_memory());
    // SAFETY: the caller's promise.
    let code = unsafe { CodeTables::new(code_tables) };
    let runtime = Runtime::new(code, global_roots, words, heap);
    let thread = runtime.attach(None);
    RUNTIME.store(ptr::from_ref(runtime).cast_mut(), Release);
    // SAFETY: the context is this thread's.
    unsafe {
        stopping::run(thread);
        &mut *thread
    }
}

/// Runs the outermost compiled function of a thread, which an exception may not leave.
///
/// # Safety
/// The routine has its signature, and the stack is unused.
pub unsafe fn call(thread: &mut Thread, routine: Routine, stack: Option<&Stack>) -> u64 {
    let context = &raw const *thread;
    // SAFETY: no context is freed, and the code that has faulted does not go on.
    stack.inspect(|stack| stack.report_faults(move |fault| endings::fault(unsafe { &*context }, fault)));
    thread.segments.base = NO_BASE;
    // SAFETY: the entry takes a context, which a thread begins with.
    let result = unsafe { platform::call_on_stack(thread, routine, stack.and_then(Stack::top)) };
    if thread.mutator.context.exception != 0 {
        endings::unhandled_exception(thread);
    }
    result
}

pub fn entry_arguments_or_usage(info: Info, words: &[&[u8]]) -> [u64; MAX_ARGUMENTS] {
    entry_arguments(info, words).unwrap_or_else(|| {
        let count = info.argument_count;
        endings::usage(format_args!("usage: <program> <arguments> ({count} integer arguments)"))
    })
}

/// `None` if the words do not suit the entry.
fn entry_arguments(info: Info, words: &[&[u8]]) -> Option<[u64; MAX_ARGUMENTS]> {
    let mut arguments = [0; MAX_ARGUMENTS];
    if info.accepts_any_words {
        return Some(arguments);
    }
    if words.len() != usize::from(info.argument_count) {
        return None;
    }
    for (argument, word) in arguments.iter_mut().zip(words) {
        *argument = match str::from_utf8(word).ok()? {
            "true" | "True" => 1,
            "false" | "False" => 0,
            number if number.starts_with('-') => number.parse::<i64>().ok()? as u64,
            number => number.parse().ok()?,
        };
    }
    Some(arguments)
}

/// Prints the result if it is to be printed, and gives the exit code.
pub fn report_result(outcome: Outcome, result: u64) -> i32 {
    match outcome {
        Outcome::Nothing => return 0,
        Outcome::ExitCode => return result as i32,
        Outcome::Signed => output::write_signed(result as i64),
        Outcome::Unsigned => output::write_unsigned(result),
        Outcome::Boolean => output::write(if result == 0 { b"False" } else { b"True" }),
        Outcome::Float => {
            let mut text = String::new();
            float_text::seventeen_digits(&mut text, f64::from_bits(result));
            output::write(text.as_bytes());
        }
    }
    output::write(b"\n");
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_takes_exactly_its_number_of_integers_or_booleans() {
        let info = Info { accepts_any_words: false, argument_count: 3, result: Outcome::Nothing };
        assert_eq!(entry_arguments(info, &[b"-2", b"True", b"18446744073709551615"]), Some([!1, 1, !0, 0]));
        assert_eq!(entry_arguments(info, &[b"1", b"2"]), None);
        for bad in [&b"1.5"[..], b"", b"TRUE", b"18446744073709551616", b"\xff"] {
            assert_eq!(entry_arguments(info, &[b"1", b"2", bad]), None);
        }
        assert_eq!(entry_arguments(Info { accepts_any_words: true, ..info }, &[b"word"]), Some([0; 4]));
    }
}
