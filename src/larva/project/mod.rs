//! What a build takes from project files and from the configuration. The crate `larva_queen` reads the former.

mod copies;
mod stamp;

use crate::inputs::Treatment;
use larva_ir::Mode;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use larva_abi::target::{Format, Target};
use larva_queen::settings::{self, Settings};
use larva_queen::{Project, Severity, search};

use self::copies::Copies;
use self::stamp::Stamp;
use crate::config::Config;
use crate::error::Error;
use crate::inputs::{self, Inputs};
use crate::output;
use crate::pipeline::Built;
use crate::plan::{self, Plan};

pub struct Setup {
    /// The one to build comes last, after all that it depends on. Loose files have none.
    pub projects: Vec<Project>,
    /// The files of the command line. If there is a project, they join it.
    pub loose: Vec<PathBuf>,
    /// Those that no flag overrides, from the last project's BUILD or else from the configuration.
    pub settings: Settings,
    config_file: PathBuf,
}

impl Setup {
    /// `inputs` are those of the command line, whose flags take the place of the `overridden` keys.
    pub fn find(inputs: &[PathBuf], overridden: &[&str]) -> Result<Setup, Error> {
        let (named, loose): (Vec<_>, Vec<_>) = inputs.iter().cloned().partition(|path| is_project(path));
        let projects = match &named[..] {
            [] if loose.is_empty() => load(&nearest()?, overridden)?,
            [] => Vec::new(),
            [named] => load(&project_at(named)?, overridden)?,
            [first, second, ..] => {
                let (first, second) = (first.display(), second.display());
                return Err(Error::Usage(format!("{first} and {second} both name a project: build one at a time")));
            }
        };
        let mut settings = projects.last().map(Project::settings).unwrap_or_default();
        settings.retain(|key, _| !overridden.contains(key));
        let config = Config::load()?;
        for (key, value) in config.settings() {
            if !settings.contains_key(key) && !overridden.contains(&key) {
                object_to(key, &value, &config.path)?;
                settings.insert(key, value);
            }
        }
        Ok(Setup { projects, loose, settings, config_file: config.path })
    }

    pub fn project(&self) -> Option<&Project> {
        self.projects.last()
    }

    pub fn is_library(&self) -> bool {
        self.project().is_some_and(|project| project.is_library)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn target(&self) -> Target {
        self.setting("target").and_then(Target::from_name).unwrap_or(Target::OWN)
    }

    /// Names the file that holds a setting, if the error is about one.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::UnknownCpu(problem) if self.settings.contains_key("cpu") => {
                let project = self.project().filter(|project| project.settings().contains_key("cpu"));
                Error::file(project.map_or(&self.config_file, |project| &project.file), problem)
            }
            error => error,
        }
    }

    /// The user's configuration, if there is one.
    pub fn config_file(&self) -> Option<PathBuf> {
        self.config_file.exists().then(|| self.config_file.clone())
    }

    pub fn level(&self, key: &str) -> Option<u8> {
        self.setting(key)?.parse().ok()
    }

    /// For loose files it is in the current folder, and named after the first.
    pub fn default_output(&self, extension: &str) -> PathBuf {
        let mut path = match self.project() {
            Some(Project { output: Some(output), .. }) => output.clone(),
            Some(project) => project.folder().join("bin").join(&project.name),
            None => self.loose[0].file_stem().unwrap_or_default().into(),
        };
        if !extension.is_empty() && !search::has_extension(&path, extension) {
            path.add_extension(extension);
        }
        path
    }

    /// For loose files it begins with `lib`, so that `cc -l` finds it. Windows has no such custom.
    pub fn default_library(&self, extension: &str) -> PathBuf {
        let path = self.default_output(extension);
        let name = path.file_name().unwrap_or_default();
        if self.project().is_some() || self.target().format == Format::Coff {
            return path;
        }
        path.with_file_name(OsString::from_iter([OsStr::new("lib"), name]))
    }

    /// A program is named after its output. A library keeps the name by which other projects import from it.
    pub fn module_name(&self, output: Option<&Path>) -> String {
        let Some(project) = self.project() else { return plan::module_name(output.unwrap_or_else(|| &self.loose[0])) };
        let name = output.or(project.output.as_deref()).filter(|_| !project.is_library).map(plan::module_name);
        let is_free = |name: &String| !name.is_empty() && self.projects.iter().all(|other| other.name != *name);
        name.filter(is_free).unwrap_or_else(|| project.name.clone())
    }

    /// All that the build reads.
    pub fn files(&self) -> Vec<PathBuf> {
        self.projects.iter().flat_map(files_of).chain(&self.loose).cloned().collect()
    }

    /// The files that are not a dependency's.
    pub fn own_files(&self) -> Vec<PathBuf> {
        self.project().into_iter().flat_map(|project| &project.sources).chain(&self.loose).cloned().collect()
    }

    /// `name` is for the module of the program's own sources. Only the last `linked_projects` bring their `larvaobj` files.
    pub fn read(&self, name: &str, linked_projects: usize) -> Result<Inputs, Error> {
        let skipped = self.projects.len().saturating_sub(linked_projects);
        let objects = self.projects[skipped..].iter().flat_map(|project| project.objects.clone());
        let memory = self.setting("gc").and_then(Mode::from_name).unwrap_or_default();
        let treatment = Treatment {
            memory,
            borrow_checks: self
                .setting("borrowcheck")
                .filter(|&how| how != "off")
                .map(|how| if how == "warn" { Severity::Warning } else { Severity::Error }),
        };
        let mut own = inputs::read(&objects.chain(self.own_files()).collect::<Vec<_>>(), name, treatment)?;
        if self.setting("unsafe") == Some("deny") {
            own.projects.iter_mut().for_each(|project| project.sources.deny_unsafe());
        }
        let Some((project, dependencies)) = self.projects.split_last() else { return Ok(own) };
        if own.file_count() == 0 && dependencies.is_empty() {
            return Err(Error::file(&project.file, "the project has no source files (.ant)"));
        }
        let with_sources = |project: &Project, name: &str, mut read: Vec<larva_antril::Project>| {
            let sources = read.pop().map(|read| read.sources).unwrap_or_default();
            larva_antril::Project { name: name.into(), sources, dependencies: project.dependencies.clone() }
        };
        let mut projects = Vec::new();
        for project in dependencies {
            let memory = project.settings().get("gc").and_then(|name| Mode::from_name(name)).unwrap_or(memory);
            projects.push(with_sources(
                project,
                &project.name,
                inputs::read(&project.sources, "", Treatment { memory, ..treatment })?.projects,
            ));
        }
        projects.push(with_sources(project, name, own.projects));
        Ok(Inputs { projects, ..own })
    }
}

/// The files that go beside a project's program or library.
#[derive(Default)]
pub struct Delivery {
    copies: Copies,
    stamp: Option<Stamp>,
}

impl Delivery {
    /// Call it before the build. Only the project's usual output gets a stamp, since `larva run` reuses no other.
    pub fn plan(plan: &Plan, is_usual_output: bool) -> Result<Delivery, Error> {
        let is_file = !plan::is_standard_output(&plan.output) && (plan.output.is_file() || !plan.output.exists());
        if plan.setup.project().is_none() || !plan.product.is_linked() || !is_file {
            return Ok(Delivery::default());
        }
        let stamp = (is_usual_output && !plan.setup.is_library()).then(|| Stamp::take(plan)).transpose()?;
        Ok(Delivery { copies: Copies::plan(&plan.setup, &plan.output)?, stamp })
    }

    /// Whether the output is what a build would make now.
    pub fn is_current(&self) -> bool {
        self.stamp.as_ref().is_some_and(Stamp::is_current)
    }

    /// Call it once the output is there, with the result if it was just built.
    pub fn finish(&self, built: Option<&Built>) -> Result<(), Error> {
        self.copies.make()?;
        self.stamp.iter().zip(built).try_for_each(|(stamp, built)| stamp.save(built.hash()))
    }
}

/// All that a build of these inputs would read now, found without a word. While a project file has an error, those that
/// were found `before` stay.
pub fn watched_files(inputs: &[PathBuf], before: Vec<PathBuf>) -> Vec<PathBuf> {
    let (named, mut files): (Vec<_>, Vec<_>) = inputs.iter().cloned().partition(|path| is_project(path));
    let project = if inputs.is_empty() { Some(nearest()) } else { named.first().map(|path| project_at(path)) };
    if let Some(Ok(file)) = project {
        let (projects, report) = larva_queen::load(&file, &[]);
        files.extend(projects.iter().flat_map(files_of).cloned().chain([file]));
        files.extend(before.into_iter().filter(|_| report.has_errors));
    }
    files.sort();
    files.dedup();
    files
}

fn is_project(path: &Path) -> bool {
    path.is_dir() || search::has_extension(path, "queen")
}

fn files_of(project: &Project) -> impl Iterator<Item = &PathBuf> {
    [&project.file].into_iter().chain(&project.sources).chain(&project.objects)
}

fn nearest() -> Result<PathBuf, Error> {
    let problem = "there is no project (a .queen file) in this folder or above it: \
                   name the source files, or make a project with `larva new`";
    search::nearest().and_then(|file| file.ok_or(problem.into())).map_err(Error::Failed)
}

fn project_at(named: &Path) -> Result<PathBuf, Error> {
    let path = search::join(Path::new(""), named);
    if !named.is_dir() {
        return Ok(path);
    }
    let missing = || Error::file(named, "this is a folder without a project (a .queen file): name the source files");
    search::project_in(&path).map_err(Error::Failed)?.ok_or_else(missing)
}

fn load(file: &Path, overridden: &[&str]) -> Result<Vec<Project>, Error> {
    let (projects, report) = larva_queen::load(file, overridden);
    if report.has_errors {
        return Err(Error::Project(report.text.trim_end().to_owned()));
    }
    output::print_to_stderr(&report.text);
    Ok(projects)
}

/// For a setting of the configuration in `file`.
fn object_to(key: &str, value: &str, file: &Path) -> Result<(), Error> {
    match settings::objection(key, value) {
        Some((Severity::Error, problem)) => return Err(Error::file(file, problem)),
        Some((Severity::Warning, problem)) => {
            output::print_to_stderr(&format!("larva: {}: warning: {problem}\n", file.display()));
        }
        None => {}
    }
    Ok(())
}
