mod memory;
mod native;

use std::sync::Arc;

use crate::scheduler::{self, Fence, QueueId, Route, Work};
use crate::{Context, Device, Error, Event, Kernel, Range, Result};

/// How a [`Queue`] works. The default runs commands in order, and does not time them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueOptions {
    /// Commands wait only for their events and for barriers, so independent ones run on different
    /// cores.
    pub out_of_order: bool,
    /// Events get a [`Profile`](crate::Profile).
    pub profiling: bool,
}

/// Whether a call waits until its command is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocking {
    Yes,
    No,
}

/// Sends commands to one device. Each also waits for the events that it is given as `after`.
/// Commands go on after their queue is dropped.
pub struct Queue {
    id: QueueId,
    route: Arc<Route>,
    device_index: usize,
    in_order: bool,
    heeds_time_limits: bool,
}

impl Queue {
    /// `device` is one of the context's, or part of one.
    pub fn new(context: &Context, device: &Device, options: QueueOptions) -> Result<Self> {
        let device_index = context.covering(device)?;
        let site = context.site(device_index);
        let route = Route {
            context: context.clone(),
            site,
            driver: context.session(site).driver,
            cores: device.core_set(),
            profiled: options.profiling,
        };
        Ok(Self {
            id: scheduler::open_queue(),
            route: Arc::new(route),
            device_index,
            in_order: !options.out_of_order,
            heeds_time_limits: true,
        })
    }

    /// Whether kernels' own [time limits](Kernel::set_time_limit) apply here, as they do at first.
    pub fn heed_time_limits(&mut self, heed: bool) {
        self.heeds_time_limits = heed;
    }

    /// The context whose buffers and kernels it takes.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.route.context
    }

    /// Runs a kernel with the arguments that it has now.
    pub fn launch(&self, kernel: &Kernel, range: &Range<'_>, after: &[Event]) -> Result<Event> {
        self.context().check_owns("the kernel", kernel.context())?;
        let cores = self.route.cores.count();
        let work = kernel.launch(self.device_index, cores, range, self.heeds_time_limits)?;
        self.enqueue(work, after, Blocking::No)
    }

    /// An event that ends with `after`, or with all earlier commands if that is empty.
    pub fn marker(&self, after: &[Event]) -> Event {
        self.mark(after, false)
    }

    /// A marker that all later commands wait for.
    pub fn barrier(&self, after: &[Event]) -> Event {
        self.mark(after, true)
    }

    fn mark(&self, after: &[Event], blocks: bool) -> Event {
        let gathers = after.is_empty();
        self.add(
            Fence { gathers, blocks },
            Work::marker(),
            after,
            Blocking::No,
        )
    }

    /// Has commands that wait on the host start as soon as they can. Without it they may start a
    /// few milliseconds late.
    pub fn flush(&self) {
        scheduler::look_in();
    }

    /// Waits for every command so far. Fails if one did, unless the application already knows.
    pub fn finish(&self) -> Result<()> {
        let outstanding = scheduler::finish(self.id);
        let is_news = |event: &&Event| event.failure().is_some_and(|it| !it.is_known());
        let failed = outstanding.iter().filter(is_news).map(Event::report);
        failed.fold(Ok(()), Result::<_, Error>::and)
    }

    #[inline]
    fn enqueue(&self, work: Work, after: &[Event], blocking: Blocking) -> Result<Event> {
        let (gathers, blocks) = (false, false);
        let event = self.add(Fence { gathers, blocks }, work, after, blocking);
        if blocking == Blocking::Yes {
            event.report()?;
        }
        Ok(event)
    }

    #[inline]
    fn add(&self, mut fence: Fence, work: Work, after: &[Event], blocking: Blocking) -> Event {
        fence.blocks |= self.in_order;
        scheduler::enqueue(self.id, &self.route, fence, work, after, blocking)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        scheduler::close_queue(self.id);
    }
}
