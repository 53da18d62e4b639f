//! The low IR as text, for those who work on the backend.

use std::fmt;

use super::{Constant, Function, Ty, Value};

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Int(bits) => write!(f, "i{bits}"),
            Ty::V128 => f.write_str("v128"),
            float => write!(f, "f{}", float.bits()),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let operand = |value: &Value| match self.constant(*value) {
            None => value.to_string(),
            Some(Constant::Bits(bits)) => format!("{bits:#x}"),
            Some(other) => format!("{other:?}"),
        };
        let typed = |value: Value| format!("{value}:{}", self.ty(value));
        for (block, data) in self.blocks.iter().filter(|(_, data)| !data.insts.is_empty()) {
            writeln!(f, "{block}({}):", data.params.iter().copied().map(typed).collect::<Vec<_>>().join(", "))?;
            for &inst in &data.insts {
                let results: String = self.results(inst).map(|value| typed(value) + " ").collect();
                let args = self.args(inst).iter().map(operand).collect::<Vec<_>>().join(", ");
                match self.op(inst).access() {
                    Some(access) => {
                        let op = format!("{:?}", self.op(inst));
                        let name = op.split('(').next().unwrap_or_default();
                        writeln!(f, "  {results}= {name}.{} {args} {:+}", access.bytes, access.offset)?;
                    }
                    None => writeln!(f, "  {results}= {:?} {args}", self.op(inst))?,
                }
            }
            writeln!(f, "  -> {:?}", data.succs)?;
        }
        Ok(())
    }
}
