//! SIDECORE_CHECK: gives a launch its [ledger](sidecore_image::checks), and reports what it holds
//! afterwards.

use std::collections::HashSet;
use std::sync::LazyLock;

use parking_lot::Mutex;
use sidecore_abi::command::Launch;
use sidecore_device::host;
use sidecore_image::checks::{Act, Checks, Finding, Object, Site};
use sidecore_image::{AddressSpace, Kernel};
use zerocopy::{FromBytes, IntoBytes};

use crate::buffer::Use;
use crate::{Buffer, Context, Error, Result, context};

/// A mistake in a loaded kernel: the load, the entry point, the site and the object.
type Mistake = (u32, u32, Site, u32);

/// Each is reported once, however often the kernel is launched.
static REPORTED: LazyLock<Mutex<HashSet<Mistake>>> = LazyLock::new(Mutex::default);

/// Whether SIDECORE_CHECK is set, so that programs are built to check their accesses and barriers.
pub fn checks_kernels() -> bool {
    host::switch("SIDECORE_CHECK").unwrap_or(false)
}

/// `size_of_argument` gives the bytes behind a pointer.
#[cold]
pub(crate) fn open_ledger(
    context: &Context,
    cores: u32,
    checks: &Checks,
    size_of_argument: impl Fn(usize) -> usize,
) -> Result<Use> {
    let sizes = Vec::from_iter(checks.objects.iter().map(|object| match *object {
        Object::Nothing => 0,
        Object::Argument(index) => size_of_argument(index) as u32,
        Object::Variable { bytes, .. } => bytes,
    }));
    let mut page = vec![0; checks.page_size().bytes()];
    page[Checks::SIZES.bytes()..][..sizes.as_bytes().len()].copy_from_slice(sizes.as_bytes());
    let buffer = Buffer::from_slice(context, &page.repeat(cores as usize))?;
    Ok(Use::whole(buffer, true))
}

/// The mistakes of a launch that is over, unless an earlier one made them too.
#[cold]
pub(crate) fn read_ledger(
    ledger: &Use,
    site: context::Site,
    launch: &Launch,
    kernel: &Kernel,
    checks: &Checks,
) -> Vec<Error> {
    let mut pages = vec![0; ledger.part.len()];
    ledger.bring_to(site);
    (ledger.buffer.window(site)).read(ledger.span(site).start, &mut pages);
    let size_of = |object: u32| {
        let sizes = pages[Checks::SIZES.bytes()..].chunks(size_of::<u32>());
        let size = sizes.take(checks.objects.len()).nth(object as usize);
        size.and_then(|it| u32::read_from_bytes(it).ok())
            .unwrap_or(0)
    };
    let mut reported = REPORTED.lock();
    let mut found = findings(&pages, checks);
    found.retain(|(site, it)| {
        reported.insert((launch.load.0, launch.entry.0, (*site).clone(), it.object))
    });
    let report = |(site, finding): (&Site, Finding)| {
        let object = checks.objects.get(finding.object as usize);
        let object = object.and_then(|it| name_object(it, kernel));
        let deed = describe(site.act, &finding, object, size_of(finding.object));
        Error::Check(in_context(&deed, kernel, site, &finding))
    };
    found.into_iter().map(report).collect()
}

/// One for each line, act and object, with the count of all cores and the lowest of their items.
fn findings<'a>(pages: &[u8], checks: &'a Checks) -> Vec<(&'a Site, Finding)> {
    let mut found: Vec<(&Site, Finding)> = Vec::new();
    for (index, site) in checks.sites.iter().enumerate() {
        let pages = pages.chunks(checks.page_size().bytes());
        let read = |page: &[u8]| {
            Finding::read_from_prefix(&page[checks.finding(index).bytes()..])
                .ok()
                .map(|it| it.0)
        };
        for new in pages.filter_map(read).filter(|it| it.count != 0) {
            let is_alike = |it: &&mut (&Site, Finding)| it.0 == site && it.1.object == new.object;
            let Some((_, old)) = found.iter_mut().find(is_alike) else {
                found.push((site, new));
                continue;
            };
            let count = old.count.saturating_add(new.count);
            let is_earlier = new.item.iter().rev().lt(old.item.iter().rev());
            *old = Finding {
                count,
                ..if is_earlier { new } else { *old }
            };
        }
    }
    found
}

fn name_object(object: &Object, kernel: &Kernel) -> Option<String> {
    let (space, kind, name) = match object {
        Object::Nothing => return None,
        Object::Argument(index) => {
            let argument = kernel.arguments.get(*index)?;
            (argument.space, format!("argument {index}"), &argument.name)
        }
        Object::Variable { name, space, .. } => (*space, "variable".into(), name),
    };
    let space = match space {
        AddressSpace::Private => "private",
        AddressSpace::Global => "global",
        AddressSpace::Constant => "constant",
        AddressSpace::Local => "local",
    };
    Some(match name.as_str() {
        "" => format!("{space} {kind}"),
        name => format!("{space} {kind} `{name}`"),
    })
}

fn describe(act: Act, finding: &Finding, object: Option<String>, room: u32) -> String {
    let Finding { offset, size, .. } = *finding;
    let verb = match act {
        Act::Read => "reads",
        Act::Write => "writes",
        Act::Atomic => "updates",
        Act::Barrier => {
            return format!(
                "waits at a barrier that only {offset} of its group's {size} items reach"
            );
        }
    };
    let (size, room) = (bytes(size), bytes(room));
    match object {
        Some(object) => format!(
            "{verb} {size} at offset {} of {object}, which has {room}",
            offset.cast_signed()
        ),
        None => {
            format!("{verb} {size} at address {offset:#x}, outside every argument and variable")
        }
    }
}

fn bytes(count: u32) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn in_context(deed: &str, kernel: &Kernel, site: &Site, finding: &Finding) -> String {
    let (name, [x, y, z]) = (&kernel.name, finding.item);
    let report = format!("kernel `{name}`, work-item ({x}, {y}, {z}): {deed}");
    let report = match finding.count {
        1 => report,
        count => format!("{report} ({count} times in this launch)"),
    };
    match &site.line {
        Some(line) => format!("{line}: {report}"),
        None => format!("{report}; for the line, build the binary with -g"),
    }
}
