//! Cutting values into the pieces that a calling convention asks for, and putting them together again.

use smallvec::SmallVec;
use spillc_ir::{self as ir, ParamFlags};

use super::{Lower, Lowered};
use crate::context::Context;
use crate::lir::{Access, Known, Ty, Value, Values, low_bits};
use crate::target::{CallLayout, Leaf, Param, Passing, Piece, Place, Scalar, Signature};

/// A signature with the target's answer on where everything goes.
pub(crate) struct Convention {
    pub signature: Signature,
    pub layout: CallLayout,
    /// For each parameter that is extended, whether with its sign.
    pub signed: SmallVec<[bool; 8]>,
    pub result_signed: bool,
    /// Where each leaf of the result lies in memory, and the size and alignment of it all.
    pub result_offsets: SmallVec<[u64; 2]>,
    pub result_size: (u64, u32),
}

impl Convention {
    /// Each leaf of each parameter, with that parameter's index and how the leaf is passed.
    pub fn args(&self) -> impl Iterator<Item = (usize, Leaf, &Passing)> {
        let params = self.signature.params.iter().enumerate();
        let leaves = params.flat_map(|(index, param)| param.leaves.iter().map(move |&leaf| (index, leaf)));
        leaves.zip(&self.layout.args).map(|((index, leaf), passing)| (index, leaf, passing))
    }

    pub fn extension(&self, param: usize) -> Option<bool> {
        self.signature.params[param].extended.then(|| self.signed[param])
    }

    pub fn result_extension(&self) -> Option<bool> {
        let result = &self.signature.result;
        let is_ignored = self.layout.ignores_result_extension && result.leaves.iter().all(|leaf| leaf.bits() >= 8);
        (result.extended && !is_ignored).then_some(self.result_signed)
    }

    /// Each leaf of the result that is in registers, with its pieces and the width of its lanes.
    pub fn results(&self) -> impl Iterator<Item = (Leaf, &[Piece], Option<u32>)> {
        self.signature.result.leaves.iter().zip(&self.layout.results).map(|(&leaf, passing)| match passing {
            Passing::Direct { pieces, lane_bits } => (leaf, &pieces[..], *lane_bits),
            _ => unreachable!("a result that is not direct is hidden"),
        })
    }
}

impl Context<'_> {
    pub(super) fn convention(&self, signature: ir::Signature) -> Lowered<&Convention> {
        self.conventions[signature]
            .get_or_init(|| self.convention_of(&self.module[signature]))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub(super) fn convention_of(&self, data: &ir::SignatureData) -> Lowered<Convention> {
        let param = |(index, param): (u32, &ir::Param)| {
            self.check_size(param.ty)?;
            if param.flags.intersects(
                ParamFlags::INALLOCA | ParamFlags::SWIFTERROR | ParamFlags::SWIFTASYNC | ParamFlags::SWIFTSELF,
            ) {
                return Err("`inalloca` and Swift's parameters are not supported".to_string());
            }
            let mut leaves = SmallVec::new();
            self.for_each_leaf(param.ty, 0, &mut |leaf, _| leaves.push(leaf));
            let object = |ty| (self.layouts.size(ty), param.align.unwrap_or(self.layouts.align(ty)).bytes() as u32);
            let byval = param.byval().map(object);
            if byval.is_some_and(|(size, _)| size > self.desc.max_frame.min(1 << 30)) {
                return Err("a `byval` argument does not fit a frame".into());
            }
            Ok(Param {
                leaves,
                extended: param.flags.intersects(ParamFlags::SIGNEXT | ParamFlags::ZEROEXT),
                aggregate: self.module.types.is_aggregate(param.ty),
                byval,
                sret: param.has(ParamFlags::SRET),
                inreg: param.has(ParamFlags::INREG),
                nest: param.has(ParamFlags::NEST),
                unnamed: data.variadic_from.is_some_and(|first| index >= first),
            })
        };
        let signature = Signature {
            convention: data.convention,
            params: (0..).zip(&data.params).map(param).collect::<Lowered<_>>()?,
            result: Param { unnamed: false, ..param((0, &data.ret))? },
            variadic: data.is_variadic(),
        };
        let mut result_offsets = SmallVec::new();
        self.for_each_leaf(data.ret.ty, 0, &mut |_, offset| result_offsets.push(offset));
        Ok(Convention {
            layout: self.target.call_layout(&signature)?,
            signature,
            signed: data.params.iter().map(|param| param.has(ParamFlags::SIGNEXT)).collect(),
            result_signed: data.ret.has(ParamFlags::SIGNEXT),
            result_offsets,
            result_size: (self.layouts.size(data.ret.ty), self.layouts.align(data.ret.ty).bytes() as u32),
        })
    }
}

impl Lower<'_> {
    /// Where a leaf that is passed by a pointer lies in its copy. LLVM first widens an integer to whole registers.
    pub(super) fn within_copy(&self, leaf: Leaf) -> Access {
        let (desc, bytes) = (self.cx.desc, leaf.bits().div_ceil(8));
        let register = if desc.copies_by_vector { Ty::V128 } else { desc.limb() };
        let is_raised = desc.arch.is_big_endian() && leaf.lanes.is_none() && matches!(leaf.scalar, Scalar::Int(_));
        Access::default().part(if is_raised { (bytes.next_multiple_of(register.bytes()) - bytes).into() } else { 0 }, 0)
    }

    /// Appends the value and the place of each piece of a leaf.
    pub(super) fn cut(
        &mut self,
        parts: &[Value],
        (pieces, lane_bits): (&[Piece], Option<u32>),
        extension: Option<bool>,
        out: &mut impl Extend<(Value, Place)>,
    ) {
        if let (&[part], [piece]) = (parts, pieces)
            && piece.shift == 0
            && piece.ty == self.b.ty(part)
        {
            return out.extend([(part, piece.place)]);
        }
        let image = self.image(parts, lane_bits);
        // GCC takes a `bool` to be extended, whatever the IR says.
        let extension = extension.or((self.b.ty(image) == Ty::I1).then_some(false));
        for piece in pieces {
            let bits = piece.ty.bits();
            let reach = Ty::Int(self.b.ty(image).bits().max(piece.shift.max(0) as u32 + bits));
            let wide = match extension {
                Some(signed) => self.b.cast(image, reach, signed),
                None => self.b.resize(image, reach),
            };
            let int = self.extract(wide, piece.shift.max(0) as u32, bits);
            let int = self.b.shl_imm(int, (-piece.shift).max(0).into());
            out.extend([(self.b.bitcast(int, piece.ty), piece.place)]);
        }
    }

    /// Undoes [`Lower::cut`], given the value of each piece.
    pub(super) fn join(
        &mut self,
        leaf: Leaf,
        (pieces, lane_bits): (&[Piece], Option<u32>),
        values: &[Value],
    ) -> Values {
        if let ([piece], None) = (pieces, leaf.lanes)
            && piece.shift == 0
            && piece.ty == self.scalar_type(leaf.scalar)
        {
            return values.into();
        }
        let ty = Ty::Int(lane_bits.unwrap_or(leaf.scalar.bits()) * leaf.lanes.unwrap_or(1));
        let mut image = self.b.bits(ty, 0);
        for (piece, &value) in pieces.iter().zip(values) {
            // A piece may be wider than its share, which ends where the next one starts.
            let next = pieces.iter().map(|other| other.shift).filter(|&shift| shift > piece.shift).min();
            let start = piece.shift.max(0);
            let share = (piece.shift + piece.ty.bits() as i32).min(next.unwrap_or(ty.bits() as i32)) - start;
            if share > 0 {
                let int = self.as_int(value);
                let int = self.extract(int, (start - piece.shift) as u32, share as u32);
                let int = self.b.zext(int, ty);
                let int = self.b.shl_imm(int, start.into());
                image = self.b.or(int, image);
            }
        }
        self.parts_of_image(image, leaf, lane_bits)
    }

    /// Notes that the other side has extended a leaf within the low `bits` of the one piece that holds it.
    pub(super) fn trust_extension(&mut self, leaf: Leaf, values: &[Value], signed: bool, bits: u32) {
        let &[value] = values else { return };
        let (ty, own) = (self.b.ty(value), leaf.bits());
        if ty.is_int() && leaf.lanes.is_none() && own < bits.min(ty.bits()) {
            self.b.func.values[value].known = match signed {
                true if bits >= ty.bits() => Known::new(ty, u64::MAX, ty.bits() - own + 1),
                true => Known::nothing(ty),
                false => Known::new(ty, low_bits(own) | !low_bits(bits), 1),
            };
        }
    }
}
