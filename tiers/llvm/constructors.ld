/* Keeps LLVM's static constructors from running when a process starts. `src/constructors.rs` runs them. */
SECTIONS
{
  /* The type makes it read-only after relocation, as its neighbours are, even if it is empty. */
  .llvm_constructors (TYPE = SHT_INIT_ARRAY) :
  {
    larva_llvm_constructors = .;
    KEEP(*libllvm_sys*.rlib:*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*libllvm_sys*.rlib:*(.init_array))
    larva_llvm_constructors_end = .;
  }
}
INSERT AFTER .data.rel.ro;
