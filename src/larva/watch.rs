//! `larva run --watch`: builds and runs again whenever an input changes.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, io, thread};

use crate::error::Error;
use crate::{host, output, project};

const FLAG: &str = "--watch";
const PERIOD: Duration = Duration::from_millis(50);
/// A project's folders are searched for new files once in so many periods.
const PERIODS_PER_SEARCH: u32 = 10;

/// Each file, with what any write to it changes.
type State = Vec<(PathBuf, Option<[u64; 4]>)>;

/// `words` is the whole command line, and `inputs` are the files on it. Only a signal ends it.
pub fn command(words: &[OsString], inputs: &[PathBuf]) -> Result<Infallible, Error> {
    let (own, for_program) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let words: Vec<_> = own[1..].iter().filter(|&word| word != FLAG).chain(for_program).collect();
    let failed = |error| Error::Failed(format!("cannot run the program: {error}"));
    let mut files = project::watched_files(inputs, Vec::new());
    loop {
        let before = state(&files);
        let mut running = Some(start(&words).map_err(failed)?);
        for period in 1.. {
            thread::sleep(PERIOD);
            if let Some(status) = running.as_mut().map_or(Ok(None), Child::try_wait).map_err(failed)? {
                output::print_to_stderr(&format!("larva: ended ({status}); waiting for a change\n"));
                running = None;
            }
            if period % PERIODS_PER_SEARCH == 0 {
                files = project::watched_files(inputs, files);
            }
            if state(&files) != before {
                break;
            }
        }
        if let Some(mut child) = running {
            child.kill().and_then(|()| child.wait()).map_err(failed)?;
        }
        // An editor may save in several steps.
        thread::sleep(PERIOD);
        files = project::watched_files(inputs, files);
    }
}

/// A `larva run` of its own, which becomes the program.
fn start(words: &[&OsString]) -> io::Result<Child> {
    let mut larva = Command::new(env::current_exe()?);
    host::end_with_parent(&mut larva);
    larva.args(words).spawn()
}

fn state(files: &[PathBuf]) -> State {
    let facts = |path| fs::metadata(path).ok().map(|it| host::version(&it));
    files.iter().map(|path| (path.clone(), facts(path))).collect()
}
