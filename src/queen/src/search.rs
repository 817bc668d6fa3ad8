//! Finds project files, and the files that a project's scan and patterns name, in an order that is the same everywhere.
//!
//! The current folder is the empty path here, so that the paths in messages and traces have no `./`.

use std::cmp::Ordering;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use regex_lite::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::diagnostics::quoted;

pub const PREFERRED_NAME: &str = "project.queen";

/// What went wrong, as a whole sentence that names the path.
type Problem = String;

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn is_source(path: &Path) -> bool {
    has_extension(path, "ant")
}

/// The path by which the system knows `folder`.
pub fn openable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// The project of the current folder or of the nearest one above it, within a Git checkout if it is in one.
pub fn nearest() -> Result<Option<PathBuf>, Problem> {
    let current = env::current_dir().map_err(|error| format!("cannot find the current folder: {error}"))?;
    let mut folder = PathBuf::new();
    for _ in current.ancestors() {
        let found = project_in(&folder)?;
        if found.is_some() || folder.join(".git").exists() {
            return Ok(found);
        }
        folder.push("..");
    }
    Ok(None)
}

pub fn project_in(folder: &Path) -> Result<Option<PathBuf>, Problem> {
    let mut files = project_files(folder);
    if files.len() > 1 && !files.iter().any(|file| file.ends_with(PREFERRED_NAME)) {
        let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        return Err(format!("there are several projects in one folder ({}): name one of them", names.join(", ")));
    }
    files.sort_by_key(|file| file.ends_with(PREFERRED_NAME));
    Ok(files.pop())
}

fn project_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(openable(folder)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| folder.join(entry.file_name()));
    let mut files: Vec<_> = paths.filter(|path| has_extension(path, "queen") && path.is_file()).collect();
    files.sort();
    files
}

/// A path of a project file, which may have been written on Windows.
pub fn portable(text: &str) -> PathBuf {
    text.replace('\\', "/").into()
}

/// `folder/path`, without the `.` and `..` that can be dropped while it names the same file.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in folder.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() && joined.is_dir() && !joined.is_symlink() => {
                joined.pop();
            }
            _ => joined.push(component),
        }
    }
    joined
}

/// Matches whole relative paths, ignoring case. `*` stays within a folder and `**` crosses folders.
pub struct Pattern(Regex);

impl Pattern {
    /// For `ignore` and `exclude`, where `?` is only itself.
    pub fn ignoring(text: &str) -> Result<Pattern, Problem> {
        Pattern::new(&portable(text), r"\?")
    }

    fn new(pattern: &Path, question_mark: &str) -> Result<Pattern, Problem> {
        let parts: PathBuf = pattern.components().filter(|part| *part != Component::CurDir).collect();
        let escaped = regex_lite::escape(&parts.to_string_lossy().to_lowercase());
        let wildcards = escaped.replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*");
        let regex = Regex::new(&format!("(?s)^{}$", wildcards.replace(r"\?", question_mark)));
        regex.map(Pattern).map_err(|_| format!("the pattern {} is too long", quoted(&pattern.to_string_lossy())))
    }

    fn matches(&self, path: &Path) -> bool {
        self.0.is_match(&path.to_string_lossy().to_lowercase())
    }
}

/// The source files of the project in `folder`, relative to it.
pub fn scan(folder: &Path, ignored: &[Pattern]) -> Result<Vec<PathBuf>, Problem> {
    walk(folder, usize::MAX, |entry, relative| {
        let is_wanted = if entry.file_type().is_dir() {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            !matches!(&*name, "bin" | "obj") && !name.starts_with('.') && project_files(entry.path()).is_empty()
        } else {
            is_source(relative)
        };
        is_wanted && !ignored.iter().any(|pattern| pattern.matches(relative))
    })
}

/// The files that an `include`, `copy` or `embed` names, relative to `folder` unless the pattern is absolute.
pub fn expand(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
    let pattern = portable(pattern);
    let is_plain = |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?']);
    let mut base = PathBuf::new();
    for part in pattern.components().take_while(is_plain).filter(|part| *part != Component::CurDir) {
        let Some(name) = as_spelled_in(&folder.join(&base), part.as_ref()) else { return Ok(Vec::new()) };
        base.push(name);
    }
    let wild: PathBuf = pattern.components().skip_while(is_plain).collect();
    let start = folder.join(&base);
    let files = if !openable(&start).is_dir() {
        return Ok(Vec::from_iter((wild.as_os_str().is_empty() && start.is_file()).then_some(base)));
    } else if wild.as_os_str().is_empty() {
        walk(&start, usize::MAX, |_, _| true)?
    } else {
        let depth = if wild.to_string_lossy().contains("**") { usize::MAX } else { wild.components().count() };
        let wild = Pattern::new(&wild, "[^/]")?;
        walk(&start, depth, |entry, relative| entry.file_type().is_dir() || wild.matches(relative))?
    };
    Ok(files.into_iter().map(|file| base.join(file)).collect())
}

/// `name` if `folder` holds it, or else a name there that differs only in case.
fn as_spelled_in(folder: &Path, name: &Path) -> Option<PathBuf> {
    if folder.join(name).exists() {
        return Some(name.to_owned());
    }
    let wanted = name.to_string_lossy().to_lowercase();
    let names = fs::read_dir(openable(folder)).ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min().map(PathBuf::from)
}

/// The wanted files in the wanted folders under `folder`, relative to it. Links to folders are not followed.
fn walk(folder: &Path, depth: usize, is_wanted: impl Fn(&DirEntry, &Path) -> bool) -> Result<Vec<PathBuf>, Problem> {
    let root = openable(folder);
    let relative = |entry: &DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
    let entries = WalkDir::new(root).min_depth(1).max_depth(depth).sort_by(files_first).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| is_wanted(entry, &relative(entry))) {
        let entry = entry.map_err(|error| format!("cannot list the project's files: {error}"))?;
        if entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file() {
            files.push(relative(&entry));
        }
    }
    Ok(files)
}

/// Then by UTF-16 code unit.
fn files_first(left: &DirEntry, right: &DirEntry) -> Ordering {
    let [left_name, right_name] = [left, right].map(|entry| entry.file_name().to_string_lossy());
    let by_kind = left.file_type().is_dir().cmp(&right.file_type().is_dir());
    by_kind.then_with(|| left_name.encode_utf16().cmp(right_name.encode_utf16()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        folder
    }

    fn shown(files: Result<Vec<PathBuf>, Problem>) -> String {
        files.unwrap().iter().map(|file| file.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_scan_has_one_order_and_skips_what_is_not_the_projects() {
        let kept = ["Z.ant", "a.ANT", "😀.ant", "ｚ.ant", "B/x.ant", "B/a/x.ant", "a/x.ant"];
        let skipped = ["a.txt", "bin/x.ant", "a/obj/x.ant", ".git/x.ant", "inner/x.ant", "inner/inner.queen"];
        let folder = tree(&[&kept[..], &skipped].concat());
        std::os::unix::fs::symlink(".", folder.path().join("again")).unwrap();
        std::os::unix::fs::symlink("nowhere", folder.path().join(".#a.ant")).unwrap();
        assert_eq!(shown(scan(folder.path(), &[])), kept.join(" "));
    }

    #[test]
    fn ignoring_matches_whole_paths() {
        let folder = tree(&["a.ant", "É/a.ant", "É/old/a.ant"]);
        for (pattern, left) in [
            ("a.ant", "É/a.ant É/old/a.ant"),
            ("*.ant", "É/a.ant É/old/a.ant"),
            ("./é/", "a.ant"),
            ("old", "a.ant É/a.ant É/old/a.ant"),
            ("**/OLD", "a.ant É/a.ant"),
            (r"é\**.ant", "a.ant"),
            ("?.ant", "a.ant É/a.ant É/old/a.ant"),
            ("**/a.ant", ""),
        ] {
            assert_eq!(shown(scan(folder.path(), &[Pattern::ignoring(pattern).unwrap()])), left, "{pattern}");
        }
    }

    #[test]
    fn patterns_name_files_and_folders() {
        let folder = tree(&["p/é.txt", "p/[a].txt", "p/Data/b.txt", "p/Data/c/d.txt", "out.txt"]);
        for (pattern, files) in [
            ("?.TXT", "é.txt"),
            ("[a].*", "[a].txt"),
            ("data", "Data/b.txt Data/c/d.txt"),
            (r".\DATA\B.txt", "Data/b.txt"),
            ("*/*", "Data/b.txt"),
            ("data/**/*.txt", "Data/b.txt Data/c/d.txt"),
            ("../*.txt", "../out.txt"),
            ("é.txt/*", ""),
            ("none/**", ""),
        ] {
            assert_eq!(shown(expand(&folder.path().join("p"), pattern)), files, "{pattern}");
        }
    }
}
