//! The instruction table. Selection, the encoder, the printer and the assembler all read it.

use avr_parts::Features;
use spillc_codegen::mir::{Flags, Form, Kind};

use super::shape::*;
use super::{Field, Row};
use crate::regs::PRODUCT;
use crate::regs::flag::{ALL, ARITHMETIC, C, LOGIC, SHIFT, T, Z};

const fn row(opcode: Opcode, name: &'static str, shape: Shape, bits: u16, fields: &'static [Field]) -> Row {
    let form = Form::new(opcode as u16, name, shape, Flags::Keep);
    Row { opcode, form, bits, fields, needs: Features::NONE, flags_read: 0, flags_written: 0, pure: false }
}

impl Row {
    const fn flags(mut self, read: u8, written: u8) -> Self {
        (self.flags_read, self.flags_written) = (read, written);
        self.form.flags = match (read, written) {
            (0, 0) => Flags::Keep,
            (0, _) => Flags::Write,
            (_, 0) => Flags::Read,
            _ => Flags::Update,
        };
        self
    }

    /// It does nothing but write its results and these flags.
    const fn computes(self, written: u8) -> Self {
        Self { pure: true, ..self.flags(0, written) }
    }

    const fn reading(self, read: u8) -> Self {
        let written = self.flags_written;
        self.flags(read, written)
    }

    const fn needs(self, needs: Features) -> Self {
        Self { needs, ..self }
    }

    const fn commutes(self) -> Self {
        Self { form: self.form.commuting(1, 2), ..self }
    }

    const fn multiplies(self) -> Self {
        Self { form: self.form.clobbering(PRODUCT), ..self }.computes(C | Z).needs(Features::MUL)
    }

    const fn kind(self, kind: Kind) -> Self {
        Self { form: self.form.of_kind(kind), ..self }
    }
}

macro_rules! table {
    (
        real { $($real:ident $mnemonic:literal $bits:literal [$($field:ident),*] $shape:ident $(.$a:ident($($x:expr),*))*;)* }
        pseudo { $($(#[$doc:meta])* $pseudo:ident $name:literal $operands:ident $(.$b:ident($($y:expr),*))*;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($real,)*
            $($(#[$doc])* $pseudo,)*
        }

        /// How many rows are the CPU's own instructions. They come first.
        pub const REAL: usize = [$($bits),*].len();

        pub static ROWS: [Row; REAL + [$($name),*].len()] = [
            $(row(Opcode::$real, $mnemonic, $shape, $bits, &[$(Field::$field),*])$(.$a($($x),*))*,)*
            $(row(Opcode::$pseudo, $name, $operands, 0, &[])$(.$b($($y),*))*,)*
        ];
    };
}

table! {
    real {
        Add "add" 0x0c00 [Rd, Rr] BINARY.computes(ARITHMETIC).commutes();
        Adc "adc" 0x1c00 [Rd, Rr] BINARY.computes(ARITHMETIC).reading(C).commutes();
        Sub "sub" 0x1800 [Rd, Rr] BINARY.computes(ARITHMETIC);
        Sbc "sbc" 0x0800 [Rd, Rr] BINARY.computes(ARITHMETIC).reading(C);
        And "and" 0x2000 [Rd, Rr] BINARY.computes(LOGIC).commutes();
        Or "or" 0x2800 [Rd, Rr] BINARY.computes(LOGIC).commutes();
        Eor "eor" 0x2400 [Rd, Rr] BINARY.computes(LOGIC).commutes();
        Subi "subi" 0x5000 [UpperD, Byte] IMMEDIATE.computes(ARITHMETIC);
        Sbci "sbci" 0x4000 [UpperD, Byte] IMMEDIATE.computes(ARITHMETIC).reading(C);
        Andi "andi" 0x7000 [UpperD, Byte] IMMEDIATE.computes(LOGIC);
        Ori "ori" 0x6000 [UpperD, Byte] IMMEDIATE.computes(LOGIC);
        Cbr "cbr" 0x7000 [UpperD, NotByte] NONE;
        Sbr "sbr" 0x6000 [UpperD, Byte] NONE;
        Adiw "adiw" 0x9600 [Word, Six] WORD.computes(SHIFT).needs(Features::ADIW);
        Sbiw "sbiw" 0x9700 [Word, Six] WORD.computes(SHIFT).needs(Features::ADIW);
        Com "com" 0x9400 [Rd] UNARY.computes(SHIFT);
        Neg "neg" 0x9401 [Rd] UNARY.computes(ARITHMETIC);
        Inc "inc" 0x9403 [Rd] UNARY.computes(LOGIC);
        Dec "dec" 0x940a [Rd] UNARY.computes(LOGIC);
        Swap "swap" 0x9402 [Rd] UNARY.computes(0);
        Lsl "lsl" 0x0c00 [Twice] UNARY.computes(ARITHMETIC);
        Rol "rol" 0x1c00 [Twice] UNARY.computes(ARITHMETIC).reading(C);
        Lsr "lsr" 0x9406 [Rd] UNARY.computes(SHIFT);
        Asr "asr" 0x9405 [Rd] UNARY.computes(SHIFT);
        Ror "ror" 0x9407 [Rd] UNARY.computes(SHIFT).reading(C);
        Bst "bst" 0xfa00 [Rd, Bit] USE.computes(T);
        Bld "bld" 0xf800 [Rd, Bit] UNARY.computes(0).reading(T);
        Mul "mul" 0x9c00 [Rd, Rr] MULTIPLY.multiplies();
        Muls "muls" 0x0200 [UpperD, UpperR] MULTIPLY.multiplies();
        Mulsu "mulsu" 0x0300 [MiddleD, MiddleR] MULTIPLY.multiplies();
        Fmul "fmul" 0x0308 [MiddleD, MiddleR] MULTIPLY.multiplies();
        Fmuls "fmuls" 0x0380 [MiddleD, MiddleR] MULTIPLY.multiplies();
        Fmulsu "fmulsu" 0x0388 [MiddleD, MiddleR] MULTIPLY.multiplies();

        Cp "cp" 0x1400 [Rd, Rr] USE_TWO.computes(ARITHMETIC);
        Cpc "cpc" 0x0400 [Rd, Rr] USE_TWO.computes(ARITHMETIC).reading(C);
        Cpi "cpi" 0x3000 [UpperD, Byte] COMPARE_IMMEDIATE.computes(ARITHMETIC);
        Tst "tst" 0x2000 [Twice] USE.computes(LOGIC);

        Mov "mov" 0x2c00 [Rd, Rr] COPY.computes(0);
        Movw "movw" 0x0100 [PairD, PairR] COPY_PAIR.computes(0).needs(Features::MOVW);
        Ldi "ldi" 0xe000 [UpperD, Byte] DEFINE_UPPER.computes(0);
        Ser "ser" 0xef0f [UpperD] DEFINE_UPPER.computes(0);
        Clr "clr" 0x2400 [Twice] DEFINE.computes(LOGIC);

        Ld "ld" 0x8000 [Rd, Indirect] LOAD.computes(0);
        Ldd "ldd" 0x8000 [Rd, Displaced] LOAD.computes(0).needs(Features::DISPLACEMENT);
        Lds "lds" 0x9000 [Rd, Data] DEFINE.computes(0).needs(Features::DISPLACEMENT);
        LdsShort "lds" 0xa000 [UpperD, ShortData] NONE;
        St "st" 0x8200 [Indirect, Rd] STORE;
        Std "std" 0x8200 [Displaced, Rd] STORE.needs(Features::DISPLACEMENT);
        Sts "sts" 0x9200 [Data, Rd] USE.needs(Features::DISPLACEMENT);
        StsShort "sts" 0xa800 [ShortData, UpperD] NONE;
        Lpm "lpm" 0x9004 [Rd, Flash] LOAD_FLASH.computes(0).needs(Features::LPMX);
        LpmR0 "lpm" 0x95c8 [] NONE.needs(Features::LPM);
        Elpm "elpm" 0x9006 [Rd, Flash] LOAD_FLASH.computes(0).needs(Features::ELPMX);
        ElpmR0 "elpm" 0x95d8 [] NONE.needs(Features::ELPM);
        Spm "spm" 0x95e8 [] NONE.needs(Features::SPM);
        SpmPlus "spm" 0x95f8 [OnlyZPlus] NONE.needs(Features::SPMX);
        Xch "xch" 0x9204 [OnlyZ, Rd] NONE.needs(Features::RMW);
        Las "las" 0x9205 [OnlyZ, Rd] NONE.needs(Features::RMW);
        Lac "lac" 0x9206 [OnlyZ, Rd] NONE.needs(Features::RMW);
        Lat "lat" 0x9207 [OnlyZ, Rd] NONE.needs(Features::RMW);
        Push "push" 0x920f [Rd] USE;
        Pop "pop" 0x900f [Rd] DEFINE;
        In "in" 0xb000 [Rd, Port] DEFINE.computes(0);
        Out "out" 0xb800 [Port, Rd] USE;
        Sbi "sbi" 0x9a00 [LowPort, Bit] NONE;
        Cbi "cbi" 0x9800 [LowPort, Bit] NONE;

        Cpse "cpse" 0x1000 [Rd, Rr] USE_TWO;
        Sbrc "sbrc" 0xfc00 [Rd, Bit] USE;
        Sbrs "sbrs" 0xfe00 [Rd, Bit] USE;
        Sbic "sbic" 0x9900 [LowPort, Bit] NONE;
        Sbis "sbis" 0x9b00 [LowPort, Bit] NONE;

        // In the order of `BitTest`.
        Brsh "brsh" 0xf400 [Near] NONE;
        Brne "brne" 0xf401 [Near] NONE;
        Brpl "brpl" 0xf402 [Near] NONE;
        Brvc "brvc" 0xf403 [Near] NONE;
        Brge "brge" 0xf404 [Near] NONE;
        Brhc "brhc" 0xf405 [Near] NONE;
        Brtc "brtc" 0xf406 [Near] NONE;
        Brid "brid" 0xf407 [Near] NONE;
        Brlo "brlo" 0xf000 [Near] NONE;
        Breq "breq" 0xf001 [Near] NONE;
        Brmi "brmi" 0xf002 [Near] NONE;
        Brvs "brvs" 0xf003 [Near] NONE;
        Brlt "brlt" 0xf004 [Near] NONE;
        Brhs "brhs" 0xf005 [Near] NONE;
        Brts "brts" 0xf006 [Near] NONE;
        Brie "brie" 0xf007 [Near] NONE;
        Brcc "brcc" 0xf400 [Near] NONE;
        Brcs "brcs" 0xf000 [Near] NONE;
        Brbc "brbc" 0xf400 [Bit, Near] NONE;
        Brbs "brbs" 0xf000 [Bit, Near] NONE;

        Rjmp "rjmp" 0xc000 [Relative] NONE;
        Rcall "rcall" 0xd000 [Relative] NONE;
        Jmp "jmp" 0x940c [Absolute] NONE.needs(Features::JMP_CALL);
        Call "call" 0x940e [Absolute] NONE.needs(Features::JMP_CALL);
        Ijmp "ijmp" 0x9409 [] NONE;
        Icall "icall" 0x9509 [] NONE;
        Eijmp "eijmp" 0x9419 [] NONE.needs(Features::EIJMP);
        Eicall "eicall" 0x9519 [] NONE.needs(Features::EIJMP);
        Ret "ret" 0x9508 [] NONE.kind(Kind::Return);
        Reti "reti" 0x9518 [] NONE.kind(Kind::Return);

        Bset "bset" 0x9408 [FlagBit] NONE;
        Bclr "bclr" 0x9488 [FlagBit] NONE;
        Sec "sec" 0x9408 [] NONE.computes(C);
        Sez "sez" 0x9418 [] NONE;
        Sen "sen" 0x9428 [] NONE;
        Sev "sev" 0x9438 [] NONE;
        Ses "ses" 0x9448 [] NONE;
        Seh "seh" 0x9458 [] NONE;
        Set "set" 0x9468 [] NONE;
        Sei "sei" 0x9478 [] NONE;
        Clc "clc" 0x9488 [] NONE;
        Clz "clz" 0x9498 [] NONE;
        Cln "cln" 0x94a8 [] NONE;
        Clv "clv" 0x94b8 [] NONE;
        Cls "cls" 0x94c8 [] NONE;
        Clh "clh" 0x94d8 [] NONE;
        Clt "clt" 0x94e8 [] NONE;
        Cli "cli" 0x94f8 [] NONE;
        Nop "nop" 0x0000 [] NONE;
        Sleep "sleep" 0x9588 [] NONE;
        Break "break" 0x9598 [] NONE.needs(Features::BREAK);
        Wdr "wdr" 0x95a8 [] NONE;
        Des "des" 0x940b [Nibble] NONE.needs(Features::DES);
    }

    pseudo {
        // These are gone once `late::expand` has run.

        /// The products, with `cond` for how many factors are signed. Each leaves the zero register zero.
        MulLow "mul.low" MULTIPLY_LOW.multiplies();
        MulWide "mul.wide" MULTIPLY_WIDE.multiplies();
        MacLow "mac.low" ACCUMULATE_LOW.multiplies();
        MacWide "mac.wide" ACCUMULATE_WIDE.multiplies();
        /// Also gives the product's sign, extended to a byte.
        MacSigned "mac.signed" ACCUMULATE_SIGNED.multiplies();
        LoadSlot "load.slot" DEFINE;
        StoreSlot "store.slot" USE;
        /// The address of a slot, or with no anchor the frame pointer.
        SlotAddress "address.slot" DEFINE_TWO.computes(ARITHMETIC);
        /// Byte `imm` of the return address.
        ReturnAddress "address.return" DEFINE;
        /// Drops `imm` bytes from the stack. Its results are temporaries.
        Release "release" DEFINE_TWO.flags(0, ARITHMETIC);
        WriteSp "write.sp" USE_TWO;
        /// Jumps through the table in its address, to the entry whose index is in Z. It may last until `late::tables`.
        Switch "switch" CHANGE_Z.flags(0, ARITHMETIC).kind(Kind::Dispatch);

        // These last until they are encoded.

        /// The accesses through a pointer, at displacement `imm`, or stepping it as `cond` says. Until `late::pointers`
        /// has run, any pair takes any displacement.
        Load "load" LOAD.computes(0);
        Store "store" STORE;
        /// With ELPM if `aux` is set.
        LoadFlash "load.flash" LOAD_FLASH.computes(0);
        /// Adds `imm` to a pair. Of the flags, only Z and N mean anything afterwards.
        AddWord "add.word" STEP.computes(ARITHMETIC);
        /// Minus the carry.
        Borrow "borrow" DEFINE.computes(ARITHMETIC).reading(C);
        /// Each of these happens only if the `BitTest` in `aux` holds.
        MoveIf "move.if" BINARY.computes(0).reading(ALL);
        LoadIf "load.if" CHANGE_UPPER.computes(0).reading(ALL);
        MoveIfBit "move.ifbit" MOVE_IF_BIT.computes(0);
        LoadIfBit "load.ifbit" LOAD_IF_BIT.computes(0);
        Jump "jump" NONE.kind(Kind::Jump);
        /// Each branch is taken if the `BitTest` in `cond` holds: of the flags, a register, or the port in `imm`.
        Branch "branch" NONE.flags(ALL, 0).kind(Kind::Branch);
        BranchBit "branch.bit" USE.kind(Kind::Branch);
        BranchPort "branch.port" NONE.kind(Kind::Branch);
        Dispatch "dispatch" USE_Z.kind(Kind::Dispatch);
        /// Without an anchor, `imm` bytes of no-ops.
        CallDirect "call.direct" NONE.flags(0, ALL).kind(Kind::Call);
        CallIndirect "call.indirect" USE_Z.flags(0, ALL).kind(Kind::Call);
        /// A call of one of our helpers, with its own convention.
        CallHelper "call.helper" NONE.flags(0, ALL);
        TailDirect "tail.direct" NONE.kind(Kind::TailCall);
        TailIndirect "tail.indirect" USE_Z.kind(Kind::TailCall);
        /// Stands for the forms that all targets share, of which only inline assembly reaches us.
        Shared "shared" NONE.flags(0, ALL);
    }
}
