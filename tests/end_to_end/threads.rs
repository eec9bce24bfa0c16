//! Every call is thread-safe.

use std::sync::Barrier;
use std::thread;

use support::*;

const THREADS: usize = 8;

/// Starts the threads together, gives each its number, and returns their results.
fn together<T: Send>(work: impl Fn(usize) -> Verdict<T> + Sync) -> Verdict<Vec<T>> {
    let start = Barrier::new(THREADS);
    let work = |number| {
        start.wait();
        work(number)
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..THREADS).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no panic")).collect()
    })
}

#[apply(once)]
fn the_very_first_calls_agree() -> Verdict {
    let seen = together(|_| {
        let platform = Platform::first()?;
        Ok((platform.id(), platform.devices()?))
    })?;
    assert_eq!(seen[0].1.len(), device_names().len());
    assert!(seen.iter().all(|view| *view == seen[0]), "{seen:?}");
    Ok(())
}

#[apply(on_each_device)]
fn contexts_made_together_outlive_their_threads() -> Verdict {
    let sessions = together(|_| {
        let cl = Session::open()?;
        still_works(&cl)?;
        Ok(cl)
    })?;
    sessions.iter().try_for_each(still_works)
}

#[apply(on_each_device)]
fn builds_in_one_context_do_not_mix(cl: &Session) -> Verdict {
    let answers = together(|number| {
        Ok(answer_of(cl, &cl.build(ANSWER, &format!("-D VALUE={}", number / 2))?)?)
    })?;
    same(&answers, (0..THREADS as i32).map(|number| number / 2));
    Ok(())
}

#[apply(on_each_device)]
fn one_queue_takes_commands_from_all(cl: &Session) -> Verdict {
    let (kernel, count) = counter(cl)?;
    together(|number| {
        for round in 0..500 {
            let event = cl.queue.track().task(&kernel.retain())?;
            match (round + number) % 16 {
                0 => event.wait()?,
                1 => cl.queue.finish()?,
                2 => assert!(cl.read::<u32>(&count)?[0] as usize > round),
                _ => {}
            }
        }
        Ok(())
    })?;
    assert_eq!(cl.read::<u32>(&count)?, [500 * THREADS as u32]);
    Ok(())
}

#[apply(on_each_device)]
fn queues_kernels_and_buffers_come_and_go_side_by_side(cl: &Session) -> Verdict {
    let program = cl.build(INCREMENT, "")?;
    together(|number| {
        for round in 0..100 {
            let own = Session::within(&cl.context, &cl.device)?;
            let (length, mark) = (1 + 37 * round, (1000 * number + round) as u32);
            let data = cl.context.buffer_from(&vec![mark; length])?;
            own.run(&mut program.kernel("increment")?, length, &[&data])?;
            same(&own.read(&data)?, vec![mark + 1; length]);
        }
        Ok(())
    })?;
    Ok(())
}

#[apply(on_each_device)]
fn a_blocked_call_does_not_block_the_thread_that_frees_it(cl: &Session) -> Verdict {
    let ((kernel, count), gate) = (counter(cl)?, cl.context.user_event()?);
    let launch = cl.queue.after(&[&gate]).task(&kernel)?;
    together(|number| {
        match number {
            0 => {
                still_works(&Session::within(&cl.context, &cl.device)?)?;
                cl.queue.enqueue().marker()?;
                gate.complete()?;
            }
            1..=2 => cl.queue.finish()?,
            3..=4 => assert_eq!(cl.read::<u32>(&count)?, [1]),
            _ => launch.wait()?,
        }
        Ok(())
    })?;
    assert_eq!(launch.status()?, CL_COMPLETE);
    Ok(())
}
