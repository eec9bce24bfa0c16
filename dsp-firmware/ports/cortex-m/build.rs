//! Gives the machine's memory map to both the linker and the code.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sidecore_board::{Machine, Region};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut regions, mut constants) = (String::new(), String::new());
    for (name, Region { base, size }) in Machine::mps3_an547().memory {
        writeln!(regions, "{name} : ORIGIN = {base:#x}, LENGTH = {size:#x}")?;
        // The emulator alone needs all of DDR.
        if name != "ddr" {
            let (name, span) = (
                name.to_uppercase(),
                format!("Address({base}), Size({size})"),
            );
            writeln!(constants, "pub const {name}: Span = Span::new({span});")?;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("memory.ld"), format!("MEMORY {{\n{regions}}}\n"))?;
    fs::write(out.join("memory.rs"), constants)?;

    let script = Path::new("../../../linker-scripts/cortex-m.ld").canonicalize()?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-T{}", script.display());
    println!("cargo::rerun-if-changed={}", script.display());
    Ok(())
}
