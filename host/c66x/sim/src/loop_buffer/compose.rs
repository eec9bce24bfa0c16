//! What a loop issues in each cycle: rows of its body, and the packet from program memory.

use sidecore_c66x_isa::{Mnemonic, UnitSet};

use super::body::{Moment, Pass};
use super::{Loop, broken};
use crate::fault::Violation;
use crate::packet::{Bundle, Directive, Op, Packet};

const MAX_ROWS: u64 = 48;

impl Loop {
    /// What issues in this cycle, given the packet from program memory if it is fetching.
    #[inline]
    pub fn compose(&mut self, packet: Option<&Packet>) -> Result<&Bundle, Violation> {
        self.nop_cycles = packet.map_or(self.nop_cycles.saturating_sub(1), |one| one.nop_cycles);
        if !self.is_steady() {
            return self.compose_transient(packet);
        }
        if self.body.kernel.is_empty() {
            self.make_kernel()?;
        }
        Ok(&self.body.kernel[usize::from(self.pass.phase)].bundle)
    }

    #[inline(never)]
    fn make_kernel(&mut self) -> Result<(), Violation> {
        let interval = self.start.interval;
        for phase in 0..interval {
            let (mut bundle, pass) = (Bundle::default(), Pass { phase, ..self.pass });
            self.body
                .issue(&pass, interval, UnitSet::default(), &mut bundle)?;
            let link = (phase + 1) % interval;
            self.body
                .kernel
                .push(Packet::of_kernel(bundle, link.into()));
        }
        let is_plain = |op: &Op| !op.is_slow && op.control.is_none();
        self.body.is_plain =
            self.start.mnemonic != Mnemonic::Sploopw && self.body.ops().iter().all(is_plain);
        Ok(())
    }

    /// `None` if this cycle depends on more than the body and the packet that joins it.
    #[inline]
    fn moment(&self) -> Option<Moment> {
        if self.draining.is_some() || self.is_resuming {
            return None;
        }
        match (self.body.is_complete, self.pass.end) {
            (false, None) => Some(Moment::Prolog(self.pass.time as usize)),
            (true, Some(end)) if self.pass.time >= self.body.cycles() => {
                let cycle = self.pass.time - end;
                // A loop that awaits its reload can idle for any time.
                (cycle < self.body.cycles()).then_some(Moment::Epilog(cycle as usize))
            }
            _ => None,
        }
    }

    #[inline]
    fn compose_transient(&mut self, packet: Option<&Packet>) -> Result<&Bundle, Violation> {
        let (is_loading, serial) = (!self.body.is_complete, packet.map(|one| one.serial));
        let masked = match packet.and_then(|packet| packet.directive) {
            Some(Directive::Mask { units, .. }) => units,
            _ => UnitSet::default(),
        };
        if is_loading {
            self.body.expect(serial);
        }
        let moment = self.moment();
        if moment.is_none_or(|moment| self.body.recall(moment, serial).is_none()) {
            self.merge(packet, masked)?;
            if let Some(moment) = moment {
                self.body.remember(moment, serial, self.bundle.clone());
            }
        }
        if is_loading {
            let ops = packet.iter().flat_map(|packet| packet.bundle.ops());
            self.body
                .load(serial, ops.filter(|op| !is_set_up(op, masked)));
            if self.body.cycles() > MAX_ROWS {
                return Err(broken("the body is longer than 48 cycles", self.address));
            }
        }
        packet.map_or(Ok(()), |packet| self.obey(packet))?;
        let known = moment.and_then(|moment| self.body.recall(moment, serial));
        Ok(known.unwrap_or(&self.bundle))
    }

    /// Makes this cycle's bundle from the buffer's instructions and the packet's.
    #[inline(never)]
    fn merge(&mut self, packet: Option<&Packet>, masked: UnitSet) -> Result<(), Violation> {
        let is_loading = !self.body.is_complete;
        let skips_set_up = is_loading && self.is_resuming;
        let silenced = if skips_set_up { UnitSet(0) } else { masked };
        self.bundle.clear();
        for pass in self.draining.iter().chain([&self.pass]) {
            self.body
                .issue(pass, self.start.interval, silenced, &mut self.bundle)?;
        }
        for op in packet.iter().flat_map(|packet| packet.bundle.ops()) {
            let runs = match (is_loading, is_set_up(op, masked)) {
                (false, _) => true,
                (true, true) => !skips_set_up,
                (true, false) => self.pass.end != Some(0),
            };
            if runs {
                self.bundle.push(op)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn obey(&mut self, packet: &Packet) -> Result<(), Violation> {
        match packet.directive {
            Some(Directive::Kernel { delay, reloads }) if !self.body.is_complete => {
                let interval = self.start.interval.into();
                let (stages, cycles) = delay.split(interval);
                self.body.fetch_delay = (stages * interval + cycles).into();
                self.body.reloads_at_once = reloads;
                self.body.is_complete = true;
            }
            Some(Directive::Mask { reloads, .. }) => {
                self.reloads_now = reloads && self.awaits_reload;
            }
            Some(_) => {
                let rule = "this cannot run while a loop is active";
                return Err(broken(rule, packet.address));
            }
            None => {}
        }
        Ok(())
    }
}

/// Whether an instruction among the body's runs once, and stays out of the buffer.
fn is_set_up(op: &Op, masked: UnitSet) -> bool {
    op.unit().overlaps(masked) || op.unit() == UnitSet(0) || op.form.mnemonic == Mnemonic::Bnop
}
