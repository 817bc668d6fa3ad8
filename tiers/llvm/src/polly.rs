//! Polly, in this process or in an outside `opt`. It sees only the nests that the lowering has made for it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use inkwell::context::Context;
use inkwell::module::Module;
use larva_lowering::low::NEST_MARK;
use wait_timeout::ChildExt;

use crate::Error;

/// For one object. In this process the bounds among [`arguments`] do instead, and give the same code on any machine.
const TIME_LIMIT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub enum Polly {
    InProcess,
    /// `opt` must be LLVM 22's, and has Polly built in unless there is a plugin.
    Outside {
        opt: PathBuf,
        plugin: Option<PathBuf>,
    },
}

/// They do nothing to a pipeline that lacks Polly's passes.
pub fn arguments() -> impl Iterator<Item = String> {
    let fixed = [
        "-polly",
        // Its own plan for a matrix product takes ten seconds to compile, and is no faster than tiles of vectors.
        "-polly-pattern-matching-based-opts=false",
        "-polly-vectorizer=stripmine",
        // Twice and four times its own, which makes a product a fifth faster.
        "-polly-default-tile-size=64",
        "-polly-prevect-width=16",
        // A nest that takes more steps than these is left as it is.
        "-polly-analysis-computeout=800000",
        "-polly-dependences-computeout=500000",
        "-polly-schedule-computeout=300000",
    ];
    fixed.map(String::from).into_iter().chain([format!("-polly-only-func={}[0-9]+$", NEST_MARK.replace('$', "[$]"))])
}

/// The module after `opt` has run on it with these arguments, and Polly's.
pub fn run_outside<'ctx>(
    context: &'ctx Context,
    module: &Module<'ctx>,
    (opt, plugin): (&Path, Option<&Path>),
    own_arguments: Vec<String>,
) -> Result<Module<'ctx>, Error> {
    let failed = |problem: String| Error::Opt { program: opt.into(), problem };
    let unable = |action: &'static str| move |cause: std::io::Error| failed(format!("cannot {action}: {cause}"));
    let folder = tempfile::tempdir().map_err(unable("make a folder for it"))?;
    let [input, output, log] = ["in.bc", "out.bc", "log"].map(|name| folder.path().join(name));
    if !module.write_bitcode_to_path(&input) {
        return Err(failed(format!("cannot write {}", input.display())));
    }
    let mut command = Command::new(opt);
    // The first flag makes the plugin's own flags known.
    plugin.into_iter().for_each(|plugin| _ = command.arg("-load").arg(plugin).arg("-load-pass-plugin").arg(plugin));
    command.args(own_arguments).args(arguments()).arg(&input).arg("-o").arg(&output).stdin(Stdio::null());
    let streams =
        File::create(&log).and_then(|file| Ok((file.try_clone()?, file))).map_err(unable("keep its output"))?;
    let mut child = command.stdout(streams.0).stderr(streams.1).spawn().map_err(unable("start it"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT).map_err(unable("wait for it"))? else {
        child.kill().and_then(|()| child.wait()).map_err(unable("end it"))?;
        return Err(failed(format!("it has not finished in {} seconds", TIME_LIMIT.as_secs())));
    };
    if !status.success() {
        let said = fs::read(&log).map_err(unable("read its output"))?;
        let ending = status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"));
        return Err(failed(format!("it failed with {ending}\n{}", String::from_utf8_lossy(&said)).trim_end().into()));
    }
    Module::parse_bitcode_from_path(&output, context)
        .map_err(|cause| failed(format!("its result cannot be read: {}", cause.to_string())))
}
