//! The OpenCL C that the compiler accepts, which is also what devices report.

/// Major and minor, oldest first.
pub const VERSIONS: &[(u32, u32)] = &[(1, 0), (1, 1), (1, 2), (3, 0)];

pub const EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// The optional features of OpenCL C 3.0.
pub const FEATURES: &[&str] = &["__opencl_c_fp64", "__opencl_c_int64"];
