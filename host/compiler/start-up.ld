/* Gathers the code that runs before `main`: LLVM's static constructors, and the templates of
   `llvm::cl` with which they register its options. Scattered, they cost hundreds of page faults. */
SECTIONS {
    .text.startup : { *(.text.startup .text.startup.* .text._ZN4llvm2cl* .text._ZNK4llvm2cl*) }
} INSERT BEFORE .text;
