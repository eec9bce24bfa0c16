//! Fits the linked C66x firmware to a board, by writing its resource table and its platform record.

mod record;
mod resources;

use goblin::elf::Elf;
use sidecore_abi::{Address, Size, Span, mailbox, platform, remoteproc};
use sidecore_board::{Board, Region};
use zerocopy::IntoBytes;

use self::record::describe;
use self::resources::resources;
use crate::{Error, damaged, elf};

const PAGE: u32 = 4096;

/// Whatever board the image was fitted to before makes no difference.
pub fn configure(image: &mut [u8], board: &Board) -> Result<(), Error> {
    let elf = Elf::parse(image).map_err(damaged)?;
    let section = |name| elf::section(&elf, name);
    let bytes_of = |name| section(name).map(|it| it.file_range().unwrap_or_default());
    let span_of = |name| {
        section(name).map(|it| Span::new(Address(it.sh_addr as u32), Size(it.sh_size as u32)))
    };
    let platform_bytes = bytes_of(platform::SECTION)?;
    let table_bytes = bytes_of(remoteproc::TABLE_SECTION)?;
    let version = image
        .get(platform_bytes.clone())
        .and_then(<[u8]>::first_chunk);
    if version != Some(&mailbox::VERSION.to_le_bytes()) {
        return Err(Error::Foreign(
            "it is the firmware of another release".into(),
        ));
    }

    let unfit = |problem: String| Error::Unfit {
        board: board.name.clone(),
        problem,
    };
    let linux = (board.linux.as_ref()).ok_or_else(|| unfit("it has no `[linux]`".into()))?;
    let free_sram = span_of(platform::FREE_SRAM_SECTION)?.start;
    let platform = describe(board, linux, free_sram).map_err(unfit)?;
    let table = resources(board, linux, span_of(remoteproc::TRACE_SECTION)?).map_err(unfit)?;
    let code = linux.code.or(board.memory.as_ref().map(|it| it.l2));
    if code.and_then(|it| it.offset_of(elf.entry as u32)).is_none() {
        return Err(unfit(format!("its code was linked for {:#x}", elf.entry)));
    }
    for (range, record) in [
        (platform_bytes, platform.as_bytes()),
        (table_bytes, table.as_bytes()),
    ] {
        let place = image
            .get_mut(range)
            .and_then(|it| it.get_mut(..record.len()));
        place
            .ok_or_else(|| damaged("a record is cut short"))?
            .copy_from_slice(record);
    }
    Ok(())
}

pub fn span(Region { base, size }: Region) -> Span {
    Span::new(Address(base), Size(size))
}
