//! Ordering by events.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use opencl_client::sys::{CL_COMPLETE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
use opencl_client::{Queue, Session};

use super::{Counter, Row, feature};
use crate::timing::{collect, repeat, timed};

const OUT_OF_ORDER: &[u64] = &[CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE];
const TWO_IN_ORDER: &[u64] = &[0, 0];

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("chain-small", "Kernels chained by events, out of order: 4", || chain(OUT_OF_ORDER, 4)),
    feature("chain-large", "1,000", || chain(OUT_OF_ORDER, 1000)),
    feature("ping-pong-small", "The same across two queues", || chain(TWO_IN_ORDER, 4)),
    feature("ping-pong-large", "", || chain(TWO_IN_ORDER, 1000)),
    feature("callback-small", "Kernels with callbacks: 1", || callbacks(1)),
    feature("callback-large", "1,000", || callbacks(1000)),
];

fn chain(queue_flags: &[u64], length: u32) -> Result<Duration> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    let queues = queue_flags
        .iter()
        .map(|&flags| cl.context.queue(&cl.device, flags));
    let queues = queues.collect::<Result<Vec<_>, _>>()?;
    let samples = repeat(|| {
        let gate = cl.context.user_event()?;
        let mut last = gate.retain();
        for queue in queues.iter().cycle().take(length as usize) {
            last = queue.after(&[&last]).launch(&counter.kernel, 1)?;
        }
        gate.complete()?;
        queues.iter().try_for_each(Queue::flush)?;
        last.wait()
    })?;
    counter.check(&cl, samples.runs * length)?;
    Ok(samples.median())
}

fn callbacks(launches: u32) -> Result<Duration> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    let (report, reports) = mpsc::channel();
    let samples = collect(|| {
        timed(|| {
            for _ in 0..launches {
                let report = report.clone();
                let event = cl.queue.track().launch(&counter.kernel, 1)?;
                event.on(CL_COMPLETE, move |_| _ = report.send(()))?;
            }
            cl.queue.flush()?;
            anyhow::Ok((0..launches).try_for_each(|_| reports.recv())?)
        })
    })?;
    counter.check(&cl, samples.runs * launches)?;
    Ok(samples.median())
}
