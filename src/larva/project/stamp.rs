//! `OUTPUT.build` records all that an output was made from, so that `larva run` never starts a stale one.
//!
//! Files count by their content, never by their age. A stamp that differs in any way, or is missing, means a rebuild.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::error::Error;
use crate::output::{self, Mode};
use crate::plan::Plan;
use crate::tier::Tier;

const FORMAT: u32 = 1;

pub struct Stamp {
    output: PathBuf,
    /// Every line but the last, which is the output's own hash.
    recipe: String,
}

impl Stamp {
    /// Taken before the build reads its files, so that an edit during the build leaves the output stale.
    pub fn take(plan: &Plan) -> Result<Stamp, Error> {
        let mut inputs = blake3::Hasher::new();
        for path in plan.setup.files() {
            let facts = fs::canonicalize(&path).and_then(|whole| Ok((whole, hash(&path)?)));
            inputs.update(format!("{:?}\n", facts.map_err(|error| Error::io(&path, "read it", &error))?).as_bytes());
        }
        // The compiler is too large to read at each run.
        let compiler = env::current_exe().and_then(fs::metadata);
        let compiler = compiler.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())).ok();
        let choices = (&plan.route, &plan.entry, env::var_os("LARVA_LLVM_ARGS"));
        inputs.update(format!("{compiler:?} {choices:?}").as_bytes());

        let (version, settings, inputs) = (env!("CARGO_PKG_VERSION"), settings(plan), inputs.finalize());
        let recipe = format!("larva: {version}\nformat: {FORMAT}\n{settings}inputs: {inputs}\n");
        Ok(Stamp { output: plan.output.clone(), recipe })
    }

    pub fn is_current(&self) -> bool {
        let can_run = fs::metadata(&self.output).is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
        can_run && self.text().is_some_and(|text| self.is_saved(&text))
    }

    /// Call it once the output is written.
    pub fn save(&self) -> Result<(), Error> {
        let text = self.text().filter(|text| !self.is_saved(text));
        text.map_or(Ok(()), |text| output::write(&self.path(), text.as_bytes(), Mode::Data))
    }

    fn is_saved(&self, text: &str) -> bool {
        fs::read(self.path()).is_ok_and(|saved| saved == text.as_bytes())
    }

    /// A device or a pipe has none.
    fn text(&self) -> Option<String> {
        let output = self.output.is_file().then(|| hash(&self.output))?.ok()?;
        Some(format!("{}output: {output}\n", self.recipe))
    }

    fn path(&self) -> PathBuf {
        let mut path = OsString::from(&self.output);
        path.push(".build");
        path.into()
    }
}

/// A line for each BUILD key, as the flags left it.
fn settings(plan: &Plan) -> String {
    let (mut settings, generator) = (plan.setup.settings.clone(), &plan.route.main.generator);
    settings.insert("cpu", generator.cpu.clone());
    match generator.tier {
        Tier::Cranelift => settings.extend([("backend", "cranelift".into())]),
        Tier::Llvm { level } => settings.extend([("backend", "llvm".into()), ("optimization", level.to_string())]),
    }
    settings.iter().map(|(key, value)| format!("{key}: {value}\n")).collect()
}

fn hash(path: &Path) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}
