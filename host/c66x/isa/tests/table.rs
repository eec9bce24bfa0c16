//! The table's consistency, and the assembler and disassembler. No outside tool is needed.

use sidecore_c66x_isa::{
    Access, Address, Header, Instruction, Place, ReferenceKind, Register, Symbols, assemble,
    assemble_relocatable, disassemble, forms,
};

fn instruction(text: &str) -> Instruction {
    let code = assemble(text, Address(0)).unwrap().words[0];
    Instruction::decode(code, Place::default()).unwrap()
}

#[test]
fn every_form_survives_text_and_encoding_and_no_code_has_two_meanings() {
    let mut random = fastrand::Rng::with_seed(1);
    for form in forms() {
        let samples = std::iter::repeat_with(|| {
            let place = Place {
                address: Address(random.u32(..) & !3),
                header: form.is_compact().then(|| Header(random.u32(..))),
            };
            let code = form.code_with(random.u32(..));
            Some((code, place, form.decode(code, place)?))
        });
        for (code, place, decoded) in samples.flatten().take(50) {
            let text = decoded.to_string();
            let same_size = forms()
                .iter()
                .filter(|one| one.is_compact() == form.is_compact());
            for reading in same_size.filter_map(|one| one.decode(code, place)) {
                assert_eq!(reading.to_string(), text, "{code:#x}");
            }
            let encoded = decoded.encode(place).expect(&text);
            assert_eq!(form.decode(encoded, place), Some(decoded));
            if !form.is_compact() {
                let assembled = assemble(&text, place.address).unwrap().words[0];
                assert_eq!(
                    Instruction::decode(assembled, place).unwrap().to_string(),
                    text
                );
            }
        }
    }
}

#[test]
fn a_compact_code_takes_its_meaning_from_the_header() {
    let under = |header: Option<u32>| {
        let place = Place {
            header: header.map(Header),
            ..Place::default()
        };
        Instruction::decode_compact(0x00a0, place).map(|it| it.to_string())
    };
    assert_eq!(under(Some(Header::SATURATES)).unwrap(), "sadd .L1 a0,a1,a2");
    assert_eq!(
        under(Some(Header::HIGH_REGISTERS)).unwrap(),
        "add .L1 a16,a17,a18"
    );
    assert_eq!(under(None), None);
}

#[test]
fn accesses_give_a_scheduler_the_cycles() {
    use Access::{Read, Write};
    let (a, b) = (Register::a, Register::b);
    assert_eq!(
        instruction("[!b0] ldw .D1 *a4++[a5],b6").accesses(),
        [
            Read(b(0), 0),
            Write(b(6), 5),
            Read(a(4), 0),
            Read(a(5), 0),
            Write(a(4), 1)
        ]
    );
    assert_eq!(
        instruction("cmpeqdp .S1 a5:a4,b7:b6,a0").accesses(),
        [
            Read(a(4), 0),
            Read(a(5), 1),
            Read(b(6), 0),
            Read(b(7), 1),
            Write(a(0), 2)
        ]
    );
}

#[test]
fn a_listing_has_labels_targets_and_loop_delays() {
    let source = "\u{feff}start: SPLOOP 3 ; saved on Windows\r\n\
                  spkernel 2,1\r\n|| [A1] B .S2 start+4\r\n.word -1\r\n";
    let program = assemble(source, Address(0x1018)).unwrap();
    let symbols: Symbols = program.labels.clone().into_iter().collect();
    assert_eq!(
        disassemble(&program.bytes(), program.origin, &symbols),
        "start:\n\
         00001018  01038000     sploop 3\n\
         0000101c  04434001     spkernel 2,1\n\
         00001020  8fffff92  || [a1] b .S2 0x101c  ; start+0x4\n\
         00001024  ffffffff     .word 0xffffffff\n"
    );
}

#[test]
fn mistakes_are_named() {
    for (source, message) in [
        ("nop\nfrob .L1 a1", "line 2: `frob` is no instruction"),
        ("add .M1 a1,a2,a3", "no form of `add` on .M1"),
        ("add a1,a2,a3", "no form of `add` without a unit"),
        ("add .L1 16,a2,a3", "no form of `add`"),
        ("add .L1X a1,a2,a3", "these operands need .L1"),
        ("add .L3 a1,a2,a3", "`L3` is no unit"),
        ("add .Lé a1,a2,a3", "is no unit"),
        ("ldw .D1 *+a4(6),a5", "no form of `ldw`"),
        ("ldw .D1 *+a4++,a5", "is no address"),
        ("lddw .D1 *a4,a6:a5", "no register pair"),
        ("[a0] dadd2 .L1 a1:a0,a1:a0,a1:a0", "cannot be conditional"),
        ("[a3] b .S1 0", "a condition tests one of"),
        ("b .S1 nowhere", "`nowhere` is no register, label"),
        ("b .S1 0x400000", "out of reach"),
        ("x: nop\nx: nop", "defined twice"),
        ("|| nop", "nothing comes before"),
        ("sploop 2\nspkernel 0,2", "does not suit"),
        (".align 3", "power of two"),
    ] {
        let error = assemble(source, Address(0)).unwrap_err().to_string();
        assert!(error.contains(message), "{source}: {error}");
    }
}

#[test]
fn a_symbol_is_left_to_the_linker_however_its_sum_is_spelt() {
    for operand in ["table+16", "table+0x10", "16+table", "table + 20 + -4"] {
        let code = assemble_relocatable(&format!("mvkl .S1 {operand},a0\ntable: .word 0")).unwrap();
        let found = code
            .references
            .iter()
            .map(|it| (it.kind, &*it.symbol, it.addend));
        assert_eq!(
            Vec::from_iter(found),
            [(ReferenceKind::LowHalf, "table", 16)],
            "{operand}"
        );
    }
    let distance = assemble_relocatable("start: .word end+-start\nend:").unwrap();
    assert_eq!(
        (distance.program.words, distance.references),
        (vec![4], vec![])
    );
}

#[test]
fn directives_keep_their_labels_and_take_any_number() {
    let code = assemble_relocatable("nop\n.align 0x100\nmain: .global main\nnop").unwrap();
    assert_eq!(code.alignment, 0x100);
    assert_eq!(code.program.labels["main"], Address(0x100));
}

#[test]
fn mistakes_in_relocatable_code_are_shown_as_they_were_written() {
    let error = |source| assemble_relocatable(source).unwrap_err().to_string();
    assert_eq!(
        error(".section .text\nnop\n.section .data"),
        "line 3: a file has only one section: `.section .data`"
    );
    assert_eq!(
        error(".global main\nmvkl .S3 table,a0"),
        "line 2: `S3` is no unit: `mvkl .S3 table,a0`"
    );
    assert_eq!(
        error("here: bnop .S1 here,5\nmvk .S1 here,a0"),
        "line 2: the linker cannot fill in this address: `mvk .S1 here,a0`"
    );
}
