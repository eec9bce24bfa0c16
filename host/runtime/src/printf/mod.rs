//! Formats the messages of the [print service](sidecore_abi::kernel::PRINT).

mod c;

use std::ffi::CString;
use std::io::{self, Write};

use c::Value;
use sidecore_abi::kernel::CARRIES_STRINGS;
use sidecore_abi::{Address, Size, Span};
use sidecore_device::Memory;

/// Appends the text of one message.
pub fn format(memory: &Memory, message: &[u8], text: &mut Vec<u8>) {
    format_with(&|address| read_string(memory, address), message, text);
}

pub fn emit(text: &[u8]) {
    let mut output = io::stdout().lock();
    if let Err(cause) = output.write_all(text).and_then(|()| output.flush()) {
        log::warn!("cannot write a kernel's output: {cause}");
    }
}

fn read_string(memory: &Memory, start: Address) -> Option<CString> {
    const STEP: Size = Size(64);
    const LONGEST: usize = 1 << 20;
    let (window, mut bytes) = (memory.window(), Vec::new());
    let mut rest = Span::new(start, Size(window.span().end().0.checked_sub(start.0)?));
    while window.span().contains(rest) && rest.size != Size(0) && bytes.len() <= LONGEST {
        let (part, old);
        ((part, rest), old) = (rest.split(STEP.min(rest.size)), bytes.len());
        bytes.resize(old + part.size.bytes(), 0);
        window.read(part.start, &mut bytes[old..]);
        if let Some(end) = bytes[old..].iter().position(|&byte| byte == 0) {
            return CString::new(&bytes[..old + end]).ok();
        }
    }
    None
}

type Strings<'a> = &'a dyn Fn(Address) -> Option<CString>;

fn format_with(strings: Strings<'_>, message: &[u8], text: &mut Vec<u8>) {
    let mut arguments = Arguments(message);
    let start = arguments.word().map(Address);
    let strings = Some(strings).filter(|_| start != Some(CARRIES_STRINGS));
    let format = match strings {
        Some(strings) => start.and_then(strings),
        None => arguments.next().and_then(|it| CString::new(it).ok()),
    };
    let Some(format) = format else {
        return log::warn!("a kernel printed with a format that is not in device memory");
    };
    let mut rest = format.as_bytes();
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..percent]);
        let (specifier, after) = Specifier::parse(&rest[percent + 1..]);
        // What cannot be converted is shown as it was written.
        if specifier.convert(&mut arguments, strings, text).is_none() {
            text.extend(&rest[percent..rest.len() - after.len()]);
        }
        rest = after;
    }
    text.extend(rest);
}

struct Arguments<'a>(&'a [u8]);

impl<'a> Arguments<'a> {
    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn next(&mut self) -> Option<&'a [u8]> {
        let size = self.word()? as usize;
        self.0
            .split_off(..size.checked_next_multiple_of(4)?)?
            .get(..size)
    }
}

/// `%[flags][width][.precision][vN][length]conversion`
struct Specifier<'a> {
    layout: &'a [u8],
    lanes: usize,
    length: &'a [u8],
    conversion: Option<u8>,
}

impl<'a> Specifier<'a> {
    fn parse(mut rest: &'a [u8]) -> (Self, &'a [u8]) {
        let mut take = |wanted: fn(&u8) -> bool| {
            let count = rest.iter().take_while(|it| wanted(it)).count();
            rest.split_off(..count).unwrap_or_default()
        };
        let layout = take(|it| c::is_layout(it) || *it == b'*');
        take(|&it| it == b'v');
        let lanes = str::from_utf8(take(u8::is_ascii_digit))
            .ok()
            .and_then(|it| it.parse().ok());
        let length = take(|it| b"hlLjzt".contains(it));
        let specifier = Self {
            layout,
            lanes: lanes.unwrap_or(1),
            length,
            conversion: rest.split_off_first().copied(),
        };
        (specifier, rest)
    }

    /// With each `*` replaced by its argument.
    fn layout(&self, arguments: &mut Arguments<'_>) -> Option<Vec<u8>> {
        let mut layout = Vec::new();
        for &byte in self.layout {
            if byte != b'*' {
                layout.push(byte);
                continue;
            }
            let number = i32::from_le_bytes(arguments.next()?.try_into().ok()?);
            // A negative precision counts as none.
            if layout.pop_if(|it| *it == b'.' && number < 0).is_none() {
                layout.extend(number.to_string().bytes());
            }
        }
        Some(layout)
    }

    /// Without `strings`, the arguments are the strings themselves.
    fn convert(
        &self,
        arguments: &mut Arguments<'_>,
        strings: Option<Strings<'_>>,
        text: &mut Vec<u8>,
    ) -> Option<()> {
        if self.conversion? == b'%' {
            text.push(b'%');
            return Some(());
        }
        let (layout, argument) = (&self.layout(arguments)?, arguments.next()?);
        if strings.is_none() && self.conversion? == b's' {
            let string = CString::new(argument).ok()?;
            return c::convert(layout, b's', &Value::Text(&string), text);
        }
        let size = argument
            .len()
            .checked_div(self.lanes)
            .filter(|it| (1..=8).contains(it))?;
        for (index, lane) in argument.chunks_exact(size).enumerate() {
            text.extend((index > 0).then_some(b','));
            self.convert_lane(layout, lane, strings, text)?;
        }
        Some(())
    }

    fn convert_lane(
        &self,
        layout: &[u8],
        lane: &[u8],
        strings: Option<Strings<'_>>,
        text: &mut Vec<u8>,
    ) -> Option<()> {
        let bits = lane
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        // A scalar arrives promoted, and the length says what it was.
        let size = match self.length {
            b"hh" => 1,
            b"h" => lane.len().min(2),
            _ => lane.len(),
        };
        let unused = 64 - 8 * size;
        let mut conversion = self.conversion?;
        let owned;
        let value = match conversion {
            b'd' | b'i' => Value::Signed((bits << unused) as i64 >> unused),
            b'o' | b'u' | b'x' | b'X' => Value::Unsigned(bits << unused >> unused),
            b'c' => Value::Character(bits as u8),
            b's' | b'p' => {
                owned = match conversion {
                    b's' => strings?(Address(bits as u32)).unwrap_or_else(|| c"(null)".into()),
                    _ => CString::new(format!("{bits:#x}")).ok()?,
                };
                conversion = b's';
                Value::Text(&owned)
            }
            _ if lane.len() == 4 => Value::Float(f32::from_bits(bits as u32).into()),
            _ => Value::Float(f64::from_bits(bits)),
        };
        c::convert(layout, conversion, &value, text)
    }
}

#[cfg(test)]
mod tests {
    use zerocopy::IntoBytes;

    use super::*;

    #[test]
    fn fuzz_messages_of_kernels() {
        const WORDS: [&str; 12] = [
            "%",
            "%v4",
            "%v0",
            "hh",
            "hl",
            "l",
            "d",
            "s",
            "f",
            "a",
            ".",
            "999999999",
        ];
        let format = sidecore_fuzz::Samples::new([b"%-8.3f %v2hlx %s %c %p %%\n".to_vec()], &WORDS);
        let message = [1_u32, 4, 7, 8, 1, 2, 4, 2, 4, 65, 4, 9];
        let message = sidecore_fuzz::Samples::new([message.as_bytes().to_vec()], &[]);
        sidecore_fuzz::fuzz("printf messages", 5000, |random| {
            let (format, mut text) = (CString::new(format.mutant(random)).ok(), Vec::new());
            format_with(&|_| format.clone(), &message.mutant(random), &mut text);
            assert!(text.len() < 16 << 20);
            !text.is_empty()
        });
    }

    fn printed(format: &str, arguments: &[&[u8]]) -> String {
        let mut message = 1_u32.to_le_bytes().to_vec();
        for argument in arguments {
            message.extend((argument.len() as u32).to_le_bytes());
            message.extend(*argument);
            message.resize(message.len().next_multiple_of(4), 0);
        }
        let strings = |at: Address| CString::new(*[format, "word"].get(at.0 as usize - 1)?).ok();
        let mut text = Vec::new();
        format_with(&strings, &message, &mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn scalars_follow_c() {
        let arguments = [
            (-7_i32).as_bytes(),
            0x1ff_i32.as_bytes(),
            2.5_f64.as_bytes(),
            2_u32.as_bytes(),
        ];
        assert_eq!(
            printed("%+05d %hhx %.2e %-5s|100%%", &arguments),
            "-0007 ff 2.50e+00 word |100%"
        );
    }

    #[test]
    fn vectors_are_joined_by_commas() {
        let arguments = [
            &[1, 2, 255][..],
            [1.0_f32, 0.5].as_bytes(),
            (-1_i64).as_bytes(),
        ];
        assert_eq!(
            printed("%v3hhd %.1v2hlf %lu", &arguments),
            "1,2,-1 1.0,0.5 18446744073709551615"
        );
    }

    #[test]
    fn what_is_not_a_conversion_stays_text() {
        assert_eq!(printed("%n %v0d %d %", &[&[0; 4], &[0; 4]]), "%n %v0d %d %");
    }
}
