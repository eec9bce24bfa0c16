use sidecore_embed::{Error, Kernels};

fn main() -> Result<(), Error> {
    Kernels::new("src/scale.cl").flag("-Werror").compile()?;
    Ok(())
}
