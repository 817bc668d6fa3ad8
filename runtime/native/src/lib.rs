//! The collector, panics, traces and I/O that every compiled program links.
