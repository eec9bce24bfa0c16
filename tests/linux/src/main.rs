//! Boots the guest that `build-guest` made, and plays an AM572x's DSPs on its memory.
//!
//! Linux loads the firmware and drives its rings. `driver/simulated_dsp.c` stands where the reset
//! and mailbox drivers would, and talks to this program through one page for each core.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use anyhow::{Context, Result, ensure};
use memmap2::MmapOptions;
use sidecore_board::{Board, Region, SharedMemory};
use sidecore_c66x_isa::{Address, Symbols};
use sidecore_c66x_sim::linux::{Bells, Word};
use sidecore_c66x_sim::{Cluster, CoreId, Ram, Soc};

const RAM: Region = Region { base: 0x4000_0000, size: 0x8000_0000 };
const TIME_LIMIT: Duration = Duration::from_secs(900);
const VERDICT: &str = "guest: all passed";

// These are as in `machine.dtso`.
const L2: [u32; 2] = [0x9600_0000, 0x9610_0000];
const CONTROL: Region = Region { base: 0x9620_0000, size: 0x2000 };

/// The words of a core's control page, as in the driver.
#[derive(Clone, Copy)]
enum Control {
    /// Where the driver wants the core to start, or 0 to stop it.
    Entry,
    /// The same, once that has been done.
    Running,
    Kicks,
    Rings,
    Crashes,
}

struct Dsps {
    cluster: Cluster,
    bells: Bells,
    kicks: [u32; 2],
}

fn main() -> Result<()> {
    let guest = PathBuf::from(env::args_os().nth(1).context("name the guest's folder")?);
    let memory = tempfile::tempfile()?;
    memory.set_len(RAM.size.into())?;
    let mut dsps = Dsps::new(&memory)?;
    let mut qemu = boot(&guest, &memory)?;
    let console = BufReader::new(qemu.stdout.take().expect("it was piped"));
    let verdict = thread::spawn(|| {
        let lines = console.split(b'\n').map_while(Result::ok);
        let lines = lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned());
        lines.inspect(|line| println!("{line}")).filter(|line| line == VERDICT).count() == 1
    });
    let began = Instant::now();
    while !verdict.is_finished() && began.elapsed() < TIME_LIMIT {
        if !dsps.run() {
            thread::sleep(Duration::from_micros(200));
        }
    }
    qemu.kill()?;
    qemu.wait()?;
    ensure!(verdict.join().is_ok_and(|passed| passed), "the guest did not pass");
    Ok(())
}

fn boot(guest: &Path, memory: &File) -> Result<Child> {
    let path = format!("/proc/{}/fd/{}", process::id(), memory.as_raw_fd());
    let mut qemu = Command::new("qemu-system-arm");
    // With one processor, QEMU 7.2 would drop the guest's barriers.
    qemu.args(["-machine", "virt,highmem=off,memory-backend=ram", "-smp", "2", "-m", "2G"])
        .args(["-object", &format!("memory-backend-file,id=ram,size=2G,share=on,mem-path={path}")])
        .args(["-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"])
        .args(["-kernel", "vmlinuz", "-initrd", "initramfs", "-dtb", "machine.dtb"])
        .args(["-append", "quiet oops=panic panic=-1 vmalloc=512M"])
        .current_dir(guest)
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    qemu.spawn().context("cannot run qemu-system-arm")
}

impl Dsps {
    fn new(memory: &File) -> Result<Self> {
        let ram = |Region { base, size }| -> Result<Ram> {
            let mut options = MmapOptions::new();
            options.offset((base - RAM.base).into()).len(size as usize);
            Ok(options.map_raw(memory)?.into())
        };
        // The cores see only what the IOMMU would show them.
        let mut board = Board::default();
        let visible: Vec<_> =
            board.linux.iter().flat_map(|it| it.regions()).chain([CONTROL]).collect();
        let map = board.memory.as_mut().context("the board has memory")?;
        let shared = |&Region { base, size }: &Region| SharedMemory {
            name: "ddr".into(),
            base,
            size,
            l1_only: false,
        };
        (map.shared, map.l2_global) = (visible.iter().map(shared).collect(), Vec::new());
        let size = map.l2.size;
        let mut soc = Soc::new(&board)?;
        for region in visible {
            soc.attach(Address(region.base), ram(region)?)?;
        }
        for (core, base) in (0..).zip(L2) {
            soc.attach_l2(CoreId(core), ram(Region { base, size })?);
        }
        Ok(Self { cluster: Cluster::new(soc)?, bells: Bells::new(&board), kicks: [0; _] })
    }

    fn address(core: CoreId, word: Control) -> Address {
        Address(CONTROL.base) + 0x1000 * u32::from(core.0) + 4 * word as u32
    }

    fn get(&self, core: CoreId, word: Control) -> u32 {
        let mut bytes = [0; 4];
        let read = self.cluster.soc().read_memory(Self::address(core, word), &mut bytes);
        read.map(|()| u32::from_le_bytes(bytes)).expect("the page is attached")
    }

    fn set(&self, core: CoreId, word: Control, value: u32) {
        let written =
            self.cluster.soc().write_memory(Self::address(core, word), &value.to_le_bytes());
        written.expect("the page is attached");
    }

    /// Returns whether any core is awake.
    fn run(&mut self) -> bool {
        for core in self.cluster.ids() {
            let (entry, kicks) = (self.get(core, Control::Entry), self.get(core, Control::Kicks));
            if entry != self.get(core, Control::Running) {
                match entry {
                    0 => self.cluster.stop(core),
                    _ => self.cluster.start(core, Address(entry), Symbols::default()),
                }
                self.set(core, Control::Running, entry);
            }
            if kicks != std::mem::replace(&mut self.kicks[usize::from(core.0)], kicks) {
                self.bells.send(self.cluster.soc(), core, Word::RINGS[1]);
            }
            if let Some(fault) = self.cluster.fault(core).filter(|_| self.cluster.is_stuck(core)) {
                panic!("core {} broke a rule of the simulator: {fault}", core.0);
            }
        }
        let is_awake = self.cluster.run(Cluster::STEP);
        for (core, word) in self.bells.receive(self.cluster.soc()) {
            let counter = if word == Word::CRASH { Control::Crashes } else { Control::Rings };
            self.set(core, counter, self.get(core, counter).wrapping_add(1));
        }
        is_awake
    }
}
