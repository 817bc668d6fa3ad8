//! The environment variables that a built program reads. A bad value is an error, never ignored.

use alloc::format;
use alloc::string::String;
use core::ffi::CStr;
use core::str;

/// The unit of `LARVA_GC_NURSERY`.
const NURSERY_UNIT: usize = 64 << 10;
const MAX_THREADS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub stress: bool,
    pub verify: bool,
    pub stats: bool,
    pub heap_limit: Option<usize>,
    pub nursery_bytes: Option<usize>,
    /// The most that take part in a collection, the program's own included.
    pub threads: Option<usize>,
}

impl Settings {
    pub fn read(variable: impl Fn(&CStr) -> Option<&'static [u8]>) -> Result<Self, String> {
        let value = |name| variable(name).filter(|value| !matches!(value, [] | [b'0']));
        let size = |name: &'static CStr, parse: fn(&str) -> Option<usize>, expected: &str| {
            let Some(value) = value(name) else { return Ok(None) };
            let size = str::from_utf8(value).ok().and_then(parse).filter(|&size| size != 0);
            size.map(Some).ok_or_else(|| {
                format!("larva: {} is `{}`, not {expected}", name.to_string_lossy(), String::from_utf8_lossy(value))
            })
        };
        Ok(Self {
            stress: value(c"LARVA_GC_STRESS").is_some(),
            verify: value(c"LARVA_GC_VERIFY").is_some(),
            stats: value(c"LARVA_STATS").is_some(),
            heap_limit: size(c"LARVA_GC_HEAP_LIMIT", parse_bytes, "a number of bytes such as 500000, 64M or 2G")?,
            nursery_bytes: size(c"LARVA_GC_NURSERY", parse_nursery, "a number of 64 KiB blocks")?,
            threads: size(c"LARVA_GC_THREADS", parse_threads, "a number of threads from 1 to 256")?,
        })
    }
}

fn parse_bytes(text: &str) -> Option<usize> {
    let (digits, unit) = match text.as_bytes().last()?.to_ascii_uppercase() {
        b'K' => (&text[..text.len() - 1], 1 << 10),
        b'M' => (&text[..text.len() - 1], 1 << 20),
        b'G' => (&text[..text.len() - 1], 1 << 30),
        _ => (text, 1),
    };
    digits.parse::<usize>().ok()?.checked_mul(unit)
}

fn parse_nursery(text: &str) -> Option<usize> {
    text.parse::<usize>().ok()?.checked_mul(NURSERY_UNIT)
}

fn parse_threads(text: &str) -> Option<usize> {
    text.parse().ok().filter(|&count| count <= MAX_THREADS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &CStr, value: &'static str) -> Result<Settings, String> {
        Settings::read(|asked| (asked == name).then_some(value.as_bytes()))
    }

    #[test]
    fn a_switch_is_on_unless_empty_or_zero() {
        for (value, is_on) in [("1", true), ("no", true), ("0", false), ("", false)] {
            assert_eq!(with(c"LARVA_GC_STRESS", value), Ok(Settings { stress: is_on, ..Settings::default() }));
        }
    }

    #[test]
    fn sizes_are_read_with_their_units() {
        for (value, bytes) in [("500000", 500_000), ("8k", 8 << 10), ("64M", 64 << 20), ("2G", 2 << 30)] {
            assert_eq!(with(c"LARVA_GC_HEAP_LIMIT", value).unwrap().heap_limit, Some(bytes));
        }
        assert_eq!(with(c"LARVA_GC_NURSERY", "128").unwrap().nursery_bytes, Some(8 << 20));
        assert_eq!(with(c"LARVA_GC_THREADS", "3").unwrap().threads, Some(3));
        assert!(with(c"LARVA_GC_THREADS", "257").is_err());
    }

    #[test]
    fn a_bad_size_is_named() {
        for value in ["lots", "-1", "M", "0M", "1.5G", "64é", "99999999999999G"] {
            let message = with(c"LARVA_GC_HEAP_LIMIT", value).unwrap_err();
            assert!(message.starts_with(&format!("larva: LARVA_GC_HEAP_LIMIT is `{value}`")), "{message}");
        }
    }
}
