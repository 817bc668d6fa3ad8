#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| larva_fuzz::run(larva_fuzz::text_ir, bytes));
