//! Checks a launch's range, and divides it into work-groups.

use sidecore_abi::kernel;
use sidecore_image::Kernel;

use crate::{Error, Result};

/// The most work-items in a group, and in each of its dimensions, but as a drop-in for TI OpenCL.
pub const MAX_GROUP_SIZE: u32 = 4096;

/// Groups for each core when we choose, so that cores can even out what each gets done.
const GROUPS_PER_CORE: u64 = 8;
/// Groups are made smaller than this only to give every core one: it fills the widest vector loop.
const EFFICIENT_GROUP: u64 = 64;
const LARGEST_CHOSEN_GROUP: u64 = 1024;
/// The compiler runs up to this many rows together, so that they share their loads.
const JAMMED_ROWS: u32 = 4;

/// The work-items of a launch, in one to three dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    pub global: &'a [usize],
    /// If `None`, the runtime chooses a size that keeps all cores busy.
    pub local: Option<&'a [usize]>,
    pub offset: Option<&'a [usize]>,
}

impl<'a> Range<'a> {
    /// So many work-items in each dimension, in groups that the runtime chooses.
    pub fn new(global: &'a [usize]) -> Self {
        Self {
            global,
            local: None,
            offset: None,
        }
    }

    /// The same items, in work-groups of this size.
    pub fn in_groups_of(self, local: &'a [usize]) -> Self {
        let local = Some(local);
        Self { local, ..self }
    }

    /// The range as the firmware takes it, or `None` if it has no items.
    #[inline]
    pub(crate) fn resolve(
        &self,
        kernel: &Kernel,
        limit: u32,
        cores: u32,
    ) -> Result<Option<kernel::Range>> {
        let dimensions = self.global.len();
        let agrees = |sizes: Option<&[usize]>| sizes.is_none_or(|it| it.len() == dimensions);
        if !(1..=3).contains(&dimensions) || !agrees(self.local) || !agrees(self.offset) {
            return Err(Error::Dimensions);
        }
        let global_size = narrow(self.global, 1, u32::MAX).map_err(Error::GlobalSize)?;
        let offset =
            narrow(self.offset.unwrap_or(&[]), 0, u32::MAX).map_err(|_| Error::GlobalOffset)?;
        if (0..3).any(|d| offset[d].checked_add(global_size[d]).is_none()) {
            return Err(Error::GlobalOffset);
        }
        let given = self
            .local
            .map(|it| narrow(it, 1, limit.max(MAX_GROUP_SIZE)));
        let given = given.transpose().map_err(Error::ItemSize)?;
        if global_size.contains(&0) {
            return Ok(None);
        }
        // `get_global_linear_id` must not wrap, nor the firmware's count of groups.
        let items = count(global_size);
        if items > u32::MAX.into() {
            return Err(Error::Resources {
                what: "work-items",
                needed: items,
                limit: u32::MAX.into(),
            });
        }
        let local_size = match given.or(kernel.required_local_size) {
            Some(local) => check_group(local, global_size, kernel, limit).map(|()| local)?,
            None => choose_group(global_size, kernel, limit, cores),
        };
        Ok(Some(kernel::Range {
            dimensions: dimensions as u32,
            offset,
            global_size,
            local_size,
        }))
    }
}

/// Pads `sizes` to three. The error is one that is above `limit`.
#[inline]
fn narrow(sizes: &[usize], padding: u32, limit: u32) -> Result<[u32; 3], usize> {
    let mut narrow = [padding; 3];
    for (to, &size) in narrow.iter_mut().zip(sizes) {
        *to = u32::try_from(size)
            .ok()
            .filter(|&it| it <= limit)
            .ok_or(size)?;
    }
    Ok(narrow)
}

#[inline]
pub(crate) fn count(sizes: [u32; 3]) -> u64 {
    sizes
        .into_iter()
        .map(u64::from)
        .fold(1, u64::saturating_mul)
}

#[inline]
fn check_group(local: [u32; 3], global: [u32; 3], kernel: &Kernel, limit: u32) -> Result<()> {
    let problem = if let Some(required) = kernel.required_local_size.filter(|&it| it != local) {
        format!("is not the {required:?} that the kernel requires")
    } else if !(1..=limit.into()).contains(&count(local)) {
        format!("must have from 1 to {limit} items for this kernel")
    } else if kernel.uniform_groups && (0..3).any(|d| !global[d].is_multiple_of(local[d])) {
        format!("does not divide the global size {global:?}")
    } else {
        return Ok(());
    };
    Err(Error::GroupSize { local, problem })
}

/// Makes groups as long as it can in dimension 0, which is the one that is vectorised.
#[inline]
fn choose_group(global: [u32; 3], kernel: &Kernel, limit: u32, cores: u32) -> [u32; 3] {
    let per_core = count(global) / u64::from(cores);
    let wanted = (per_core / GROUPS_PER_CORE).max(per_core.min(EFFICIENT_GROUP));
    let largest = if kernel.sees_groups {
        LARGEST_CHOSEN_GROUP
    } else {
        MAX_GROUP_SIZE.into()
    };
    let mut room = wanted.min(largest).clamp(1, limit.into()) as u32;
    let has_rows = global[1] >= JAMMED_ROWS && u64::from(room / JAMMED_ROWS) >= EFFICIENT_GROUP;
    let mut kept = if has_rows { JAMMED_ROWS } else { 1 };
    global.map(|extent| {
        let for_later = std::mem::replace(&mut kept, 1);
        room /= for_later;
        let size = if extent <= room {
            extent
        } else if kernel.sees_groups {
            (1..=room)
                .rev()
                .find(|&it| extent.is_multiple_of(it))
                .unwrap_or(1)
        } else {
            // Such a kernel cannot tell that its last group is smaller.
            1 << room.ilog2()
        };
        room = room * for_later / size;
        size
    })
}

#[cfg(test)]
mod tests {
    use sidecore_abi::Size;

    use super::*;

    fn chosen(global: &[usize], sees_groups: bool, cores: u32) -> kernel::Range {
        let kernel = Kernel {
            name: "k".into(),
            entry: "k".into(),
            arguments: Vec::new(),
            attributes: String::new(),
            required_local_size: None,
            uniform_groups: true,
            sees_groups,
            asks_if_apart: false,
            checks: None,
            prints: false,
            local_size: Size(0),
            context_size: Size(0),
            stack_size: Size(0),
        };
        Range::new(global)
            .resolve(&kernel, 256, cores)
            .unwrap()
            .unwrap()
    }

    #[test]
    fn a_chosen_size_fills_every_core_and_divides_where_it_shows() {
        let ranges: [&[usize]; _] = [
            &[8],
            &[100],
            &[7919],
            &[1 << 20],
            &[3, 1000],
            &[640, 480],
            &[5, 7, 9],
        ];
        for (global, sees_groups) in ranges.iter().flat_map(|it| [(it, true), (it, false)]) {
            for cores in [1, 2, 8] {
                let range = chosen(global, sees_groups, cores);
                assert!(count(range.groups()) >= cores.into(), "{range:?}");
                assert!(count(range.local_size) <= 256, "{range:?}");
                let divides =
                    (0..3).all(|d| range.global_size[d].is_multiple_of(range.local_size[d]));
                assert!(divides || !sees_groups, "{range:?}");
            }
        }
    }

    #[test]
    fn a_prime_range_still_gets_long_groups() {
        assert_eq!(chosen(&[7919], false, 2).local_size, [256, 1, 1]);
    }
}
