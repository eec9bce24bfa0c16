use opencl_sys::*;
use sidecore_runtime::{self as runtime, Status, UserEvent};

use crate::command::events_of;
use crate::context::Context;
use crate::error::{Error, Result, code_of, require};
use crate::ffi::shim::Created;
use crate::ffi::{Answer, Class, EventNotify, Handle, In, Raw, Reply, UserData, unknown_query};
use crate::queue::Queue;

const STATUSES: [(Status, cl_int); 4] = [
    (Status::Queued, CL_QUEUED),
    (Status::Submitted, CL_SUBMITTED),
    (Status::Running, CL_RUNNING),
    (Status::Complete, CL_COMPLETE),
];

pub enum Event {
    Command {
        inner: runtime::Event,
        kind: cl_command_type,
        queue: Handle<Queue>,
    },
    User(UserEvent, Handle<Context>),
}

impl Class for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    #[inline]
    pub fn of_command(queue: &Handle<Queue>, kind: cl_command_type, inner: runtime::Event) -> Self {
        let queue = queue.clone();
        Self::Command { inner, kind, queue }
    }

    #[inline]
    pub fn inner(&self) -> &runtime::Event {
        match self {
            Self::Command { inner, .. } => inner,
            Self::User(user, _) => user.event(),
        }
    }

    #[inline]
    pub fn context(&self) -> &Handle<Context> {
        match self {
            Self::Command { queue, .. } => &queue.context,
            Self::User(_, context) => context,
        }
    }
}

pub fn create_user(context: Raw<Context>) -> Result<Created> {
    let event = Event::User(UserEvent::new(), context.share()?);
    Created::object(event)
}

pub fn set_user_status(event: Raw<Event>, status: cl_int) -> Result<()> {
    // Our own reference: a callback that this sets off may release the application's.
    let event = event.share()?;
    let Event::User(user, _) = &**event else {
        return Err(Error::new(Event::INVALID, "not a user event"));
    };
    match status {
        CL_COMPLETE => Ok(user.complete()?),
        ..0 => Ok(user.fail(status)?),
        _ => Err(Error::new(
            CL_INVALID_VALUE,
            "a user event can only complete or fail",
        )),
    }
}

pub fn wait(count: cl_uint, events: In<Raw<Event>>) -> Result<()> {
    let mut outcome = Ok(());
    if let Some(first) = events.filled(count)?.next() {
        // The latest first: by then the others are usually over.
        for event in events_of(first.get()?.context(), events.take(count))?
            .iter()
            .rev()
        {
            outcome = event.wait().and(outcome);
        }
    }
    outcome.map_err(|error| Error::new(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, error))
}

pub fn set_callback(
    event: Raw<Event>,
    trigger: cl_int,
    notify: EventNotify,
    data: UserData,
) -> Result<()> {
    let (event, notify) = (event.share()?, notify.bind(data)?);
    let status = STATUSES[1..].iter().find(|(_, code)| *code == trigger);
    let &(status, _) = status.ok_or_else(|| Error::new(CL_INVALID_VALUE, "no such status"))?;
    event.inner().clone().on(status, move |outcome| {
        notify(
            event.raw(),
            outcome.map_or_else(|error| code_of(&error), |()| trigger),
        );
    });
    Ok(())
}

pub fn info(event: Raw<Event>, name: cl_event_info, reply: &Reply) -> Answer {
    let event = event.get()?;
    let (kind, queue) = match &***event {
        Event::Command { kind, queue, .. } => (*kind, Some(queue.raw())),
        Event::User(..) => (CL_COMMAND_USER, None),
    };
    match name {
        CL_EVENT_COMMAND_QUEUE => reply.handle(queue),
        CL_EVENT_CONTEXT => reply.handle(event.context().raw()),
        CL_EVENT_COMMAND_TYPE => reply.put::<cl_command_type>(kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => reply.put::<cl_int>(match event.inner().status() {
            Ok(status) => STATUSES[status as usize].1,
            Err(error) => code_of(&error),
        }),
        CL_EVENT_REFERENCE_COUNT => reply.put::<cl_uint>(event.references()),
        _ => unknown_query(name),
    }
}

pub fn profiling_info(event: Raw<Event>, name: cl_profiling_info, reply: &Reply) -> Answer {
    let profile = event.get()?.inner().profile();
    let known = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).contains(&name);
    require(known, CL_INVALID_VALUE, "unknown query")?;
    let why = "not a complete command of a profiling queue";
    let profile = profile.ok_or_else(|| Error::new(CL_PROFILING_INFO_NOT_AVAILABLE, why))?;
    reply.put::<cl_ulong>(match name {
        CL_PROFILING_COMMAND_QUEUED => profile.queued,
        CL_PROFILING_COMMAND_SUBMIT => profile.submitted,
        CL_PROFILING_COMMAND_START => profile.started,
        _ => profile.ended,
    })
}
