//! Addresses and accesses: displacements at the limits of each target's encodings.

use spillc_ir::{Arch, IntPredicate};

use super::function::Function;
use super::{Ty, Var};
use crate::{Datum, Stub};

pub(super) const TABLE_BYTES: u64 = 48;
/// The first displacement that some addressing mode cannot hold.
pub(super) const LIMITS: [i64; 7] = [64, 128, 256, 4096, 32_768, 524_288, 1 << 31];

impl Function<'_> {
    fn bytes_of(&self, ty: Ty) -> u64 {
        (if ty.bits() > 0 { ty.bits() } else { self.arch.pointer_bits() }).div_ceil(8).into()
    }

    pub fn index(&self, value: i64) -> Var {
        Var::int(self.arch.pointer_bits(), value as u128)
    }

    /// `base` plus `index` elements of `stride` bytes.
    pub fn element(&mut self, base: &Var, stride: u64, index: &Var) -> Var {
        let flags = self.some_flags(&["inbounds", "nuw"]);
        let element = if stride == 1 { "i8".into() } else { format!("[{stride} x i8]") };
        self.emit(base.ty, format_args!("getelementptr{flags} {element}, {base}, {index}"))
    }

    pub fn offset(&mut self, base: &Var, bytes: i64) -> Var {
        if bytes == 0 { base.clone() } else { self.element(base, 1, &self.index(bytes)) }
    }

    /// An object, or the room behind a pointer variable.
    pub fn object(&mut self) -> (Var, u64) {
        match (self.rng.u8(..4), self.existing(|ty| ty == Ty::Ptr)) {
            (0 | 1, Some(pointer)) => (pointer, self.sizes.room),
            (1 | 2, _) if !self.objects.is_empty() => {
                let objects = self.objects.clone();
                self.pick(&objects)
            }
            // Its contents are not compared at the end, only where they are read.
            (3, _) if self.arch != Arch::Avr && self.swarm >> 58 & 15 == 0 => {
                let own = self.filled("@own", "thread_local global", TABLE_BYTES);
                let call = self.intrinsic("ptr", "threadlocal.address.p0", &[&own]);
                (self.emit(Ty::Ptr, call), TABLE_BYTES)
            }
            _ => (self.array(), self.sizes.array),
        }
    }

    /// A value for a pointer variable, which outlives any dynamic alloca.
    pub fn pointer(&mut self) -> Var {
        let spare = (self.sizes.array - self.sizes.room).min(128);
        match (self.rng.u8(..6), self.existing(|ty| ty == Ty::Ptr)) {
            (0, Some(pointer)) if self.one_in(4) => {
                let (ty, step) = (Ty::Int(self.arch.pointer_bits()), self.rng.i64(0..70));
                let there = self.offset(&pointer, step);
                let (number, step) =
                    (self.named(format_args!("ptrtoint {there} to {ty}")), self.known(ty.bits(), step as u128));
                let back = self.named(format_args!("sub {ty} {number}, {}", step.name));
                self.emit(Ty::Ptr, format_args!("inttoptr {ty} {back} to ptr"))
            }
            (0..3, Some(pointer)) => pointer,
            (3, Some(pointer)) => {
                let (condition, other) = (self.condition(0), self.pointer());
                self.select(&condition, &pointer, &other)
            }
            (4, _) => {
                let (array, index) = (self.array(), self.below(8, spare as u32));
                self.element(&array, 1, &index)
            }
            _ => {
                let (array, bytes) = (self.array(), self.rng.i64(0..=spare as i64));
                self.offset(&array, bytes)
            }
        }
    }

    pub fn pointer_condition(&mut self) -> Var {
        let (a, predicate) = (self.pointer(), self.pick(&IntPredicate::ALL[..2]));
        let b = if self.one_in(3) { Var::pointer("null") } else { self.pointer() };
        self.compare(predicate, &a, &b)
    }

    /// The address of `size` bytes, which one access can reach.
    fn address(&mut self, size: u64) -> Var {
        if let Some(address) = self.affine_address(size, Self::object) {
            return address;
        }
        let managed = self.existing(|ty| ty == Ty::Managed).filter(|_| size <= 16 && self.rng.bool());
        let (base, room) = managed.map(|object| (object, self.sizes.room)).unwrap_or_else(|| self.object());
        let last = (room - size) as i64;
        match self.rng.u8(..10) {
            0 | 1 => {
                let (width, stride) = (self.width().max(8), self.pick(&[1, 1, 2, 3, 4, 8]));
                let index = self.below(width, (last as u32 / stride as u32).min(8));
                let (address, bytes) =
                    (self.element(&base, stride, &index), self.rng.i64(0..=(last - 7 * stride as i64).max(0)));
                self.offset(&address, bytes)
            }
            // A displacement at a limit, which an index that the compiler cannot see takes back.
            2 if base.ty == Ty::Ptr => {
                let bits = self.arch.pointer_bits();
                let far = (self.pick(&LIMITS) + self.rng.i64(-9..=1)) * self.pick(&[1, 1, -1]);
                let back = self.rng.i64(0..=last) - far;
                let width = if back.abs() < 1 << 31 && self.rng.bool() { bits.min(32) } else { bits };
                let index = self.opaque(width, back as u128);
                let address = self.element(&base, 1, &index);
                self.offset(&address, far)
            }
            kind => {
                let bytes = match kind {
                    3 | 4 => self.rng.i64(56..=65),
                    5 => self.rng.i64(0..=last),
                    _ => self.rng.i64(0..4) * self.pick(&[1, size as i64]),
                };
                self.offset(&base, bytes.min(last))
            }
        }
    }

    /// A place for a `ty` and its alignment: at times a global of that very type.
    fn place(&mut self, ty: Ty) -> (Var, u64) {
        let size = self.bytes_of(ty);
        if size.is_power_of_two() && self.one_in(8) {
            return (self.cell(size), size.min(16));
        }
        if size.is_power_of_two() && self.one_in(12) {
            let (array, index) = (self.array(), self.pick(&[0, 1, 2, 7]));
            let index = if self.rng.bool() { self.below(8, 8) } else { self.known(8, index) };
            return (self.element(&array, size, &index), size.min(16));
        }
        (self.address(size), 1)
    }

    /// Constants, which on AVR may be in flash. A pointer there is spelled like a managed one.
    fn table(&mut self) -> (Var, u64) {
        if self.arch == Arch::Avr && self.rng.bool() {
            return (
                Var { ty: Ty::Managed, ..self.filled("@flash", "addrspace(1) constant", TABLE_BYTES) },
                TABLE_BYTES,
            );
        }
        (self.filled("@table", "constant", TABLE_BYTES), TABLE_BYTES)
    }

    fn cell(&mut self, size: u64) -> Var {
        self.filled(&format!("@cell{size}"), "global", size)
    }

    fn volatile(&mut self) -> &'static str {
        if self.one_in(12) { " volatile" } else { "" }
    }

    pub fn load(&mut self, ty: Ty) -> Var {
        match ty {
            Ty::Int(width) | Ty::Vector(_, width) if !width.is_multiple_of(8) => {
                let whole = self.load(ty.with_width(width.next_multiple_of(8)));
                return self.fitted(&whole, width);
            }
            // Random bytes are not always a value of these.
            Ty::Record(_) | Ty::Float(80) => return self.value(ty, 0),
            _ => {}
        }
        let (address, align) = match self.bytes_of(ty) <= 16 && self.one_in(8) {
            true => {
                let address = self.affine_address(self.bytes_of(ty), Self::table).unwrap_or_else(|| {
                    let (table, index) = (self.table().0, self.below(8, 32));
                    self.element(&table, 1, &index)
                });
                (address, 1)
            }
            false => self.place(ty),
        };
        let volatile = self.volatile();
        self.emit(ty, format_args!("load{volatile} {ty}, {address}, align {align}"))
    }

    /// A value that fills its bytes, and whose bits are all defined.
    fn storable(&mut self, value: &Var) -> Var {
        match value.ty {
            Ty::Int(width) | Ty::Vector(_, width) => self.fitted(value, width.next_multiple_of(8)),
            Ty::Float(_) => self.definite(value),
            _ => self.bits_of(value),
        }
    }

    pub fn store(&mut self) {
        let ty = self.ty();
        let value = if self.one_in(6) { self.constant(ty) } else { self.value(ty, 2) };
        let value = self.storable(&value);
        let ((address, align), volatile) = (self.place(value.ty), self.volatile());
        self.line(format_args!("store{volatile} {value}, {address}, align {align}"));
    }

    /// Reads, changes and writes back, at times with other accesses in between.
    pub fn update(&mut self) {
        let ty = Ty::Int(self.width().next_multiple_of(8));
        let ((address, align), op) = (self.place(ty), self.pick(&["add", "sub", "and", "or", "xor"]));
        let old = self.emit(ty, format_args!("load {ty}, {address}, align {align}"));
        if self.one_in(4) {
            self.store();
        }
        let operand = if self.rng.bool() { self.constant(ty) } else { self.value(ty, 1) };
        let new = if self.one_in(5) { old } else { self.binary(op, &old, &operand) };
        let (address, align) = if self.one_in(4) { self.place(ty) } else { (address, align) };
        self.line(format_args!("store {new}, {address}, align {align}"));
    }

    /// Puts a value where nothing is likely to overwrite it.
    pub fn observe(&mut self, value: &Var) {
        let value = self.storable(value);
        let size = self.bytes_of(value.ty);
        let at = if self.out.start + size > self.sizes.out { 0 } else { self.out.start };
        self.out = at + size..self.out.end.max(at + size);
        self.line(format_args!("store {value}, ptr getelementptr (i8, ptr @out, i16 {at}), align 1"));
    }

    /// The bit positions of the bytes of an integer, in either order and now and then in neither.
    fn byte_order(&mut self, width: u32) -> Vec<u32> {
        let mut shifts: Vec<u32> = (0..(width / 8).min(self.pick(&[2, 4, 8]))).map(|byte| 8 * byte).collect();
        match self.rng.u8(..8) {
            0 => self.rng.shuffle(&mut shifts),
            1..4 => shifts.reverse(),
            _ => {}
        }
        shifts
    }

    pub fn load_bytewise(&mut self, width: u32) -> Var {
        let (base, mut whole) = (self.address(8), Var::int(width, 0));
        for (shift, at) in self.byte_order(width).into_iter().zip(0..) {
            let address = self.offset(&base, at);
            let byte = self.emit(Ty::Int(8), format_args!("load i8, {address}"));
            let byte = self.resize(&byte, width, false);
            let byte = if shift == 0 { byte } else { self.with("shl", &byte, shift.into()) };
            whole = if at == 0 { byte } else { self.binary("or", &whole, &byte) };
            if self.one_in(16) {
                self.store();
            }
        }
        whole
    }

    pub fn store_bytewise(&mut self) {
        let width = self.width().max(16);
        let (value, base) = (self.integer(width, 1), self.address(8));
        for (shift, at) in self.byte_order(width).into_iter().zip(0..) {
            let part = if shift == 0 { value.clone() } else { self.with("lshr", &value, shift.into()) };
            let (byte, address) = (self.fitted(&part, 8), self.offset(&base, at));
            self.line(format_args!("store {byte}, {address}"));
            if self.one_in(12) {
                self.assign();
            }
        }
    }

    pub fn transfer(&mut self, name: &str, to: &Var, from: &Var, size: &Var) {
        let pointers = [to, from].into_iter().filter(|operand| operand.width() == 0);
        let spaces: String = pointers.map(|pointer| if pointer.ty == Ty::Managed { ".p1" } else { ".p0" }).collect();
        let call = self.intrinsic("void", &format!("{name}{spaces}.{}", size.ty), &[to, from, size, &Var::int(1, 0)]);
        self.line(call);
    }

    pub fn block_move(&mut self) {
        let access = self.sizes.access as u32;
        let most = self.rng.u32(1..=access);
        let bits = self.arch.pointer_bits();
        let size = if self.one_in(3) { self.below(bits, most) } else { self.known(bits, most.into()) };
        let (to, name) = (self.address(most.into()), self.pick(&["memset", "memmove", "memcpy"]));
        let from = match name {
            "memset" if self.rng.bool() => self.constant(Ty::Int(8)),
            "memset" => self.integer(8, 0),
            "memmove" => self.address(most.into()),
            _ => self.filled("@table", "constant", TABLE_BYTES),
        };
        self.transfer(name, &to, &from, &size);
    }

    /// A call of `memcmp` or `bcmp`, which a compiler may expand.
    pub fn block_condition(&mut self) -> Var {
        let (most, int) = (self.sizes.access, if self.arch == Arch::Avr { 16 } else { 32 });
        // avr-libc has no `bcmp`.
        let (size, is_ordered) = (self.rng.u64(1..=most), self.arch == Arch::Avr || self.rng.bool());
        let (a, name) = (self.pointer(), if is_ordered { "memcmp" } else { "bcmp" });
        let (b, size) = (if self.one_in(3) { a.clone() } else { self.pointer() }, self.index(size as i64));
        self.heading.insert(format!("declare i{int} @{name}(ptr, ptr, {})", size.ty));
        // Only the sign of the result is defined, so nothing else may use it.
        let order = Var { ty: Ty::Int(int), name: self.named(format_args!("call i{int} @{name}({a}, {b}, {size})")) };
        let predicate = if is_ordered { self.pick(&[IntPredicate::Slt, IntPredicate::Sgt]) } else { IntPredicate::Eq };
        self.emit(Ty::Int(1), format_args!("icmp {predicate} {order}, 0"))
    }

    /// Copies and fills of up to the sizes at which a backend turns to loops or to the library.
    pub fn long_block_move(&mut self) {
        let (room, align) = (if self.arch == Arch::Avr { 320 } else { 2400 }, self.pick(&[1, 1, 4, 8, 16]));
        self.heading.insert(format!("@long = global [{room} x i8] zeroinitializer, align 16"));
        for name in ["memcpy", self.pick(&["memmove", "memset"])] {
            let most = if name == "memcpy" { self.sizes.array as i64 - 16 } else { room - 48 };
            let size =
                (self.pick(&[16, 32, 48, 64, 128, 256, 256, 512, 2048]) + self.pick(&[0, 0, -1, 1, 7])).min(most);
            let place = |this: &mut Self, base: &Var| {
                let bytes = this.rng.i64(0..=16) / align * align;
                Var::pointer(&format!("align {align} {}", this.offset(base, bytes).name))
            };
            let source = if name == "memcpy" { self.array() } else { Var::pointer("@long") };
            let from = if name == "memset" { self.operand(8, 0) } else { place(self, &source) };
            let (to, size) = (place(self, &Var::pointer("@long")), self.known(self.arch.pointer_bits(), size as u128));
            self.transfer(name, &to, &from, &size);
        }
    }

    /// Pointers stored through one another, which all want a pointer register at once.
    pub fn link_pointers(&mut self) {
        let (a, b) = (self.pointer(), self.pointer());
        let bytes = self.pick(&[0, 2, 8, 62, 70]).min(self.sizes.room as i64 - 2);
        let (inside, ty) = (self.offset(&b, bytes), Ty::Int(self.arch.pointer_bits()));
        self.line(format_args!("store {a}, {inside}, align 1"));
        self.line(format_args!("store {b}, {a}, align 1"));
        let back = self.emit(Ty::Ptr, format_args!("load ptr, {a}, align 1"));
        // No address may stay behind, where it would be read as a number.
        for place in [inside, a] {
            let filler = self.constant(ty);
            self.line(format_args!("store {filler}, {place}, align 1"));
        }
        self.observe(&back);
    }

    /// Builds a linked structure from nodes that a stub hands out, as a driver's queue does. The nodes are never read as
    /// numbers, so addresses may stay in them.
    pub fn link_nodes(&mut self) {
        let (mut nodes, mut last) = (vec![self.new_node()], None);
        for _ in 0..self.rng.u8(3..9) {
            if self.one_in(3) {
                nodes.push(self.new_node());
                continue;
            }
            let [value, place] = [(); 2].map(|()| {
                let (node, field) = (self.pick(&nodes), self.pick(&[0, 0, 1, 2, 8]));
                self.offset(&node, field)
            });
            self.line(format_args!("store {value}, {place}, align 1"));
            last = Some((value, place));
        }
        if let Some((value, place)) = last {
            let back = self.emit(Ty::Ptr, format_args!("load volatile ptr, {place}, align 1"));
            let is_same = self.compare(IntPredicate::Eq, &back, &value);
            self.absorb(&is_same);
        }
    }

    fn new_node(&mut self) -> Var {
        let (name, at) = (self.fresh("node"), self.rng.i64(0..32));
        self.heading.extend([format!("declare ptr @{name}()"), "@nodes = global [48 x i8] zeroinitializer".into()]);
        let node = self.emit(Ty::Ptr, format_args!("call ptr @{name}()"));
        self.stubs.push(Stub { name, returns: vec![Datum::Address("nodes".into(), at)] });
        node
    }

    pub fn atomic(&mut self) {
        let width = self.pick(&[8, 16, 32, 64]).min(if self.arch == Arch::Avr { 16 } else { 64 });
        let (cell, value) = (self.cell((width / 8).into()), self.operand(width, 1));
        let ops = ["xchg", "add", "sub", "and", "or", "xor", "nand", "max", "min", "umax", "umin", "compare", "plain"];
        let old = match self.pick(&ops) {
            "plain" => {
                let old =
                    self.emit(value.ty, format_args!("load atomic i{width}, {cell} acquire, align {}", width / 8));
                let order = self.pick(&["release", "seq_cst"]);
                self.line(format_args!("store atomic {value}, {cell} {order}, align {}", width / 8));
                old
            }
            "compare" => {
                let expected = if self.rng.bool() {
                    self.integer(width, 0)
                } else {
                    self.emit(value.ty, format_args!("load i{width}, {cell}"))
                };
                let pair = self.named(format_args!("cmpxchg {cell}, {expected}, {value} seq_cst seq_cst"));
                let (index, ty) = self.pick(&[(0, value.ty), (1, Ty::Int(1))]);
                self.emit(ty, format_args!("extractvalue {{i{width}, i1}} {pair}, {index}"))
            }
            op => self.emit(value.ty, format_args!("atomicrmw {op} {cell}, {value} seq_cst")),
        };
        if !self.one_in(4) {
            self.absorb(&old);
        }
    }
}
