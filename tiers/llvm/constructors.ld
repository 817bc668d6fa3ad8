/* Keeps LLVM's static constructors from running when a process starts. `src/constructors.rs` runs them. */
SECTIONS
{
  .llvm_constructors :
  {
    larva_llvm_constructors = .;
    KEEP(*libllvm_sys*.rlib:*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*libllvm_sys*.rlib:*(.init_array))
    larva_llvm_constructors_end = .;
  }
}
INSERT AFTER .data.rel.ro;
