use strum::{Display, EnumString};

/// An operation, as TI's assembly language names it.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[rustfmt::skip]
pub enum Mnemonic {
    // Moves
    Mv, Mvd, Mvk, Mvkh, Dmv, Dmvd,
    // Word arithmetic
    Abs, Add, Addk, Addu, Addsub, Sub, Subu, Subc, Sadd, Saddsub, Ssub, Sat, Dadd, Dsub, Dsadd, Dssub,
    Cmpeq, Cmpgt, Cmpgtu, Cmplt, Cmpltu,
    // Bits
    And, Andn, Or, Xor, Land, Landn, Lor,
    Shl, Shr, Shru, Sshl, Sshvl, Sshvr, Rotl, Dshl, Dshr, Dshru,
    Clr, Set, Ext, Extu, Lmbd, Norm, Bitc4, Bitr, Deal, Shfl, Shfl3,
    // Packed halves
    Abs2, Add2, Sub2, Addsub2, Sadd2, Saddus2, Ssub2, Saddsub2, Avg2, Max2, Min2, Cmpeq2, Cmpgt2,
    Shl2, Shr2, Shru2, Xpnd2, Crot90, Crot270,
    Dadd2, Dsub2, Dsadd2, Dssub2, Davg2, Davgnr2, Dmax2, Dmin2, Dcmpeq2, Dcmpgt2, Dapys2,
    Dshl2, Dshr2, Dshru2, Dxpnd2, Dcrot90, Dcrot270,
    // Packed bytes
    Add4, Sub4, Saddu4, Subabs4, Avgu4, Maxu4, Minu4, Cmpeq4, Cmpgtu4, Xpnd4,
    Davgu4, Davgnru4, Dmaxu4, Dminu4, Dcmpeq4, Dcmpgtu4, Dxpnd4,
    // Packing
    Pack2, Packh2, Packhl2, Packlh2, Packh4, Packl4, Spack2, Spacku4, Rpack2, Shlmb, Shrmb, Swap4,
    Dpack2, Dpackx2, Dpackl2, Dpackh2, Dpackhl2, Dpacklh2, Dpackh4, Dpackl4, Dpacklh4, Dspacku4,
    Unpkhu4, Unpklu4, Unpkbu4, Unpkh2, Unpkhu2,
    // Multiplies
    Mpy, Mpyu, Mpyus, Mpysu, Mpyh, Mpyhu, Mpyhus, Mpyhsu,
    Mpyhl, Mpyhlu, Mpyhuls, Mpyhslu, Mpylh, Mpylhu, Mpyluhs, Mpylshu,
    Smpy, Smpyh, Smpyhl, Smpylh, Mpyhi, Mpyli, Mpyhir, Mpylir, Mpy2ir,
    Mpyi, Mpyid, Mpy32, Mpy32u, Mpy32us, Mpy32su, Smpy32, Qmpy32, Qsmpy32r1,
    Mpy2, Mpyu2, Smpy2, Mpyu4, Mpysu4, Dmpy2, Dmpyu2, Dsmpy2, Dmpyu4,
    Gmpy, Gmpy4, Xormpy,
    // Dot products
    Dotp2, Dotpn2, Dotprsu2, Dotpnrsu2, Dotpu4, Dotpsu4, Dotp4h, Dotpsu4h,
    Ddotp4, Ddotph2, Ddotph2r, Ddotpl2, Ddotpl2r, Ddotp4h, Ddotpsu4h,
    // Complex multiplies
    Cmpy, Cmpyr, Cmpyr1, Dcmpy, Dccmpy, Dcmpyr1, Dccmpyr1, Cmpy32r1, Ccmpy32r1,
    Cmatmpy, Ccmatmpy, Cmatmpyr1, Ccmatmpyr1,
    // Floating point
    Addsp, Subsp, Faddsp, Fsubsp, Daddsp, Dsubsp, Adddp, Subdp, Fadddp, Fsubdp,
    Mpysp, Dmpysp, Qmpysp, Cmpysp, Mpydp, Fmpydp, Mpyspdp, Mpysp2dp,
    Abssp, Absdp, Rcpsp, Rcpdp, Rsqrsp, Rsqrdp,
    Cmpeqsp, Cmpgtsp, Cmpltsp, Cmpeqdp, Cmpgtdp, Cmpltdp,
    Spdp, Dpsp, Spint, Sptrunc, Dpint, Dptrunc, Intsp, Intspu, Intdp, Intdpu,
    Dspint, Dspinth, Dintsp, Dintspu, Dinthsp, Dinthspu,
    // Memory
    Ldb, Ldbu, Ldh, Ldhu, Ldw, Lddw, Ldnw, Ldndw, Stb, Sth, Stw, Stdw, Stnw, Stndw,
    Addab, Addah, Addaw, Addad, Subab, Subah, Subaw,
    // Control
    B, Bnop, Bdec, Bpos, Callp, Addkpc, Mvc, Nop, Idle, Dint, Rint, Swe, Swenr, Mfence,
    Sploop, Sploopd, Sploopw, Spkernel, Spkernelr, Spmask, Spmaskr,
}

impl Mnemonic {
    /// The bytes that a load or store moves.
    pub const fn access_bytes(self) -> Option<u32> {
        use Mnemonic::*;
        match self {
            Ldb | Ldbu | Stb => Some(1),
            Ldh | Ldhu | Sth => Some(2),
            Ldw | Ldnw | Stw | Stnw => Some(4),
            Lddw | Ldndw | Stdw | Stndw => Some(8),
            _ => None,
        }
    }

    pub const fn is_store(self) -> bool {
        use Mnemonic::*;
        matches!(self, Stb | Sth | Stw | Stdw | Stnw | Stndw)
    }

    pub const fn is_load(self) -> bool {
        self.access_bytes().is_some() && !self.is_store()
    }

    /// Whether it is a load or store that accepts any address.
    pub const fn is_nonaligned(self) -> bool {
        matches!(self, Self::Ldnw | Self::Ldndw | Self::Stnw | Self::Stndw)
    }

    /// Whether it directs the loop buffer.
    pub const fn is_loop_control(self) -> bool {
        use Mnemonic::*;
        self.starts_loop() || matches!(self, Spkernel | Spkernelr | Spmask | Spmaskr)
    }

    pub const fn starts_loop(self) -> bool {
        matches!(self, Self::Sploop | Self::Sploopd | Self::Sploopw)
    }
}
