//! Has Unicorn's buffer of translated code mapped near our own code.
//!
//! Each translated block calls two functions of ours and Unicorn's. Terabytes away, where Linux puts mappings, those
//! calls are indirect and badly predicted, and a long run takes a quarter longer. Unicorn gives `mmap` no address, and Linux
//! takes the highest gap that fits. So for that moment every gap above our code is filled with a reservation.

#![expect(unsafe_code, reason = "the standard library cannot reserve addresses")]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

// As Linux has them on x86-64, the only host that calls these.
const PROT_NONE: c_int = 0;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
const RLIMIT_AS: c_int = 9;
unsafe extern "C" {
    fn mmap(start: *mut c_void, size: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> *mut c_void;
    fn munmap(start: *mut c_void, size: usize) -> c_int;
    fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
}

/// Addresses that nothing backs or uses.
struct Reservation {
    start: *mut c_void,
    size: usize,
}

impl Reservation {
    fn new(size: usize) -> Option<Reservation> {
        // SAFETY: without an address, it takes only what is free.
        let start = unsafe { mmap(null_mut(), size, PROT_NONE, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
        (start.addr() != usize::MAX).then(|| Reservation { start, size })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this one's alone.
        unsafe { munmap(self.start, self.size) };
    }
}

/// Under a limit, reservations would take what other threads need.
fn addresses_are_unlimited() -> bool {
    let mut limits = [0; 2];
    // SAFETY: it writes only the two limits.
    unsafe { getrlimit(RLIMIT_AS, &raw mut limits) == 0 && limits[0] == u64::MAX }
}

/// Runs `map`, whose mappings of at least `size` bytes then lie just below our code if that can be arranged.
pub fn near_our_code<T>(size: usize, map: impl FnOnce() -> T) -> T {
    const MOST_RESERVATIONS: usize = 256;
    /// Where a position-independent executable starts, with plenty of room below it.
    const LOWEST_CODE: u64 = 1 << 46;
    static ALONE: Mutex<()> = Mutex::new(());
    let code = (&raw const ALONE).addr();
    let helps = cfg!(all(target_os = "linux", target_arch = "x86_64")) && code as u64 > LOWEST_CODE;
    if !(helps && addresses_are_unlimited()) {
        return map();
    }
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut held, mut next) = (Vec::with_capacity(MOST_RESERVATIONS), size << 21);
    while next >= size && held.len() < MOST_RESERVATIONS {
        match Reservation::new(next).filter(|it| it.start.addr() > code) {
            Some(reservation) => held.push(reservation),
            None => next /= 2,
        }
    }
    map()
}
