//! Sequentially consistent accesses. Each takes the address of an aligned integer, which a reference stands for here.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicI32, AtomicI64};

use crate::thread::Thread;

macro_rules! export {
    ($atomic:ty, $integer:ty: $load:ident $store:ident $add:ident $exchange:ident $compare_and_swap:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $load(_: &mut Thread, place: &$atomic) -> $integer {
            place.load(SeqCst)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $store(_: &mut Thread, place: &$atomic, value: $integer) {
            place.store(value, SeqCst);
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $add(_: &mut Thread, place: &$atomic, value: $integer) -> $integer {
            place.fetch_add(value, SeqCst)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $exchange(_: &mut Thread, place: &$atomic, value: $integer) -> $integer {
            place.swap(value, SeqCst)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $compare_and_swap(
            _: &mut Thread,
            place: &$atomic,
            expected: $integer,
            new: $integer,
        ) -> $integer {
            place.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|old| old)
        }
    };
}

export!(AtomicI64, i64:
    larva_atomic_load_i64 larva_atomic_store_i64 larva_atomic_add_i64 larva_atomic_xchg_i64 larva_atomic_cas_i64);
export!(AtomicI32, i32:
    larva_atomic_load_i32 larva_atomic_store_i32 larva_atomic_add_i32 larva_atomic_xchg_i32 larva_atomic_cas_i32);
