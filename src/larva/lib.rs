//! Larva.
