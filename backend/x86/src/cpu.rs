//! The optional instructions that a CPU's name and a list of features turn on.

use crate::regs::Mode;

#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    pub popcnt: bool,
    pub lzcnt: bool,
    pub tzcnt: bool,
    pub cmpxchg16b: bool,
    /// No AVX instruction is used, but the feature changes how wide vectors are passed.
    pub avx: bool,
}

/// CPUs by generation, each of which has all that those before it have.
const GENERATIONS: [&str; 5] = [
    "generic i386 i486 i586 i686 pentium pentium-mmx pentiumpro pentium2 pentium3 pentium3m pentium-m pentium4 \
     pentium4m prescott yonah x86-64 k8 opteron athlon athlon-xp athlon64 athlon-fx k8-sse3 geode",
    "nocona core2 penryn bonnell atom",
    "x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus tremont amdfam10 barcelona btver1",
    "sandybridge corei7-avx ivybridge core-avx-i bdver1",
    "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake skylake-avx512 skx cascadelake cooperlake cannonlake \
     icelake-client icelake-server rocketlake tigerlake sapphirerapids alderlake raptorlake meteorlake arrowlake \
     arrowlake-s lunarlake pantherlake gracemont sierraforest grandridge graniterapids emeraldrapids clearwaterforest \
     diamondrapids knl knm btver2 bdver2 bdver3 bdver4 znver1 znver2 znver3 znver4 znver5",
];

impl Features {
    /// `features` is a list like `+popcnt,-bmi`. Those that change nothing here are ignored.
    pub fn of(mode: Mode, cpu: &str, features: &str) -> Result<Self, String> {
        let has_cpu = |names: &&str| cpu.is_empty() || names.split(' ').any(|name| name == cpu);
        let Some(generation) = GENERATIONS.iter().position(has_cpu) else {
            return Err(format!("`{cpu}` is not an x86 CPU; try pentium4, x86-64, x86-64-v2 or x86-64-v3"));
        };
        let mut found = Self {
            cmpxchg16b: generation >= 1,
            popcnt: generation >= 2,
            avx: generation >= 3,
            lzcnt: generation >= 4,
            tzcnt: generation >= 4,
        };
        for feature in features.split(',').map(str::trim) {
            let on = !feature.starts_with('-');
            match feature.trim_start_matches(['+', '-']) {
                "popcnt" => found.popcnt = on,
                "lzcnt" => found.lzcnt = on,
                "bmi" => found.tzcnt = on,
                "cx16" => found.cmpxchg16b = on,
                "avx" => found.avx = on,
                "avx2" | "avx512f" if on => found.avx = true,
                "soft-float" if on => return Err("`+soft-float` is not supported on x86".into()),
                _ => {}
            }
        }
        found.cmpxchg16b &= mode.is_64();
        Ok(found)
    }
}
