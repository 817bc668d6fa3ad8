//! Objects that are compiled apart, and `larva link`.

mod c;
mod files;
mod fixture;
mod linkers;
mod modules;
mod programs;
mod refusals;
