//! The instruction table. Each row gives an instruction's spelling, its encoding and what it does with its operands.
//!
//! In a spelling, capitals and signs stand for what varies. They also say which registers an operand allows.
//!
//! | Sign | Meaning |
//! | --- | --- |
//! | `R`, `X` | ModRM's register: general, of the operand size; XMM |
//! | `M`, `V` | ModRM's register or memory: general, of the operand size; XMM |
//! | `B`, `W`, `L` | as `M`, but of one, two or four bytes |
//! | `I`, `i8`, `i16`, `i64` in braces | an immediate of the operand size, or of that many bits |
//! | `T` | the target of a branch or a call |
//! | `@`, `#`, `?`, `&` | suffixes: the operand size; the float format; the condition; `d` or `q` |

use spillc_codegen::mir::{Constraint, Flags, Kind};
use spillc_codegen::target::PReg;

use crate::regs::{AX, BX, CX, DX};

/// What an instruction does with one of ModRM's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    Write,
    Modify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A general register of the instruction's operand size.
    Sized,
    /// A general register of this many bytes.
    Fixed(u8),
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    /// Of the operand size, but at most four bytes.
    Sized,
    Bytes(u8),
}

/// Where ModRM's second operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Places {
    Both,
    Register,
    Memory,
    /// Memory, with exactly one register in its address.
    Based,
    /// A register, whose number is added to the opcode.
    Opcode,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub spelling: &'static str,
    /// A mandatory prefix or `lock`, then `0F` or nothing, then the opcode. A byte operand clears the lowest bit.
    pub opcode: u32,
    /// What stands in ModRM's register field if no register does.
    pub digit: u8,
    /// The operands that are not encoded. They come first.
    pub implicit: &'static [Constraint],
    pub reg: (Access, Class),
    pub rm: (Access, Class),
    pub places: Places,
    pub immediate: Immediate,
    /// The operand sizes that exist, as a set of byte counts. With none, the size is not encoded.
    pub sizes: u8,
    /// The size picks between `float` and `double`.
    pub is_scalar: bool,
    pub commutes: bool,
    pub flags: Flags,
    pub kind: Kind,
}

type Shape = (Access, Access);
const BARE: Shape = (Access::None, Access::None);
const LOAD: Shape = (Access::Write, Access::Read);
const BINARY: Shape = (Access::Modify, Access::Read);
const COMPARE: Shape = (Access::Read, Access::Read);
const STORE: Shape = (Access::Read, Access::Write);
const UPDATE: Shape = (Access::Read, Access::Modify);
const EXCHANGE: Shape = (Access::Modify, Access::Modify);
const READ: Shape = (Access::None, Access::Read);
const WRITE: Shape = (Access::None, Access::Write);
const UNARY: Shape = (Access::None, Access::Modify);

const fn row(spelling: &'static str, opcode: u32, (reg, rm): Shape, flags: Flags) -> Row {
    let mut row = Row {
        spelling,
        opcode,
        digit: 0,
        implicit: &[],
        reg: (reg, Class::Sized),
        rm: (rm, Class::Sized),
        places: Places::Both,
        immediate: Immediate::None,
        sizes: 0,
        is_scalar: false,
        commutes: false,
        flags,
        kind: Kind::Plain,
    };
    let mut rest = spelling.as_bytes();
    while let [sign, after @ ..] = rest {
        match (sign, after) {
            (b'@' | b'&' | b'R', _) => row.sizes = 4 | 8,
            (b'#', _) => (row.sizes, row.is_scalar) = (4 | 8, true),
            (b'X', _) => row.reg.1 = Class::Vector,
            (b'V', _) => row.rm.1 = Class::Vector,
            (b'B', _) => row.rm.1 = Class::Fixed(1),
            (b'W', _) => row.rm.1 = Class::Fixed(2),
            (b'L', _) => row.rm.1 = Class::Fixed(4),
            (b'I', _) => row.immediate = Immediate::Sized,
            (b'{', [b'i', b'8', ..]) => row.immediate = Immediate::Bytes(1),
            (b'{', [b'i', b'1', ..]) => row.immediate = Immediate::Bytes(2),
            (b'{', _) => row.immediate = Immediate::Bytes(8),
            _ => {}
        }
        rest = after;
    }
    row
}

impl Row {
    const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    /// It also exists for one and two bytes.
    const fn narrow(self) -> Self {
        self.sizes(1 | 2 | 4 | 8)
    }

    const fn sizes(self, sizes: u8) -> Self {
        Self { sizes, ..self }
    }

    const fn only(self, places: Places) -> Self {
        Self { places, ..self }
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

    /// The index of the operand in ModRM's register field.
    pub const fn reg_index(&self) -> usize {
        self.implicit.len()
    }

    /// The index of ModRM's other operand. A modified register is two operands, its result first.
    pub const fn rm_index(&self) -> usize {
        self.implicit.len()
            + match self.reg.0 {
                Access::None => 0,
                Access::Read | Access::Write => 1,
                Access::Modify => 2,
            }
    }
}

const fn reads(reg: PReg) -> Constraint {
    Constraint::read(reg.set())
}

const fn writes(reg: PReg) -> Constraint {
    Constraint::write(reg.set())
}

const BY_CL: &[Constraint] = &[reads(CX)];
const PRODUCT: &[Constraint] = &[writes(AX), writes(DX), reads(AX)];
/// The top half of the dividend is made just before, so the divisor cannot be there.
const QUOTIENT: &[Constraint] = &[writes(AX), Constraint::early(DX.set()), reads(AX)];
const SWAPPED: &[Constraint] = &[writes(AX), reads(AX)];
const SWAPPED_PAIR: &[Constraint] = &[writes(AX), writes(DX), reads(AX), reads(DX), reads(BX), reads(CX)];

const fn alu(spelling: &'static str, digit: u32, flags: Flags) -> Row {
    row(spelling, 8 * digit + 3, BINARY, flags).narrow()
}

const fn alu_to_memory(spelling: &'static str, digit: u32) -> Row {
    row(spelling, 8 * digit + 1, UPDATE, Flags::Write).narrow().only(Places::Memory)
}

const fn unary(spelling: &'static str, opcode: u32, digit: u8, flags: Flags) -> Row {
    row(spelling, opcode, UNARY, flags).digit(digit).narrow()
}

const fn x87(spelling: &'static str, opcode: u32, digit: u8, shape: Shape) -> Row {
    row(spelling, opcode, shape, Flags::Keep).digit(digit).only(Places::Memory)
}

const fn bare(spelling: &'static str, opcode: u32) -> Row {
    row(spelling, opcode, BARE, Flags::Keep)
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident = $row:expr;)*) => {
        /// A row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum X {
            $($(#[$doc])* $name,)*
        }

        impl X {
            pub const ALL: &[X] = &[$(X::$name,)*];
        }

        static ROWS: &[Row] = {
            use {Flags::*, Places::*};
            &[$($row,)*]
        };
    };
}

impl X {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

instructions! {
    Mov = row("mov@ M, R", 0x8b, LOAD, Keep);
    Store = row("mov@ R, M", 0x89, STORE, Keep).narrow().only(Memory);
    MovImm = row("mov@ I, M", 0xc7, WRITE, Keep).narrow();
    MovAbs = row("movabs@ {i64}, M", 0xb8, WRITE, Keep).sizes(8).only(Opcode);
    ZeroExtend8 = row("movzb@ B, R", 0x0fb6, LOAD, Keep);
    ZeroExtend16 = row("movzw@ W, R", 0x0fb7, LOAD, Keep);
    SignExtend8 = row("movsb@ B, R", 0x0fbe, LOAD, Keep);
    SignExtend16 = row("movsw@ W, R", 0x0fbf, LOAD, Keep);
    SignExtend32 = row("movsl@ L, R", 0x63, LOAD, Keep).sizes(8);
    /// Both of ModRM's fields name its one operand.
    Clear = row("xor@ M, M", 0x31, WRITE, Clobber).sizes(4).only(Register);
    ClearVector = row("xorps V, V", 0x0f57, WRITE, Keep).only(Register);
    Lea = row("lea@ M, R", 0x8d, LOAD, Keep).only(Memory);
    Cmov = row("cmov?@ M, R", 0x0f40, BINARY, Read);
    Set = row("set? B", 0x0f90, WRITE, Read);

    Add = alu("add@ M, R", 0, Write).commuting();
    Or = alu("or@ M, R", 1, Write).commuting();
    Adc = alu("adc@ M, R", 2, Update).commuting();
    Sbb = alu("sbb@ M, R", 3, Update);
    And = alu("and@ M, R", 4, Write).commuting();
    Sub = alu("sub@ M, R", 5, Write);
    Xor = alu("xor@ M, R", 6, Write).commuting();
    AddTo = alu_to_memory("add@ R, M", 0);
    OrTo = alu_to_memory("or@ R, M", 1);
    AndTo = alu_to_memory("and@ R, M", 4);
    SubTo = alu_to_memory("sub@ R, M", 5);
    XorTo = alu_to_memory("xor@ R, M", 6);
    AddImm = unary("add@ I, M", 0x81, 0, Write);
    OrImm = unary("or@ I, M", 0x81, 1, Write);
    AdcImm = unary("adc@ I, M", 0x81, 2, Update);
    SbbImm = unary("sbb@ I, M", 0x81, 3, Update);
    AndImm = unary("and@ I, M", 0x81, 4, Write);
    SubImm = unary("sub@ I, M", 0x81, 5, Write);
    XorImm = unary("xor@ I, M", 0x81, 6, Write);
    Not = unary("not@ M", 0xf7, 2, Keep);
    Neg = unary("neg@ M", 0xf7, 3, Write);
    Cmp = row("cmp@ M, R", 0x3b, COMPARE, Write).narrow();
    CmpMemory = row("cmp@ R, M", 0x39, COMPARE, Write).narrow().only(Memory);
    CmpImm = row("cmp@ I, M", 0x81, READ, Write).digit(7).narrow();
    Test = row("test@ R, M", 0x85, COMPARE, Write).narrow();
    TestImm = row("test@ I, M", 0xf7, READ, Write).narrow();
    BitTest = row("bt@ R, M", 0x0fa3, COMPARE, Write).only(Register);
    BitTestImm = row("bt@ {i8}, M", 0x0fba, READ, Write).digit(4).only(Register);

    RolImm = unary("rol@ {i8}, M", 0xc1, 0, Clobber);
    ShlImm = unary("shl@ {i8}, M", 0xc1, 4, Clobber);
    ShrImm = unary("shr@ {i8}, M", 0xc1, 5, Clobber);
    SarImm = unary("sar@ {i8}, M", 0xc1, 7, Clobber);
    Rol = unary("rol@ %cl, M", 0xd3, 0, Clobber).with(BY_CL);
    Ror = unary("ror@ %cl, M", 0xd3, 1, Clobber).with(BY_CL);
    Shl = unary("shl@ %cl, M", 0xd3, 4, Clobber).with(BY_CL);
    Shr = unary("shr@ %cl, M", 0xd3, 5, Clobber).with(BY_CL);
    Sar = unary("sar@ %cl, M", 0xd3, 7, Clobber).with(BY_CL);
    ShldImm = row("shld@ {i8}, R, M", 0x0fa4, UPDATE, Clobber).only(Register);
    ShrdImm = row("shrd@ {i8}, R, M", 0x0fac, UPDATE, Clobber).only(Register);
    Shld = row("shld@ %cl, R, M", 0x0fa5, UPDATE, Clobber).only(Register).with(BY_CL);
    Shrd = row("shrd@ %cl, R, M", 0x0fad, UPDATE, Clobber).only(Register).with(BY_CL);

    Imul = row("imul@ M, R", 0x0faf, BINARY, Clobber).commuting();
    ImulImm = row("imul@ I, M, R", 0x69, LOAD, Clobber);
    MulWide = row("mul@ M", 0xf7, READ, Clobber).digit(4).with(PRODUCT);
    ImulWide = row("imul@ M", 0xf7, READ, Clobber).digit(5).with(PRODUCT);
    Div = row("div@ M", 0xf7, READ, Clobber).digit(6).with(QUOTIENT);
    Idiv = row("idiv@ M", 0xf7, READ, Clobber).digit(7).with(QUOTIENT);
    Cltd = bare("cltd", 0x99).with(const { &[writes(DX), reads(AX)] });
    Cqto = bare("cqto", 0x99).sizes(8).with(const { &[writes(DX), reads(AX)] });
    Bsf = row("bsf@ M, R", 0x0fbc, LOAD, Write);
    Bsr = row("bsr@ M, R", 0x0fbd, LOAD, Write);
    Tzcnt = row("tzcnt@ M, R", 0xf3_0fbc, LOAD, Clobber);
    Lzcnt = row("lzcnt@ M, R", 0xf3_0fbd, LOAD, Clobber);
    Popcnt = row("popcnt@ M, R", 0xf3_0fb8, LOAD, Clobber);
    Bswap = row("bswap@ M", 0x0fc8, UNARY, Keep).only(Opcode);

    Xchg = row("xchg@ R, M", 0x87, EXCHANGE, Keep).narrow().only(Memory);
    Swap = row("xchg@ R, M", 0x87, EXCHANGE, Keep).only(Register);
    Xadd = row("lock xadd@ R, M", 0xf0_0fc1, EXCHANGE, Clobber).narrow().only(Memory);
    CmpXchg = row("lock cmpxchg@ R, M", 0xf0_0fb1, UPDATE, Write).narrow().only(Memory).with(SWAPPED);
    CmpXchg8 = row("lock cmpxchg8b M", 0xf0_0fc7, UNARY, Write).digit(1).only(Memory).with(SWAPPED_PAIR);
    CmpXchg16 = row("lock cmpxchg16b M", 0xf0_0fc7, UNARY, Write).digit(1).sizes(8).only(Memory).with(SWAPPED_PAIR);
    Fence = bare("mfence", 0x0f_aef0);

    MovVector = row("movaps V, X", 0x0f28, LOAD, Keep).only(Register);
    LoadVector = row("movups V, X", 0x0f10, LOAD, Keep).only(Memory);
    StoreVector = row("movups X, V", 0x0f11, STORE, Keep).only(Memory);
    LoadFloat = row("movs# V, X", 0x0f10, LOAD, Keep).only(Memory);
    StoreFloat = row("movs# X, V", 0x0f11, STORE, Keep).only(Memory);
    ToVector = row("mov& M, X", 0x66_0f6e, LOAD, Keep).only(Register);
    FromVector = row("mov& X, M", 0x66_0f7e, STORE, Keep).only(Register);
    InsertWord = row("pinsrw {i8}, L, X", 0x66_0fc4, BINARY, Keep).only(Register);
    ExtractWord = row("pextrw {i8}, V, R", 0x66_0fc5, LOAD, Keep).sizes(4).only(Register);
    Shuffle = row("pshufd {i8}, V, X", 0x66_0f70, LOAD, Keep).only(Register);
    Unpack32 = row("punpckldq V, X", 0x66_0f62, BINARY, Keep).only(Register);
    Unpack64 = row("punpcklqdq V, X", 0x66_0f6c, BINARY, Keep).only(Register);
    AndVector = row("andps V, X", 0x0f54, BINARY, Keep).only(Register).commuting();
    XorVector = row("xorps V, X", 0x0f57, BINARY, Keep).only(Register).commuting();
    FloatAdd = row("adds# V, X", 0x0f58, BINARY, Keep).commuting();
    FloatMul = row("muls# V, X", 0x0f59, BINARY, Keep).commuting();
    FloatSub = row("subs# V, X", 0x0f5c, BINARY, Keep);
    FloatDiv = row("divs# V, X", 0x0f5e, BINARY, Keep);
    FloatSqrt = row("sqrts# V, X", 0x0f51, LOAD, Keep);
    CompareFloat = row("ucomiss V, X", 0x0f2e, COMPARE, Write);
    CompareDouble = row("ucomisd V, X", 0x66_0f2e, COMPARE, Write);
    FloatToDouble = row("cvtss2sd V, X", 0xf3_0f5a, LOAD, Keep);
    DoubleToFloat = row("cvtsd2ss V, X", 0xf2_0f5a, LOAD, Keep);
    IntToFloat = row("cvtsi2ss@ M, X", 0xf3_0f2a, LOAD, Keep);
    IntToDouble = row("cvtsi2sd@ M, X", 0xf2_0f2a, LOAD, Keep);
    FloatToInt = row("cvttss2si V, R", 0xf3_0f2c, LOAD, Keep);
    DoubleToInt = row("cvttsd2si V, R", 0xf2_0f2c, LOAD, Keep);

    Fld32 = x87("flds M", 0xd9, 0, READ);
    Fld64 = x87("fldl M", 0xdd, 0, READ);
    Fld80 = x87("fldt M", 0xdb, 5, READ);
    Fstp32 = x87("fstps M", 0xd9, 3, WRITE);
    Fstp64 = x87("fstpl M", 0xdd, 3, WRITE);
    Fstp80 = x87("fstpt M", 0xdb, 7, WRITE);
    Fild = x87("fildll M", 0xdf, 5, READ);
    Fistp = x87("fistpll M", 0xdf, 7, WRITE);
    Fadd32 = x87("fadds M", 0xd8, 0, READ);
    Fldcw = x87("fldcw M", 0xd9, 5, READ);
    Fnstcw = x87("fnstcw M", 0xd9, 7, WRITE);
    Faddp = bare("faddp %st, %st(1)", 0xdec1);
    Fmulp = bare("fmulp %st, %st(1)", 0xdec9);
    /// The second of the stack less the top. GNU as exchanges the names of the reversed operations.
    Fsubp = bare("fsubrp %st, %st(1)", 0xdee9);
    Fdivp = bare("fdivrp %st, %st(1)", 0xdef9);
    Fchs = bare("fchs", 0xd9e0);
    Fabs = bare("fabs", 0xd9e1);
    Fsqrt = bare("fsqrt", 0xd9fa);
    Fldz = bare("fldz", 0xd9ee);
    Fpop = bare("fstp %st(0)", 0xddd8);
    Fucomip = row("fucomip %st(1), %st", 0xdfe9, BARE, Write);

    Push = row("push M", 0x50, READ, Keep).only(Opcode);
    Pop = row("pop M", 0x58, WRITE, Keep).only(Opcode);
    /// Back over the three instructions that probe a page of the stack.
    Probe32 = row("jne .-12", 0x75f2, BARE, Read);
    Probe64 = row("jne .-14", 0x75f0, BARE, Read);
    Leave = bare("leave", 0xc9);
    Jump = bare("jmp T", 0xe9).kind(Kind::Jump);
    Branch = row("j? T", 0x0f80, BARE, Read).kind(Kind::Branch);
    Dispatch = row("jmp *M", 0xff, READ, Keep).digit(4).kind(Kind::Dispatch);
    JumpAway = row("jmp *M", 0xff, READ, Keep).digit(4).only(Register);
    Call = row("call T", 0xe8, BARE, Clobber).kind(Kind::Call);
    CallIndirect = row("call *M", 0xff, READ, Clobber).digit(2).only(Register).kind(Kind::Call);
    CallThrough = row("call *M", 0xff, READ, Clobber).digit(2).only(Based).kind(Kind::Call);
    TailCall = bare("jmp T", 0xe9).kind(Kind::TailCall);
    TailCallIndirect = row("jmp *M", 0xff, READ, Keep).digit(4).only(Register).kind(Kind::TailCall);
    /// For the one convention that preserves R11.
    TailCallAx = bare("jmp *%rax", 0xffe0).with(const { &[reads(AX)] }).kind(Kind::TailCall);
    Return = bare("ret", 0xc3).kind(Kind::Return);
    ReturnPopping = bare("ret {i16}", 0xc2).kind(Kind::Return);
    /// As many bytes of no-ops as its immediate says, in place of a call.
    Patch = row("", 0, BARE, Clobber).kind(Kind::Call);
    /// These become what `__builtin_setjmp` and `__builtin_longjmp` do.
    SetJump = row("", 0, BARE, Clobber).kind(Kind::Call);
    LongJump = row("", 0, BARE, Clobber).kind(Kind::Call);
    /// Pushes its own end.
    CallNext = bare("call 1f\n1:", 0xe8);
    /// Makes the address that the last instruction but one pushed into that of the GOT.
    AddGot = row("add@ $_GLOBAL_OFFSET_TABLE_+(.-1b), M", 0x81, UNARY, Clobber).sizes(4).only(Register);
    /// Becomes [`X::CallNext`], a pop and [`X::AddGot`].
    FindGot = row("", 0, WRITE, Clobber).only(Register);
    /// These become a subtraction from the stack pointer, and a move to it.
    Allocate = row("", 0, READ, Clobber);
    RestoreStack = row("", 0, READ, Keep);
    Trap = bare("ud2", 0x0f0b);
    Breakpoint = bare("int3", 0xcc);
    Syscall = bare("syscall", 0x0f05);
    Interrupt = bare("int $0x80", 0xcd80);
    SetGs = row("mov L, %gs", 0x8e, READ, Keep).digit(5).only(Register);
}

/// A condition, by its number in the opcodes that test it. The last two take two branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(pub u8);

impl Cc {
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const NO_SIGN: Self = Self(9);
    pub const PARITY: Self = Self(10);
    pub const NO_PARITY: Self = Self(11);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);
    pub const ORDERED_AND_EQUAL: Self = Self(20);
    pub const UNORDERED_OR_UNEQUAL: Self = Self(21);

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub const fn is_compound(self) -> bool {
        self.0 >= 16
    }

    /// Of a compound condition, the part that is not about parity.
    pub const fn simple(self) -> Self {
        Self(self.0 & 15)
    }

    pub const fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"][self.0 as usize & 15]
    }
}
