//! The instruction table. A row's spelling says what its operands are, and its format where their bits go.
//!
//! | Operand | Meaning |
//! | --- | --- |
//! | `r`, `a`, `f`, `v` | a general register; one other than r0; a float register; a vector register |
//! | `=r`, `+r` | written; read and written |
//! | `i`, `u` | the immediate, signed or unsigned |
//! | `b` | the next byte of [`Inst::aux`](spillc_codegen::mir::Inst::aux) |
//! | `m`, `x` | an address, without or with an index |
//! | `n` | as `m`, with a length of one more than [`Inst::cond`](spillc_codegen::mir::Inst::cond) |
//! | `s` | a second address: the implicit register plus the immediate, or without one the first address again |
//! | `t` | a block or a symbol, relative to the instruction |
//! | anything else | itself |
//!
//! A `?` in a name stands for the condition. Nothing newer than z13 is here, nor RISBHG, RISBLG and LOCFHR, which
//! emulators are known to get wrong.

use spillc_codegen::mir::{Constraint, Flags, Kind};

use crate::format::{self, Format};
use crate::regs::{ADDRESSES, r, v};

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub spelling: &'static str,
    pub format: &'static Format,
    pub opcode: u16,
    /// The opcode of its twin with a long displacement, whose name ends in `y`.
    pub long: Option<u16>,
    /// The registers that it uses without a field of their own. They are its first operands.
    pub implicit: &'static [Constraint],
    pub commutes: bool,
    pub flags: Flags,
    pub kind: Kind,
}

const fn row(spelling: &'static str, format: &'static Format, opcode: u16, flags: Flags) -> Row {
    Row { spelling, format, opcode, long: None, implicit: &[], commutes: false, flags, kind: Kind::Plain }
}

impl Row {
    const fn long(self, opcode: u16) -> Self {
        Self { long: Some(opcode), ..self }
    }

    const fn with(self, implicit: &'static [Constraint]) -> Self {
        Self { implicit, ..self }
    }

    const fn commuting(self) -> Self {
        Self { commutes: true, ..self }
    }

    const fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

const fn reads(number: u8) -> Constraint {
    Constraint::read(r(number).set())
}

const fn writes(number: u8) -> Constraint {
    Constraint::write(r(number).set())
}

// Whatever needs an even and an odd register gets r0 and r1.
const TO_PAIR: &[Constraint] = &[writes(0), writes(1)];
const FROM_PAIR: &[Constraint] = &[reads(0), reads(1)];
const ODD_TO_PAIR: &[Constraint] = &[writes(0), writes(1), reads(1)];
const PAIR_TO_PAIR: &[Constraint] = &[writes(0), writes(1), reads(0), reads(1)];
const SWAPPED_PAIR: &[Constraint] = &[writes(0), writes(1), reads(0), reads(1), reads(2), reads(3)];
/// An `fp128` has its low half two registers above its high half. The result and the first operand are in f0.
const QUADS: &[Constraint] = {
    const fn float(number: u8) -> Constraint {
        Constraint::read(v(number).set())
    }
    &[Constraint::write(v(2).set()), Constraint::write(v(0).set()), float(2), float(0), float(3), float(1)]
};

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident = $row:expr;)*) => {
        /// A row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum S {
            $($(#[$doc])* $name,)*
        }

        impl S {
            pub const ALL: &[S] = &[$(S::$name,)*];
        }

        static ROWS: &[Row] = {
            use {Flags::*, format::*};
            &[$($row,)*]
        };
    };
}

impl S {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

instructions! {
    Lgr = row("lgr =r,r", &RRE, 0xb904, Keep);
    Lgbr = row("lgbr =r,r", &RRE, 0xb906, Keep);
    Lghr = row("lghr =r,r", &RRE, 0xb907, Keep);
    Lgfr = row("lgfr =r,r", &RRE, 0xb914, Keep);
    Llgcr = row("llgcr =r,r", &RRE, 0xb984, Keep);
    Llghr = row("llghr =r,r", &RRE, 0xb985, Keep);
    Llgfr = row("llgfr =r,r", &RRE, 0xb916, Keep);
    Lrvr = row("lrvr =r,r", &RRE, 0xb91f, Keep);
    Lrvgr = row("lrvgr =r,r", &RRE, 0xb90f, Keep);
    Lghi = row("lghi =r,i", &RI, 0xa79, Keep);
    Lgfi = row("lgfi =r,i", &RIL, 0xc01, Keep);
    Llilf = row("llilf =r,u", &RIL, 0xc0f, Keep);
    Llihf = row("llihf =r,u", &RIL, 0xc0e, Keep);
    La = row("la =r,x", &RX, 0x41, Keep).long(0xe371);
    Larl = row("larl =r,t", &RIL, 0xc00, Keep);
    Locr = row("locr? +r,r", &RRF_CONDITION, 0xb9f2, Read);
    Locgr = row("locgr? +r,r", &RRF_CONDITION, 0xb9e2, Read);
    Locghi = row("locghi? +r,i", &RIE_CONDITION, 0xec46, Read);

    Lg = row("lg =r,x", &RXY, 0xe304, Keep);
    Lgb = row("lgb =r,x", &RXY, 0xe377, Keep);
    Lgh = row("lgh =r,x", &RXY, 0xe315, Keep);
    Lgf = row("lgf =r,x", &RXY, 0xe314, Keep);
    Llgc = row("llgc =r,x", &RXY, 0xe390, Keep);
    Llgh = row("llgh =r,x", &RXY, 0xe391, Keep);
    Llgf = row("llgf =r,x", &RXY, 0xe316, Keep);
    Lrv = row("lrv =r,x", &RXY, 0xe31e, Keep);
    Lrvg = row("lrvg =r,x", &RXY, 0xe30f, Keep);
    Lgrl = row("lgrl =r,t", &RIL, 0xc48, Keep);
    Lghrl = row("lghrl =r,t", &RIL, 0xc44, Keep);
    Lgfrl = row("lgfrl =r,t", &RIL, 0xc4c, Keep);
    Llghrl = row("llghrl =r,t", &RIL, 0xc46, Keep);
    Llgfrl = row("llgfrl =r,t", &RIL, 0xc4e, Keep);
    Stc = row("stc r,x", &RX, 0x42, Keep).long(0xe372);
    Sth = row("sth r,x", &RX, 0x40, Keep).long(0xe370);
    St = row("st r,x", &RX, 0x50, Keep).long(0xe350);
    Stg = row("stg r,x", &RXY, 0xe324, Keep);
    Strv = row("strv r,x", &RXY, 0xe33e, Keep);
    Strvg = row("strvg r,x", &RXY, 0xe32f, Keep);
    Sthrl = row("sthrl r,t", &RIL, 0xc47, Keep);
    Strl = row("strl r,t", &RIL, 0xc4f, Keep);
    Stgrl = row("stgrl r,t", &RIL, 0xc4b, Keep);
    Mvi = row("mvi m,u", &SI, 0x92, Keep).long(0xeb52);
    Mvhhi = row("mvhhi m,i", &SIL, 0xe544, Keep);
    Mvhi = row("mvhi m,i", &SIL, 0xe54c, Keep);
    Mvghi = row("mvghi m,i", &SIL, 0xe548, Keep);
    Mvc = row("mvc n,s", &SS, 0xd2, Keep).with(const { &[Constraint::read(ADDRESSES)] });
    Xc = row("xc n,s", &SS, 0xd7, Clobber);
    Clc = row("clc n,s", &SS, 0xd5, Write).with(const { &[Constraint::read(ADDRESSES)] });
    /// These three stop at the byte in r0. The CPU may break off early, so [`S::Again`] is emitted after each.
    Clst = row("clst +a,+a", &RRE, 0xb25d, Write).with(const { &[reads(0)] });
    Mvst = row("mvst +a,+a", &RRE, 0xb255, Clobber).with(const { &[reads(0)] });
    Srst = row("srst +a,+a", &RRE, 0xb25e, Clobber).with(const { &[reads(0)] });
    Again = row("brc 1,.-4", &RI, 0xa74, Read);
    Lrvh = row("lrvh =r,x", &RXY, 0xe31f, Keep);
    Strvh = row("strvh r,x", &RXY, 0xe33f, Keep);
    Stmg = row("stmg r,r,m", &RSY, 0xeb24, Keep);
    Lmg = row("lmg =r,=r,m", &RSY, 0xeb04, Keep);

    Ar = row("ar +r,r", &RR, 0x1a, Clobber);
    Sr = row("sr +r,r", &RR, 0x1b, Clobber);
    Nr = row("nr +r,r", &RR, 0x14, Write);
    Or = row("or +r,r", &RR, 0x16, Write);
    Xr = row("xr +r,r", &RR, 0x17, Write);
    Ark = row("ark =r,r,r", &RRE, 0xb9f8, Clobber);
    Agrk = row("agrk =r,r,r", &RRE, 0xb9e8, Clobber);
    Srk = row("srk =r,r,r", &RRE, 0xb9f9, Clobber);
    Sgrk = row("sgrk =r,r,r", &RRE, 0xb9e9, Clobber);
    Nrk = row("nrk =r,r,r", &RRE, 0xb9f4, Write);
    Ngrk = row("ngrk =r,r,r", &RRE, 0xb9e4, Write);
    Ork = row("ork =r,r,r", &RRE, 0xb9f6, Write);
    Ogrk = row("ogrk =r,r,r", &RRE, 0xb9e6, Write);
    Xrk = row("xrk =r,r,r", &RRE, 0xb9f7, Write);
    Xgrk = row("xgrk =r,r,r", &RRE, 0xb9e7, Write);
    Algrk = row("algrk =r,r,r", &RRE, 0xb9ea, Write);
    Slgrk = row("slgrk =r,r,r", &RRE, 0xb9eb, Write);
    Alcgr = row("alcgr +r,r", &RRE, 0xb988, Update).commuting();
    Slbgr = row("slbgr +r,r", &RRE, 0xb989, Update);
    Agfr = row("agfr +r,r", &RRE, 0xb918, Clobber);
    Algfr = row("algfr +r,r", &RRE, 0xb91a, Clobber);
    Sgfr = row("sgfr +r,r", &RRE, 0xb919, Clobber);
    Slgfr = row("slgfr +r,r", &RRE, 0xb91b, Clobber);
    Lcr = row("lcr =r,r", &RR, 0x13, Clobber);
    Lcgr = row("lcgr =r,r", &RRE, 0xb903, Clobber);
    Lpr = row("lpr =r,r", &RR, 0x10, Clobber);
    Lpgr = row("lpgr =r,r", &RRE, 0xb900, Clobber);
    Ahik = row("ahik =r,r,i", &RIE, 0xecd8, Clobber);
    Aghik = row("aghik =r,r,i", &RIE, 0xecd9, Clobber);
    Ahi = row("ahi +r,i", &RI, 0xa7a, Clobber);
    Aghi = row("aghi +r,i", &RI, 0xa7b, Clobber);
    Afi = row("afi +r,i", &RIL, 0xc29, Clobber);
    Agfi = row("agfi +r,i", &RIL, 0xc28, Clobber);
    Nilf = row("nilf +r,u", &RIL, 0xc0b, Clobber);
    Nihf = row("nihf +r,u", &RIL, 0xc0a, Clobber);
    Oilf = row("oilf +r,u", &RIL, 0xc0d, Clobber);
    Oihf = row("oihf +r,u", &RIL, 0xc0c, Clobber);
    Xilf = row("xilf +r,u", &RIL, 0xc07, Clobber);
    Xihf = row("xihf +r,u", &RIL, 0xc06, Clobber);
    A = row("a +r,x", &RX, 0x5a, Clobber).long(0xe35a);
    Ah = row("ah +r,x", &RX, 0x4a, Clobber).long(0xe37a);
    Ag = row("ag +r,x", &RXY, 0xe308, Clobber);
    Agf = row("agf +r,x", &RXY, 0xe318, Clobber);
    Algf = row("algf +r,x", &RXY, 0xe31a, Clobber);
    Sub = row("s +r,x", &RX, 0x5b, Clobber).long(0xe35b);
    Sh = row("sh +r,x", &RX, 0x4b, Clobber).long(0xe37b);
    Sg = row("sg +r,x", &RXY, 0xe309, Clobber);
    Sgf = row("sgf +r,x", &RXY, 0xe319, Clobber);
    Slgf = row("slgf +r,x", &RXY, 0xe31b, Clobber);
    N = row("n +r,x", &RX, 0x54, Clobber).long(0xe354);
    Ng = row("ng +r,x", &RXY, 0xe380, Clobber);
    O = row("o +r,x", &RX, 0x56, Clobber).long(0xe356);
    Og = row("og +r,x", &RXY, 0xe381, Clobber);
    X = row("x +r,x", &RX, 0x57, Clobber).long(0xe357);
    Xg = row("xg +r,x", &RXY, 0xe382, Clobber);
    Asi = row("asi m,i", &SIY, 0xeb6a, Clobber);
    Agsi = row("agsi m,i", &SIY, 0xeb7a, Clobber);
    Ni = row("ni m,u", &SI, 0x94, Clobber).long(0xeb54);
    Oi = row("oi m,u", &SI, 0x96, Clobber).long(0xeb56);
    Xi = row("xi m,u", &SI, 0x97, Clobber).long(0xeb57);

    Msr = row("msr +r,r", &RRE, 0xb252, Keep).commuting();
    Msgr = row("msgr +r,r", &RRE, 0xb90c, Keep).commuting();
    Msgfr = row("msgfr +r,r", &RRE, 0xb91c, Keep);
    Mhi = row("mhi +r,i", &RI, 0xa7c, Keep);
    Mghi = row("mghi +r,i", &RI, 0xa7d, Keep);
    Msfi = row("msfi +r,i", &RIL, 0xc21, Keep);
    Msgfi = row("msgfi +r,i", &RIL, 0xc20, Keep);
    Ms = row("ms +r,x", &RX, 0x71, Keep).long(0xe351);
    Mh = row("mh +r,x", &RX, 0x4c, Keep).long(0xe37c);
    Msg = row("msg +r,x", &RXY, 0xe30c, Keep);
    Msgf = row("msgf +r,x", &RXY, 0xe31c, Keep);
    Mlgr = row("mlgr %r0,r", &RRE, 0xb986, Keep).with(ODD_TO_PAIR);
    Dsgr = row("dsgr %r0,r", &RRE, 0xb90d, Keep).with(ODD_TO_PAIR);
    Dsgfr = row("dsgfr %r0,r", &RRE, 0xb91d, Keep).with(ODD_TO_PAIR);
    Dlr = row("dlr %r0,r", &RRE, 0xb997, Keep).with(PAIR_TO_PAIR);
    Dlgr = row("dlgr %r0,r", &RRE, 0xb987, Keep).with(PAIR_TO_PAIR);
    Flogr = row("flogr %r0,r", &RRE, 0xb983, Clobber).with(TO_PAIR);
    Popcnt = row("popcnt =r,r", &RRE, 0xb9e1, Clobber);

    Sllk = row("sllk =r,r,m", &RSY, 0xebdf, Keep);
    Sllg = row("sllg =r,r,m", &RSY, 0xeb0d, Keep);
    Srlk = row("srlk =r,r,m", &RSY, 0xebde, Keep);
    Srlg = row("srlg =r,r,m", &RSY, 0xeb0c, Keep);
    Srak = row("srak =r,r,m", &RSY, 0xebdc, Clobber);
    Srag = row("srag =r,r,m", &RSY, 0xeb0a, Clobber);
    Rll = row("rll =r,r,m", &RSY, 0xeb1d, Keep);
    Rllg = row("rllg =r,r,m", &RSY, 0xeb1c, Keep);
    /// With the flag that zeroes the other bits.
    Risbgz = row("risbg =r,r,b,b,b", &RIE_BITS, 0xec55, Write);
    Rosbg = row("rosbg +r,r,b,b,b", &RIE_BITS, 0xec56, Clobber);
    Rxsbg = row("rxsbg +r,r,b,b,b", &RIE_BITS, 0xec57, Clobber);

    Cr = row("cr r,r", &RR, 0x19, Write);
    Cgr = row("cgr r,r", &RRE, 0xb920, Write);
    Clr = row("clr r,r", &RR, 0x15, Write);
    Clgr = row("clgr r,r", &RRE, 0xb921, Write);
    Chi = row("chi r,i", &RI, 0xa7e, Write);
    Cghi = row("cghi r,i", &RI, 0xa7f, Write);
    Cfi = row("cfi r,i", &RIL, 0xc2d, Write);
    Cgfi = row("cgfi r,i", &RIL, 0xc2c, Write);
    Clfi = row("clfi r,u", &RIL, 0xc2f, Write);
    Clgfi = row("clgfi r,u", &RIL, 0xc2e, Write);
    C = row("c r,x", &RX, 0x59, Write).long(0xe359);
    Cg = row("cg r,x", &RXY, 0xe320, Write);
    Cl = row("cl r,x", &RX, 0x55, Write).long(0xe355);
    Clg = row("clg r,x", &RXY, 0xe321, Write);
    Tmll = row("tmll r,u", &RI, 0xa71, Write);
    Tmlh = row("tmlh r,u", &RI, 0xa70, Write);
    Tmhl = row("tmhl r,u", &RI, 0xa73, Write);
    Tmhh = row("tmhh r,u", &RI, 0xa72, Write);
    Tm = row("tm m,u", &SI, 0x91, Write).long(0xeb51);

    Laa = row("laa =r,r,m", &RSY, 0xebf8, Clobber);
    Laag = row("laag =r,r,m", &RSY, 0xebe8, Clobber);
    Lan = row("lan =r,r,m", &RSY, 0xebf4, Clobber);
    Lang = row("lang =r,r,m", &RSY, 0xebe4, Clobber);
    Lao = row("lao =r,r,m", &RSY, 0xebf6, Clobber);
    Laog = row("laog =r,r,m", &RSY, 0xebe6, Clobber);
    Lax = row("lax =r,r,m", &RSY, 0xebf7, Clobber);
    Laxg = row("laxg =r,r,m", &RSY, 0xebe7, Clobber);
    Cs = row("cs +r,r,m", &RS, 0xba, Clobber).long(0xeb14);
    Csg = row("csg +r,r,m", &RSY, 0xeb30, Clobber);
    Cdsg = row("cdsg %r0,%r2,m", &RSY, 0xeb3e, Clobber).with(SWAPPED_PAIR);
    Lpq = row("lpq %r0,x", &RXY, 0xe38f, Keep).with(TO_PAIR);
    Stpq = row("stpq %r0,x", &RXY, 0xe38e, Keep).with(FROM_PAIR);
    Fence = row("bcr 14,%r0", &RR, 0x07, Keep);
    EarHigh = row("ear =r,%a0", &RRE, 0xb24f, Keep);
    EarLow = row("ear +r,%a1", &RRE, 0xb24f, Keep);
    SarHigh = row("sar %a0,r", &RRE, 0xb24e, Keep);
    SarLow = row("sar %a1,r", &RRE, 0xb24e, Keep);

    Ldr = row("ldr =f,f", &RR, 0x28, Keep);
    Lzdr = row("lzdr =f", &RRE, 0xb375, Keep);
    Ldgr = row("ldgr =f,r", &RRE, 0xb3c1, Keep);
    Lgdr = row("lgdr =r,f", &RRE, 0xb3cd, Keep);
    Le = row("le =f,x", &RX, 0x78, Keep).long(0xed64);
    Ld = row("ld =f,x", &RX, 0x68, Keep).long(0xed65);
    Ste = row("ste f,x", &RX, 0x70, Keep).long(0xed66);
    Std = row("std f,x", &RX, 0x60, Keep).long(0xed67);
    Aebr = row("aebr +f,f", &RRE, 0xb30a, Clobber).commuting();
    Adbr = row("adbr +f,f", &RRE, 0xb31a, Clobber).commuting();
    Sebr = row("sebr +f,f", &RRE, 0xb30b, Clobber);
    Sdbr = row("sdbr +f,f", &RRE, 0xb31b, Clobber);
    Meebr = row("meebr +f,f", &RRE, 0xb317, Keep).commuting();
    Mdbr = row("mdbr +f,f", &RRE, 0xb31c, Keep).commuting();
    Debr = row("debr +f,f", &RRE, 0xb30d, Keep);
    Ddbr = row("ddbr +f,f", &RRE, 0xb31d, Keep);
    Axbr = row("axbr %f0,%f1", &RRE, 0xb34a, Clobber).with(QUADS);
    Sxbr = row("sxbr %f0,%f1", &RRE, 0xb34b, Clobber).with(QUADS);
    Mxbr = row("mxbr %f0,%f1", &RRE, 0xb34c, Keep).with(QUADS);
    Dxbr = row("dxbr %f0,%f1", &RRE, 0xb34d, Keep).with(QUADS);
    Aeb = row("aeb +f,x", &RXE, 0xed0a, Clobber);
    Adb = row("adb +f,x", &RXE, 0xed1a, Clobber);
    Seb = row("seb +f,x", &RXE, 0xed0b, Clobber);
    Sdb = row("sdb +f,x", &RXE, 0xed1b, Clobber);
    Meeb = row("meeb +f,x", &RXE, 0xed17, Keep);
    Mdb = row("mdb +f,x", &RXE, 0xed1c, Keep);
    Deb = row("deb +f,x", &RXE, 0xed0d, Keep);
    Ddb = row("ddb +f,x", &RXE, 0xed1d, Keep);
    Sqebr = row("sqebr =f,f", &RRE, 0xb314, Keep);
    Sqdbr = row("sqdbr =f,f", &RRE, 0xb315, Keep);
    /// These two change only the sign bit, which is the same bit in both formats.
    Lcdfr = row("lcdfr =f,f", &RRE, 0xb373, Keep);
    Lpdfr = row("lpdfr =f,f", &RRE, 0xb370, Keep);
    Cebr = row("cebr f,f", &RRE, 0xb309, Write);
    Cdbr = row("cdbr f,f", &RRE, 0xb319, Write);
    Ldebr = row("ldebr =f,f", &RRE, 0xb304, Keep);
    Ledbr = row("ledbr =f,f", &RRE, 0xb344, Keep);
    Cefbr = row("cefbr =f,r", &RRE, 0xb394, Keep);
    Cdfbr = row("cdfbr =f,r", &RRE, 0xb395, Keep);
    Cegbr = row("cegbr =f,r", &RRE, 0xb3a4, Keep);
    Cdgbr = row("cdgbr =f,r", &RRE, 0xb3a5, Keep);
    Celfbr = row("celfbr =f,0,r,0", &RRF_ROUNDING, 0xb390, Keep);
    Cdlfbr = row("cdlfbr =f,0,r,0", &RRF_ROUNDING, 0xb391, Keep);
    Celgbr = row("celgbr =f,0,r,0", &RRF_ROUNDING, 0xb3a0, Keep);
    Cdlgbr = row("cdlgbr =f,0,r,0", &RRF_ROUNDING, 0xb3a1, Keep);
    Cfebr = row("cfebr =r,5,f", &RRF_ROUNDING, 0xb398, Clobber);
    Cfdbr = row("cfdbr =r,5,f", &RRF_ROUNDING, 0xb399, Clobber);
    Cgebr = row("cgebr =r,5,f", &RRF_ROUNDING, 0xb3a8, Clobber);
    Cgdbr = row("cgdbr =r,5,f", &RRF_ROUNDING, 0xb3a9, Clobber);
    Clfebr = row("clfebr =r,5,f,0", &RRF_ROUNDING, 0xb39c, Clobber);
    Clfdbr = row("clfdbr =r,5,f,0", &RRF_ROUNDING, 0xb39d, Clobber);
    Clgebr = row("clgebr =r,5,f,0", &RRF_ROUNDING, 0xb3ac, Clobber);
    Clgdbr = row("clgdbr =r,5,f,0", &RRF_ROUNDING, 0xb3ad, Clobber);

    Vlr = row("vlr =v,v", &VRR, 0xe756, Keep);
    Vzero = row("vzero =v", &VRR, 0xe744, Keep);
    Vl = row("vl =v,x", &RXE, 0xe706, Keep);
    Vst = row("vst v,x", &RXE, 0xe70e, Keep);
    Vlvgp = row("vlvgp =v,r,r", &VRR, 0xe762, Keep);
    Vlgvg = row("vlgv =r,v,m,3", &VRS, 0xe721, Keep);

    Jump = row("j t", &RI_BRANCH, 0xa74, Keep).kind(Kind::Jump);
    Branch = row("j? t", &RI_BRANCH, 0xa74, Read).kind(Kind::Branch);
    /// What every branch that does not reach ends in.
    LongBranch = row("jg? t", &RIL_BRANCH, 0xc04, Read).kind(Kind::Branch);
    Crj = row("crj? r,r,t", &RIE_BRANCH, 0xec76, Clobber).kind(Kind::Branch);
    Cgrj = row("cgrj? r,r,t", &RIE_BRANCH, 0xec64, Clobber).kind(Kind::Branch);
    Clrj = row("clrj? r,r,t", &RIE_BRANCH, 0xec77, Clobber).kind(Kind::Branch);
    Clgrj = row("clgrj? r,r,t", &RIE_BRANCH, 0xec65, Clobber).kind(Kind::Branch);
    Cij = row("cij? r,i,t", &RIE_BRANCH_IMMEDIATE, 0xec7e, Clobber).kind(Kind::Branch);
    Cgij = row("cgij? r,i,t", &RIE_BRANCH_IMMEDIATE, 0xec7c, Clobber).kind(Kind::Branch);
    Clij = row("clij? r,u,t", &RIE_BRANCH_IMMEDIATE, 0xec7f, Clobber).kind(Kind::Branch);
    Clgij = row("clgij? r,u,t", &RIE_BRANCH_IMMEDIATE, 0xec7d, Clobber).kind(Kind::Branch);
    Brct = row("brct +r,t", &RI, 0xa76, Clobber).kind(Kind::Branch);
    Brctg = row("brctg +r,t", &RI, 0xa77, Clobber).kind(Kind::Branch);
    /// The conditional branches again, to an address in a register.
    Bcr = row("b?r a", &RR_BRANCH, 0x07, Read);
    Crb = row("crb? r,r,m", &RRS, 0xecf6, Keep);
    Cgrb = row("cgrb? r,r,m", &RRS, 0xece4, Keep);
    Clrb = row("clrb? r,r,m", &RRS, 0xecf7, Keep);
    Clgrb = row("clgrb? r,r,m", &RRS, 0xece5, Keep);
    Cib = row("cib? r,i,m", &RIS, 0xecfe, Keep);
    Cgib = row("cgib? r,i,m", &RIS, 0xecfc, Keep);
    Clib = row("clib? r,u,m", &RIS, 0xecff, Keep);
    Clgib = row("clgib? r,u,m", &RIS, 0xecfd, Keep);
    Dispatch = row("b x", &RX_BRANCH, 0x47, Keep).kind(Kind::Dispatch);
    Call = row("brasl %r14,t", &RIL, 0xc05, Clobber).kind(Kind::Call);
    CallIndirect = row("basr %r14,a", &RR, 0x0d, Clobber).kind(Kind::Call);
    TailCall = row("jg t", &RIL_BRANCH, 0xc04, Keep).kind(Kind::TailCall);
    TailCallIndirect = row("br %r1", &RR_BRANCH, 0x07, Keep).with(const { &[reads(1)] }).kind(Kind::TailCall);
    Return = row("br %r14", &RR_BRANCH, 0x07, Keep).kind(Kind::Return);
    /// As many bytes of no-ops as its immediate says, in place of a call.
    Patch = row("bcr 0,%r0", &RR, 0x07, Clobber).kind(Kind::Call);
    /// These start and end what `__builtin_setjmp` and `__builtin_longjmp` do.
    SetJump = row("basr %r1,%r0", &RR, 0x0d, Clobber).kind(Kind::Call);
    LongJump = row("br %r1", &RR_BRANCH, 0x07, Clobber).kind(Kind::Call);
    Allocate = row("sgrk %r15,%r15,r", &RRE, 0xb9e9, Clobber);
    RestoreStack = row("lgr %r15,r", &RRE, 0xb904, Keep);
    /// A jump into itself, where it finds no valid opcode.
    Trap = row("brc 15,.+2", &RI, 0xa74, Keep);
    /// Back over the three instructions that probe a page of the stack.
    Probe = row("brc 2,.-14", &RI, 0xa74, Read);
    Svc = row("svc u", &I, 0x0a, Keep);
}

/// The condition codes on which something happens: 8 for code 0, down to 1 for code 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask(pub u8);

impl Mask {
    pub const EQUAL: Self = Self(8);
    pub const LOW: Self = Self(4);
    pub const HIGH: Self = Self(2);
    pub const UNORDERED: Self = Self(1);
    pub const NOT_EQUAL: Self = Self(7);
    pub const BORROW: Self = Self(12);
    pub const ALWAYS: Self = Self(15);

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 15)
    }

    pub const fn name(self) -> &'static str {
        ["nop", "o", "h", "nle", "l", "nhe", "lh", "ne", "e", "nlh", "he", "nl", "le", "nh", "no", ""][self.0 as usize]
    }
}
