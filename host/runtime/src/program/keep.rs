//! TI_OCL_KEEP_FILES: leaves what a build took and gave in the temporary folder.

use std::{fs, io};

use sidecore_image::Image;

pub fn keep_files(source: &[u8], binary: Option<&Image>) {
    let keep = || {
        let folder = tempfile::Builder::new().prefix("opencl").tempdir()?.keep();
        fs::write(folder.join("program.cl"), source)?;
        binary.map_or(Ok(()), |it| {
            fs::write(folder.join("program.out"), it.bytes())
        })?;
        io::Result::Ok(folder)
    };
    match keep() {
        Ok(folder) => log::info!("kept a build's files in {}", folder.display()),
        Err(cause) => log::error!("TI_OCL_KEEP_FILES: {cause}"),
    }
}
