//! An installed image on the simulator, driven cycle by cycle with no runtime in between.

use std::fs;
use std::ptr::NonNull;

use memmap2::MmapRaw;
use sidecore_abi::command::{Command, Launch, LoadId, Millis, Needs, Terms};
use sidecore_abi::kernel::Range;
use sidecore_abi::mailbox::{Channel, ClientId, Generation, Mailbox, Setup};
use sidecore_abi::remoteproc::Call;
use sidecore_abi::{Coherent, CoreSet, Window};
use sidecore_board::Board;
use sidecore_c66x_sim::linux::{Linux, Notice};
use sidecore_c66x_sim::{Cluster, CoreId};
use sidecore_device::{Description, Kind, installation};
use sidecore_runtime::image::{Image, Placed};
use zerocopy::IntoBytes;

pub const FIRST: CoreId = CoreId(0);
pub const ENDPOINT: u32 = 1024;
/// Far more than anything here takes.
const LIMIT: u64 = 5_000_000;

pub struct Rig {
    pub linux: Linux,
    pub device: Description,
    pub window: Window,
    _pages: MmapRaw,
    kernels: Option<(Image, Placed)>,
}

impl Rig {
    /// The cores are as Linux leaves them.
    pub fn boot(board: Board) -> Self {
        let cores = board.dsp.cores;
        let device = Description::new(Kind::C66x, board, cores).unwrap();
        let file = tempfile::tempfile().unwrap();
        file.set_len(device.shared.size.0.into()).unwrap();
        let [pages, theirs] = [(); 2].map(|()| MmapRaw::map_raw(&file).unwrap());
        let image = installation::firmware(&device.board.linux.as_ref().unwrap().firmware);
        let image = fs::read(image.unwrap()).unwrap();
        let base = NonNull::new(pages.as_mut_ptr()).unwrap();
        Self {
            linux: Linux::boot(&device.board, &image, theirs.into()).unwrap(),
            // SAFETY: the pages live as long as the window.
            window: unsafe { Window::new(base, device.shared, Coherent) },
            _pages: pages,
            kernels: None,
            device,
        }
    }

    /// Starts the cores for one client, loads the self-test's kernels, and lets the cores sleep.
    pub fn started(mut self) -> Self {
        let (mailbox, cores) = (self.device.mailbox(), self.device.cores);
        let setup = Setup {
            cores,
            ..Setup::default()
        };
        self.window
            .put(Mailbox::setup(self.device.shared.start), &setup);
        self.window
            .store(mailbox.generation(ClientId(0)), Generation(1));
        for core in self.linux.cluster.ids() {
            self.call(core, true);
        }
        self.settle();

        let image = fs::read(installation::firmware("self-test.out").unwrap()).unwrap();
        let image = Image::parse(image).unwrap();
        let exports = 0..self.window.get(mailbox.greeting()).exports;
        let exports = Vec::from_iter(exports.map(|index| self.window.get(mailbox.export(index))));
        let export = |name: &str| {
            Some(
                exports
                    .iter()
                    .find(|it| it.name() == name.as_bytes())?
                    .address,
            )
        };
        let start = self.device.heap().start;
        let placed = image.layout().unwrap().place(start, export).unwrap();
        self.window.write(start, &placed.bytes);
        self.kernels = Some((image, placed));
        self
    }

    pub fn call(&mut self, core: CoreId, start: bool) {
        let (client, start) = (0, start.into());
        assert!(
            self.linux
                .send(core, ENDPOINT, Call { client, start }.as_bytes())
        );
    }

    pub fn channel(&self) -> Channel {
        self.device
            .mailbox()
            .channel(ClientId(0), sidecore_abi::CoreId(0))
    }

    /// Gives the first core a launch in groups of one, and asks to be rung at its end.
    pub fn launch(&mut self, kernel: &str, items: u32, arguments: &[u32]) {
        self.submit(kernel, items, arguments);
        self.call(FIRST, false);
    }

    /// The same, without ringing the core.
    pub fn submit(&mut self, kernel: &str, items: u32, arguments: &[u32]) {
        let (image, placed) = self.kernels.as_ref().unwrap();
        let kernels = image.manifest().kernels();
        let index = kernels.iter().position(|it| it.name == kernel).unwrap();
        let launch = Launch {
            entry: placed.entries[index],
            code: placed.code,
            load: LoadId(0),
            limit: Millis::UNLIMITED,
            lasting: Default::default(),
            range: Range {
                dimensions: 1,
                offset: [0; 3],
                global_size: [items, 1, 1],
                local_size: [1; 3],
            },
            needs: Needs {
                stack: kernels[index].stack_size,
                ..Needs::default()
            },
        };
        let (command, channel) = (
            Command::Launch(launch, arguments.as_bytes()),
            self.channel(),
        );
        let terms = Terms {
            traced: false,
            cores: CoreSet::first(self.device.cores),
            timed: false,
        };
        let at = self.window.load(channel.submitted());
        command.write(terms, &self.window, channel.commands(), at);
        self.window.store(channel.alarm(), at + command.size());
        self.window.store(channel.submitted(), at + command.size());
    }

    /// Runs until every core sleeps, and gives what they have sent.
    pub fn settle(&mut self) -> Vec<Notice> {
        let (limit, mut notices) = (self.linux.cluster.now() + LIMIT, Vec::new());
        while self.linux.run(Cluster::STEP, &mut notices) {
            assert!(self.linux.cluster.now() < limit, "the cores never sleep");
        }
        notices.into_iter().map(|(_, notice)| notice).collect()
    }

    /// The next thing that a core sends, and how many cycles that takes.
    pub fn next(&mut self) -> (Notice, u64) {
        let (began, mut notices) = (self.linux.cluster.now(), Vec::new());
        while notices.is_empty() {
            let is_awake = self.linux.run(1, &mut notices);
            assert!(
                is_awake && self.linux.cluster.now() - began < LIMIT,
                "nothing comes"
            );
        }
        (notices.remove(0).1, self.linux.cluster.now() - began)
    }
}
