//! Streams by number: the standard ones, files, and the output of child processes.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::files::read_to_end;
use super::{Bytes, FAILURE, Utf16, or_failure};
use crate::output;
use crate::platform::children::Child;
use crate::platform::files::{Access, File, SeekFrom};
use crate::platform::{self, Lock};
use crate::thread::Thread;

const INPUT: i64 = 0;
const OUTPUT: i64 = 1;
const ERROR: i64 = 2;

enum Stream {
    File(File),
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
    streams: Vec<(i64, Stream)>,
    next_number: i64,
}

static TABLE: Lock<Table> = Lock::new(Table { streams: Vec::new(), next_number: ERROR + 1 });

fn add(stream: Stream) -> i64 {
    let table = &mut *TABLE.lock();
    table.streams.push((table.next_number, stream));
    table.next_number += 1;
    table.next_number - 1
}

/// A stream that the action leaves closed is forgotten.
fn with_stream(number: i64, action: impl FnOnce(&mut Stream) -> Option<i64>) -> i64 {
    let streams = &mut TABLE.lock().streams;
    let Ok(index) = streams.binary_search_by_key(&number, |&(number, _)| number) else { return FAILURE };
    let result = action(&mut streams[index].1);
    if matches!(streams[index].1, Stream::Closed) {
        streams.remove(index);
    }
    result.unwrap_or(FAILURE)
}

fn with_file(number: i64, action: impl FnOnce(&File) -> Option<i64>) -> i64 {
    with_stream(number, |stream| if let Stream::File(file) = stream { action(file) } else { None })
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
    with_stream(number, |stream| {
        let was_open = !matches!(stream, Stream::Unheard(_));
        match mem::replace(stream, Stream::Closed) {
            Stream::File(file) => file.close()?,
            Stream::Running { child, .. } | Stream::Unheard(child) => *stream = Stream::Unheard(child),
            Stream::Ended { .. } | Stream::Closed => {}
        }
        was_open.then_some(0)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_stream_read(_: &mut Thread, number: i64, mut bytes: Bytes, start: i64, count: i64) -> i64 {
    let Some(target) = span(start, count).and_then(|span| bytes.as_mut_slice().get_mut(span)) else { return FAILURE };
    if number == INPUT {
        output::flush();
        return platform::read_input(target).map_or(FAILURE, |count| count as i64);
    }
    with_stream(number, |stream| match stream {
        Stream::File(file) | Stream::Running { output: file, .. } => Some(file.read(target)? as i64),
        Stream::Ended { output, position, .. } => {
            let count = target.len().min(output.len() - *position);
            target[..count].copy_from_slice(&output[*position..][..count]);
            *position += count;
            Some(count as i64)
        }
        Stream::Unheard(_) | Stream::Closed => None,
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
        _ => with_file(number, write),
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
        _ => with_stream(number, |stream| (!matches!(stream, Stream::Unheard(_))).then_some(0)),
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
        Some(add(Stream::Running { child, output }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_proc_wait(_: &mut Thread, number: i64) -> i64 {
    with_stream(number, |stream| match mem::replace(stream, Stream::Closed) {
        Stream::Running { child, output } => {
            // A child that fills its pipe would never end.
            let output = read_to_end(&output).unwrap_or_default();
            let exit_code = child.wait().unwrap_or(FAILURE);
            *stream = Stream::Ended { exit_code, output, position: 0 };
            Some(exit_code)
        }
        Stream::Unheard(child) => child.wait(),
        other => {
            *stream = other;
            if let Stream::Ended { exit_code, .. } = stream { Some(*exit_code) } else { None }
        }
    })
}
