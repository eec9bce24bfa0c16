//! The host's cache on the `c66x` device, at its worst: a copy of all of memory, which gives and
//! gets only the very bytes that are written back or invalidated.

use std::io;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use sidecore_abi::{Caches, Size, Span, Word};

use crate::caches::HostCaches;
use crate::mapping::Mapping;

struct Shadow {
    copy: Mapping,
    memory: Mapping,
}

/// Puts a shadow in front of `memory`.
pub fn over(memory: Mapping) -> io::Result<Mapping> {
    let span = memory.window().span();
    let pages = MmapOptions::new()
        .len(span.size.bytes())
        .no_reserve_swap()
        .map_anon()?;
    let pages = Arc::new(MmapRaw::from(pages));
    let file = memory.file().clone();
    let copy = Mapping::of(pages.clone(), file.clone(), span, HostCaches::COHERENT);
    Ok(Mapping::of(
        pages,
        file,
        span,
        HostCaches::maintained_by(Shadow { copy, memory }),
    ))
}

fn transfer(span: Span, from: &Mapping, to: &Mapping) {
    let (from, to) = (from.window(), to.window());
    // A word of the mailbox must arrive whole, and in order.
    if span.size == Size(4) && span.start.0.is_multiple_of(4) {
        to.store(Word::at(span.start), from.load(Word::<u32>::at(span.start)));
    } else {
        from.copy_to(span, to, span.start);
    }
}

impl Caches for Shadow {
    fn write_back(&self, span: Span) {
        transfer(span, &self.copy, &self.memory);
    }

    fn invalidate(&self, span: Span) {
        transfer(span, &self.memory, &self.copy);
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;
    use std::sync::atomic::Ordering::Relaxed;

    use sidecore_abi::Address;

    use super::*;

    #[test]
    fn nothing_crosses_without_maintenance() {
        let (all, word) = (
            Span::new(Address(0x1000), Size(4096)),
            Span::new(Address(0x1000), Size(4)),
        );
        let view = over(Mapping::new(c"test", all.size, all).unwrap()).unwrap();
        let (window, file) = (view.window(), view.file());
        let cached = window.atomic(Word::<u32>::at(word.start));
        let in_memory = || {
            let mut bytes = [0; 4];
            file.read_exact_at(&mut bytes, 0).unwrap();
            u32::from_le_bytes(bytes)
        };
        cached.store(7, Relaxed);
        assert_eq!(in_memory(), 0);
        window.caches().write_back(word);
        assert_eq!(in_memory(), 7);

        file.write_all_at(&[9], 0).unwrap();
        assert_eq!(cached.load(Relaxed), 7);
        assert_eq!(window.load(Word::<u32>::at(word.start)), 9);
    }
}
