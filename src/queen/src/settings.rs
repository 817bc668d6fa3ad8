//! The settings that both a BUILD chunk and the configuration can hold: their values, and which of them we act on.

use std::collections::BTreeMap;

use crate::diagnostics::{Severity, quoted};

/// By key. Every value has passed [`Key::check`].
pub type Settings = BTreeMap<&'static str, String>;

pub struct Key {
    pub name: &'static str,
    /// Empty if any name will do.
    values: &'static [&'static str],
}

const LEVELS: &[&str] = &["0", "1", "2", "3"];
pub const TARGETS: [&str; 8] =
    ["native", "linux-x64", "linux-arm64", "windows-x64", "macos-x64", "macos-arm64", "wasm", "wasm-llvm"];

/// In the order in which `larva config` lists them.
pub const KEYS: &[Key] = &[
    Key { name: "gc", values: &["default", "tracing", "manual", "refcount", "arena", "custom"] },
    Key { name: "backend", values: &["llvm", "cranelift", "x64", "vm"] },
    Key { name: "target", values: &TARGETS },
    Key { name: "optimization", values: LEVELS },
    Key { name: "cpu", values: &[] },
    Key { name: "reflection", values: &["none", "layout", "full"] },
    Key { name: "borrowcheck", values: &["enforce", "warn", "off"] },
    Key { name: "unsafe", values: &["allow", "deny"] },
    Key { name: "generics", values: &["shared", "specialize"] },
    Key { name: "access.default", values: &["public", "private", "internal", "friendly", "inherited", "file"] },
];

/// The LLVM level of what a project depends on, in a Cranelift build. Only BUILD holds it.
pub const DEPENDENCY_LEVEL: Key = Key { name: "optimization.dependencies", values: LEVELS };

impl Key {
    pub fn check(&self, value: &str) -> Result<(), String> {
        if !self.values.is_empty() {
            return one_of(self.name, self.values, value);
        }
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
            let name = self.name;
            return Err(format!("`{name}` is generic, native or a name such as x86-64-v3, not {}", quoted(value)));
        }
        Ok(())
    }
}

pub fn one_of(key: &str, values: &[&str], value: &str) -> Result<(), String> {
    if values.contains(&value) {
        return Ok(());
    }
    Err(format!("`{key}` is one of {}, not {}", values.join(", "), quoted(value)))
}

/// Says so if we do not act on a setting. It is an error if going on without it would make another program.
pub fn objection(key: &str, value: &str) -> Option<(Severity, String)> {
    let (severity, advice) = match (key, value) {
        ("gc", "default" | "tracing" | "manual" | "refcount" | "arena") | ("generics", "specialize") => return None,
        ("gc", _) => (Severity::Error, "use `default`, `refcount`, `arena` or `manual`"),
        ("access.default", _) => (Severity::Warning, "mark members with an access word or a label such as `public:`"),
        ("backend", "vm") => (Severity::Warning, "there is no bytecode and LLVM is used, so use `llvm` or `cranelift`"),

        ("reflection", _) => (Severity::Warning, "programs have no reflection, so remove it"),
        ("generics", _) => (Severity::Warning, "generics are always specialized, so use `specialize`"),
        _ => return None,
    };
    let verdict = if severity == Severity::Error { "is not supported yet" } else { "has no effect" };
    Some((severity, format!("`{key}: {value}` {verdict}: {advice}")))
}
