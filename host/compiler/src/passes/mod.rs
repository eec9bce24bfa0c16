//! The small passes, each of which closes one gap between OpenCL C and LLVM's code generators.

pub mod arguments;
pub mod c;
pub mod calls;
pub mod checks;
pub mod division;
pub mod events;
pub mod extensions;
pub mod fusing;
pub mod inlining;
pub mod isolate;
pub mod normalise;
pub mod overlap;
pub mod printf;
pub mod prototypes;
