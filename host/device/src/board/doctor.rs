//! Checks all that the `board` device needs of a machine, without starting or stopping a core.

use super::locks::Locks;
use super::remoteproc::{Remoteproc, check_firmware};
use super::{Root, Route, map, rpmsg};
use crate::{Description, Error};

/// One precondition: what was found, or what is wrong.
pub struct Finding {
    pub subject: String,
    pub outcome: Result<String, Error>,
}

pub fn examine(device: &Description) -> Vec<Finding> {
    examine_at(&Root::default(), device)
}

fn examine_at(root: &Root, device: &Description) -> Vec<Finding> {
    let (linux, mut findings) = (device.linux(), Vec::new());
    let mut note = |subject: &str, outcome| {
        let subject = subject.into();
        findings.push(Finding { subject, outcome });
    };
    let firmware = check_firmware(root, &device.board, linux);
    note("firmware", firmware.map(|it| it.display().to_string()));
    for (index, name) in (0..device.cores).zip(&linux.remoteprocs) {
        let core = Remoteproc::find(root, linux, name).and_then(|core| {
            core.check_is_free()?;
            let state = if core.runs_our_firmware() {
                "running"
            } else {
                "ready to start"
            };
            Ok(format!("{name}, {state}"))
        });
        note(&format!("core {index}"), core);
    }
    note(
        "rpmsg",
        rpmsg::check_drivers(root).map(|()| "loaded".into()),
    );
    note("locks", Locks::open(root).map(|_| "writable".into()));
    let memory = format!(
        "{} MiB through {}",
        linux.cmem.size >> 20,
        Route::present(root).name()
    );
    note("memory", map(root, device).map(|_| memory));
    findings
}

#[cfg(test)]
mod tests {
    use std::fs;

    use sidecore_abi::Word;
    use sidecore_board::Board;

    use super::*;
    use crate::Kind;

    struct Machine(tempfile::TempDir, Description);

    impl Machine {
        fn new() -> Self {
            let device = Description::new(Kind::Board, Board::open("am571x").unwrap(), 1);
            Self(tempfile::tempdir().unwrap(), device.unwrap())
        }

        fn root(&self) -> Root {
            Root(self.0.path().into())
        }

        fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
            let path = self.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }

        #[track_caller]
        fn says(&self, subject: &str, text: &str) {
            let mut findings = examine_at(&self.root(), &self.1).into_iter();
            let outcome = findings.find(|it| it.subject == subject).unwrap().outcome;
            let said = outcome.unwrap_or_else(|error| error.to_string());
            assert!(said.contains(text), "{said}");
        }
    }

    #[test]
    fn each_lack_has_its_fix() {
        let machine = Machine::new();
        machine.says("firmware", "sudo tee /lib/firmware/sidecore-am571x.xe66");
        machine.write("lib/firmware/sidecore-am571x.xe66", "no image");
        machine.says("firmware", "damaged");
        machine.says("rpmsg", "modprobe -a virtio_rpmsg_bus");
        machine.says("core 0", "modprobe omap_remoteproc");
        for (name, text) in [
            ("name", "40800000.dsp\n"),
            ("state", "running\n"),
            ("firmware", "theirs\n"),
        ] {
            machine.write(&format!("sys/class/remoteproc/remoteproc3/{name}"), text);
        }
        machine.says("core 0", "other firmware, theirs");
        machine.write("sys/class/remoteproc/remoteproc3/state", "offline\n");
        machine.says("core 0", "ready to start");
    }

    #[test]
    fn memory_that_linux_uses_is_never_mapped() {
        let machine = Machine::new();
        let write = |name, contents: &[u32]| {
            let bytes: Vec<_> = contents.iter().flat_map(|it| it.to_be_bytes()).collect();
            machine.write(&format!("proc/device-tree/reserved-memory/{name}"), bytes);
        };
        write("#address-cells", &[2]);
        write("sidecore@a0000000/reg", &[0, 0xa000_0000, 0, 0xc00_0000]);
        machine.says("memory", "no memory is set aside");
        write("sidecore@a0000000/no-map", &[]);
        machine.says("memory", "dev/mem");
        write("sidecore@a0000000/reg", &[0, 0xa000_0000, 0, 0xb00_0000]);
        machine.says("memory", "no memory is set aside");
    }

    #[test]
    fn u_dma_buf_is_told_each_range() {
        let machine = Machine::new();
        let file = |name| format!("sys/class/u-dma-buf/sidecore/{name}");
        for (name, text) in [
            ("phys_addr", "0xb0000000\n"),
            ("size", "201326592\n"),
            ("sync_for_cpu", ""),
            ("sync_for_device", ""),
        ] {
            machine.write(&file(name), text);
        }
        machine.write("dev/sidecore", [0; 4096]);
        machine.says("memory", "at 0xb0000000, but the board file says");
        machine.write(&file("phys_addr"), "0x00000000a0000000\n");

        let mapping = map(&machine.root(), &machine.1).unwrap();
        let word = || Word::<u32>::at(machine.1.shared.start + sidecore_abi::Size(0x104));
        mapping.window().store(word(), 5);
        assert_eq!(mapping.window().load(word()), 5);
        let told = |name| fs::read_to_string(machine.root().join(file(name))).unwrap();
        assert_eq!(told("sync_for_device"), "0x0000010000000045");
        assert_eq!(told("sync_for_cpu"), "0x0000010000000019");
    }
}
