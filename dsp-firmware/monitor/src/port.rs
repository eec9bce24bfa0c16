use sidecore_abi::command::{Launch, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::{self, ClientId};
use sidecore_abi::{Caches, CoreId, Size, Span, Window, Word};

/// What the monitor needs from a machine. Every method acts for the core that calls it.
pub trait Port {
    type Caches: Caches;
    type CoreData: CoreData;

    /// How many of the slots hosts can claim. A device that is private to one process has only the
    /// first, and saves looking at the others.
    const CLIENTS: u32 = mailbox::CLIENTS;
    /// How long an idle core looks for work before it sleeps.
    const SPIN: Nanos;
    /// The least work that repays waking another core.
    const WORTH_SHARING: Nanos;
    /// Whether a fence really orders a store before a later load. Without that, the two sides of a
    /// handshake can miss each other, so the host is rung after every command.
    const HAS_FENCE: bool = true;

    fn shared(&self) -> &Window<Self::Caches>;
    fn core(&self) -> CoreId;
    /// This core's own clock, which never goes back.
    fn now(&self) -> Nanos;

    /// Changes a word that other cores change too, unless `change` gives `None`. Returns the old
    /// value if it did. Cores without atomic instructions take a hardware lock.
    fn update(&self, word: Word, change: impl FnMut(u32) -> Option<u32>) -> Option<u32>;

    fn ring_core(&self, core: CoreId);
    fn ring_host(&self, client: ClientId);
    /// Calls `has_work` and, if it has none, sleeps until rung. A ring during that call counts.
    fn sleep_unless(&self, has_work: impl FnOnce() -> bool);
    /// False while spinning would only keep the host from running.
    fn worth_spinning(&self) -> bool {
        true
    }
    /// One pause of a spin.
    fn relax(&self) {
        core::hint::spin_loop();
    }
    /// Does the port's own work, between turns.
    fn attend(&self) {}

    /// Forgets whatever instructions this core has cached from `code`.
    fn invalidate_code(&self, code: Span);
    /// Forgets all cached global memory, so that kernels see what earlier commands wrote. Global
    /// memory is write-through, so there is nothing to write back.
    fn invalidate_data(&self) {}

    /// Calls a kernel's entry point, which lies in shared memory. The kernel is left wherever it
    /// is if it goes wrong, or is still running after `allowance`.
    fn call(
        &self,
        launch: &Launch,
        arguments: &[u8],
        groups: Groups,
        allowance: Option<Nanos>,
    ) -> Result<(), Fault>;
}

/// Moves a program's `.mem_l2` into place before its work-groups run, and out again after them.
/// [`first`](sidecore_abi::services::Lasting::core_data) tells where it is kept meanwhile.
pub trait CoreData {
    fn fetch(first: Span);
    fn put_back(first: Span);
}

/// For a machine whose kernels have none.
impl CoreData for () {
    fn fetch(_: Span) {}
    fn put_back(_: Span) {}
}

/// The memory that one core keeps for kernels.
#[derive(Clone, Copy, Debug)]
pub struct Arena {
    /// What is left of the stack when a kernel starts.
    pub stack: Size,
    pub local_memory: Span,
    pub context: Span,
}
