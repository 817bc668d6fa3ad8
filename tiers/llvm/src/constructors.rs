//! LLVM's static constructors take a quarter of a short command's time. An executable that is linked with `constructors.ld`
//! leaves them to this, so that only a command that needs LLVM pays.

type Constructor = unsafe extern "C" fn();

// Without that script the two symbols are null.
std::arch::global_asm!(
    ".weak larva_llvm_constructors, larva_llvm_constructors_end",
    ".pushsection .data.rel.ro.larva_llvm_constructor_range, \"aw\", @progbits",
    ".globl larva_llvm_constructor_range; .hidden larva_llvm_constructor_range; .p2align 3",
    "larva_llvm_constructor_range: .quad larva_llvm_constructors, larva_llvm_constructors_end",
    ".popsection",
);

unsafe extern "C" {
    safe static larva_llvm_constructor_range: [usize; 2];
}

/// # Safety
/// It is called once, before anything else of LLVM's.
pub unsafe fn run() {
    let [start, end] = larva_llvm_constructor_range;
    for entry in (start..end).step_by(size_of::<Constructor>()) {
        // SAFETY: the linker has put a constructor's address there, and the caller's promise.
        unsafe { (*(entry as *const Constructor))() }
    }
}
