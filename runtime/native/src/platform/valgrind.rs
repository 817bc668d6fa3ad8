//! Tells valgrind's memcheck about our allocators, by the client requests of its `valgrind.h` and `memcheck.h`.

use core::ops::Range;

use super::x86_64::valgrind_request as request;

const RUNNING_ON_VALGRIND: usize = 0x1001;
const MALLOCLIKE_BLOCK: usize = 0x1301;
const FREELIKE_BLOCK: usize = 0x1302;
const STACK_REGISTER: usize = 0x1501;
const STACK_DEREGISTER: usize = 0x1502;
const CHANGE_ERR_DISABLEMENT: usize = 0x1801;
const MAKE_MEM_NOACCESS: usize = 0x4D43_0000;
const MAKE_MEM_DEFINED: usize = MAKE_MEM_NOACCESS + 2;

pub fn is_watching() -> bool {
    request([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0
}

pub fn allocated(block: Range<usize>) {
    request([MALLOCLIKE_BLOCK, block.start, block.len(), 0, 1, 0]);
}

pub fn freed(block: usize) {
    request([FREELIKE_BLOCK, block, 0, 0, 0, 0]);
}

/// Without this, a switch to a nearby stack looks like a huge frame.
pub fn add_stack(stack: Range<usize>) -> usize {
    request([STACK_REGISTER, stack.start, stack.end, 0, 0, 0])
}

pub fn remove_stack(id: usize) {
    request([STACK_DEREGISTER, id, 0, 0, 0, 0]);
}

pub fn forbid(memory: Range<usize>) {
    request([MAKE_MEM_NOACCESS, memory.start, memory.len(), 0, 0, 0]);
}

pub fn allow(memory: Range<usize>) {
    request([MAKE_MEM_DEFINED, memory.start, memory.len(), 0, 0, 0]);
}

/// For the allocator's own writes to freed memory, and for reading a stack word by word.
pub fn unreported<T>(action: impl FnOnce() -> T) -> T {
    request([CHANGE_ERR_DISABLEMENT, 1, 0, 0, 0, 0]);
    let result = action();
    request([CHANGE_ERR_DISABLEMENT, usize::MAX, 0, 0, 0, 0]);
    result
}
