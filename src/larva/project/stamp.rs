//! `OUTPUT.build` records all that an output was made from, so that `larva run` never starts a stale one.
//!
//! Files count by their content, never by their age. A stamp that differs in any way, or is missing, means a rebuild.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use crate::error::Error;
use crate::inputs::hash_of;
use crate::output::{self, Mode};
use crate::plan::Plan;
use crate::tier::Tier;

const FIRST_KEY: &str = "larva: ";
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
            let facts = fs::canonicalize(&path).and_then(|whole| Ok((whole, hash_of(&path)?)));
            inputs.update(format!("{:?}\n", facts.map_err(|error| Error::io(&path, "read it", &error))?).as_bytes());
        }
        let compiler = crate::cache::compiler();
        let choices = (plan.code_settings(), env::var_os("LARVA_LLVM_ARGS"));
        inputs.update(format!("{compiler:?} {choices:?}").as_bytes());

        let (version, settings, inputs) = (env!("CARGO_PKG_VERSION"), settings(plan), inputs.finalize());
        let recipe = format!("{FIRST_KEY}{version}\nformat: {FORMAT}\n{settings}inputs: {inputs}\n");
        Ok(Stamp { output: plan.output.clone(), recipe })
    }

    pub fn is_current(&self) -> bool {
        let can_run = fs::metadata(&self.output).is_ok_and(|file| crate::host::can_run(&file));
        let is_saved = |output| fs::read(self.path()).is_ok_and(|saved| saved == self.text(output).as_bytes());
        can_run && hash_of(&self.output).is_ok_and(is_saved)
    }

    /// A file of the user's that has the stamp's name stays, and every run then builds.
    pub fn save(&self, output: blake3::Hash) -> Result<(), Error> {
        if fs::read(self.path()).is_ok_and(|old| !old.is_empty() && !old.starts_with(FIRST_KEY.as_bytes())) {
            return Ok(());
        }
        output::write(&self.path(), self.text(output).as_bytes(), Mode::Data)
    }

    fn text(&self, output: blake3::Hash) -> String {
        format!("{}output: {output}\n", self.recipe)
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
