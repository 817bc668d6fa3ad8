//! The sections that Larva adds to the object files of both tiers.
