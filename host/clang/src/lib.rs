//! Clang's front end as a function. It runs no passes.

use std::ffi::{CStr, CString, NulError, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::slice;

pub struct Output {
    /// `None` if there were errors.
    pub bitcode: Option<Vec<u8>>,
    pub log: Vec<u8>,
}

/// What clang accepts beyond its options.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Dialect {
    Standard,
    /// A pointer with no address space may point anywhere, and a function needs no declaration.
    LenientOpenCl,
    /// Macros can define pragmas, as `pragmas.h` says.
    CWithPragmas,
}

/// A file that is part of this program, and that clang finds at a path.
#[repr(C)]
pub struct File {
    path: *const c_char,
    text: *const c_char,
    length: usize,
}

impl File {
    pub const fn new(path: &'static CStr, text: &'static CStr) -> Self {
        Self {
            path: path.as_ptr(),
            text: text.as_ptr(),
            length: text.count_bytes(),
        }
    }
}

type Append = unsafe extern "C" fn(bytes: &mut Vec<u8>, start: *const u8, length: usize);

// C++ only hands the vectors back to `append`.
#[allow(improper_ctypes)]
unsafe extern "C" {
    fn sidecore_clang(
        arguments: *const *const c_char,
        count: usize,
        files: *const File,
        file_count: usize,
        dialect: Dialect,
        append: Append,
        bitcode: &mut Vec<u8>,
        log: &mut Vec<u8>,
    ) -> bool;
}

/// The arguments are those of `clang -cc1`, but for any about the output.
pub fn compile(
    arguments: &[impl AsRef<OsStr>],
    files: &[File],
    dialect: Dialect,
) -> Result<Output, NulError> {
    unsafe extern "C" fn append(bytes: &mut Vec<u8>, start: *const u8, length: usize) {
        // SAFETY: these are the data and the size of a live `std::string`.
        bytes.extend_from_slice(unsafe { slice::from_raw_parts(start, length) });
    }
    let arguments = arguments
        .iter()
        .map(|it| CString::new(it.as_ref().as_bytes()));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    let pointers = Vec::from_iter(arguments.iter().map(|it| it.as_ptr()));
    let (mut bitcode, mut log) = (Vec::new(), Vec::new());
    // SAFETY: the pointers are to C strings that outlive the call.
    let succeeded = unsafe {
        sidecore_clang(
            pointers.as_ptr(),
            pointers.len(),
            files.as_ptr(),
            files.len(),
            dialect,
            append,
            &mut bitcode,
            &mut log,
        )
    };
    Ok(Output {
        bitcode: succeeded.then_some(bitcode),
        log,
    })
}
