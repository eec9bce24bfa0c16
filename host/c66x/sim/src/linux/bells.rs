//! Linux's end of the doorbells: its OMAP mailbox driver, or KeyStone's IPC registers.

use std::collections::VecDeque;

use sidecore_board::{Board, Ipc, Mailbox};
use sidecore_c66x_isa::Address;

use crate::{CoreId, Soc};

const MESSAGE: u32 = 0x40;
const IS_FULL: u32 = 0x80;
const WAITING: u32 = 0xc0;

const KICK: u32 = 1 << 31 | 1;
const ACKNOWLEDGE_LINUX: u32 = 0x60;
const FROM_CORE: u32 = 1 << 4;
const CRASHED_CORE: u32 = 1 << 12;

/// A word of the OMAP mailbox. KeyStone has only kicks and crashes, for which these stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

impl Word {
    pub const RINGS: [Self; 2] = [Self(0), Self(1)];
    pub const CRASH: Self = Self(0xffff_ff02);
    pub const ECHO_REQUEST: Self = Self(0xffff_ff03);
    pub const ECHO_REPLY: Self = Self(0xffff_ff04);
    pub const SUSPEND_IDLE: Self = Self(0xffff_ff10);
    pub const SUSPEND_SYSTEM: Self = Self(0xffff_ff11);
    pub const SUSPEND_CANCEL: Self = Self(0xffff_ff13);
}

pub struct Bells {
    ipc: Option<Ipc>,
    /// Each with the words that wait for room in its FIFO.
    mailboxes: Vec<(Mailbox, VecDeque<Word>)>,
}

fn read(soc: &Soc, address: u32) -> u32 {
    soc.read_register(Address(address))
        .expect("the board has this register")
}

fn write(soc: &Soc, address: u32, value: u32) {
    soc.write_register(Address(address), value)
        .expect("the board has this register");
}

fn fifo(mailbox: &Mailbox, register: u32, fifo: u8) -> u32 {
    mailbox.base + register + 4 * u32::from(fifo)
}

impl Bells {
    pub fn new(board: &Board) -> Self {
        let mailboxes = board.mailboxes.iter().take(board.dsp.cores as usize);
        Self {
            ipc: board.ipc,
            mailboxes: mailboxes.map(|&it| (it, VecDeque::new())).collect(),
        }
    }

    pub fn send(&mut self, soc: &Soc, core: CoreId, word: Word) {
        match (self.ipc, self.mailboxes.get_mut(usize::from(core.0))) {
            (Some(ipc), _) => write(soc, ipc.base + 4 * u32::from(core.0), KICK),
            (None, Some((_, queue))) if !queue.contains(&word) => queue.push_back(word),
            _ => {}
        }
        self.flush(soc);
    }

    fn flush(&mut self, soc: &Soc) {
        for (mailbox, queue) in &mut self.mailboxes {
            let has_room = |_: &mut Word| read(soc, fifo(mailbox, IS_FULL, mailbox.inbox)) == 0;
            while let Some(word) = queue.pop_front_if(has_room) {
                write(soc, fifo(mailbox, MESSAGE, mailbox.inbox), word.0);
            }
        }
    }

    /// All that the cores have sent since the last call.
    pub fn receive(&mut self, soc: &Soc) -> Vec<(CoreId, Word)> {
        self.flush(soc);
        let mut words = Vec::new();
        for (core, (mailbox, _)) in (0..).map(CoreId).zip(&self.mailboxes) {
            while read(soc, fifo(mailbox, WAITING, mailbox.outbox)) != 0 {
                words.push((
                    core,
                    Word(read(soc, fifo(mailbox, MESSAGE, mailbox.outbox))),
                ));
            }
        }
        if let Some(ipc) = self.ipc
            && let sources @ 1.. = read(soc, ipc.base + ACKNOWLEDGE_LINUX)
        {
            write(soc, ipc.base + ACKNOWLEDGE_LINUX, sources);
            for (bit, meaning) in [
                (FROM_CORE, &Word::RINGS[..]),
                (CRASHED_CORE, &[Word::CRASH]),
            ] {
                for core in (0..8).filter(|core| sources & bit << core != 0) {
                    words.extend(meaning.iter().map(|&word| (CoreId(core), word)));
                }
            }
        }
        words
    }
}
