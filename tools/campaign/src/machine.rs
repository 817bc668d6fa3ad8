//! Runs on this machine what is built for a target.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Machine {
    #[default]
    Native,
    /// Under qemu-user
    LinuxArm64,
    /// Under Wine
    WindowsX64,
    /// Under Node
    Wasm,
}

impl Machine {
    pub const OTHERS: [Self; 3] = [Self::LinuxArm64, Self::WindowsX64, Self::Wasm];

    /// What `--target` takes.
    pub fn target(self) -> &'static str {
        ["native", "linux-arm64", "windows-x64", "wasm"][self as usize]
    }

    /// What `-o` must name, for [`Self::command`] to find the program `stem`.
    pub fn output(self, stem: &Path) -> PathBuf {
        stem.with_added_extension(["", "", "exe", "js"][self as usize])
    }

    /// Wine's services inherit the streams of whoever starts them, so a pipe stays open long after the end.
    pub fn command(self, stem: &Path) -> Command {
        let runner = match self {
            Self::Native => return Command::new(stem),
            Self::LinuxArm64 => "qemu-aarch64",
            Self::WindowsX64 => "wine",
            Self::Wasm => "node",
        };
        let mut command = Command::new(runner);
        command.arg(self.output(stem)).env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu");
        // Before version 8, qemu takes time for each page that is reserved.
        command.envs((self == Self::LinuxArm64).then_some(("LARVA_GC_HEAP_LIMIT", "1G")));
        // The user's own prefix stays as it is. Without the overrides Wine offers to download .NET and a browser.
        let prefix = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/wine");
        if self == Self::WindowsX64 {
            keep_wine_server(&prefix);
        }
        command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("WINEDLLOVERRIDES", "mscoree,mshtml=");
        command.env("LC_ALL", "C.UTF-8").env_remove("DISPLAY");
        command
    }
}

/// Debian's would end with its last program, and take along one that is just starting.
fn keep_wine_server(prefix: &Path) {
    let mut server = Command::new("wineserver");
    server.arg("-p60").env("WINEPREFIX", prefix).env("LC_ALL", "C.UTF-8").env("WINEDEBUG", "-all");
    server.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // It fails if one is running. Any other fault shows when the program is run.
    let _ = fs::create_dir_all(prefix).and_then(|()| server.status());
}
