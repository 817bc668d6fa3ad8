//! Small programs of Low IR, written by hand and run with no lowering and no runtime.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use larva_lowering::low::{
    Address, Alias, Block, BlockId, Call, Callee, Data, DataPointer, Effect, Fact, Function, Instruction, Linkage, Op,
    Origin, Position, Program, Root, Roots, Section, Slot, Terminator, Value, ValueType,
};

use super::tier::output_of;

pub struct Body {
    pub function: Function,
    /// Where instructions go.
    pub block: BlockId,
}

impl Body {
    /// An exported function, and its parameters.
    pub fn new<const N: usize>(symbol: &str, parameters: [ValueType; N]) -> (Self, [Value; N]) {
        let origin = Origin { name: symbol.into(), file: "by hand".into(), line: 1 };
        let function = Function {
            parameter_facts: vec![Fact::None; N],
            ..Function::new(symbol.into(), Linkage::Export, Some(origin))
        };
        let mut body = Self { function, block: BlockId::ENTRY };
        let (_, parameters) = body.add_block(parameters);
        (body, parameters)
    }

    pub fn add_block<const N: usize>(&mut self, parameters: [ValueType; N]) -> (BlockId, [Value; N]) {
        let parameters = parameters.map(|ty| self.function.values.push(ty));
        let block = Block {
            parameters: parameters.to_vec(),
            instructions: Vec::new(),
            terminator: Terminator::Unreachable,
            position: Position::default(),
            is_cold: false,
        };
        (self.function.blocks.push(block), parameters)
    }

    pub fn add<const N: usize>(&mut self, op: Op, results: [ValueType; N]) -> [Value; N] {
        let results = results.map(|ty| self.function.values.push(ty));
        let instruction = Instruction { results: results.into_iter().collect(), op, position: Position::default() };
        self.function.blocks[self.block].instructions.push(instruction);
        results
    }

    pub fn value(&mut self, ty: ValueType, op: Op) -> Value {
        self.add(op, [ty])[0]
    }

    pub fn number(&mut self, bits: u64) -> Value {
        self.value(ValueType::I64, Op::Constant(bits))
    }

    pub fn symbol(&mut self, symbol: &str) -> Value {
        self.value(ValueType::Address, Op::SymbolAddress(symbol.into()))
    }

    pub fn slot(&mut self, bytes: u32, roots: &[Root]) -> Value {
        let slot = self.function.slots.push(Slot { bytes, alignment: 8, roots: roots.to_vec() });
        self.value(ValueType::Address, Op::SlotAddress(slot))
    }

    pub fn load(&mut self, ty: ValueType, base: Value, offset: i32, alias: Alias) -> Value {
        self.value(ty, Op::Load(Address { base, offset }, alias.into()))
    }

    pub fn store(&mut self, base: Value, offset: i32, value: Value, alias: Alias) {
        self.add(Op::Store(Address { base, offset }, value, alias.into()), []);
    }

    pub fn call<const N: usize>(&mut self, callee: Callee, arguments: &[Value], results: [ValueType; N]) -> [Value; N] {
        let may_collect = matches!(callee, Callee::External { effect: Effect::Collects, .. });
        self.add(Op::Call(Box::new(Call::new(callee, arguments.to_vec(), may_collect, false))), results)
    }

    /// Ends the current block, and goes on in `next`.
    pub fn end(&mut self, terminator: Terminator, next: BlockId) {
        self.function.blocks[self.block].terminator = terminator;
        self.block = next;
    }

    pub fn finish(mut self, results: &[Value]) -> Function {
        self.function.results = results.iter().map(|&result| self.function.values[result]).collect();
        self.function.blocks[self.block].terminator = Terminator::Return(results.to_vec());
        self.function
    }
}

pub fn external(symbol: &str, effect: Effect) -> Callee {
    Callee::External { symbol: symbol.into(), effect, preserves_registers: false }
}

/// Data that holds the addresses of these symbols.
pub fn addresses(symbol: &str, section: Section, targets: &[&str]) -> Data {
    let pointer = |(&target, index): (&&str, u32)| DataPointer { offset: 8 * index, target: target.into(), addend: 0 };
    Data {
        symbol: symbol.into(),
        linkage: Linkage::Internal,
        section,
        alignment: 8,
        size: 8 * targets.len() as u64,
        bytes: Vec::new(),
        pointers: targets.iter().zip(0..).map(pointer).collect(),
    }
}

pub fn program(functions: Vec<Function>, data: Vec<Data>) -> Program {
    Program { functions, data, ..Program::empty("test".into(), Default::default(), Roots::Precise) }
}

/// Lets [`run`] call each exported function, which must take two words and return one, by its number among them.
pub fn with_driver(mut program: Program) -> Program {
    let exported = program.functions.iter().filter(|function| function.linkage == Linkage::Export);
    let symbols: Vec<&str> = exported.map(|function| &*function.symbol).collect();
    program.data.push(Data { linkage: Linkage::Export, ..addresses("functions", Section::ReadOnly, &symbols) });
    program
}

/// Links with the system's linker, which must have nothing to warn of, and returns the result of each call.
pub fn run(objects: &[Vec<u8>], calls: &[(usize, u64, u64)]) -> Vec<u64> {
    let folder = tempfile::tempdir().unwrap();
    let (executable, input) = (folder.path().join("driver"), folder.path().join("input"));
    let mut link = Command::new("cc");
    link.args(["-pie", "-fPIE", "-Wl,--gc-sections,-z,text,--fatal-warnings", "-o"]).arg(&executable);
    link.arg(format!("-DVERSION_SYMBOL={}", larva_abi::VERSION_SYMBOL));
    link.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/codegen/driver.c"));
    for (number, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{number}.o"));
        fs::write(&path, object).unwrap();
        link.arg(path);
    }
    output_of(link.arg("-lm"));

    let mut lines = String::new();
    for (function, first, second) in calls {
        writeln!(lines, "{function} {first} {second}").unwrap();
    }
    fs::write(&input, lines).unwrap();
    let output = output_of(Command::new(executable).stdin(File::open(input).unwrap()));
    let results: Vec<u64> = output.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(results.len(), calls.len());
    results
}
