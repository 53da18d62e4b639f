//! Frames of every kind: large, realigned and dynamic, and with objects that take turns.

use spillc_ir::Arch;

use super::function::Function;
use super::memory::{LIMITS, TABLE_BYTES};
use super::{Ty, Var};

impl Function<'_> {
    fn initialize(&mut self, window: &Var) {
        let (array, size) = (self.array(), self.index(self.sizes.room as i64));
        self.transfer("memcpy", window, &array, &size);
    }

    /// An alloca, of which as much is used as any pointer has after it. A large one pushes its neighbours out of reach.
    pub fn local(&mut self) -> Var {
        let limits = if self.arch == Arch::Avr { &LIMITS[..2] } else { &LIMITS[..6] };
        let padding = if self.rng.bool() { 0 } else { (self.pick(limits) - self.rng.i64(0..250)).max(0) };
        let align = self.pick(&[1, 1, 1, 2, 8, 16, 32, 64]).min(if self.arch == Arch::Avr { 2 } else { 64 });
        let local =
            self.emit(Ty::Ptr, format_args!("alloca [{} x i8], align {align}", padding + self.sizes.room as i64));
        if align > 1 {
            let address = Var {
                ty: Ty::Int(self.arch.pointer_bits()),
                name: self.named(format_args!("ptrtoint {local} to i{}", self.arch.pointer_bits())),
            };
            let misalignment = self.emit(address.ty, format_args!("and {address}, {}", align - 1));
            self.observe(&misalignment);
        }
        let bytes = self.pick(&[0, padding]);
        let window = self.offset(&local, bytes);
        self.initialize(&window);
        let room = self.sizes.room;
        self.objects.push((window.clone(), room));
        window
    }

    pub fn dynamic_frame(&mut self) {
        let save = self.intrinsic("ptr", "stacksave.p0", &[]);
        let saved = (self.trips > 1 || self.rng.bool()).then(|| self.emit(Ty::Ptr, save));
        let (extra, align) = (self.below(self.arch.pointer_bits(), 32), self.pick(&[1, 1, 8, 64]));
        let size = self.with("add", &extra, self.sizes.room.into());
        let align = if self.arch == Arch::Avr { 1 } else { align };
        let block = self.emit(Ty::Ptr, format_args!("alloca i8, {size}, align {align}"));
        self.initialize(&block);
        let escapes = std::mem::take(&mut self.escapes);
        self.scoped(|this| {
            let room = this.sizes.room;
            this.objects.push((block.clone(), room));
            this.statements(3);
            this.observe(&block);
        });
        self.escapes = escapes;
        if let Some(saved) = saved {
            let call = self.intrinsic("void", "stackrestore.p0", &[&saved]);
            self.line(call);
        }
    }

    /// An object that lives for a few statements, and so may share its place with others.
    pub fn short_life(&mut self) {
        let size = self.pick(&[TABLE_BYTES, u64::MAX]).min(self.sizes.room);
        let (object, array) = (self.slot(format_args!("[{size} x i8]")), self.array());
        let [start, end] =
            ["start", "end"].map(|name| self.intrinsic("void", &format!("lifetime.{name}.p0"), &[&object]));
        self.line(start);
        self.transfer("memcpy", &object, &array, &self.index(size as i64));
        self.scoped(|this| {
            this.objects.push((object.clone(), size));
            while this.one_in(3) && this.budget > 0 {
                this.short_life();
            }
            this.statements(2);
            this.observe(&object);
        });
        self.line(end);
    }

    /// Keeps a value in a slot of its own type for a while, as unoptimised code does.
    pub fn stash(&mut self) {
        let ty = self.ty();
        let (value, slot) = (self.value(ty, 1), self.slot(ty));
        self.line(format_args!("store {value}, {slot}"));
        if self.rng.bool() {
            self.statement();
        }
        let back = self.emit(ty, format_args!("load {ty}, {slot}"));
        self.absorb(&back);
    }
}
