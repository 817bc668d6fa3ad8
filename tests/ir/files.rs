//! The `.lvo` format: it never changes, and nothing in a file is trusted.

use larva_ir::lvo::{self, ReadError};

use super::round_trip::assert_survives;
use super::{on_deep_stack, parsed, sealed};

/// They were made once, and are never made again. The module has every record and every tag of version 1.
const FILE: &[u8] = include_bytes!("version_1.lvo");
const TEXT: &str = include_str!("version_1.lir");

#[test]
fn the_first_version_keeps_its_meaning() {
    let module = larva_ir::parse("version_1.lir", TEXT).unwrap();
    assert!(lvo::read(FILE).unwrap() == module);
    assert_survives(&module);
}

#[test]
fn the_smallest_file_is_as_the_reference_describes_it() {
    assert_eq!(lvo::write(&parsed("module m")), sealed(b"\0\x01m\0\0\0\0\0\0\0\0"));
}

#[test]
fn every_cut_and_every_changed_byte_is_found() {
    for length in 0..FILE.len() {
        assert_eq!(lvo::read(&FILE[..length]), Err(ReadError::Cut(length)));
        let mut damaged = FILE.to_vec();
        damaged[length] ^= 1 << (length % 8);
        let error = lvo::read(&damaged).unwrap_err().to_string();
        assert!(length < 20 || error.ends_with("is damaged: its checksum does not match"), "{error}");
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let refusal = |file: &[u8]| lvo::read(file).unwrap_err().to_string();
    let patched = |at: usize, bytes: &[u8]| [&FILE[..at], bytes, &FILE[at + bytes.len()..]].concat();
    assert!(refusal(b"LRVO\x03\x00\x12").contains("original Larva (LRVO)"));
    assert!(refusal(b"\x7fELF\x02\x01\x01\0\0\0").contains("not a .lvo file"));
    assert!(refusal(&patched(8, &[3])).contains("has version 3, newer than this release"));
    assert!(refusal(&patched(12, &[0xff; 8])).contains("truncated"));
    assert!(refusal(&[FILE, b"\n\n"].concat()).contains("2 bytes follow its end"));
}

#[test]
fn a_true_checksum_vouches_for_nothing() {
    on_deep_stack(|| {
        let refusal = |parts: &[&[u8]]| lvo::read(&sealed(&parts.concat())).unwrap_err().to_string();
        let (name, huge) = (b"\0\x01m", b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f");
        assert!(refusal(&[b"\0", huge]).contains("claims 9223372036854775807 items"));
        assert!(refusal(&[name, huge]).contains("claims 9223372036854775807 items"));
        assert!(refusal(&[name, &[0xff; 12]]).contains("too large"));
        assert!(refusal(&[b"\x05"]).contains("has not defined"));
        // One global, up to its type.
        let global = b"\0\x01\x01\0\0";
        assert!(refusal(&[name, global, &b"\0\x03".repeat(1_000_000)]).contains("nests deeper than the limit"));
        // Each function type takes the one inside it and gives it back, which doubles its parts.
        let results: Vec<u8> = (1..=100).collect();
        assert!(
            refusal(&[name, global, &b"\0\x07\x01".repeat(100), b"\0\0", &results]).contains("more than 4096 parts")
        );
        assert!(refusal(&[name, global, b"\0\x06\x09\0", &[0; 7]]).contains("there is no struct#9"));
    });
}
