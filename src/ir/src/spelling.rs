//! How the text form spells names, strings and what has two spellings. The printer and the parser must agree on it.

use std::fmt::{self, Display, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{BinaryOp, Function, Group, Module, Name, Operand, Primitive, StructId, Type, TypeKind};

/// The attributes that stand for a property of their item. In quotes, such a name is a note like any other.
pub(crate) mod attribute {
    pub const INLINE: &str = "larva.inline";
    pub const NO_INLINE: &str = "larva.noinline";
    pub const RECEIVER: &str = "larva.receiver";
    pub const SOURCE: &str = "larva.source";
    pub const GENERATED: &str = "larva.generated";
    pub const MESSAGE: &str = "larva.message";
    pub const EXPORT: &str = "Larva.Export";
    pub const IMPORT: &str = "Larva.Import";
    pub const NATIVE_CALL: &str = "Larva.NativeCall";

    pub const CALLER_REGION: &str = "larva.caller_region";

    /// The note that `#[reflect(level)]` is short for.
    pub const REFLECT: &str = "larva.reflect";

    pub fn is_level(word: &str) -> bool {
        matches!(word, "none" | "layout" | "full")
    }

    #[rustfmt::skip]
    pub const ALL: [&str; 10] = [
        INLINE, NO_INLINE, RECEIVER, SOURCE, GENERATED, MESSAGE, EXPORT, IMPORT, NATIVE_CALL, CALLER_REGION,
    ];
}

pub(crate) fn primitive(word: &str) -> Option<Primitive> {
    Primitive::ALL.into_iter().find(|primitive| primitive.name() == word)
}

pub(crate) fn binary_op(word: &str) -> Option<BinaryOp> {
    BinaryOp::ALL.into_iter().find(|op| op.name() == word)
}

pub(crate) fn group(word: &str) -> Option<Group> {
    Group::ALL.into_iter().find(|group| group.name() == word)
}

/// Whether the word means something of its own somewhere that a name could stand.
#[rustfmt::skip]
pub(crate) fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "_" | "alloc" | "any" | "as" | "box" | "call" | "caught" | "classid" | "classid.end" | "const" | "copy"
            | "drop" | "filler" | "fn" | "free" | "from" | "gc" | "goto" | "if" | "impl" | "instances" | "intrinsic"
            | "is_null" | "let" | "method" | "move" | "mut" | "native" | "new" | "nop" | "param" | "program" | "raw"
            | "region_enter" | "region_exit" | "require" | "resume" | "rethrow" | "return" | "size" | "slot"
            | "static" | "struct" | "switch" | "throw" | "typeid" | "unreachable" | "unwrap" | "wrap" | "zeroed"
            | "Cast" | "FromObject" | "HandleCast" | "IsInstance" | "Len" | "Neg" | "Not" | "Offset" | "SizeOf"
            | "StorageDead" | "StorageLive" | "ToObject"
    ) || binary_op(word.strip_suffix("Overflows").unwrap_or(word)).is_some()
        || primitive(word).is_some()
        || group(word).is_some()
        
}

pub(crate) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$' | '`')
}

/// The length of the word that the text starts with: letters, joined by `.` and `::`, perhaps after `*::`.
pub(crate) fn word_length(text: &str) -> usize {
    let mut rest = text.strip_prefix("*::").unwrap_or(text);
    if !rest.starts_with(|first: char| is_letter(first) && !first.is_ascii_digit()) {
        return 0;
    }
    loop {
        rest = rest.trim_start_matches(is_letter);
        let joined = rest.strip_prefix("::").unwrap_or(rest).trim_start_matches('.');
        if !joined.starts_with(is_letter) {
            return text.len() - rest.len();
        }
        rest = joined;
    }
}

/// Where the first `.0` of a word starts, which after a global is a field.
pub(crate) fn first_field(word: &str) -> Option<usize> {
    word.as_bytes().windows(2).position(|pair| pair[0] == b'.' && pair[1].is_ascii_digit())
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && word_length(name) == name.len()
}

/// The name of an item or a type parameter: in quotes, unless it can be read as nothing else.
pub(crate) fn quoted(name: &str) -> impl Display {
    let is_local = name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    let is_open_operator = name.rsplit(['.', ':']).next() == Some("op");
    let is_plain = is_word(name) && first_field(name).is_none() && !is_local && !is_open_operator && !is_keyword(name);
    quoted_unless(is_plain, name)
}

/// A name in a position where no keyword stands: that of a field, an argument or a module.
pub(crate) fn label(name: &str) -> impl Display {
    quoted_unless(is_word(name), name)
}

pub(crate) fn requirement_name(name: &str) -> impl Display {
    let is_operator = BinaryOp::ALL.iter().any(|op| op.requirement() == name);
    let is_simple = is_word(name) && !name.contains(['.', ':']) && name != "op";
    quoted_unless(is_operator || is_simple, name)
}

pub(crate) fn attribute_name(name: &str) -> impl Display {
    quoted_unless(is_word(name) && !attribute::ALL.contains(&name), name)
}

fn quoted_unless(is_plain: bool, name: &str) -> impl Display {
    fmt::from_fn(move |f| if is_plain { f.write_str(name) } else { string(name.as_bytes()).fmt(f) })
}

pub(crate) fn string(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for chunk in bytes.utf8_chunks() {
            for letter in chunk.valid().chars() {
                if letter == '\'' { f.write_char(letter) } else { letter.escape_debug().fmt(f) }?;
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        f.write_char('"')
    })
}

/// Whether a comment with this text, after a `let`, names the local.
pub(crate) fn names_local(comment: &str) -> bool {
    is_word(comment)
}

/// The name of a field that the text leaves unnamed.
pub(crate) fn unnamed_field(index: usize) -> String {
    format!("_{index}")
}

impl Module {
    /// The slot that each name means: the first that has it.
    pub(crate) fn slots_by_name(&self) -> FxHashMap<(StructId, Name), u32> {
        let mut slots = FxHashMap::default();
        for (id, item) in self.structs.iter() {
            for (slot, index) in item.slots.iter().zip(0..) {
                slots.entry((id, slot.name.clone())).or_insert(index);
            }
        }
        slots
    }

    /// Which of the two casts `operand as to` means.
    pub(crate) fn is_handle_cast(&self, function: &Function, operand: &Operand, to: Type) -> bool {
        let is_struct_handle = |ty: Type| ty.handle_target().and_then(Type::as_struct).is_some();
        is_struct_handle(to) && self.operand_type(function, operand).is_some_and(is_struct_handle)
    }

    /// Whether zero is a value of the type, spelled `zeroed`. Otherwise it is only a `filler`.
    pub(crate) fn is_zeroable(&self, ty: Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        // A value that contains itself has no end. It is refused when it is laid out.
        while let Some(ty) = pending.pop().filter(|_| seen.len() < crate::verify::MAX_TYPE_NODES as usize) {
            match ty.kind() {
                TypeKind::Pointer(kind, _) if !kind.is_raw() => return false,
                TypeKind::Function(..) => return false,
                TypeKind::InlineArray(element, _) => pending.push(element),
                TypeKind::Struct(..) if seen.insert(ty) => pending.extend(self.field_types(ty)),
                _ => {}
            }
        }
        true
    }
}
