//! An interface as bytes: a first line with the versions of the format and of the compiler, and the length and checksum
//! of the rest; then one line for each record, with tabs between its fields. A partial link puts several interfaces one
//! after another.

use larva_ir::{EntryStyle, Primitive};

use super::{Answer, Entry, Implementation, Initializer, Interface, Item, Kind, Needs, Role};

const MAGIC: &str = "larva-interface";
const VERSION: &str = "2";

/// Objects share the types of System, whose private parts may change with any release.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

const KINDS: [(Kind, &str); 4] =
    [(Kind::Type, "type"), (Kind::Global, "global"), (Kind::Function, "function"), (Kind::Root, "root")];
const ROLES: [(Role, &str); 4] =
    [(Role::Internal, "internal"), (Role::Export, "export"), (Role::Import, "import"), (Role::LinkOnce, "linkonce")];
const STYLES: [(EntryStyle, &str); 2] = [(EntryStyle::Program, "program"), (EntryStyle::Calculation, "calculation")];
const IS_DECLARED: [(bool, &str); 2] = [(true, "declared"), (false, "possible")];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FormatError {
    #[error("its interface has version {0}, and this larva reads version {VERSION}: rebuild it")]
    Version(u32),
    #[error("it was compiled by larva {0}, and this is larva {RELEASE}: rebuild it")]
    Release(String),
    #[error("its interface is damaged: rebuild it")]
    Damaged,
}

fn word<T: PartialEq>(words: &[(T, &'static str)], value: T) -> &'static str {
    words.iter().find(|(known, _)| *known == value).expect("every value has a word").1
}

fn value<T: Copy>(words: &[(T, &str)], word: &str) -> Option<T> {
    words.iter().find(|(_, known)| *known == word).map(|&(value, _)| value)
}

fn primitive_names(primitives: &[Primitive]) -> String {
    primitives.iter().map(|it| it.name()).collect::<Vec<_>>().join(" ")
}

fn primitives(names: &str) -> Option<Vec<Primitive>> {
    names.split_terminator(' ').map(|name| Primitive::ALL.into_iter().find(|it| it.name() == name)).collect()
}

fn checksum(records: &str) -> String {
    blake3::hash(records.as_bytes()).to_hex()[..16].to_owned()
}

impl Interface {
    /// Control characters come back from [`read`] as escapes. No symbol has one.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut records = String::new();
        let mut record = |fields: &[&str]| {
            for (position, field) in fields.iter().enumerate() {
                for letter in field.chars() {
                    if letter.is_control() { records.extend(letter.escape_default()) } else { records.push(letter) }
                }
                records.push(if position + 1 == fields.len() { '\n' } else { '\t' });
            }
        };
        for item in &self.items {
            record(&[word(&ROLES, item.role), word(&KINDS, item.kind), &item.name, &item.declaration]);
            item.fields.iter().for_each(|name| record(&["field", name]));
        }
        self.answers.iter().for_each(|it| record(&["answer", &it.subject, &it.question, &it.answer]));
        self.implementations.iter().for_each(|it| record(&["impl", &it.requirement, &it.function]));
        self.assumed.iter().for_each(|name| record(&["assumes", name]));
        self.domains.iter().for_each(|mode| record(&["gc", mode.name()]));
        self.initializers.iter().for_each(|it| record(&["initializer", &it.name, &it.symbol]));
        for it in &self.entries {
            let (parameters, result) = (primitive_names(&it.parameters), primitive_names(it.result.as_slice()));
            let (standing, style) = (word(&IS_DECLARED, it.is_declared), word(&STYLES, it.style));
            record(&["entry", standing, style, &it.name, &it.symbol, &parameters, &result]);
            if let Some(needs) = &it.needs {
                record(&["needs"]);
                needs.assumed.iter().for_each(|name| record(&["needs", "assumes", name]));
                needs.initializers.iter().for_each(|name| record(&["needs", "initializer", name]));
            }
        }
        format!("{MAGIC} {VERSION} {RELEASE} {} {}\n{records}", records.len(), checksum(&records)).into_bytes()
    }

    fn add_record(&mut self, line: &str) -> Option<()> {
        match *line.split('\t').collect::<Vec<_>>() {
            ["answer", subject, question, answer] => {
                self.answers.push(Answer { subject: subject.into(), question: question.into(), answer: answer.into() });
            }
            ["field", name] => self.items.last_mut()?.fields.push(name.into()),
            ["impl", requirement, function] => {
                self.implementations
                    .push(Implementation { requirement: requirement.into(), function: function.into() });
            }
            ["assumes", name] => self.assumed.push(name.into()),
            ["gc", mode] => self.domains.push(larva_ir::Mode::from_name(mode)?),
            ["initializer", name, symbol] => {
                self.initializers.push(Initializer { name: name.into(), symbol: symbol.into() })
            }
            ["needs"] => self.entries.last_mut()?.needs = Some(Needs::default()),
            ["needs", "assumes", name] => self.entries.last_mut()?.needs.as_mut()?.assumed.push(name.into()),
            ["needs", "initializer", name] => self.entries.last_mut()?.needs.as_mut()?.initializers.push(name.into()),
            ["entry", standing, style, name, symbol, parameters, result] => self.entries.push(Entry {
                name: name.into(),
                symbol: symbol.into(),
                parameters: primitives(parameters).filter(|it| it.len() <= larva_abi::entry::MAX_ARGUMENTS)?,
                result: primitives(result)?.pop(),
                style: value(&STYLES, style)?,
                is_declared: value(&IS_DECLARED, standing)?,
                needs: None,
            }),
            [role, kind, name, declaration] => self.items.push(Item {
                kind: value(&KINDS, kind)?,
                role: value(&ROLES, role)?,
                name: name.into(),
                declaration: declaration.into(),
                fields: Vec::new(),
            }),
            _ => return None,
        }
        Some(())
    }
}

/// The interfaces in the contents of [`larva_abi::INTERFACE_SECTION`]: at least one.
pub fn read(section: &[u8]) -> Result<Vec<Interface>, FormatError> {
    let mut rest = str::from_utf8(section).map_err(|_| FormatError::Damaged)?;
    let mut interfaces = Vec::new();
    while interfaces.is_empty() || !rest.is_empty() {
        let (header, after) = rest.split_once('\n').ok_or(FormatError::Damaged)?;
        let (records, after) = match *header.split(' ').collect::<Vec<_>>() {
            [MAGIC, VERSION, RELEASE, length, sum] => {
                let parts = length.parse().ok().and_then(|length| after.split_at_checked(length));
                parts.filter(|(records, _)| checksum(records) == sum).ok_or(FormatError::Damaged)?
            }
            [MAGIC, VERSION, release, _, _] => return Err(FormatError::Release(release.escape_debug().to_string())),
            [MAGIC, version, ..] if version != VERSION => {
                return Err(version.parse().map_or(FormatError::Damaged, FormatError::Version));
            }
            _ => return Err(FormatError::Damaged),
        };
        let mut interface = Interface::default();
        records.lines().try_for_each(|line| interface.add_record(line)).ok_or(FormatError::Damaged)?;
        interfaces.push(interface);
        rest = after.trim_start_matches('\0');
    }
    Ok(interfaces)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Interface {
        let (name, symbol) = (String::from("m::é f"), String::from("larva.m::é f"));
        Interface {
            items: vec![Item {
                kind: Kind::Function,
                role: Role::Internal,
                name: name.clone(),
                declaration: "".into(),
                fields: vec!["x".into()],
            }],
            answers: vec![Answer { subject: "m::A".into(), question: "m::A.f".into(), answer: "".into() }],
            initializers: vec![Initializer { name: name.clone(), symbol: symbol.clone() }],
            implementations: vec![Implementation { requirement: "new() -> m::A".into(), function: "".into() }],
            domains: vec![larva_ir::Mode::Counting],
            assumed: vec!["n::v1".into()],
            entries: vec![Entry {
                name,
                symbol,
                parameters: vec![Primitive::Bool, Primitive::U16],
                result: None,
                style: EntryStyle::Calculation,
                is_declared: false,
                needs: Some(Needs { assumed: vec!["n::v1".into()], initializers: vec!["n::i".into()] }),
            }],
        }
    }

    #[test]
    fn interfaces_are_read_as_they_were_written() {
        let bytes = [sample().to_bytes(), vec![0; 3], Interface::default().to_bytes()].concat();
        assert_eq!(read(&bytes), Ok(vec![sample(), Interface::default()]));
    }

    #[test]
    fn a_name_cannot_end_its_field() {
        let mut interface = sample();
        interface.items[0].name = "m::a\tb\n".into();
        assert_eq!(read(&interface.to_bytes()).unwrap()[0].items[0].name, r"m::a\tb\n");
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_noticed() {
        let bytes = sample().to_bytes();
        for position in 0..bytes.len() {
            assert_eq!(read(&bytes[..position]), Err(FormatError::Damaged));
            let mut changed = bytes.clone();
            changed[position] ^= 1;
            assert!(read(&changed).is_err(), "byte {position}");
        }
        assert_eq!(read(b"larva-interface 3 whatever\n"), Err(FormatError::Version(3)));
        assert_eq!(read(b"larva-interface 2 0.0.1 0 0\n"), Err(FormatError::Release("0.0.1".into())));
    }
}
