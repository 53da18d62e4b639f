//! What avr-gcc's default libraries define: libgcc, and avr-libc's libm and libc.

use crate::cpu::Cpu;

const EVERYWHERE: &str = "\
    __mulsi3 __muldi3 __divdi3 __udivdi3 __ashldi3 __ashrdi3 __lshrdi3 __powisf2 __mulsc3 __divsc3 \
    __clzsi2 __clzdi2 __ctzsi2 __ctzdi2 __popcountsi2 __popcountdi2 __bswapsi2 __bswapdi2 \
    abort exit memchr memcmp memcpy memmove memset strlen";

/// The reduced core's libraries have no floats.
const FULL_CORES: &str = "\
    __moddi3 __umoddi3 __addsf3 __subsf3 __mulsf3 __divsf3 __negsf2 \
    __cmpsf2 __eqsf2 __nesf2 __ltsf2 __lesf2 __gtsf2 __gesf2 __unordsf2 \
    __fixsfsi __fixsfdi __fixunssfsi __fixunssfdi __floatsisf __floatdisf __floatunsisf __floatundisf \
    acos asin atan atan2 cbrt ceil copysign cos cosh exp fdim floor fma fmax fmin fmod frexp hypot ldexp log log10 lrint \
    lround modf pow round sin sinh sqrt tan tanh trunc";

pub fn system_has(cpu: &Cpu, helper: &str) -> bool {
    let has = |list: &str| list.split(' ').any(|name| name == helper);
    has(EVERYWHERE) || !cpu.is_reduced() && has(FULL_CORES)
}
