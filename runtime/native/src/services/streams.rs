//! Streams by number: the standard ones, files, sockets and the output of child processes.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::files::read_to_end;
use super::{Bytes, FAILURE, Utf16, or_failure, status};
use crate::output;
use crate::platform::children::Child;
use crate::platform::files::{Access, File, SeekFrom};
use crate::platform::sockets::Socket;
use crate::platform::{self, Lock};
use crate::thread::Thread;

const INPUT: i64 = 0;
const OUTPUT: i64 = 1;
const ERROR: i64 = 2;

/// A thread that uses one shares it with the table, so that it waits under no lock but the stream's own.
enum Stream {
    File(File),
    Socket(Socket),
    Process(Lock<Process>),
}

enum Process {
    Running {
        child: Child,
        output: File,
    },
    /// Closed, and still to be waited for.
    Unheard(Child),
    Ended {
        exit_code: i64,
        output: Vec<u8>,
        position: usize,
    },
    Closed,
}

/// Numbers only rise, so a stale one never finds another stream.
struct Table {
    streams: BTreeMap<i64, Arc<Stream>>,
    last_number: i64,
}

static TABLE: Lock<Table> = Lock::new(Table { streams: BTreeMap::new(), last_number: ERROR });

pub(super) fn close_all() {
    TABLE.lock().streams.clear();
}

fn add(stream: Stream) -> i64 {
    let table = &mut *TABLE.lock();
    table.last_number += 1;
    table.streams.insert(table.last_number, Arc::new(stream));
    table.last_number
}

fn with_stream(number: i64, action: impl FnOnce(&Stream) -> Option<i64>) -> i64 {
    let stream = TABLE.lock().streams.get(&number).cloned();
    or_failure(|| action(&*stream?))
}

fn with_file(number: i64, action: impl FnOnce(&File) -> Option<i64>) -> i64 {
    with_stream(number, |stream| if let Stream::File(file) = stream { action(file) } else { None })
}

fn with_socket(number: i64, action: impl FnOnce(&Socket) -> Option<i64>) -> i64 {
    with_stream(number, |stream| if let Stream::Socket(socket) = stream { action(socket) } else { None })
}

/// One that the action leaves closed is forgotten.
fn with_process(number: i64, action: impl FnOnce(&mut Process) -> Option<i64>) -> i64 {
    with_stream(number, |stream| {
        let Stream::Process(process) = stream else { return None };
        let process = &mut *process.lock();
        let result = action(process);
        matches!(process, Process::Closed).then(|| TABLE.lock().streams.remove(&number));
        result
    })
}

/// Whether it is a socket on which a write, or else a read or an `accept`, would wait.
#[cfg(feature = "hosted")]
pub fn would_wait(number: i64, writes: bool) -> bool {
    with_socket(number, |socket| Some(socket.is_ready(writes).into())) == 0
}

fn access_of(mode: i64) -> Option<Access> {
    let [reads, writes, creates, truncates, appends, must_be_new] = [1, 2, 4, 8, 16, 32].map(|bit| mode & bit != 0);
    let writes = writes || appends;
    let is_valid = (0..64).contains(&mode) && (writes || (reads && !truncates));
    is_valid.then_some(Access { reads, writes, creates, truncates, appends, must_be_new })
}

fn span(start: i64, count: i64) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    Some(start..start.checked_add(count)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_open(_: &mut Thread, path: Utf16, mode: i64) -> i64 {
    or_failure(|| Some(add(Stream::File(File::open(&path.decode()?, access_of(mode)?)?))))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_close(thread: &mut Thread, number: i64) -> i64 {
    if (INPUT..=ERROR).contains(&number) {
        return larva_stream_flush(thread, number);
    }
    let is_plain = |_: &i64, stream: &mut Arc<Stream>| !matches!(**stream, Stream::Process(_));
    let removed = TABLE.lock().streams.extract_if(number..=number, is_plain).next();
    match removed.map(|(_, stream)| Arc::try_unwrap(stream)) {
        Some(Ok(Stream::File(file))) => status(|| file.close()),
        // It is closed when its last user has done.
        Some(Err(shared)) => {
            if let Stream::Socket(socket) = &*shared {
                socket.shut_down();
            }
            0
        }
        Some(_) => 0,
        None => with_process(number, |process| {
            let was_open = !matches!(process, Process::Unheard(_));
            if let Process::Running { child, .. } | Process::Unheard(child) = mem::replace(process, Process::Closed) {
                *process = Process::Unheard(child);
            }
            was_open.then_some(0)
        }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_read(_: &mut Thread, number: i64, mut bytes: Bytes, start: i64, count: i64) -> i64 {
    let Some(target) = span(start, count).and_then(|span| bytes.as_mut_slice().get_mut(span)) else { return FAILURE };
    if number == INPUT {
        output::flush();
        return platform::read_input(target).map_or(FAILURE, |count| count as i64);
    }
    with_stream(number, |stream| match stream {
        Stream::File(file) => Some(file.read(target)? as i64),
        Stream::Socket(socket) => Some(socket.read(target)? as i64),
        Stream::Process(process) => match &mut *process.lock() {
            Process::Running { output, .. } => Some(output.read(target)? as i64),
            Process::Ended { output, position, .. } => {
                let count = target.len().min(output.len() - *position);
                target[..count].copy_from_slice(&output[*position..][..count]);
                *position += count;
                Some(count as i64)
            }
            Process::Unheard(_) | Process::Closed => None,
        },
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_write(_: &mut Thread, number: i64, bytes: Bytes, start: i64, count: i64) -> i64 {
    let Some(source) = span(start, count).and_then(|span| bytes.as_slice().get(span)) else { return FAILURE };
    let write = |file: &File| file.write_all(source).map(|()| count);
    match number {
        OUTPUT => {
            output::write(source);
            count
        }
        ERROR => {
            output::flush();
            write(&File::standard_error()).unwrap_or(FAILURE)
        }
        _ => with_stream(number, |stream| match stream {
            Stream::File(file) => write(file),
            Stream::Socket(socket) => socket.write_all(source).map(|()| count),
            Stream::Process(_) => None,
        }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_seek(_: &mut Thread, number: i64, offset: i64, origin: i64) -> i64 {
    let from = super::item(&[SeekFrom::Start, SeekFrom::Current, SeekFrom::End], origin);
    with_file(number, |file| file.seek(offset, *from?))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_length(_: &mut Thread, number: i64) -> i64 {
    with_file(number, |file| Some(file.metadata()?.bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_flush(_: &mut Thread, number: i64) -> i64 {
    match number {
        INPUT | ERROR => 0,
        OUTPUT => {
            output::flush();
            0
        }
        _ => with_stream(number, |stream| {
            (!matches!(stream, Stream::Process(it) if matches!(*it.lock(), Process::Unheard(_)))).then_some(0)
        }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_process_run(_: &mut Thread, command: Utf16) -> i64 {
    output::flush();
    or_failure(|| Child::start(&command.decode()?)?.wait())
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_proc_start(_: &mut Thread, command: Utf16, arguments: Utf16) -> i64 {
    output::flush();
    or_failure(|| {
        let line = command.decode()? + " " + &arguments.decode()?;
        let (child, output) = Child::start_with_pipe(&line)?;
        Some(add(Stream::Process(Lock::new(Process::Running { child, output }))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_proc_wait(_: &mut Thread, number: i64) -> i64 {
    with_process(number, |process| match mem::replace(process, Process::Closed) {
        Process::Running { child, output } => {
            // A child that fills its pipe would never end.
            let output = read_to_end(&output).unwrap_or_default();
            let exit_code = child.wait().unwrap_or(FAILURE);
            *process = Process::Ended { exit_code, output, position: 0 };
            Some(exit_code)
        }
        Process::Unheard(child) => child.wait(),
        other => {
            *process = other;
            if let Process::Ended { exit_code, .. } = process { Some(*exit_code) } else { None }
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_net_connect(_: &mut Thread, host: Utf16, port: i64) -> i64 {
    or_failure(|| Some(add(Stream::Socket(Socket::connect(&host.decode()?, port.try_into().ok()?)?))))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_net_listen(_: &mut Thread, port: i64) -> i64 {
    or_failure(|| Some(add(Stream::Socket(Socket::listen(port.try_into().ok()?)?))))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_net_accept(_: &mut Thread, listener: i64) -> i64 {
    with_socket(listener, |socket| Some(add(Stream::Socket(socket.accept()?))))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_net_port(_: &mut Thread, number: i64) -> i64 {
    with_socket(number, |socket| socket.port().map(i64::from))
}
