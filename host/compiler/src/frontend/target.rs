//! What clang is told about the devices. `build.rs` shares this.

/// Clang has no C6000 target. For C, WebAssembly's is the nearest: ILP32 with 8-byte alignment, a
/// signed `char`, `va_list` as a plain pointer, and aggregates left to the code generator.
pub const C_FLAGS: &str = "-triple wasm32-unknown-unknown -x c \
    -mlong-double-64 -fmax-type-align=8 -fgnuc-version=4.2.1 -ffp-contract=off \
    -discard-value-names -nostdsysteminc -nobuiltininc \
    -U__wasm -U__wasm__ -U__wasm32 -U__wasm32__ -U__SIZEOF_INT128__ -U__FLOAT128__ -D__ELF__";

/// Both languages have these on every device, since each can stand in for the C66x.
pub const MACROS: &str = "-D__TI_EABI__ -D__TMS320C6X__ -D_TMS320C6X -D_TMS320C6400 \
    -D_TMS320C6400_PLUS -D_TMS320C6700 -D_TMS320C6700_PLUS -D_TMS320C6740 -D_TMS320C6600 \
    -D_LITTLE_ENDIAN";

/// The directory in which clang sees the files of `include/`.
pub const OWN_HEADERS: &str = "/<sidecore>/";
