//! The one lowering from Larva IR to Low IR, shared by every tier.
