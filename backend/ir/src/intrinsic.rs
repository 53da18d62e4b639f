//! The families of `llvm.*` functions, and the shapes that the verifier holds their declarations to.
//!
//! A shape is the result, a colon, then the parameters. `I` is an integer, `F` a float and `T` a pointer, or a vector of
//! them; all uses of one such capital are the same type. `E` is its element and `B` its shape in `i1`; `O`, `X` and `D`
//! pair it with `B`, with `j` and with itself. Each lower-case letter stands alone: `v` void, `p` pointer, `b` i1,
//! `y` i8, `w` i32, `q` i64, `i` any integer, `j` integers with the capital's lanes, `m` metadata, `t` token,
//! `a` anything. A `#` makes the next parameter a constant integer, and `*` allows more parameters.

macro_rules! intrinsics {
    ($($variant:ident = $name:literal $shape:literal,)*) => {
        /// What a function named `llvm.*` is, whatever types its name goes on to list.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($variant,)*
            /// One that this crate does not know; go by its name.
            Other,
        }

        impl Intrinsic {
            fn from_family(family: &str) -> Option<Self> {
                match family { $($name => Some(Self::$variant),)* _ => None }
            }

            /// The name without `llvm.` and without types.
            pub const fn family(self) -> &'static str {
                match self { $(Self::$variant => $name,)* Self::Other => "" }
            }

            pub const fn shape(self) -> &'static str {
                match self { $(Self::$variant => $shape,)* Self::Other => "a:*" }
            }
        }
    };
}

intrinsics! {
    Memcpy = "memcpy" "v:ppi#b",
    MemcpyInline = "memcpy.inline" "v:ppi#b",
    Memmove = "memmove" "v:ppi#b",
    Memset = "memset" "v:pyi#b",
    MemsetInline = "memset.inline" "v:pyi#b",

    Abs = "abs" "I:I#b",
    SMax = "smax" "I:II",
    SMin = "smin" "I:II",
    UMax = "umax" "I:II",
    UMin = "umin" "I:II",
    SCmp = "scmp" "j:II",
    UCmp = "ucmp" "j:II",
    Bswap = "bswap" "I:I",
    Bitreverse = "bitreverse" "I:I",
    Ctpop = "ctpop" "I:I",
    Ctlz = "ctlz" "I:I#b",
    Cttz = "cttz" "I:I#b",
    Fshl = "fshl" "I:III",
    Fshr = "fshr" "I:III",
    SAddWithOverflow = "sadd.with.overflow" "O:II",
    UAddWithOverflow = "uadd.with.overflow" "O:II",
    SSubWithOverflow = "ssub.with.overflow" "O:II",
    USubWithOverflow = "usub.with.overflow" "O:II",
    SMulWithOverflow = "smul.with.overflow" "O:II",
    UMulWithOverflow = "umul.with.overflow" "O:II",
    SAddSat = "sadd.sat" "I:II",
    UAddSat = "uadd.sat" "I:II",
    SSubSat = "ssub.sat" "I:II",
    USubSat = "usub.sat" "I:II",
    SShlSat = "sshl.sat" "I:II",
    UShlSat = "ushl.sat" "I:II",

    Fabs = "fabs" "F:F",
    Copysign = "copysign" "F:FF",
    Sqrt = "sqrt" "F:F",
    Fma = "fma" "F:FFF",
    FMulAdd = "fmuladd" "F:FFF",
    Floor = "floor" "F:F",
    Ceil = "ceil" "F:F",
    Trunc = "trunc" "F:F",
    Round = "round" "F:F",
    RoundEven = "roundeven" "F:F",
    Rint = "rint" "F:F",
    NearbyInt = "nearbyint" "F:F",
    Lrint = "lrint" "j:F",
    Llrint = "llrint" "j:F",
    Lround = "lround" "j:F",
    Llround = "llround" "j:F",
    MinNum = "minnum" "F:FF",
    MaxNum = "maxnum" "F:FF",
    Minimum = "minimum" "F:FF",
    Maximum = "maximum" "F:FF",
    MinimumNum = "minimumnum" "F:FF",
    MaximumNum = "maximumnum" "F:FF",
    Canonicalize = "canonicalize" "F:F",
    IsFpClass = "is.fpclass" "B:F#w",
    FpToSiSat = "fptosi.sat" "j:F",
    FpToUiSat = "fptoui.sat" "j:F",
    Powi = "powi" "F:Fi",
    Ldexp = "ldexp" "F:Fj",
    Frexp = "frexp" "X:F",
    Modf = "modf" "D:F",
    Sincos = "sincos" "D:F",
    Pow = "pow" "F:FF",
    Sin = "sin" "F:F",
    Cos = "cos" "F:F",
    Tan = "tan" "F:F",
    Asin = "asin" "F:F",
    Acos = "acos" "F:F",
    Atan = "atan" "F:F",
    Atan2 = "atan2" "F:FF",
    Sinh = "sinh" "F:F",
    Cosh = "cosh" "F:F",
    Tanh = "tanh" "F:F",
    Exp = "exp" "F:F",
    Exp2 = "exp2" "F:F",
    Exp10 = "exp10" "F:F",
    Log = "log" "F:F",
    Log2 = "log2" "F:F",
    Log10 = "log10" "F:F",
    ArithmeticFence = "arithmetic.fence" "F:F",

    ReduceAdd = "vector.reduce.add" "E:I",
    ReduceMul = "vector.reduce.mul" "E:I",
    ReduceAnd = "vector.reduce.and" "E:I",
    ReduceOr = "vector.reduce.or" "E:I",
    ReduceXor = "vector.reduce.xor" "E:I",
    ReduceSMax = "vector.reduce.smax" "E:I",
    ReduceSMin = "vector.reduce.smin" "E:I",
    ReduceUMax = "vector.reduce.umax" "E:I",
    ReduceUMin = "vector.reduce.umin" "E:I",
    ReduceFAdd = "vector.reduce.fadd" "E:EF",
    ReduceFMul = "vector.reduce.fmul" "E:EF",
    ReduceFMax = "vector.reduce.fmax" "E:F",
    ReduceFMin = "vector.reduce.fmin" "E:F",
    ReduceFMaximum = "vector.reduce.fmaximum" "E:F",
    ReduceFMinimum = "vector.reduce.fminimum" "E:F",

    VectorReverse = "vector.reverse" "a:a",
    MaskedLoad = "masked.load" "a:*",
    MaskedGather = "masked.gather" "a:*",
    MaskedStore = "masked.store" "v:*",
    MaskedScatter = "masked.scatter" "v:*",
    SpinHint = "x86.sse2.pause" "v:",

    VaStart = "va_start" "v:p",
    VaEnd = "va_end" "v:p",
    VaCopy = "va_copy" "v:pp",
    CttzElts = "experimental.cttz.elts" "i:I#b",
    StackSave = "stacksave" "p:",
    StackRestore = "stackrestore" "v:p",
    ReturnAddress = "returnaddress" "p:#i",
    FrameAddress = "frameaddress" "p:#i",
    AddressOfReturnAddress = "addressofreturnaddress" "p:",
    ThreadLocalAddress = "threadlocal.address" "p:p",
    ThreadPointer = "thread.pointer" "p:",
    LoadRelative = "load.relative" "p:pi",
    PtrMask = "ptrmask" "T:Tj",
    ReadRegister = "read_register" "i:m",
    WriteRegister = "write_register" "v:mi",
    Prefetch = "prefetch" "v:p#i#i#i",
    ClearCache = "clear_cache" "v:pp",
    Trap = "trap" "v:",
    DebugTrap = "debugtrap" "v:",
    UbsanTrap = "ubsantrap" "v:#y",
    EhTypeIdFor = "eh.typeid.for" "w:p",
    EhSjljSetjmp = "eh.sjlj.setjmp" "w:p",
    EhSjljLongjmp = "eh.sjlj.longjmp" "v:p",

    Assume = "assume" "v:b",
    Expect = "expect" "I:II",
    ExpectWithProbability = "expect.with.probability" "I:IIa",
    IsConstant = "is.constant" "b:a",
    ObjectSize = "objectsize" "i:p#b*",
    LifetimeStart = "lifetime.start" "v:a*",
    LifetimeEnd = "lifetime.end" "v:a*",
    InvariantStart = "invariant.start" "p:qp",
    InvariantEnd = "invariant.end" "v:pqp",
    LaunderInvariantGroup = "launder.invariant.group" "T:T",
    StripInvariantGroup = "strip.invariant.group" "T:T",
    NoAliasScopeDecl = "experimental.noalias.scope.decl" "v:m",
    Annotation = "annotation" "I:I*",
    PtrAnnotation = "ptr.annotation" "T:T*",
    VarAnnotation = "var.annotation" "v:p*",
    DoNothing = "donothing" "v:",
    SideEffect = "sideeffect" "v:",
    FakeUse = "fake.use" "v:*",

    GcStatepoint = "experimental.gc.statepoint" "t:#q#wp#w#w*",
    GcRelocate = "experimental.gc.relocate" "a:t#w#w",
    GcResult = "experimental.gc.result" "a:t",
    StackMap = "experimental.stackmap" "v:#q#w*",
}

impl Intrinsic {
    /// `None` unless `name` starts with `llvm.`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_prefix("llvm.")?;
        let mut family = match name.strip_prefix("experimental.") {
            Some(promoted) if promoted.starts_with("vector.reduce.") => promoted,
            _ => name,
        };
        // Only types may follow the family: `memcpy.element.unordered.atomic` is not a `memcpy`.
        let names_type = |part: &str| part.bytes().any(|byte| byte.is_ascii_digit()) || part == "isVoid";
        let mut next = "0";
        loop {
            match (Self::from_family(family), family.rsplit_once('.')) {
                (Some(intrinsic), _) if names_type(next) || next.starts_with("s_") => return Some(intrinsic),
                (None, Some(split)) => (family, next) = split,
                _ => return Some(Self::Other),
            }
        }
    }
}
