//! The one bell that wakes this process's waiting threads, whichever device rings it.

use std::sync::LazyLock;

use sidecore_abi::futex::{Bell, Party};
use sidecore_abi::{Address, Size, Span};

use crate::mapping::Mapping;
use crate::{Error, system};

static HOST: LazyLock<Result<Mapping, Error>> = LazyLock::new(|| {
    let size = Size::of::<Party>();
    Mapping::new(c"sidecore-bell", size, Span::new(Address(0), size))
        .map_err(system("create a doorbell"))
});

pub fn mapping() -> Result<&'static Mapping, Error> {
    HOST.as_ref().map_err(Error::clone)
}

pub fn host_party() -> Result<&'static Party, Error> {
    Ok(Party::of_host(mapping()?.window()))
}

/// Rung when a core reaches an alarm, has output waiting, or stops.
pub fn host_bell() -> Result<&'static Bell, Error> {
    Ok(&host_party()?.bell)
}
