//! Tells valgrind's memcheck about our allocators, by the client requests of its `valgrind.h` and `memcheck.h`.

use core::ops::Range;

const RUNNING_ON_VALGRIND: usize = 0x1001;
const MALLOCLIKE_BLOCK: usize = 0x1301;
const FREELIKE_BLOCK: usize = 0x1302;
#[cfg(unix)]
const STACK_REGISTER: usize = 0x1501;
#[cfg(unix)]
const STACK_DEREGISTER: usize = 0x1502;
const CHANGE_ERR_DISABLEMENT: usize = 0x1801;
const MAKE_MEM_NOACCESS: usize = 0x4D43_0000;
const MAKE_MEM_DEFINED: usize = MAKE_MEM_NOACCESS + 2;

/// Without valgrind it does nothing, and gives 0.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn request(words: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to two whole turns, and valgrind only reads the words.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack),
        );
    }
    answer
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn request(_: [usize; 6]) -> usize {
    0
}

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
#[cfg(unix)]
pub fn add_stack(stack: Range<usize>) -> usize {
    request([STACK_REGISTER, stack.start, stack.end, 0, 0, 0])
}

#[cfg(unix)]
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
