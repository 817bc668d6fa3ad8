//! What the chunks of one project file say. Every entry is either kept or gets a diagnostic; no file is looked at.

use std::collections::{BTreeMap, HashSet};

use larva_antril::source::Span;

use crate::diagnostics::{Code, Diagnostics, likely_meant, quoted};
use crate::settings::{self, DEPENDENCY_LEVEL, KEYS};
use crate::syntax::{Chunk, Entry, Text, Value};

const CHUNKS: [&str; 8] = ["PROJ", "BUILD", "DEPS", "SOURCES", "FILES", "RESOURCES", "HIVE", "TOOLS"];

#[derive(Default)]
pub struct Manifest {
    /// The name of the PROJ chunk.
    pub proj: Option<Span>,
    pub name: Option<Text>,
    pub is_library: bool,
    pub settings: BTreeMap<&'static str, Text>,
    pub collector: Option<Text>,
    pub output: Option<Text>,
    pub dependencies: Vec<(Dependency, Text)>,
    pub skips_scan: bool,
    pub ignore: Vec<Text>,
    pub include: Vec<Text>,
    pub copy: Vec<Text>,
    pub into: Option<Text>,
    /// Each pattern, with the name that it was given, if any.
    pub resources: Vec<(Option<String>, Text)>,
}

#[derive(Clone, Copy)]
pub enum Dependency {
    Project,
    Object,
    NativeLibrary,
    Assembly,
    /// A project or an assembly.
    Local,
}

pub fn read(chunks: &[Chunk], diagnostics: &mut Diagnostics) -> Manifest {
    let mut reader = Reader { manifest: Manifest::default(), diagnostics };
    let mut seen = HashSet::new();
    for chunk in chunks {
        let Text { text: name, span } = &chunk.name;
        if !seen.insert(name) {
            let message = format!("the chunk {} appears twice: join the two", quoted(name));
            reader.diagnostics.error(Code::RepeatedChunk, *span, message);
        } else if CHUNKS.contains(&name.as_str()) {
            reader.chunk(chunk);
        } else if let Some(meant) = likely_meant(name, CHUNKS) {
            // Any other unknown chunk is some tool's.
            let message = format!("the chunk {} is unknown and has no effect: did you mean {meant}?", quoted(name));
            reader.diagnostics.warning(Code::UnknownChunk, *span, message);
        }
    }
    reader.check_collector();
    reader.manifest
}

struct Reader<'a> {
    manifest: Manifest,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn chunk(&mut self, chunk: &Chunk) {
        let name = chunk.name.text.as_str();
        if name == "PROJ" {
            self.manifest.proj = Some(chunk.name.span);
        }
        let mut seen = HashSet::new();
        for entry in &chunk.entries {
            let key = entry.key.text.as_str();
            if !seen.insert(key) && !may_repeat(name, key) {
                let message = format!("the key {} appears twice in {name}: keep one", quoted(key));
                self.diagnostics.error(Code::RepeatedKey, entry.key.span, message);
                continue;
            }
            match name {
                "PROJ" => self.proj(entry),
                "BUILD" => self.build(entry),
                "DEPS" => self.deps(entry),
                "SOURCES" => self.sources(entry),
                "FILES" => self.files(entry),
                "RESOURCES" => self.resources(entry),
                "HIVE" => self.no_effect(entry, "there are no packages yet, so share a library as a `proj` of DEPS"),
                _ => self.no_effect(entry, "there are no packaged tools yet, so build a tool as a project of its own"),
            }
        }
    }

    fn proj(&mut self, entry: &Entry) {
        match entry.key.text.as_str() {
            "name" => self.manifest.name = self.checked(entry, check_name),
            "type" => {
                let kind = self.checked(entry, |kind| settings::one_of("type", &["exe", "library", "tool"], kind));
                self.manifest.is_library = kind.as_ref().is_some_and(|kind| kind.text == "library");
                if kind.is_some_and(|kind| kind.text == "tool") {
                    self.no_effect(entry, "a tool is built as any other program, so use `exe`");
                }
            }
            "version" => drop(self.checked(entry, check_version)),
            "author" | "description" => drop(self.many(entry)),
            "command" => self.no_effect(entry, "there are no packaged tools yet, so name the program with `name`"),
            _ => self.unknown(entry, "PROJ", &["name", "type", "version", "author", "description"]),
        }
    }

    fn build(&mut self, entry: &Entry) {
        let keys = || KEYS.iter().chain([&DEPENDENCY_LEVEL]);
        if let Some(key) = keys().find(|key| key.name == entry.key.text) {
            let value = self.checked(entry, |value| key.check(value));
            return self.manifest.settings.extend(value.map(|value| (key.name, value)));
        }
        match entry.key.text.as_str() {
            "gc.collector" => self.manifest.collector = self.one(entry),
            "output" => self.manifest.output = self.one(entry),
            "ignore" => self.add_paths(entry, |manifest| &mut manifest.ignore),
            "stdlib" => self.no_effect(entry, "the System library is inside larva, so remove it"),
            _ => self.unknown(
                entry,
                "BUILD",
                &keys().map(|key| key.name).chain(["output", "ignore"]).collect::<Vec<_>>(),
            ),
        }
    }

    fn deps(&mut self, entry: &Entry) {
        let kind = match entry.key.text.as_str() {
            "package" => return self.many(entry).iter().for_each(|package| self.package(package)),
            "proj" => Dependency::Project,
            "larvaobj" => Dependency::Object,
            "lib" => Dependency::NativeLibrary,
            "assembly" => Dependency::Assembly,
            _ => Dependency::Local,
        };
        let paths = self.paths(entry);
        self.manifest.dependencies.extend(paths.into_iter().map(|path| (kind, path)));
    }

    fn package(&mut self, package: &Text) {
        let shown = quoted(&package.text);
        if is_package(&package.text) {
            let message = format!("the package {shown} is left out: there are no packages yet, so use `proj`");
            self.diagnostics.warning(Code::UnresolvedPackage, package.span, message);
        } else {
            let message = format!("a package is `Author/Name`, perhaps with `@1.2`, `@^1.2` or `@>=1.2`, not {shown}");
            self.diagnostics.error(Code::MalformedPackage, package.span, message);
        }
    }

    fn sources(&mut self, entry: &Entry) {
        match entry.key.text.as_str() {
            "include" => self.add_paths(entry, |manifest| &mut manifest.include),
            "exclude" => self.add_paths(entry, |manifest| &mut manifest.ignore),
            "scan" => {
                let scan = self.checked(entry, |scan| settings::one_of("scan", &["true", "false"], scan));
                self.manifest.skips_scan = scan.is_some_and(|scan| scan.text == "false");
            }
            _ => self.unknown(entry, "SOURCES", &["include", "exclude", "scan"]),
        }
    }

    fn files(&mut self, entry: &Entry) {
        match entry.key.text.as_str() {
            "copy" => self.add_paths(entry, |manifest| &mut manifest.copy),
            "into" => self.manifest.into = self.one(entry),
            _ => self.unknown(entry, "FILES", &["copy", "into"]),
        }
    }

    fn resources(&mut self, entry: &Entry) {
        self.no_effect(entry, "RESOURCES are not embedded, as no program can read one yet, so use `copy` in FILES");
        let name = Some(entry.key.text.clone()).filter(|key| key != "embed");
        let patterns = self.paths(entry);
        self.manifest.resources.extend(patterns.into_iter().map(|pattern| (name.clone(), pattern)));
    }

    fn check_collector(&mut self) {
        match (self.manifest.settings.get("gc").filter(|gc| gc.text == "custom"), &self.manifest.collector) {
            (Some(gc), None) => {
                self.diagnostics.error(Code::NoCollector, gc.span, "`gc: custom` needs a class in `gc.collector`");
            }
            (None, Some(collector)) => {
                let message = "`gc.collector` has no effect without `gc: custom`: remove it";
                self.diagnostics.warning(Code::NoEffect, collector.span, message);
            }
            _ => {}
        }
    }

    fn no_effect(&mut self, entry: &Entry, advice: &str) {
        let message = format!("{} has no effect: {advice}", quoted(&entry.key.text));
        self.diagnostics.warning(Code::NoEffect, entry.key.span, message);
    }

    fn unknown(&mut self, entry: &Entry, chunk: &str, keys: &[&str]) {
        let advice = match likely_meant(&entry.key.text, keys.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("its keys are {}", keys.join(", ")),
        };
        let message = format!("{} is no key of {chunk}, and has no effect: {advice}", quoted(&entry.key.text));
        self.diagnostics.warning(Code::UnknownKey, entry.key.span, message);
    }

    fn checked(&mut self, entry: &Entry, check: impl FnOnce(&str) -> Result<(), String>) -> Option<Text> {
        let value = self.one(entry)?;
        check(&value.text).map_err(|problem| self.diagnostics.error(Code::BadValue, value.span, problem)).ok()?;
        Some(value)
    }

    fn one(&mut self, entry: &Entry) -> Option<Text> {
        if let Value::List(span, _) = entry.value {
            let message = format!("{} takes one value, not a list", quoted(&entry.key.text));
            self.diagnostics.error(Code::BadValue, span, message);
            return None;
        }
        self.many(entry).pop()
    }

    fn add_paths(&mut self, entry: &Entry, list: impl FnOnce(&mut Manifest) -> &mut Vec<Text>) {
        let paths = self.paths(entry);
        list(&mut self.manifest).extend(paths);
    }

    fn paths(&mut self, entry: &Entry) -> Vec<Text> {
        let (empty, paths): (Vec<_>, _) = self.many(entry).into_iter().partition(|path| path.text.is_empty());
        for path in empty {
            self.diagnostics.error(Code::BadValue, path.span, "a path cannot be empty");
        }
        paths
    }

    /// One value, or all those of a list and of the lists in it.
    fn many(&mut self, entry: &Entry) -> Vec<Text> {
        let mut texts = Vec::new();
        let mut pending = vec![&entry.value];
        while let Some(value) = pending.pop() {
            match value {
                Value::Text(text) => texts.push(text.clone()),
                Value::List(_, items) => pending.extend(items.iter().rev()),
                Value::Computed(span) => {
                    let message = "a build evaluates no `$[...]`: write the value itself";
                    self.diagnostics.error(Code::NoEvaluator, *span, message);
                }
                Value::Broken => {}
            }
        }
        texts
    }
}

fn may_repeat(chunk: &str, key: &str) -> bool {
    matches!(
        (chunk, key),
        ("DEPS", _)
            | ("SOURCES", "include" | "exclude")
            | ("FILES", "copy")
            | ("RESOURCES", "embed")
            | ("HIVE", "provider")
            | ("TOOLS", "tool")
    )
}

pub fn check_name(name: &str) -> Result<(), String> {
    if matches!(name, "" | "." | "..") || name.contains(['/', '\\']) || name.contains(char::is_control) {
        return Err(format!("a project's name is also its output's, and {} cannot name a file", quoted(name)));
    }
    // Linked names are `module::item`, and `*::item` for what belongs to no module.
    if name.contains([':', '*']) {
        return Err(format!("a project's name is also its module's, which has no `:` or `*` as {} has", quoted(name)));
    }
    Ok(())
}

fn check_version(version: &str) -> Result<(), String> {
    if is_version(version) { Ok(()) } else { Err(format!("`version` is like v1.2.3, not {}", quoted(version))) }
}

fn is_version(text: &str) -> bool {
    let mut terms = text.strip_prefix('v').unwrap_or(text).split('.');
    terms.all(|term| !term.starts_with('+') && term.parse::<u32>().is_ok())
}

fn is_package(text: &str) -> bool {
    let (name, range) = text.split_once('@').unwrap_or((text, "1"));
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it));
    name.split_once('/').is_some_and(|(author, name)| is_part(author) && is_part(name))
        && is_version(range.strip_prefix('^').or(range.strip_prefix(">=")).unwrap_or(range))
}
