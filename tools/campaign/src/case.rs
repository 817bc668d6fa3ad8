//! A program's source, with what it must do.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use crate::evaluate::{Ending, behaviour};
use crate::print;
use crate::tree::Program;

pub struct Case {
    pub source: String,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Zero for the plain run.
    pub detour: usize,
    pub arguments: Vec<String>,
    pub output: String,
    pub exit_code: i32,
    /// What standard error starts with. If this is empty, so is that.
    pub complaint: String,
}

impl Case {
    /// Cuts a generated source between its declarations, which keep their order.
    pub fn source_in_files(&self, count: usize) -> Vec<String> {
        let starts_declaration = |line: &&str| !line.starts_with([' ', '}', '/', '\n']) && !line.starts_with("import ");
        let each = self.source.lines().filter(starts_declaration).count().div_ceil(count).max(1);
        let (mut files, mut seen) = (vec![String::new()], 0);
        for line in self.source.split_inclusive('\n') {
            if starts_declaration(&line) {
                files.extend((seen > 0 && seen % each == 0).then(|| "import System;\n".into()));
                seen += 1;
            }
            *files.last_mut().expect("there is a first") += line;
        }
        files
    }

    /// With these runs, unless the evaluator refuses one.
    pub fn new(program: &Program, detours: impl IntoIterator<Item = usize>) -> Option<Self> {
        let runs = detours.into_iter().map(|detour| Run::new(program, detour)).collect::<Option<_>>()?;
        Some(Self { source: print::source(program), runs })
    }

    /// With its plain run and each detour. A detour is left out if the plain run never reaches it, or if the evaluator
    /// refuses it.
    pub fn complete(program: &Program) -> Self {
        let mut case = Self::new(program, [0]).expect("the generator has tried the plain run");
        case.runs.extend((1..=program.detours()).filter_map(|detour| Run::new(program, detour)));
        let plain = case.runs[0].clone();
        case.runs.retain(|run| run.detour == 0 || (&run.output, &run.complaint) != (&plain.output, &plain.complaint));
        case
    }

    /// Writes the source and one run, in the form of `tests/programs`.
    pub fn save(&self, detour: usize, path: &Path) -> io::Result<()> {
        let run = self.runs.iter().find(|run| run.detour == detour).ok_or(io::ErrorKind::NotFound)?;
        let mut text = String::new();
        let headers = [
            ("args", run.arguments.join(" ")),
            ("exit", if run.exit_code == 0 { String::new() } else { run.exit_code.to_string() }),
            ("stderr", run.complaint.clone()),
        ];
        for (key, value) in headers.iter().filter(|(_, value)| !value.is_empty()) {
            writeln!(text, "// {key}: {value}").map_err(io::Error::other)?;
        }
        fs::write(path, text + &self.source)?;
        fs::write(path.with_extension("out"), &run.output)
    }

    pub fn load(path: &Path) -> io::Result<Self> {
        let read = |path: &Path| {
            fs::read_to_string(path).map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))
        };
        let source = read(path)?;
        let header = |key| source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let run = Run {
            detour: 0,
            arguments: header("// args:").unwrap_or_default().split_whitespace().map(String::from).collect(),
            output: read(&path.with_extension("out"))?,
            exit_code: header("// exit:").map_or(Ok(0), str::parse).map_err(io::Error::other)?,
            complaint: header("// stderr:").unwrap_or_default().into(),
        };
        Ok(Self { source, runs: vec![run] })
    }
}

impl Run {
    fn new(program: &Program, detour: usize) -> Option<Self> {
        let behaviour = behaviour(program, detour)?;
        let (exit_code, complaint) = match behaviour.ending {
            Ending::Normal => (0, String::new()),
            Ending::Panic(message) => (101, format!("larva panic: {message}")),
            Ending::UncaughtException => (1, "larva: unhandled exception".into()),
        };
        Some(Self { detour, arguments: vec![detour.to_string()], output: behaviour.output, exit_code, complaint })
    }
}
