//! The types and the values of arguments and results, as Antril and C spell them.

use super::MAX_VALUE_BYTES;
use super::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    Bool,
    Enum,
    Pointer,
    Node,
    Array,
    /// Of a handle and a number.
    Tuple,
    Record,
    Grid,
    /// By its position among the batch's values.
    Value(usize),
}

pub const SCALARS: [Kind; 15] = {
    use Kind::*;
    let [f32, f64] = [Float(4), Float(8)];
    [
        Signed(1),
        Signed(2),
        Signed(4),
        Signed(8),
        Unsigned(1),
        Unsigned(2),
        Unsigned(4),
        Unsigned(8),
        f32,
        f64,
        f32,
        f64,
        Bool,
        Enum,
        Pointer,
    ]
};

/// C has none of these.
pub const WIDE: [Kind; 7] = {
    use Kind::*;
    [Signed(16), Unsigned(16), Signed(32), Unsigned(32), Float(2), Float(16), Float(32)]
};

impl Kind {
    /// Of a scalar or a handle.
    pub fn bytes(self) -> usize {
        match self {
            Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes) => bytes,
            Self::Bool => 1,
            Self::Enum => 2,
            _ => 8,
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Signed(bytes) => format!("i{}", 8 * bytes),
            Self::Unsigned(bytes) => format!("u{}", 8 * bytes),
            Self::Float(bytes) => format!("f{}", 8 * bytes),
            Self::Bool => "bool".into(),
            Self::Enum => "Shade".into(),
            Self::Pointer => "u8*".into(),
            Self::Node => "Node".into(),
            Self::Array => "i64[]".into(),
            Self::Tuple => "(str, f64)".into(),
            Self::Record => "Entry".into(),
            Self::Grid => "i64[,]".into(),
            Self::Value(index) => format!("V{index}"),
        }
    }

    /// The type as which C receives it: a small integer must have been extended to 32 bits.
    pub fn c_received(self) -> &'static str {
        match self {
            Self::Float(4) => "float",
            Self::Float(_) => "double",
            _ if self.bytes() == 8 => "int64_t",
            _ => "int32_t",
        }
    }

    /// The type as which C sends it: a whole register, so that the bits above a small integer can be dirty.
    pub fn c_sent(self) -> &'static str {
        if matches!(self, Self::Float(_)) { self.c_received() } else { "int64_t" }
    }

    /// The thing of this kind that the `i64` expression `bits` stands for.
    pub fn make(self, bits: &str) -> String {
        match self {
            // These fill every word.
            Self::Signed(16..) | Self::Unsigned(16..) => {
                format!("({0})(i64)({bits}) * ({0}.MaxValue / 7)", self.name())
            }
            Self::Float(2 | 16..) => format!("({})(i16)({bits}) / 7", self.name()),
            Self::Tuple => format!("(((i64)({bits})).ToString(), (f64)(i64)({bits}))"),
            Self::Record => format!("new Entry([{bits}], (i8)({bits}))"),
            Self::Grid => format!("Grid({bits})"),
            Self::Float(_) => format!("({})(i16)({bits}) / 4", self.name()),
            Self::Bool => format!("({bits}) < 0"),
            Self::Node => format!("new Node({bits})"),
            Self::Array => format!("[{bits}]"),
            Self::Value(index) => format!("Make{index}({bits})"),
            _ => format!("({})({bits})", self.name()),
        }
    }

    /// Whether `thing` is what [`Self::make`] gives.
    pub fn test(self, thing: &str, bits: &str) -> String {
        match self {
            Self::Node => format!("({thing}.Number == {bits})"),
            Self::Array => format!("({thing}[0] == {bits})"),
            Self::Grid => format!("({thing}[1, 0] == {bits})"),
            Self::Value(index) => format!("Is{index}({thing}, {bits})"),
            _ => format!("({thing} == ({}))", self.make(bits)),
        }
    }

    /// The number that a scalar made of `bits` is, as both languages spell it.
    pub fn number(self, bits: i64) -> String {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Float(_) => format!("{:?}", f64::from(bits as i16) / 4.0),
            Self::Bool => u8::from(bits < 0).to_string(),
            Self::Unsigned(_) => (((bits as u64) << unused >> unused) as i64).to_string(),
            _ => (bits << unused >> unused).to_string(),
        }
    }
}

/// An argument or a result.
#[derive(Clone, Copy)]
pub struct Datum {
    pub kind: Kind,
    /// For an optional, whether it is present.
    pub optional: Option<bool>,
    pub bits: i64,
}

impl Datum {
    pub fn type_name(self) -> String {
        self.kind.name() + if self.optional.is_some() { "?" } else { "" }
    }

    pub fn make(self) -> String {
        if self.optional == Some(false) { "null".into() } else { self.kind.make(&format!("salt + {}", self.bits)) }
    }

    pub fn test(self, name: &str) -> String {
        let number = if SCALARS.contains(&self.kind) { self.kind.number(self.bits) } else { String::new() };
        match (self.optional, self.kind) {
            (Some(false), _) => format!("({name} == null)"),
            (Some(true), kind) => Self { optional: None, ..self }.test(&format!("(({}){name})", kind.name())),
            (None, Kind::Float(4 | 8)) => format!("({name} == {number})"),
            (None, Kind::Bool) => format!("(({name} ? 1 : 0) == {number})"),
            (None, kind) if SCALARS.contains(&kind) => format!("((i64){name} == {number})"),
            (None, kind) => kind.test(name, &self.bits.to_string()),
        }
    }

    pub fn c_expected(self) -> String {
        format!("({}){}", self.kind.c_received(), self.kind.number(self.bits))
    }

    pub fn c_sent(self) -> String {
        match self.kind {
            Kind::Float(_) => self.c_expected(),
            Kind::Bool => (self.bits & !0xff | i64::from(self.bits < 0)).to_string(),
            _ => self.bits.to_string(),
        }
    }
}

/// Declares a value of exactly this size, with the functions that make and test one.
fn value(index: usize, size: usize, has_handles: bool, random: &mut Random) -> String {
    let handles = [Kind::Node, Kind::Array].repeat(if has_handles { 3 } else { 0 });
    let mut kinds: Vec<_> = SCALARS.iter().chain(&WIDE).chain(&handles).copied().collect();
    kinds.retain(|kind| size.is_multiple_of(kind.bytes()));
    let (mut fields, mut make, mut test, mut end) = (String::new(), String::new(), String::new(), 0usize);
    for field in 0..12 {
        let kind = if has_handles && field == 0 { random.pick(&handles) } else { random.pick(&kinds) };
        let next = end.next_multiple_of(kind.bytes().min(16)) + kind.bytes();
        if next <= size {
            let bits = format!("bits * {}", 2 * field + 3);
            fields += &format!("{} F{field}; ", kind.name());
            make += &format!("v.F{field} = {}; ", kind.make(&bits));
            test += &format!(" && {}", kind.test(&format!("v.F{field}"), &bits));
            end = next;
        }
    }
    if end < size {
        fields += &format!("fixed u8[{}] Rest;", size - end);
        make += "loop (i32 i = 0..v.Rest.Length) v.Rest[i] = (u8)(bits + i);";
        test += "; loop (i32 i = 0..v.Rest.Length) ok = ok && v.Rest[i] == (u8)(bits + i)";
    }
    format!(
        "value V{index} {{ public: {fields} }}\n\
         unsafe Make{index}(i64 bits) : V{index} {{ V{index} v = new V{index}(); {make} return v; }}\n\
         unsafe Is{index}(V{index} v, i64 bits) : bool {{ bool ok = sizeof(V{index}) == {size}{test}; return ok; }}\n"
    )
}

/// One value of every size, and more of those sizes that may travel in registers or hold handles.
pub fn values(random: &mut Random) -> Vec<String> {
    let plain = (1..=MAX_VALUE_BYTES).chain((2..=32).step_by(2).cycle().take(48)).map(|size| (size, false));
    let with_handles = (8..=MAX_VALUE_BYTES).step_by(8).chain([8, 16, 16, 24, 32]).cycle().take(68);
    let shapes = plain.chain(with_handles.map(|size| (size, true))).enumerate();
    shapes.map(|(index, (size, has_handles))| value(index, size, has_handles, random)).collect()
}
