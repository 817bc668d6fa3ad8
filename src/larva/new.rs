//! `larva new`: writes a project that builds as it is. Nothing is written if anything is in the way.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use larva_antril::source::Sources;
use larva_queen::{HEADER, quoted, search};

use crate::config::Config;
use crate::error::Error;
use crate::output::{self, Mode};

const LANGUAGE: &str = "Antril";

struct Template {
    name: &'static str,
    description: &'static str,
    kind: &'static str,
    file: &'static str,
    /// What its namespace holds.
    body: &'static str,
}

const TEMPLATES: [Template; 2] = [
    Template {
        name: "Console App",
        description: "a program that prints a greeting",
        kind: "exe",
        file: "Program.ant",
        body: r#"
    Main()
    {
        Console.WriteLine("Hello from Larva!");
    }
"#,
    },
    Template {
        name: "Library",
        description: "a library with one public class",
        kind: "library",
        file: "Greeter.ant",
        body: r#"
    public class Greeter
    {
        public static Greet(str name) : str
        {
            return $"Hello, {name}!";
        }
    }
"#,
    },
];

const BUILD: [(&str, &str); 5] =
    [("gc", "default"), ("backend", "llvm"), ("optimization", "3"), ("borrowcheck", "off"), ("unsafe", "allow")];

#[derive(Args)]
pub struct Arguments {
    /// Console-App or Library; without one, the templates are listed
    template: Option<String>,
    /// The project's name, and its folder's [default: that of the folder]
    name: Option<String>,
    /// The folder to write in [default: NAME, or else the current one]
    #[arg(short = 'o', value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// The language of the sources; Antril is the only one
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// List the templates
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true)]
    pack: Option<PathBuf>,
}

pub fn command(arguments: &Arguments) -> Result<(), Error> {
    if arguments.pack.is_some() {
        return Err(Error::unsupported("`larva new --pack`"));
    }
    let Some(wanted) = arguments.template.as_deref().filter(|_| !arguments.list) else {
        return output::print(listing().as_bytes());
    };
    let template = TEMPLATES.iter().find(|template| id(template.name).eq_ignore_ascii_case(&id(wanted)));
    let template = template
        .ok_or_else(|| Error::Failed(format!("there is no template {}\n{}", quoted(wanted), listing().trim_end())))?;
    if let Some(language) = arguments.lang.as_deref().filter(|language| !language.eq_ignore_ascii_case(LANGUAGE)) {
        return Err(Error::Failed(format!("there is no language {}: {LANGUAGE} is the only one", quoted(language))));
    }

    let given_name = arguments.name.as_deref().filter(|name| !matches!(*name, "" | "."));
    let folder = arguments.folder.clone().or(given_name.map(PathBuf::from)).unwrap_or_default();
    let name = identifier(&given_name.map_or_else(|| folder_name(&folder), |name| Ok(name.to_owned()))?);
    let project_file = format!("{name}.queen");
    let files = [
        (folder.join(&project_file), project_text(template, &name, &Config::load()?)),
        (folder.join(template.file), source_text(template, &name)),
    ];
    for (path, _) in &files {
        if path.is_dir() {
            return Err(Error::file(path, "a folder of this name is in the way"));
        } else if !arguments.force && path.symlink_metadata().is_ok() {
            return Err(Error::file(path, "the file exists already: --force replaces it"));
        }
    }
    files.iter().try_for_each(|(path, text)| output::write(path, text.as_bytes(), Mode::Data))?;

    let (folder, path) = (search::openable(&folder).display(), files[0].0.to_string_lossy());
    let made = format!("{folder}: {} in {LANGUAGE} ({project_file}, {})", template.name, template.file);
    output::print(format!("{made}\n  larva build {}\n", shlex::try_quote(&path).unwrap_or_default()).as_bytes())
}

fn listing() -> String {
    let lines = TEMPLATES.map(|template| format!("  {:<12} {}\n", id(template.name), template.description));
    format!("Templates (larva new TEMPLATE NAME):\n{}Languages:\n  {LANGUAGE}\n", lines.concat())
}

fn id(template_name: &str) -> String {
    template_name.replace(' ', "-")
}

fn folder_name(folder: &Path) -> Result<String, Error> {
    let whole = fs::canonicalize(search::openable(folder)).unwrap_or_else(|_| folder.to_owned());
    let name = whole.file_name().ok_or_else(|| Error::Usage("give the project a name".into()))?;
    Ok(name.to_string_lossy().into_owned())
}

fn identifier(name: &str) -> String {
    let prefix = if name.starts_with(char::is_numeric) { "_" } else { "" };
    format!("{prefix}{}", name.replace(|character: char| !character.is_alphanumeric(), "_"))
}

fn project_text(template: &Template, name: &str, config: &Config) -> String {
    let mut configured = config.settings();
    let standard = BUILD.map(|(key, value)| (key, configured.remove(key).unwrap_or_else(|| value.to_owned())));
    let build: Vec<_> = standard.into_iter().chain(configured).map(|(key, value)| format!("{key}: {value}")).collect();
    let proj = format!("name: {name},\n    type: {},\n    version: v1.0", template.kind);
    format!("{HEADER}\n\nchunk PROJ:\n    {proj}\n\nchunk BUILD:\n    {}\n", build.join(",\n    "))
}

/// A reserved word, or a name that the template itself uses, cannot name its namespace.
fn source_text(template: &Template, name: &str) -> String {
    let text = |namespace: &str| format!("import System;\n\ninto namespace {namespace}\n{{{}}}\n", template.body);
    let compiles = |text: &String| {
        let mut sources = Sources::default();
        sources.add(template.file, text.clone());
        larva_antril::check(sources, None).is_ok()
    };
    [text(name), text(&format!("{name}_"))].into_iter().find(compiles).unwrap_or_else(|| text("Project"))
}
