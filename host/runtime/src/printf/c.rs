//! One conversion by the C library, whose rules OpenCL's follow.

use std::ffi::{CStr, CString, c_int};

use nix::libc::snprintf;

/// The largest width or precision. The text is made in the application's memory.
const WIDEST: u32 = 65_536;

pub enum Value<'a> {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Character(u8),
    Text(&'a CStr),
}

/// Appends `value` as `%`, `layout` and `conversion` would. Returns `None` unless `layout` holds
/// only flags, a width and a precision, and `conversion` suits the value.
pub fn convert(layout: &[u8], conversion: u8, value: &Value<'_>, text: &mut Vec<u8>) -> Option<()> {
    let (conversions, length): (&[u8], &[u8]) = match value {
        Value::Signed(_) => (b"di", b"ll"),
        Value::Unsigned(_) => (b"ouxX", b"ll"),
        Value::Float(_) => (b"fFeEgGaA", b""),
        Value::Character(_) => (b"c", b""),
        Value::Text(_) => (b"s", b""),
    };
    if !conversions.contains(&conversion) || !layout.iter().all(is_layout) {
        return None;
    }
    let numbers = layout.split(|it| !it.is_ascii_digit());
    let mut numbers = numbers.filter_map(|it| str::from_utf8(it).ok().filter(|it| !it.is_empty()));
    if !numbers.all(|it| it.parse().is_ok_and(|it: u32| it <= WIDEST)) {
        return None;
    }
    let format = CString::new([b"%", layout, length, &[conversion]].concat()).ok()?;
    let (start, mut room) = (text.len(), 64);
    loop {
        text.resize(start + room, 0);
        let (to, format) = (text[start..].as_mut_ptr().cast(), format.as_ptr());
        // SAFETY: `to` has `room` bytes, and the format takes exactly one argument, of this type.
        let length = unsafe {
            match *value {
                Value::Signed(it) => snprintf(to, room, format, it),
                Value::Unsigned(it) => snprintf(to, room, format, it),
                Value::Float(it) => snprintf(to, room, format, it),
                Value::Character(it) => snprintf(to, room, format, c_int::from(it)),
                Value::Text(it) => snprintf(to, room, format, it.as_ptr()),
            }
        };
        let length = usize::try_from(length).unwrap_or(0);
        if length < room {
            text.truncate(start + length);
            return Some(());
        }
        room = length + 1;
    }
}

pub fn is_layout(byte: &u8) -> bool {
    b"-+ #.".contains(byte) || byte.is_ascii_digit()
}
