//! Our decoder, encoder and assembler against GNU `objdump`, in both directions.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use sidecore_c66x_isa::{
    Address, FetchPacket, Fetched, Header, Instruction, Mnemonic, Operand, Place, Source, assemble,
    forms,
};

use crate::{Toolchain, output_of, report};

const SAMPLES_PER_FORM: usize = 200;
const RANDOM_WORDS: usize = 400_000;
const NOP: u32 = 0;

/// Samples of every 32-bit form, words that differ from those by a bit, and random words.
fn wide_codes() -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(66);
    let mut words = Vec::new();
    for form in forms().iter().filter(|form| !form.is_compact()) {
        let codes = std::iter::repeat_with(|| form.code_with(random.u32(..)));
        let valid = codes.filter(|&code| form.decode(code, Place::default()).is_some());
        let samples: Vec<_> = valid.take(SAMPLES_PER_FORM).collect();
        words.extend((0..32).map(|bit| samples[bit] ^ 1 << bit));
        words.extend(samples);
    }
    words.extend((0..RANDOM_WORDS).map(|_| random.u32(..)));
    words.retain(|word| word >> 28 != Header::MARK >> 28);
    words.resize(words.len().next_multiple_of(8), NOP);
    words
}

/// Every 16-bit code, under headers that between them have every setting.
fn compact_codes() -> Vec<u32> {
    let mut words = Vec::new();
    for variant in 0..16 {
        let option = |bit: u32, flag| if variant >> bit & 1 == 1 { flag } else { 0 };
        let header = Header::MARK
            | Header::LAYOUT
            | variant << 16 & (Header::HIGH_REGISTERS | Header::DATA_SIZES)
            | option(0, Header::SATURATES)
            | option(1, Header::BRANCHES);
        let pairs: Vec<u32> = (0..0x8000).map(|n| (2 * n + 1) << 16 | (2 * n)).collect();
        for packet in pairs.chunks(7) {
            words.extend((0..7).map(|slot| packet.get(slot).unwrap_or(&NOP)));
            words.push(header);
        }
    }
    words
}

/// Every delay of `spkernel` after every interval of `sploop`, and a branch beside a header.
fn codes_in_context() -> Vec<u32> {
    let program = |source: String| assemble(&source, Address(0)).unwrap().words;
    let mut words = Vec::new();
    for interval in 1..=14 {
        words.extend(program(format!("sploop {interval}")));
        words.extend((0..64).map(|delay| program("spkernel".into())[0] | delay << 22));
    }
    words.resize(words.len().next_multiple_of(8), NOP);
    words.extend(program(format!(
        "{}.word {}",
        "bnop .S1 64,1\n".repeat(7),
        Header::MARK
    )));
    words
}

/// By address; `None` where `objdump` knows no instruction.
pub fn objdump(toolchain: &Toolchain, words: &[u32]) -> BTreeMap<u32, Option<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, zerocopy::IntoBytes::as_bytes(words)).unwrap();
    let mut objdump = toolchain.tool("objdump");
    objdump.args([
        "-D",
        "-z",
        "-b",
        "binary",
        "-m",
        "tic6x",
        "-EL",
        "--no-show-raw-insn",
    ]);
    let listing = output_of(objdump.arg(file.path())).unwrap();
    let entry = |line: &str| {
        let (address, text) = line.split_once(":\t")?;
        let text = text.trim_start_matches("|| ").replace("0xffffffff", "0x");
        let is_known = !text.starts_with('<');
        Some((
            u32::from_str_radix(address.trim(), 16).ok()?,
            is_known.then_some(text),
        ))
    };
    listing.lines().filter_map(entry).collect()
}

/// Why we read a code otherwise than `objdump` does, where that is on purpose.
fn excuse(ours: &Fetched, theirs: Option<&str>) -> Option<&'static str> {
    let has_high_registers = ours
        .place
        .header
        .is_some_and(|h| h.0 & Header::HIGH_REGISTERS != 0);
    let is = |names: &[&str]| {
        let mut words = theirs.unwrap_or_default().split(' ');
        words.any(|word| names.contains(&word))
    };
    let Some(instruction) = &ours.instruction else {
        return match ours.compact {
            true if is(&["mvc", "bnop", "addaw", "subaw", "sploop", "sploopd"]) => {
                Some("objdump accepts a reserved side or interval")
            }
            false if is(&["ll", "sl", "cmtl"]) => Some("the C66x lacks linked loads"),
            false if is(&["mvc"]) => Some("objdump ignores reserved bits of `mvc`"),
            false if is(&["sadd", "ssub", "sub"]) && ours.code >> 12 & 1 == 1 => {
                Some("objdump accepts a cross path that no operand uses")
            }
            _ => None,
        };
    };
    match (instruction.mnemonic(), instruction.operands.last()) {
        (Mnemonic::Spkernel, _) if ours.compact => Some("objdump misreads compact `spkernel`"),
        _ if instruction.form.source() != Source::Binutils && theirs.is_none() => {
            Some("objdump lacks the C66x's additions")
        }
        (Mnemonic::Mv, _) if has_high_registers => {
            Some("objdump adds 16 to the five-bit register of a compact move")
        }
        (_, Some(Operand::Register(flag))) if has_high_registers && flag.number() < 2 => {
            Some("objdump adds 16 to the A0 or A1 that a compact comparison sets")
        }
        _ => None,
    }
}

/// Checks that our encoder and assembler make `objdump`'s reading into the same code again.
fn reassembles(ours: &Fetched, theirs: &str) -> bool {
    let (instruction, place) = (ours.instruction.as_ref().unwrap(), ours.place);
    let Some(code) = instruction.encode(place) else {
        return false;
    };
    if ours.compact {
        return code == ours.code;
    }
    let names_pair_twice = matches!(instruction.operands[..], [Operand::Pair(_), _]);
    let is_same =
        code == ours.code & !1 || (names_pair_twice && (code ^ ours.code) & !0x7e001 == 0);
    if place.header.is_some() || instruction.mnemonic() == Mnemonic::Spkernel {
        return is_same;
    }
    // The assembler may choose another form with the same text.
    let assembled = assemble(theirs, place.address).ok();
    let reread = assembled.and_then(|one| Instruction::decode(one.words[0], place));
    is_same && reread.is_some_and(|one| one.to_string() == theirs)
}

#[test]
fn objdump_reads_every_shared_form_as_we_do() {
    let Some(toolchain) = Toolchain::find("objdump") else {
        return;
    };
    let (mut agreed, mut excused, mut disputes) = (0, BTreeMap::<_, u32>::new(), Vec::new());
    let mut confirmed = HashSet::new();
    for (words, has_loops) in [
        (wide_codes(), false),
        (compact_codes(), false),
        (codes_in_context(), true),
    ] {
        let listing = objdump(&toolchain, &words);
        let packets = zerocopy::IntoBytes::as_bytes(&words[..])
            .as_chunks()
            .0
            .iter();
        let starts = (0..).step_by(32).map(Address);
        let mut interval = 1;
        for ours in packets
            .zip(starts)
            .flat_map(|(&bytes, at)| FetchPacket(bytes).codes(at))
        {
            let theirs = listing[&ours.place.address.0].as_deref();
            let mnemonic = ours.instruction.as_ref().map(|one| one.mnemonic());
            if let (Some(Mnemonic::Sploop), Some(text)) = (mnemonic, theirs) {
                interval = text.rsplit(' ').next().unwrap().parse().unwrap();
            }
            let text = ours.in_loop(interval).to_string();
            match (&ours.instruction, theirs) {
                // It means nothing without its `sploop`.
                _ if mnemonic == Some(Mnemonic::Spkernel) && !ours.compact && !has_loops => {}
                (None, None) => {}
                (Some(instruction), Some(theirs))
                    if text == theirs && reassembles(&ours, theirs) =>
                {
                    agreed += 1;
                    confirmed.insert(instruction.form);
                }
                _ => match excuse(&ours, theirs) {
                    Some(reason) => *excused.entry(reason).or_default() += 1,
                    None => disputes.push(format!("{:x}: `{text}` or {theirs:?}", ours.code)),
                },
            }
        }
    }

    let shared = forms()
        .iter()
        .filter(|form| form.source() == Source::Binutils);
    let (compact, wide): (Vec<_>, Vec<_>) = shared.partition(|form| form.is_compact());
    report(format_args!(
        "objdump agrees on {agreed} codes, of {} 32-bit and {} compact forms",
        wide.len(),
        compact.len()
    ));
    for (reason, count) in excused {
        report(format_args!("  {count} differ because {reason}"));
    }
    let count = disputes.len();
    let examples: Vec<_> = disputes.iter().step_by(count / 60 + 1).collect();
    assert!(count == 0, "{count} codes differ, such as {examples:#?}");
    for form in compact.into_iter().chain(wide) {
        assert!(confirmed.contains(form), "{form:?} never agreed");
    }
}
