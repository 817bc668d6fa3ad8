//! Reads a project and all that it depends on. A project that is reached twice is read once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use larva_antril::source::Span;

use crate::diagnostics::{Code, Diagnostics, quoted};
use crate::manifest::{self, Dependency, Manifest};
use crate::search::{self, Pattern, has_extension, portable};
use crate::settings::Settings;
use crate::syntax::{self, Text};

const MAX_FILE_SIZE: u64 = 16 << 20;
const MAX_DEPENDENCY_DEPTH: usize = 256;

/// One project file, with its paths resolved from the current folder.
#[derive(Default)]
pub struct Project {
    pub file: PathBuf,
    pub name: String,
    pub is_library: bool,
    pub(crate) settings: BTreeMap<&'static str, Text>,
    pub output: Option<PathBuf>,
    pub sources: Vec<PathBuf>,
    /// `.lvo` files.
    pub objects: Vec<PathBuf>,
    /// Native libraries and other files that go beside the output.
    pub copies: Vec<CopiedFile>,
    /// The projects that it names, by their place among those loaded.
    pub dependencies: Vec<usize>,
}

pub struct CopiedFile {
    pub from: PathBuf,
    /// From the output's folder.
    pub to: PathBuf,
    pub is_by_wildcard: bool,
}

impl Project {
    /// The project of `file` comes last, and every other before those that depend on it.
    pub(crate) fn load(file: &Path, diagnostics: &mut Diagnostics) -> Vec<Project> {
        let (places, names) = Default::default();
        let mut loader = Loader { diagnostics, loaded: Vec::new(), places, open: Vec::new(), names };
        loader.project(file, None);
        loader.loaded
    }

    /// What its BUILD chunk sets.
    pub fn settings(&self) -> Settings {
        self.settings.iter().map(|(&key, value)| (key, value.text.clone())).collect()
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }
}

struct Loader<'a> {
    diagnostics: &'a mut Diagnostics,
    loaded: Vec<Project>,
    /// By canonical path. A project with errors of its own has no place.
    places: HashMap<PathBuf, Option<usize>>,
    /// The canonical path and the name of each project whose dependencies are being read.
    open: Vec<(PathBuf, String)>,
    /// The file of each name that a project has.
    names: HashMap<String, PathBuf>,
}

impl Loader<'_> {
    fn project(&mut self, file: &Path, named_at: Option<Span>) -> Option<usize> {
        let identity = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        if let Some(&place) = self.places.get(&identity) {
            return place;
        }
        if let Some(span) = named_at
            && let Err(problem) = self.check_chain(&identity)
        {
            self.diagnostics.error(Code::Cycle, span, problem);
            return None;
        }
        let place = self.manifest(file).map(|(name, manifest)| {
            self.open.push((identity.clone(), name.clone()));
            let project = self.resolve(Project { file: file.to_owned(), name, ..Project::default() }, manifest);
            self.open.pop();
            self.loaded.push(project);
            self.loaded.len() - 1
        });
        self.places.insert(identity, place);
        place
    }

    fn check_chain(&self, next: &Path) -> Result<(), String> {
        if let Some(first) = self.open.iter().position(|(open, _)| open == next) {
            let names: Vec<_> = self.open[first..].iter().map(|(_, name)| name.as_str()).collect();
            return Err(format!(
                "the projects depend on each other in a cycle: {} -> {}",
                names.join(" -> "),
                names[0]
            ));
        }
        if self.open.len() > MAX_DEPENDENCY_DEPTH {
            return Err(format!("dependencies may nest at most {MAX_DEPENDENCY_DEPTH} deep"));
        }
        Ok(())
    }

    /// Gives the project's name too.
    fn manifest(&mut self, file: &Path) -> Option<(String, Manifest)> {
        let (text, problem) = read(file).map_or_else(|error| (String::new(), Some(error)), |text| (text, None));
        let (id, text) = self.diagnostics.add_file(file.display().to_string(), text);
        let start = Span { file: id, start: 0, end: 0 };
        if let Some(problem) = problem {
            self.diagnostics.error(Code::Unreadable, start, format!("cannot read the project file: {problem}"));
            return None;
        }
        let earlier_errors = self.diagnostics.error_count();
        let chunks = syntax::parse(id, &text, self.diagnostics)?;
        let is_well_formed = self.diagnostics.error_count() == earlier_errors;
        let manifest = manifest::read(&chunks, self.diagnostics);
        // What seems to be missing from a malformed file may only be misspelled.
        if !is_well_formed {
            return None;
        }
        let Some(proj) = manifest.proj else {
            self.diagnostics.error(Code::NoProj, start, "a project file needs a `chunk PROJ:` with its `name`");
            return None;
        };
        let name = manifest.name.as_ref().map(|name| name.text.clone()).or_else(|| default_name(file));
        if name.is_none() && self.diagnostics.error_count() == earlier_errors {
            let message = format!("PROJ needs a `name`, unless the file is called {}", search::PREFERRED_NAME);
            self.diagnostics.error(Code::MissingKey, proj, message);
        }
        if let Some(problem) = name.as_ref().and_then(|name| self.take_name(name, file, manifest.is_library).err()) {
            self.diagnostics.error(Code::BadValue, manifest.name.as_ref().map_or(proj, |name| name.span), problem);
        }
        Some((name.unwrap_or_default(), manifest))
    }

    /// Modules find each other's items by name.
    fn take_name(&mut self, name: &str, file: &Path, is_library: bool) -> Result<(), String> {
        manifest::check_name(name)?;
        match self.names.insert(name.to_owned(), file.to_owned()) {
            Some(other) => Err(format!("{} has the name {} too: rename one of them", other.display(), quoted(name))),
            None if is_library && name == "System" => Err("`System` is the standard library's name".into()),
            None => Ok(()),
        }
    }

    fn resolve(&mut self, mut project: Project, manifest: Manifest) -> Project {
        let folder = project.folder().to_owned();
        for (kind, path) in &manifest.dependencies {
            self.dependency(&mut project, *kind, path);
        }
        project.sources = self.sources(&folder, &manifest);
        project.copies.extend(self.copies(&folder, &manifest));
        self.check_resources(&folder, &manifest);
        project.output = manifest.output.and_then(|output| {
            let path = portable(&output.text);
            if path.file_name().is_none() || output.text.ends_with(['/', '\\']) {
                self.diagnostics.error(Code::BadValue, output.span, "`output` names a file, as in `bin/app`");
                return None;
            }
            Some(search::join(&folder, &path))
        });
        Project { is_library: manifest.is_library, settings: manifest.settings, ..project }
    }

    fn dependency(&mut self, project: &mut Project, kind: Dependency, named: &Text) {
        let path = search::join(project.folder(), &portable(&named.text));
        let shown = quoted(&named.text);
        let is_assembly = has_extension(&path, "dll") || has_extension(&path, "lva");
        match kind {
            Dependency::Assembly | Dependency::Local if is_assembly && path.is_file() => {
                let message = "compiled libraries are not supported yet: name the library's project with `proj`";
                self.diagnostics.error(Code::Unsupported, named.span, message);
            }
            Dependency::Assembly => {
                self.diagnostics.error(Code::BadAssembly, named.span, format!("there is no .dll or .lva file {shown}"));
            }
            Dependency::Project | Dependency::Local => project.dependencies.extend(self.library(&path, named)),
            Dependency::Object => {
                let is_object = |file: &Path| has_extension(file, "lvo");
                let objects = self.matches(project.folder(), named, is_object);
                if objects.is_empty() {
                    self.diagnostics.error(Code::BadObject, named.span, format!("there is no .lvo file {shown}"));
                }
                let folder = project.folder().to_owned();
                project.objects.extend(objects.iter().map(|object| search::join(&folder, object)));
            }
            Dependency::NativeLibrary => match path.file_name().filter(|_| path.is_file()) {
                Some(name) => {
                    if has_extension(&path, "a") || has_extension(&path, "o") {
                        let message = "`lib` copies this file and does not link it: name a shared library (.so)";
                        self.diagnostics.warning(Code::NoEffect, named.span, message);
                    }
                    project.copies.push(CopiedFile { to: name.into(), from: path, is_by_wildcard: false });
                }
                None => self.diagnostics.error(Code::BadLibrary, named.span, format!("there is no library {shown}")),
            },
        }
    }

    fn library(&mut self, path: &Path, named: &Text) -> Option<usize> {
        let shown = quoted(&named.text);
        let found = if search::openable(path).is_dir() {
            search::project_in(path)
        } else {
            Ok((has_extension(path, "queen") && path.exists()).then(|| path.to_owned()))
        };
        let file = found.and_then(|file| file.ok_or_else(|| format!("there is no project (a .queen file) at {shown}")));
        let file = file.map_err(|problem| self.diagnostics.error(Code::NoSuchProject, named.span, problem)).ok()?;
        let place = self.project(&file, Some(named.span))?;
        if !self.loaded[place].is_library {
            let message = format!("{shown} is not a library: its PROJ needs `type: library`");
            self.diagnostics.error(Code::NotALibrary, named.span, message);
        }
        Some(place)
    }

    fn sources(&mut self, folder: &Path, manifest: &Manifest) -> Vec<PathBuf> {
        let mut sources = Vec::new();
        if !manifest.skips_scan {
            let compile = |text: &Text| {
                let pattern = Pattern::ignoring(&text.text);
                pattern.map_err(|problem| self.diagnostics.error(Code::BadValue, text.span, problem)).ok()
            };
            let ignored: Vec<_> = manifest.ignore.iter().filter_map(compile).collect();
            match search::scan(folder, &ignored) {
                Ok(scanned) => sources = scanned,
                Err(problem) => self.diagnostics.error(Code::Unreadable, manifest.proj.unwrap_or_default(), problem),
            }
        }
        for pattern in &manifest.include {
            sources.extend(self.expected_matches(folder, pattern, "source file (.ant)", search::is_source));
        }
        let mut seen = HashSet::new();
        sources.iter().map(|source| search::join(folder, source)).filter(|path| seen.insert(path.clone())).collect()
    }

    fn copies(&mut self, folder: &Path, manifest: &Manifest) -> Vec<CopiedFile> {
        let into = manifest.into.as_ref().map_or_else(PathBuf::new, |into| {
            let path = portable(&into.text);
            if path.has_root() || path.components().any(|part| part == Component::ParentDir) {
                let message = "`into` names a folder under the output's, so it has no `..` and no leading `/`";
                self.diagnostics.error(Code::BadInto, into.span, message);
            }
            path
        });
        let mut copies = Vec::new();
        for pattern in &manifest.copy {
            let is_by_wildcard = pattern.text.contains(['*', '?']) || pattern.text == ".";
            for file in self.expected_matches(folder, pattern, "file", |_| true) {
                // A file from outside the project's folder still lands inside the output's.
                let to = into.components().chain(file.components()).filter(|part| matches!(part, Component::Normal(_)));
                copies.push(CopiedFile { to: to.collect(), from: search::join(folder, &file), is_by_wildcard });
            }
        }
        copies
    }

    fn check_resources(&mut self, folder: &Path, manifest: &Manifest) {
        let mut by_name = HashMap::new();
        for (name, pattern) in &manifest.resources {
            let (files, shown) = (self.matches(folder, pattern, |_| true), quoted(&pattern.text));
            if files.is_empty() {
                self.diagnostics.error(Code::NoMatch, pattern.span, format!("{shown} matches no file"));
            } else if name.is_some() && files.len() > 1 {
                let message = format!("a named resource is one file, and {shown} matches {}", files.len());
                self.diagnostics.error(Code::SeveralFiles, pattern.span, message);
                continue;
            }
            for file in files {
                let name = name.clone().unwrap_or_else(|| file.display().to_string());
                if *by_name.entry(name.clone()).or_insert_with(|| file.clone()) != file {
                    let message = format!("two resources are named {}", quoted(&name));
                    self.diagnostics.error(Code::SharedName, pattern.span, message);
                }
            }
        }
    }

    fn expected_matches(&mut self, folder: &Path, pattern: &Text, what: &str, keep: fn(&Path) -> bool) -> Vec<PathBuf> {
        let files = self.matches(folder, pattern, keep);
        if files.is_empty() {
            let message = format!("{} matches no {what}", quoted(&pattern.text));
            self.diagnostics.warning(Code::NoMatch, pattern.span, message);
        }
        files
    }

    fn matches(&mut self, folder: &Path, pattern: &Text, keep: fn(&Path) -> bool) -> Vec<PathBuf> {
        let files = search::expand(folder, &pattern.text);
        let files = files.map_err(|problem| self.diagnostics.error(Code::Unreadable, pattern.span, problem));
        files.into_iter().flatten().filter(|file| keep(file)).collect()
    }
}

fn read(file: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(file)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it may have at most {} MiB", MAX_FILE_SIZE >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not valid UTF-8: save the file as UTF-8"))
    })
}

/// A `project.queen` is named after its folder.
fn default_name(file: &Path) -> Option<String> {
    let folder = file.parent().filter(|_| file.ends_with(search::PREFERRED_NAME))?;
    Some(fs::canonicalize(search::openable(folder)).ok()?.file_name()?.to_string_lossy().into_owned())
}
