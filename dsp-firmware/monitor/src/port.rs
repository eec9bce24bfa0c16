use sidecore_abi::command::{Launch, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::{Caches, CoreId, Size, Span, Window, Word};

/// What the monitor needs from a machine. Every method acts for the core that calls it.
pub trait Port {
    type Caches: Caches;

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

    /// These come before and after the work-groups of a program that has a `.mem_l2`.
    /// [`first`](sidecore_abi::services::Lasting::core_data) tells where it is kept meanwhile.
    fn fetch_core_data(&self, _first: Span) {}
    fn put_core_data_back(&self, _first: Span) {}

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

/// The memory that one core keeps for kernels.
#[derive(Clone, Copy, Debug)]
pub struct Arena {
    /// What is left of the stack when a kernel starts.
    pub stack: Size,
    pub local_memory: Span,
    pub context: Span,
}
