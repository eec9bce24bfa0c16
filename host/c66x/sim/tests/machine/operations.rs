//! Integer operations at their edges, with answers worked out by hand. Words go lowest first.

use crate::Rig;

const MIN: u32 = 0x8000_0000;
const MAX: u32 = 0x7fff_ffff;
const ONES: u32 = u32::MAX;

type Words = &'static [u32];

#[rustfmt::skip]
const CASES: &[(&str, &[Words], Words)] = &[
    ("add .L1",      &[&[ONES], &[0, 1]],                    &[ONES, 0]),
    ("addu .L1",     &[&[ONES], &[ONES]],                    &[ONES - 1, 1]),
    ("sub .L1",      &[&[0], &[1]],                          &[ONES, 0xff]),
    ("subc .L1",     &[&[9], &[4]],                          &[11]),
    ("subc .L1",     &[&[3], &[4]],                          &[6]),
    ("abs .L1",      &[&[MIN]],                              &[MAX]),
    ("sadd .L1",     &[&[1], &[ONES, 0x7f]],                 &[ONES, 0x7f]),
    ("ssub .L1",     &[&[MIN], &[1]],                        &[MIN]),
    ("sat .L1",      &[&[0, 0x80]],                          &[MIN]),
    ("saddsub .L1",  &[&[MAX], &[1]],                        &[MAX - 1, MAX]),
    ("cmpgt .L1",    &[&[0], &[0, 0x80]],                    &[1]),
    ("cmpgtu .L1",   &[&[ONES], &[0, 1]],                    &[0]),
    ("shl .S1",      &[&[1], &[32]],                         &[0]),
    ("shl .S1",      &[&[1], &[65]],                         &[2]),
    ("shl .S1",      &[&[3], &[39]],                         &[0, 0x80]),
    ("shr .S1",      &[&[MIN], &[40]],                       &[ONES]),
    ("shru .S1",     &[&[0, 0xffff_ff80], &[8]],             &[MIN, 0]),
    ("sshl .S1",     &[&[0x4000_0000], &[1]],                &[MAX]),
    ("sshvl .M1",    &[&[MIN], &[ONES]],                     &[0xc000_0000]),
    ("sshvr .M1",    &[&[1], &[MIN]],                        &[MAX]),
    ("rotl .M1",     &[&[MIN | 1], &[33]],                   &[3]),
    ("ext .S1",      &[&[0x0000_f000], &[16 << 5 | 28]],     &[ONES]),
    ("set .S1",      &[&[0], &[4 << 5 | 11]],                &[0xff0]),
    ("clr .S1",      &[&[ONES], &[31]],                      &[0]),
    ("lmbd .L1",     &[&[0], &[0xf000_0000]],                &[4]),
    ("lmbd .L1",     &[&[1], &[0]],                          &[32]),
    ("norm .L1",     &[&[ONES]],                             &[31]),
    ("norm .L1",     &[&[0, 1]],                             &[6]),
    ("deal .M1",     &[&[0xaaaa_aaab]],                      &[0xffff_0001]),
    ("shfl .M1",     &[&[0xffff_0001]],                      &[0xaaaa_aaab]),
    ("shfl3 .L1",    &[&[0x8000_0001], &[2]],                &[0b1010, 0x8000]),
    ("bitc4 .M1",    &[&[0xff0f_0100]],                      &[0x0804_0100]),
    ("landn .L1",    &[&[4], &[0]],                          &[1]),

    ("add2 .D1",     &[&[0x0001_ffff], &[0x0001_0001]],      &[0x0002_0000]),
    ("sadd2 .S1",    &[&[0x7fff_8000], &[0x0001_ffff]],      &[0x7fff_8000]),
    ("saddus2 .S1",  &[&[0xffff_0001], &[0x0001_fff0]],      &[0xffff_0000]),
    ("avg2 .M1",     &[&[0x7fff_fffd], &[0x7fff_0000]],      &[0x7fff_ffff]),
    ("davgnr2 .M1",  &[&[0x7fff_fffd, 3], &[0x7fff_0000, 0]], &[0x7fff_fffe, 1]),
    ("cmpgt2 .S1",   &[&[0x0001_8000], &[0]],                &[2]),
    ("shr2 .S1",     &[&[0x8000_4000], &[20]],               &[0xffff_0000]),
    ("dapys2 .L1",   &[&[0x8000_0001, 0], &[0x8000_0005, 6]], &[0x7fff_0005, 6]),
    ("crot90 .L1",   &[&[0x0001_0002]],                      &[0xfffe_0001]),
    ("saddu4 .S1",   &[&[0xff80_0100], &[0x0180_0100]],      &[0xffff_0200]),
    ("subabs4 .L1",  &[&[0x00ff_0503], &[0xff00_0305]],      &[0xffff_0202]),
    ("avgu4 .M1",    &[&[0xff00_0001], &[0xff01_0000]],      &[0xff01_0001]),
    ("dcmpgtu4 .S1", &[&[0x0000_0080, MIN], &[1, 0]],        &[0x81]),
    ("xpnd4 .M1",    &[&[0b1001]],                           &[0xff00_00ff]),
    ("packhl2 .L1",  &[&[0x1111_2222], &[0x3333_4444]],      &[0x1111_4444]),
    ("dpackx2 .L1",  &[&[0x1111_2222], &[0x3333_4444]],      &[0x2222_3333, 0x4444_1111]),
    ("dpacklh4 .L1", &[&[0x0102_0304], &[0x0506_0708]],      &[0x0204_0608, 0x0103_0507]),
    ("spack2 .S1",   &[&[0x1_0000], &[MIN]],                 &[0x7fff_8000]),
    ("spacku4 .S1",  &[&[0x0100_ffff], &[0x0001_0002]],      &[0xff00_0102]),
    ("rpack2 .S1",   &[&[MAX], &[0x0001_8000]],              &[0x7fff_0003]),
    ("shlmb .L1",    &[&[0xaa00_0000], &[0x0102_0304]],      &[0x0203_04aa]),
    ("unpkhu4 .L1",  &[&[0x8102_0304]],                      &[0x0081_0002]),

    ("mpyhslu .M1",  &[&[0xffff_0000], &[0x0000_ffff]],      &[0xffff_0001]),
    ("mpyluhs .M1",  &[&[0x0000_ffff], &[0xfffe_0000]],      &[0xfffe_0002]),
    ("smpy .M1",     &[&[0x8000], &[0x8000]],                &[MAX]),
    ("mpyhir .M1",   &[&[0x4000_0000], &[3]],                &[2]),
    ("mpy32su .M1",  &[&[ONES], &[ONES]],                    &[1, ONES]),
    ("mpy32u .M1",   &[&[ONES], &[ONES]],                    &[1, ONES - 1]),
    ("mpyid .M1",    &[&[MIN], &[4]],                        &[0, ONES - 1]),
    ("smpy32 .M1",   &[&[MIN], &[MIN]],                      &[MAX]),
    ("mpysu4 .M1",   &[&[0xff02_0304], &[0xff01_0101]],      &[0x0003_0004, 0xff01_0002]),
    ("qmpy32 .M1",   &[&[1, 2, 3, MIN], &[5, 6, 7, 2]],      &[5, 12, 21, 0]),
    ("dotp2 .M1",    &[&[0x8000_8000], &[0x8000_8000]],      &[MIN, 0]),
    ("dotpn2 .M1",   &[&[0x0002_0003], &[0x0004_0005]],      &[ONES - 6]),
    ("dotpsu4 .M1",  &[&[0xff01_0101], &[0xff01_0203]],      &[ONES - 248]),
    ("ddotp4 .M1",   &[&[0x0005_0003], &[0x0102_03ff]],      &[12, 11]),
    ("ddotph2 .M1",  &[&[0x0002_0001, 0x0004_0003], &[0x000a_0001]], &[32, 43]),
    ("cmpy .M1",     &[&[0x0001_0002], &[0x0003_0004]],      &[10, ONES - 4]),
    ("dccmpy .M1",   &[&[0x0001_0002, 0], &[0x0003_0004, 0]], &[2, 11, 0, 0]),
    ("cmpyr1 .M1",   &[&[MIN], &[MIN]],                      &[0x7fff_0000]),
    ("gmpy4 .M1",    &[&[0x8003_0100], &[0x0203_ff07]],      &[0x1d05_ff00]),
    ("xormpy .M1",   &[&[0b101], &[0x303]],                  &[0x50f]),
];

#[test]
fn operations_give_these_answers() {
    let mut rig = Rig::new();
    for &(operation, operands, expected) in CASES {
        let found = rig.compute(operation, operands, expected.len());
        assert_eq!(found, expected, "{operation} {operands:x?}");
    }
}
