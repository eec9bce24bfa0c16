use std::fmt;

use serde::{Deserialize, Serialize};

/// An instruction set that native code is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// The `cpu` device: x32 code at one of the four levels of the x86-64 psABI.
    #[serde(rename = "x86-64")]
    X86V1,
    #[serde(rename = "x86-64-v2")]
    X86V2,
    #[serde(rename = "x86-64-v3")]
    X86V3,
    #[serde(rename = "x86-64-v4")]
    X86V4,
    /// The `qemu` device: Thumb-2 with hardware single and double precision.
    #[serde(rename = "cortex-m")]
    CortexM,
    /// The `c66x` and `board` devices: TI's DSP.
    #[serde(rename = "c66x")]
    C66x,
}

impl Target {
    pub const ALL: [Self; 6] = [
        Self::X86V1,
        Self::X86V2,
        Self::X86V3,
        Self::X86V4,
        Self::CortexM,
        Self::C66x,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::X86V1 => "x86-64",
            Self::X86V2 => "x86-64-v2",
            Self::X86V3 => "x86-64-v3",
            Self::X86V4 => "x86-64-v4",
            Self::CortexM => "cortex-m",
            Self::C66x => "c66x",
        }
    }

    /// The best that this machine's own processor runs, if there is a `cpu` device for it.
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Option<Self> {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        Some(
            if !has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b") {
                Self::X86V1
            } else if !has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe") {
                Self::X86V2
            } else if !has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
                Self::X86V3
            } else {
                Self::X86V4
            },
        )
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Option<Self> {
        None
    }

    /// Whether a processor of this kind can run code built for `code`.
    pub fn runs(self, code: Self) -> bool {
        match (self.x86_level(), code.x86_level()) {
            (Some(ours), Some(needed)) => needed <= ours,
            _ => self == code,
        }
    }

    /// The width of a SIMD register in bytes, or 0 where there is none.
    pub fn vector_bytes(self) -> u32 {
        match self {
            Self::X86V1 | Self::X86V2 => 16,
            Self::X86V3 => 32,
            Self::X86V4 => 64,
            Self::CortexM => 0,
            Self::C66x => 8,
        }
    }

    fn x86_level(self) -> Option<u8> {
        match self {
            Self::X86V1 => Some(1),
            Self::X86V2 => Some(2),
            Self::X86V3 => Some(3),
            Self::X86V4 => Some(4),
            Self::CortexM | Self::C66x => None,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
