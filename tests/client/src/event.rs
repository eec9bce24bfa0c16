//! Events.

use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};

use crate::{Context, Query, Result, callback};

handle!(Event, clRetainEvent, clReleaseEvent, clGetEventInfo);

impl Context {
    pub fn user_event(&self) -> Result<Event> {
        create!(clCreateUserEvent(self.0)).map(Event)
    }
}

impl Event {
    pub fn wait(&self) -> Result {
        call!(clWaitForEvents(1, &self.0))
    }

    pub fn status(&self) -> Result<i32> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value()
    }

    pub fn set_status(&self, status: i32) -> Result {
        call!(clSetUserEventStatus(self.0, status))
    }

    pub fn complete(&self) -> Result {
        self.set_status(CL_COMPLETE)
    }

    pub fn profiling_info(&self, name: u32) -> Query<'_> {
        query!(clGetEventProfilingInfo(self.0, name))
    }

    /// Has `action` called, with the status, once the event reaches `stage`.
    pub fn on(&self, stage: i32, action: impl Fn(i32) + Send + Sync + 'static) -> Result {
        let data = callback::user_data(action);
        call!(clSetEventCallback(self.0, stage, Some(callback::with_status), data))
    }
}
