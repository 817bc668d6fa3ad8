//! The user's default settings, and `larva config`.
//!
//! The file is one JSON object. It is replaced whole or not at all, keys that we do not know stay in it, and a file that
//! we cannot understand is never written.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use larva_queen::settings::{self, KEYS, Settings};
use larva_queen::{Severity, quoted, search};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::output::{self, Mode};

/// A file without this key is in format 1, as are those of every Larva so far.
const FORMAT_KEY: &str = "format";
const MAX_FILE_SIZE: u64 = 1 << 20;

/// Kept for the commands that will read them.
const PACKAGE_KEYS: [&str; 3] = ["hive.provider", "languages.provider", APPENDING_KEY];
const APPENDING_KEY: &str = "languages.trust";

#[derive(Args)]
pub struct Arguments {
    /// The setting to show or change; without one, all are listed
    key: Option<String>,
    /// Its new value
    value: Option<String>,
    /// Remove the setting
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
}

#[derive(Default)]
pub struct Config {
    pub path: PathBuf,
    entries: Map<String, Value>,
}

pub fn command(arguments: &Arguments) -> Result<(), Error> {
    let path = location().ok_or_else(|| Error::Failed("there is no home folder: set LARVA_CONFIG to a file".into()))?;
    let Some(key) = arguments.key.as_deref() else {
        return output::print(Config::open(path)?.listing().as_bytes());
    };
    if !keys().any(|known| known == key) {
        let known = keys().collect::<Vec<_>>().join(", ");
        return Err(Error::Failed(format!("there is no setting {}: the keys are {known}", quoted(key))));
    }
    let line = match &arguments.value {
        Some(value) => {
            check(key, value).map_err(Error::Failed)?;
            let config = change(path, |config| config.set(key, value))?;
            warn_if_unused(key, value);
            config.line(key, "")
        }
        None if arguments.unset => change(path, |config| drop(config.entries.remove(key)))?.line(key, ""),
        None => format!("{}\n", Config::open(path)?.get(key).or(built_in(key)).unwrap_or("-")),
    };
    output::print(line.as_bytes())
}

impl Config {
    pub fn load() -> Result<Config, Error> {
        location().map_or_else(|| Ok(Config::default()), Config::open)
    }

    fn open(path: PathBuf) -> Result<Config, Error> {
        let config = Config::read(path)?.checked()?;
        for key in config.entries.keys().filter(|key| *key != FORMAT_KEY && !keys().any(|known| known == *key)) {
            let problem = format!("{} is no setting, and has no effect: `larva config` lists the keys", quoted(key));
            output::print_to_stderr(&format!("larva: {}: warning: {problem}\n", config.path.display()));
        }
        Ok(config)
    }

    /// Those that a BUILD chunk could hold too.
    pub fn settings(&self) -> Settings {
        KEYS.iter().filter_map(|key| Some((key.name, self.get(key.name)?.to_owned()))).collect()
    }

    fn read(path: PathBuf) -> Result<Config, Error> {
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)) {
            Ok(size) if size as u64 > MAX_FILE_SIZE => return Err(damaged(&path, "it has more than 1 MiB")),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Err(Error::io(&path, "read the configuration", &error));
            }
            _ => {}
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let entries = if json.is_empty() { Ok(Map::new()) } else { serde_json::from_slice(json) };
        let entries = entries.map_err(|error| damaged(&path, &error.to_string()))?;
        if let Some(format) = entries.get(FORMAT_KEY).filter(|&format| format != "1") {
            let problem = format!("the configuration is in format {format}, and this larva reads only format \"1\"");
            return Err(Error::file(&path, problem));
        }
        if let Some(key) = keys().find(|&key| entries.get(key).is_some_and(|value| !value.is_string())) {
            return Err(damaged(&path, &format!("the value of `{key}` must be a string, in quotes")));
        }
        Ok(Config { path, entries })
    }

    fn checked(self) -> Result<Config, Error> {
        let mut values = keys().filter_map(|key| Some((key, self.get(key)?)));
        values.try_for_each(|(key, value)| check(key, value)).map_err(|problem| damaged(&self.path, &problem))?;
        drop(values);
        Ok(self)
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key)?.as_str()
    }

    fn set(&mut self, key: &str, value: &str) {
        let value = match self.get(key).filter(|_| key == APPENDING_KEY) {
            Some(old) if old.split(',').any(|known| known == value) => return,
            Some(old) => format!("{old},{value}"),
            None => value.to_owned(),
        };
        self.entries.insert(key.to_owned(), value.into());
    }

    fn listing(&self) -> String {
        let lines: String = keys().map(|key| self.line(key, "   (the language's / larva's own)")).collect();
        format!("# {}\n{lines}", self.path.display())
    }

    fn line(&self, key: &str, note_if_unset: &str) -> String {
        match (self.get(key), built_in(key)) {
            (Some(value), _) => format!("{key}: {value}\n"),
            (None, Some(value)) => format!("{key}: {value}   (built in)\n"),
            (None, None) => format!("{key}: -{note_if_unset}\n"),
        }
    }
}

fn change(path: PathBuf, edit: impl FnOnce(&mut Config)) -> Result<Config, Error> {
    if path.exists() && !path.is_file() {
        return Err(Error::file(&path, "a setting cannot be saved here: set LARVA_CONFIG to an ordinary file"));
    }
    let _lock = lock_folder_of(&path).map_err(|error| Error::io(&path, "write it", &error))?;
    let mut config = Config::read(path)?;
    let before = config.entries.clone();
    edit(&mut config);
    let config = config.checked()?;
    if config.entries != before {
        let path = &config.path;
        let permissions = fs::metadata(path).ok().map(|old| old.permissions());
        output::write(path, format!("{:#}\n", Value::from(config.entries.clone())).as_bytes(), Mode::Data)?;
        if let Some(permissions) = permissions {
            fs::set_permissions(path, permissions).map_err(|error| Error::io(path, "keep its permissions", &error))?;
        }
    }
    Ok(config)
}

/// Two changes at once must both last. The file itself cannot hold the lock, since it is replaced.
fn lock_folder_of(path: &Path) -> io::Result<File> {
    let folder = search::openable(path.parent().unwrap_or(path));
    fs::create_dir_all(folder)?;
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

fn location() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = || variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")));
    variable("LARVA_CONFIG").or_else(|| Some(folder()?.join("larva/defaults.json")))
}

fn keys() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|key| key.name).chain(PACKAGE_KEYS)
}

fn built_in(key: &str) -> Option<&'static str> {
    (key == "borrowcheck").then_some("off")
}

fn check(key: &str, value: &str) -> Result<(), String> {
    let is_base64 = || value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=, ".contains(&byte));
    match KEYS.iter().find(|known| known.name == key) {
        Some(key) => key.check(value),
        None if value.trim().is_empty() || value.contains(char::is_control) => {
            Err(format!("`{key}` takes one line of text, not {}", quoted(value)))
        }
        None if key == APPENDING_KEY && !is_base64() => Err(format!("`{key}` takes a public key in base64")),
        None => Ok(()),
    }
}

fn warn_if_unused(key: &str, value: &str) {
    let warning = match settings::objection(key, value) {
        Some((Severity::Error, message)) => format!("builds that use this setting will be refused. {message}"),
        Some((Severity::Warning, message)) => message,
        None if PACKAGE_KEYS.contains(&key) => format!(
            "`{key}` has no effect: there are no packages or language packs yet, so share a library as a `proj` of DEPS"
        ),
        None => return,
    };
    output::print_to_stderr(&format!("larva: warning: {warning}\n"));
}

fn damaged(path: &Path, problem: &str) -> Error {
    Error::file(path, format!("the configuration is damaged ({problem}): correct the file or delete it"))
}
