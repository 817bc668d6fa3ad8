//! The quick tier: Low IR to an object file through Cranelift.
