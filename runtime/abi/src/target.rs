//! All that differs between the platforms that a program can be built for. Other code asks for a fact, and not for a name.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    #[default]
    LinuxX64,
    LinuxArm64,
    WindowsX64,
    MacosX64,
    MacosArm64,
    Wasm,
}

#[derive(Debug)]
pub struct Description {
    /// As `--target` spells it.
    pub name: &'static str,
    /// As Rust and LLVM spell it.
    pub triple: &'static str,
    pub processor: Processor,
    pub format: Format,
    pub convention: Convention,
    /// How many integers or pointers, and how many floats, a result may take in registers. One more integer register
    /// carries the exception flag.
    pub result_registers: usize,
    /// The runtime keeps the promise of [`preserves_registers`](crate::functions::RuntimeFunction::preserves_registers).
    pub has_preserving_stubs: bool,
    /// The size of the 8-aligned record in which the runtime notes a call of C.
    pub transition_bytes: u32,
    /// Other threads see a thread's stores in the order in which it made them.
    pub keeps_store_order: bool,
    /// The system can carry an exception from frame to frame.
    pub has_unwinder: bool,
    pub lacks: &'static [Facility],
    /// What the names of its executables, shared libraries and objects end in.
    pub extensions: [&'static str; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X64,
    Arm64,
    /// A pointer is the lower half of its word. The stack cannot be walked, so frames with roots are
    /// [linked](crate::linked_frames).
    Wasm32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Coff,
    MachO,
    Wasm,
}

/// How C passes arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    SystemV,
    /// Arm's own, AAPCS64.
    Arm,
    /// As Arm's, with arguments packed on the stack.
    AppleArm,
    Windows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facility {
    Threads,
    Sockets,
    Processes,
    /// Calls to C and from it.
    C,
}

const LINUX_X64: Description = Description {
    name: "linux-x64",
    triple: "x86_64-unknown-linux-gnu",
    processor: Processor::X64,
    format: Format::Elf,
    convention: Convention::SystemV,
    result_registers: 2,
    has_preserving_stubs: true,
    transition_bytes: 104,
    keeps_store_order: true,
    has_unwinder: false,
    lacks: &[],
    extensions: ["", "so", "o"],
};

const LINUX_ARM64: Description = Description {
    name: "linux-arm64",
    triple: "aarch64-unknown-linux-gnu",
    processor: Processor::Arm64,
    convention: Convention::Arm,
    has_preserving_stubs: false,
    transition_bytes: 208,
    keeps_store_order: false,
    ..LINUX_X64
};

const WINDOWS_X64: Description = Description {
    name: "windows-x64",
    triple: "x86_64-pc-windows-gnu",
    format: Format::Coff,
    convention: Convention::Windows,
    result_registers: 1,
    has_preserving_stubs: false,
    transition_bytes: 288,
    has_unwinder: true,
    extensions: ["exe", "dll", "obj"],
    ..LINUX_X64
};

const MACOS_X64: Description = Description {
    name: "macos-x64",
    triple: "x86_64-apple-darwin",
    format: Format::MachO,
    extensions: ["", "dylib", "o"],
    ..LINUX_X64
};

const MACOS_ARM64: Description = Description {
    name: "macos-arm64",
    triple: "aarch64-apple-darwin",
    format: Format::MachO,
    convention: Convention::AppleArm,
    extensions: MACOS_X64.extensions,
    ..LINUX_ARM64
};

const WASM: Description = Description {
    name: "wasm",
    triple: "wasm32-unknown-unknown",
    processor: Processor::Wasm32,
    format: Format::Wasm,
    has_preserving_stubs: false,
    lacks: &[Facility::Threads, Facility::Sockets, Facility::Processes, Facility::C],
    extensions: ["wasm", "wasm", "o"],
    ..LINUX_X64
};

impl Target {
    pub const ALL: [Self; 6] =
        [Self::LinuxX64, Self::LinuxArm64, Self::WindowsX64, Self::MacosX64, Self::MacosArm64, Self::Wasm];

    /// The one that this crate is compiled for.
    pub const OWN: Self = match (cfg!(target_os = "macos"), cfg!(target_arch = "aarch64")) {
        _ if cfg!(target_arch = "wasm32") => Self::Wasm,
        _ if cfg!(windows) => Self::WindowsX64,
        (false, false) => Self::LinuxX64,
        (false, true) => Self::LinuxArm64,
        (true, false) => Self::MacosX64,
        (true, true) => Self::MacosArm64,
    };

    pub const fn description(self) -> &'static Description {
        [&LINUX_X64, &LINUX_ARM64, &WINDOWS_X64, &MACOS_X64, &MACOS_ARM64, &WASM][self as usize]
    }

    /// What a code generator is told. Code for macOS is made as for Linux, which keeps one convention for compiled code on each
    /// processor: the lowering itself follows C's, and the object's writer its format.
    pub fn code_triple(self) -> &'static str {
        match (self.format, self.processor) {
            (Format::MachO, Processor::X64) => LINUX_X64.triple,
            (Format::MachO, _) => LINUX_ARM64.triple,
            _ => self.triple,
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "native" => Some(Self::OWN),
            "wasm-llvm" => Some(Self::Wasm),
            _ => Self::ALL.into_iter().find(|target| target.name == name),
        }
    }
}

impl core::ops::Deref for Target {
    type Target = Description;

    fn deref(&self) -> &Description {
        self.description()
    }
}

impl Processor {
    /// DWARF's number for its frame pointer.
    pub const fn frame_pointer(self) -> u16 {
        if matches!(self, Self::Arm64) { 29 } else { 6 }
    }
}

impl Facility {
    /// It completes "this needs ...".
    pub fn name(self) -> &'static str {
        ["threads", "sockets", "other processes", "calls between C and compiled code"][self as usize]
    }
}
