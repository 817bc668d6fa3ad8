//! The optimizing tier: Low IR to an object file through LLVM.
