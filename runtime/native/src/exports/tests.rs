//! The exports are exactly those that the ABI's tables name, with the same signatures and conventions.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use larva_abi::Scalar::{self, F32, F64, I32, I64, Pointer};
use larva_abi::descriptor::Descriptor;
use larva_abi::functions::{self, BLOCKING_WORDS, Effect};
use larva_abi::intrinsics::{Intrinsic, Kind, Provider};
use larva_numbers::{Bits, Operation};

use super::control::*;
use super::math::*;
use super::memory::*;
use super::native::*;
use super::profile::*;
use super::untraced::*;
use super::wide::*;
use crate::code::CodeTables;
use crate::crossings::Suspension;
use crate::exceptions::Origin;
use crate::heap::{self, Heap, Object};

use crate::services::{
    Bytes, Utf16, files::*, foreign::*, locks::*, memory::*, streams::*, text::*, threads::*, time::*, utf16::*,
    wide::*,
};
use crate::settings::Settings;

use crate::thread::{Runtime, Thread};

/// The parameters, the context among them, and the result.
type Signature = (Vec<Scalar>, Option<Scalar>);

trait Passed {
    const AS: Option<Scalar>;
}

macro_rules! passed {
    ($($scalar:expr => $($type:ty),*;)*) => {$($(impl Passed for $type { const AS: Option<Scalar> = $scalar; })*)*};
}

passed! {
    None => ();
    Some(I32) => i32, u32, Operation;
    Some(I64) => i64, u64;
    Some(F32) => f32;
    Some(F64) => f64;
    Some(Pointer) => &mut Thread, &Descriptor, Object, Origin, Bytes, *const u8, *mut u8, *mut Thread, *mut Suspension;
    Some(Pointer) => Utf16, &AtomicU32, &AtomicUsize, &mut Bits, &[Bits; 2], &mut [Bits; 2], *const u64, *mut u64;
    Some(Pointer) => unsafe extern "C" fn(), Service, &[u64; BLOCKING_WORDS];
}

macro_rules! signature_readers {
    ($($reader:ident($($parameter:ident),*);)*) => {$(
        fn $reader<$($parameter: Passed,)* R: Passed>(_: unsafe extern "C" fn($($parameter),*) -> R) -> Signature {
            (vec![$($parameter::AS.unwrap()),*], R::AS)
        }
    )*};
}

signature_readers! { none(); one(A); two(A, B); three(A, B, C); four(A, B, C, D); five(A, B, C, D, E); }

fn exported() -> BTreeMap<String, Signature> {
    macro_rules! table {
        ($($reader:ident: $($name:ident)*;)*) => { [$($((stringify!($name).to_owned(), $reader($name)),)*)*].into() };
    }
    table! {
        none: larva_call_in;
        one: larva_do_chores larva_region_enter larva_region_unwind;
        two: larva_retain larva_release larva_destroy larva_delete larva_delete_slowly larva_region_exit larva_region_refill;
        three: larva_allocate_cell larva_exchange larva_retain_value larva_set_finalizer larva_region_allocate;
        five: larva_replace_value larva_copy_values;
        one: larva_call_in_end larva_poll;
        two: larva_call_out larva_call_out_end;
        three: larva_find_native larva_record_profile;
        one: larva_panic_division larva_panic_null larva_panic_unreachable larva_gc_request larva_gc_collections
            larva_gc_objects larva_print_line larva_text_read_line larva_args_count larva_time_now larva_time_precise
            larva_time_utc larva_thread_id larva_cpu_count larva_math_sin larva_math_cos larva_math_tan larva_math_asin
            larva_math_acos larva_math_atan larva_math_exp larva_math_log larva_math_log10 larva_memory_exhausted;
        two: larva_refill larva_pin larva_unpin larva_print_i64 larva_print_u64 larva_print_bool larva_print_utf8
            larva_text_take larva_text_argument larva_text_variable larva_text_type_name larva_text_float
            larva_text_shortest_f64 larva_text_shortest_f32 larva_parse_float larva_math_fmod larva_math_atan2
            larva_math_pow;
        three: larva_allocate larva_remember_at larva_trace_call larva_panic_index larva_text_fixed larva_text_scientific;
        four: larva_remember larva_throw larva_rethrow;
        one: larva_read_line larva_handle_count larva_init_lock larva_init_unlock;
        two: larva_print_f64 larva_print_str larva_read_unit larva_args_length larva_env_get larva_env_unit
            larva_format_f64 larva_format_unit larva_parse_f64 larva_file_read larva_file_take larva_file_kind
            larva_file_delete larva_file_time larva_dir_create larva_dir_list larva_dir_length larva_stream_close
            larva_stream_length larva_stream_flush larva_process_run larva_proc_wait larva_gc_domain larva_mem_alloc
            larva_mem_free larva_free_raw larva_handle_new larva_handle_get larva_handle_free larva_time_offset
            larva_time_sleep ;
        three: larva_args_unit larva_dir_unit larva_stream_open larva_proc_start larva_native_symbol larva_allocate_raw
            ;
        four: larva_file_write larva_stream_seek larva_mem_copy larva_mem_cmp ;
        five: larva_stream_read larva_stream_write;
        one: larva_thread_yield larva_mutex_new larva_cond_new;
        two: larva_mutex_lock larva_mutex_trylock larva_mutex_unlock larva_mutex_free larva_cond_signal
            larva_cond_broadcast larva_cond_free larva_net_listen larva_net_accept larva_net_port larva_wide_shortest
            larva_wide_sqrt larva_wide_compare larva_wide_product_overflows larva_type_name larva_print_line_i64
            larva_print_line_u64 larva_print_line_utf8;
        three: larva_thread_start larva_thread_join larva_atomic_wake_i32 larva_net_connect larva_wide_fixed
            larva_wide_scientific larva_wide_parse larva_wide_compute larva_wide_convert larva_blocking larva_copy_words;
        four: larva_atomic_wait_i32 larva_cond_wait;
    }
}

fn scalar(kind: Kind) -> Option<Scalar> {
    match kind {
        Kind::Unit => None,
        Kind::Bool | Kind::I32 | Kind::U32 => Some(I32),
        Kind::I64 | Kind::U64 | Kind::Word => Some(I64),
        Kind::F32 => Some(F32),
        Kind::F64 => Some(F64),
        Kind::Bytes | Kind::MutableBytes | Kind::Utf16 | Kind::Sequence | Kind::Object => Some(Pointer),
        Kind::RawU8 | Kind::RawI32 | Kind::RawI64 | Kind::Routine | Kind::Handle => Some(Pointer),
    }
}

#[test]
fn the_exports_match_the_tables() {
    let mut expected = BTreeMap::new();
    for function in functions::ALL.iter().filter(|function| function.symbol.starts_with("larva_")) {
        let parameters =
            function.takes_context.then_some(Pointer).into_iter().chain(function.parameters.iter().copied());
        expected.insert(function.symbol.to_owned(), (parameters.collect(), function.result));
    }
    for intrinsic in Intrinsic::ALL {
        let signature = intrinsic.signature();
        if let Provider::Runtime(_) | Provider::Blocks = signature.provider {
            let context = (signature.provider != Provider::Runtime(Effect::Pure)).then_some(Pointer);
            let parameters = context.into_iter().chain(signature.parameters.iter().filter_map(|&kind| scalar(kind)));
            expected.insert(intrinsic.symbol(), (parameters.collect(), scalar(signature.result)));
        }
    }
    // What blocks takes a float as its bits.
    expected.insert("larva_print_f64".to_owned(), (vec![Pointer, I64], None));
    assert_eq!(exported(), expected);
}

#[test]
fn the_functions_that_promise_to_preserve_registers_do() {
    // SAFETY: no tables at all are valid tables.
    let code = unsafe { CodeTables::new(&[]) };
    let thread = Runtime::new(code, &[], Vec::new(), Heap::new(Settings::default(), 1 << 30).unwrap()).attach(None);
    let descriptor = heap::tests::descriptor(16, &[8], 0, &[]);
    let mut old_object = [&raw const *descriptor as usize | larva_abi::object::UNLOGGED as usize, 0, 0];
    let handle = old_object.as_mut_ptr() as usize + 8;

    for function in functions::ALL.iter().filter(|function| function.preserves_registers) {
        let (code, [first, second, third]) = match function.symbol {
            "larva_refill" => (larva_refill as *const (), [16, 2, 3]),
            "larva_allocate" => (larva_allocate as *const (), [&raw const *descriptor as usize, 0, 3]),
            "larva_remember" => (larva_remember as *const (), [handle, handle + 8, 8]),
            "larva_remember_at" => (larva_remember_at as *const (), [handle, 8, 3]),
            "larva_trace_call" => (larva_trace_call as *const (), [1, 2, 3]),
            "larva_allocate_cell" => (larva_allocate_cell as *const (), [&raw const *descriptor as usize, 0, 3]),
            "larva_region_refill" => (larva_region_refill as *const (), [16, 2, 3]),
            "larva_poll" => (larva_poll as *const (), [1, 2, 3]),
            other => panic!("{other} is not tested"),
        };
        let before = [thread as usize, first, second, third, 4, 5, 6];
        let mut after = before;
        // SAFETY: the arguments suit each function, and too little is allocated for a collection to walk this stack.
        unsafe {
            core::arch::asm!(
                "call rax",
                inout("rax") code => _, inout("rdi") after[0], inout("rsi") after[1], inout("rdx") after[2],
                inout("rcx") after[3], inout("r8") after[4], inout("r9") after[5], inout("r10") after[6],
                clobber_abi("C"),
            );
        }
        assert_eq!(after, before, "{}", function.symbol);
    }
}
