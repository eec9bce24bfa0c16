//! Names in which programs find those of TI's platform and device.

use std::sync::LazyLock;

use sidecore_runtime::ti::is_drop_in;
use sidecore_runtime::{Description, Device};

const DEVICE: &str = "TI Multicore C66 DSP";

pub static PLATFORM_NAME: LazyLock<String> = LazyLock::new(|| {
    let first = Device::all().ok().and_then(<[_]>::first);
    // Only KeyStone has these doorbells.
    let family = match first.and_then(|it| it.description().board.ipc) {
        Some(_) => "TI KeyStone II",
        None => "TI AM57x",
    };
    match is_drop_in() {
        true => family.into(),
        false => format!("Sidecore for {family}"),
    }
});

pub fn device_name(device: &Description) -> String {
    match is_drop_in() && !device.is_simulated() {
        true => DEVICE.into(),
        false => format!("{} - {DEVICE}", device.name()),
    }
}

pub fn vendor() -> &'static str {
    match is_drop_in() {
        true => "The Sidecore project, for SoCs of Texas Instruments, Inc.",
        false => "The Sidecore project",
    }
}
