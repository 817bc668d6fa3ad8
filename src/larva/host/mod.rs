//! What differs between the systems that `larva` itself runs on. Only Linux has been tried; the rest is type-checked.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;

use std::fs::Metadata;

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub use self::portable::*;

#[cfg(unix)]
pub fn can_run(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn can_run(file: &Metadata) -> bool {
    file.is_file()
}

/// Gives the new file these permissions, where there are any.
pub fn permit(file: &mut tempfile::Builder<'_, '_>, mode: u32) {
    #[cfg(unix)]
    file.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = (file, mode);
}
