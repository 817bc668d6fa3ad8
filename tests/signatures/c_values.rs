//! Values cross to C and back by value, which Larva IR allows and Antril does not.
//!
//! The IR becomes a shared library, whose header gives C the structs. Only C makes and checks a datum, through its
//! address, so a value that the IR sends and receives in the same wrong way is still noticed.

use larva_campaign::machine::Machine;

use super::random::Random;
use super::{Batch, C_PRELUDE, MAX_ARGUMENTS, MAX_VALUE_BYTES, list};

/// Each in IR and in C, with its size.
const SCALARS: [(&str, &str, usize); 11] = [
    ("bool", "bool", 1),
    ("i8", "int8_t", 1),
    ("u8", "uint8_t", 1),
    ("i16", "int16_t", 2),
    ("u32", "uint32_t", 4),
    ("i64", "int64_t", 8),
    ("*mut u8", "uint8_t *", 8),
    ("f32", "float", 4),
    ("f64", "double", 8),
    ("f32", "float", 4),
    ("f64", "double", 8),
];
const VALUE_COUNT: usize = 150;
/// For another target all becomes one executable, and the library only gives the header.
const ENTRY: &str = "[Larva.Import(\"\")] fn c_main() -> i32;
export fn main() -> () { let _1: i32; bb0: { _1 = c_main() -> bb1; } bb1: { return; } }
";

struct Type {
    in_ir: String,
    in_c: String,
    size: usize,
    alignment: usize,
    declaration: String,
    /// The way from a datum to each of its scalars in C, with that scalar's position in [`SCALARS`].
    leaves: Vec<(String, usize)>,
}

fn types(random: &mut Random) -> Vec<Type> {
    let scalar = |(index, &(in_ir, in_c, size)): (usize, &(&str, &str, usize))| {
        let (declaration, leaves) = (String::new(), vec![(String::new(), index)]);
        Type { in_ir: in_ir.into(), in_c: in_c.into(), size, alignment: size, declaration, leaves }
    };
    let mut types: Vec<_> = SCALARS.iter().enumerate().map(scalar).collect();
    while types.len() < VALUE_COUNT {
        // Most may travel in registers, where the rules are intricate.
        let limit =
            if random.below(4) == 0 { 1 + random.below(MAX_VALUE_BYTES) } else { random.pick(&[8, 12, 16, 16]) };
        types.extend(value(&types, limit, random));
    }
    types
}

/// A struct of at most `limit` bytes.
fn value(earlier: &[Type], limit: usize, random: &mut Random) -> Option<Type> {
    let (mut fields, mut leaves, mut end, mut alignment) = (Vec::new(), Vec::new(), 0usize, 1);
    for index in 0..1 + random.below(limit / 2 + 1) {
        let choices = if random.below(5) == 0 { earlier.len() } else { SCALARS.len() };
        let field = &earlier[random.below(choices)];
        let length = (random.below(5) == 0).then(|| 1 + random.below(limit.div_ceil(field.size)));
        let next = end.next_multiple_of(field.alignment) + field.size * length.unwrap_or(1);
        if next.next_multiple_of(alignment.max(field.alignment)) > limit {
            continue;
        }
        (end, alignment) = (next, alignment.max(field.alignment));
        let ty = length.map_or(field.in_ir.clone(), |length| format!("[{}; {length}]", field.in_ir));
        fields.push(format!("f{index}: {ty}"));
        for element in 0..length.unwrap_or(1) {
            let element = length.map_or(String::new(), |_| format!("[{element}]"));
            leaves.extend(field.leaves.iter().map(|(path, scalar)| (format!(".f{index}{element}{path}"), *scalar)));
        }
    }
    let name = format!("V{}", earlier.len());
    (end > 0).then(|| Type {
        declaration: format!("struct {name} {{ {} }}\n", fields.join(", ")),
        in_c: format!("struct calls_{name}"),
        in_ir: name,
        size: end.next_multiple_of(alignment),
        alignment,
        leaves,
    })
}

impl Type {
    /// Both take a datum's address and its seed, of which the signature's number is the hundreds.
    fn helpers_in_c(&self, index: usize) -> String {
        let leaves = self.leaves.iter().zip(1..).map(|((path, scalar), salt)| {
            (format!("(*v){path}"), format!("({})number(seed, {salt})", SCALARS[*scalar].1))
        });
        let make: String = leaves.clone().map(|(place, value)| format!("{place} = {value}; ")).collect();
        let test: String = leaves.map(|(place, value)| format!(" && {place} == {value}")).collect();
        let Self { in_c, size, .. } = self;
        format!(
            "void make{index}({in_c} *v, int seed) {{ {make}}}\n\
             void check{index}({in_c} *v, int seed) {{ expect(sizeof *v == {size}{test}, seed / 100); }}\n"
        )
    }

    fn helpers_in_ir(&self, index: usize) -> String {
        let import = |name| format!("[Larva.Import(\"\")] fn {name}{index}(_1: *mut {}, _2: i32) -> ();\n", self.in_ir);
        import("make") + &import("check")
    }
}

/// The positions of its result's type and then of its arguments', so that each has the number of its local in IR.
struct Signature<'a> {
    id: usize,
    data: Vec<(usize, &'a Type)>,
}

impl Signature<'_> {
    fn in_ir(&self) -> String {
        let (id, count) = (self.id, self.data.len());
        let typed = |(local, (_, ty)): (usize, &(usize, &Type))| format!("_{local}: {}", ty.in_ir);
        let head = format!("({}) -> {}", list(self.data.iter().enumerate().skip(1).map(typed)), self.data[0].1.in_ir);
        // A caller has no result, so its data start at the local 1.
        let body = |first: usize, steps: Vec<String>| {
            let own = self.data.iter().enumerate().map(|(at, datum)| typed((first + at, datum)));
            let own: String =
                own.take(if first == 0 { 1 } else { count }).map(|it| format!("let mut {it}; ")).collect();
            let address = |(at, (_, ty)): (usize, &(usize, &Type))| {
                format!("let mut _{}: *mut {}; ", first + count + at, ty.in_ir)
            };
            let addresses: String = self.data.iter().enumerate().map(address).collect();
            let blocks = steps.iter().enumerate().map(|(at, step)| format!("bb{at}: {{ {step} -> bb{}; }}\n", at + 1));
            let (blocks, unit): (String, _) = (blocks.collect(), first + 2 * count);
            let nothing = if first == 0 { "" } else { "let mut _0: (); " };
            format!("{{ {nothing}{own}{addresses}let mut _{unit}: ();\n{blocks}bb{}: {{ return; }} }}\n", steps.len())
        };
        let help = |helper: &str, first: usize, at: usize| {
            let (local, address, unit) = (first + at, first + count + at, first + 2 * count);
            let (index, seed) = (self.data[at].0, 100 * id + at);
            format!("_{address} = &raw _{local}; _{unit} = {helper}{index}(copy _{address}, const {seed}_i32)")
        };
        let callee = (1..count).map(|at| help("check", 0, at)).chain([help("make", 0, 0)]);
        let call = format!("_1 = c_callee{id}({})", list((2..=count).map(|local| format!("copy _{local}"))));
        let caller = (1..count).map(|at| help("make", 1, at)).chain([call, help("check", 1, 0)]);
        format!(
            "[Larva.Import(\"\")] fn c_callee{id}{head};\n\
             [Larva.Export] unsafe fn callee{id}{head} {}\
             [Larva.Export] unsafe fn caller{id}() -> () {}",
            body(0, callee.collect()),
            body(1, caller.collect())
        )
    }

    fn in_c(&self) -> String {
        let (id, arguments) = (self.id, 1..self.data.len());
        let typed = |at: usize| format!("{} a{at}", self.data[at].1.in_c);
        let help = |helper: &str, at: usize| format!("{helper}{}(&a{at}, {}); ", self.data[at].0, 100 * id + at);
        let checks: String = arguments.clone().map(|at| help("check", at)).collect();
        let makes: String = arguments.clone().map(|at| format!("{}; {}", typed(at), help("make", at))).collect();
        let (parameters, names) = (list(arguments.clone().map(typed)), list(arguments.map(|at| format!("a{at}"))));
        let (result, make, check) = (&self.data[0].1.in_c, help("make", 0), help("check", 0));
        format!(
            "{result} c_callee{id}({parameters}) {{ calls++; {checks}{result} a0; {make}return a0; }}\n\
             void c_caller{id}(void) {{ {makes}{result} a0 = callee{id}({names}); {check}calls++; }}\n"
        )
    }
}

fn batch(machine: Machine, seed: u64, flags: &str) {
    let (batch, mut random) = (Batch::new(machine), Random(seed));
    let types = types(&mut random);
    let signatures: Vec<_> = (0..batch.count)
        .map(|id| {
            let count = 1 + random.below(MAX_ARGUMENTS + 1);
            let mut datum = || {
                let choices = random.pick(&[SCALARS.len(), types.len(), types.len()]);
                random.below(choices)
            };
            Signature { id, data: (0..count).map(|_| datum()).map(|index| (index, &types[index])).collect() }
        })
        .collect();
    let is_used = |&(index, _): &(usize, &Type)| signatures.iter().any(|it| it.data.iter().any(|it| it.0 == index));
    let used = types.iter().enumerate().filter(is_used);

    let mut ir = "module calls\n".to_owned();
    ir.extend(types.iter().map(|ty| &*ty.declaration));
    ir.extend(used.clone().map(|(index, ty)| ty.helpers_in_ir(index)).chain(signatures.iter().map(Signature::in_ir)));
    let mut c = format!(
        "{C_PRELUDE}#include \"libcalls.h\"\n\
         static int64_t number(int seed, int salt) {{ return (int64_t)((seed + 1) * 0x9e3779b97f4a7c15 * salt); }}\n"
    );
    c.extend(used.map(|(index, ty)| ty.helpers_in_c(index)).chain(signatures.iter().map(Signature::in_c)));
    let calls: String = (0..batch.count).map(|id| format!("caller{id}(); c_caller{id}();\n")).collect();
    batch.write("calls.lir", &ir);
    batch.write(
        "calls.c",
        &format!("{c}int main(void) {{\n{calls}printf(\"%d\\n\", calls); return fflush(stdout); }}\n"),
    );
    if machine == Machine::Native {
        batch.run(&format!("larva build --dll {flags} calls.lir"));
        batch.run("cc -rdynamic calls.c ./libcalls.so -o calls");
    } else {
        batch.run("larva build --dll --debug calls.lir");
        batch.write("calls.lir", &(ir + ENTRY));
        batch.cross_compile("-Dmain=c_main -c -o c.o");
        batch.run(&format!("larva native --target {} {flags} calls.lir -o calls.o", machine.target()));
        batch.run(&format!("larva link calls.o c.o {}", batch.destination()));
    }
    batch.expect_calls(2 * batch.count);
}

#[test]
fn cranelift() {
    batch(Machine::Native, 5, "--debug");
}

#[test]
fn llvm_unoptimized() {
    batch(Machine::Native, 6, "-O0");
}

#[test]
fn llvm_optimized() {
    batch(Machine::Native, 7, "-O3");
}

#[test]
fn on_arm() {
    batch(Machine::LinuxArm64, 12, "--debug");
    batch(Machine::LinuxArm64, 14, "-O1");
}

#[test]
fn on_windows() {
    batch(Machine::WindowsX64, 13, "--debug");
    batch(Machine::WindowsX64, 15, "-O1");
}
