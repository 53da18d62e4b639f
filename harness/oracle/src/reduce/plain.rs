//! The edits that take away attributes, qualifiers and data, and leave the code as it is.

use spillc_ir::{
    ConstKind, Convention, Flags, FnAttrs, FnFlags, Global, GlobalData, GlobalKind, Linkage, Op, Param, ParamFlags,
    SignatureData, TypeData, Variable,
};

use super::edit::Draft;
use crate::Region;
use crate::interpret::Site;

fn params(signature: &mut SignatureData) -> impl Iterator<Item = &mut Param> {
    signature.params.iter_mut().chain([&mut signature.ret])
}

fn unpromise(signature: &mut SignatureData) {
    signature.attrs.flags -= FnFlags::NORETURN | FnFlags::WILLRETURN | FnFlags::NORECURSE;
    signature.attrs.memory = Default::default();
    for param in params(signature) {
        param.flags -= ParamFlags::NOALIAS | ParamFlags::NONNULL | ParamFlags::NOUNDEF;
        param.flags -= ParamFlags::RETURNED | ParamFlags::READONLY;
        param.align = param.align.filter(|_| param.has(ParamFlags::BYVAL));
    }
}

/// Keeps what changes the meaning of a call.
pub(super) fn plain(signature: &mut SignatureData) {
    signature.convention = Convention::C;
    signature.attrs = FnAttrs { flags: signature.attrs.flags & FnFlags::RETURNS_TWICE, ..FnAttrs::default() };
    params(signature).for_each(|param| param.flags -= ParamFlags::SIGNEXT | ParamFlags::ZEROEXT);
}

pub(super) fn zero_region(region: &mut Region) {
    region.bytes.fill(0);
    region.pointers.clear();
}

pub(super) fn halve_region(region: &mut Region) {
    let half = region.bytes.len().div_ceil(2);
    // No pointer is longer than this.
    region.pointers.retain(|pointer| pointer.0 + 8 <= half as u64);
    region.bytes.truncate(half);
}

impl Draft<'_> {
    pub fn unpromise(&mut self) -> Option<()> {
        self.module.globals.keys().for_each(|global| _ = self.change_signature(global, unpromise));
        self.calls(|_| true).into_iter().try_for_each(|site| self.change_call(site, unpromise))
    }

    pub fn unflag(&mut self, site: Site) -> Option<()> {
        self.change_call(site, |signature| signature.attrs = FnAttrs::default());
        let data = &mut self.body(site.0)?[site.1];
        data.flags = Flags::empty();
        match &mut data.op {
            Op::Call(call) => call.tail = None,
            Op::Load { access, .. } | Op::Store { access, .. } => access.volatile = false,
            _ => {}
        }
        Some(())
    }

    pub fn unqualify(&mut self, global: Global) -> Option<()> {
        let old = &mut self.module[global];
        let GlobalData { name, address_space, thread_local, .. } = *old;
        // The accesses of a variable rely on its alignment.
        let align = old.align.filter(|_| old.as_variable().is_some());
        let is_ordinary = !matches!(old.linkage, Linkage::Appending | Linkage::AvailableExternally);
        let new = GlobalData { address_space, thread_local, align, ..GlobalData::new(name, old.kind.clone()) };
        is_ordinary.then(|| *old = new)
    }

    pub fn halve(&mut self, global: Global) -> Option<()> {
        let module = &mut self.module;
        let variable = *module[global].as_variable()?;
        let TypeData::Array { element, len } = module[variable.ty] else { return None };
        let half = len.div_ceil(2);
        let kind = match &module[variable.initializer?].kind {
            ConstKind::Bytes(bytes) => ConstKind::Bytes(bytes[..half as usize].into()),
            ConstKind::Aggregate(members) => ConstKind::Aggregate(members[..half as usize].into()),
            other => other.clone(),
        };
        let ty = module.types.array(element, half);
        let initializer = Some(module.constant(ty, kind));
        module[global].kind = GlobalKind::Variable(Variable { ty, initializer, ..variable });
        Some(())
    }
}
