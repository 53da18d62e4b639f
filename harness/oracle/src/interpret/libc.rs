//! The part of the C library that self-checking programs use.

use spillc_ir::Arch;

use super::memory::Byte;
use super::value::Scalar;
use super::{Machine, Stop, undefined, unsupported};
use crate::{End, mask, signed};

const HEAP_ALIGN: u64 = 16;

impl Machine<'_> {
    /// The result is not yet cut to its type's width.
    pub(super) fn library(&mut self, name: &str, args: &[Scalar]) -> Result<Scalar, Stop> {
        let arg = |n: usize| args.get(n).copied().unwrap_or(Scalar::POISON);
        let number = |n: usize| arg(n).require("a library call with");
        let order = |a: &[u8], b: &[u8]| Scalar::new(a.cmp(b) as i128 as u128);
        match name {
            "abort" => self.end = Some(End::Aborted),
            "exit" | "_exit" => self.end = Some(End::Exited(number(0)? as u8)),
            "memcpy" | "memmove" => {
                let (size, apart) = (number(2)?, arg(0).bits.abs_diff(arg(1).bits));
                if name == "memcpy" && arg(0).object == arg(1).object && (1..size).contains(&apart) {
                    return Err(undefined("a `memcpy` between bytes that overlap"));
                }
                self.copy(arg(0), arg(1), size)?;
            }
            "memset" if number(2)? > 0 => {
                let size = number(2)?;
                self.memory.locate(arg(0), size, 1)?;
                self.spend(size as u64 / 8)?;
                self.memory.write(arg(0), 1, std::iter::repeat_n(Byte::of(arg(1).as_number(8), 0), size as usize))?;
            }
            "memset" => {}
            "memcmp" | "bcmp" => return Ok(order(&self.bytes(arg(0), number(2)?)?, &self.bytes(arg(1), number(2)?)?)),
            "strcmp" => return Ok(order(&self.string(arg(0))?, &self.string(arg(1))?)),
            "strlen" => return Ok(Scalar::new(self.string(arg(0))?.len() as u128)),
            "strcpy" => self.string(arg(1)).and_then(|text| self.copy(arg(0), arg(1), text.len() as u128 + 1))?,
            "malloc" => return Ok(Scalar::address(self.memory.allocate(number(0)?, HEAP_ALIGN, Byte::UNDEF)?, 0)),
            "calloc" => {
                let size = number(0)?.saturating_mul(number(1)?);
                return Ok(Scalar::address(self.memory.allocate(size, HEAP_ALIGN, Byte::new(0))?, 0));
            }
            "free" if arg(0).known() == Some(0) => {}
            "free" => self.memory.locate(arg(0), 0, 1).map(|(id, _)| self.memory.free(id))?,
            "putchar" => self.stdout.push(number(0)? as u8),
            "puts" | "printf" => {
                let text = self.string(arg(0))?;
                let text = if name == "puts" { [&text[..], b"\n"].concat() } else { self.format(&text, &args[1..])? };
                self.stdout.extend(&text);
                return Ok(Scalar::new(text.len() as u128));
            }
            _ => return Err(unsupported(format!("`{name}`, which is neither defined nor a stub"))),
        }
        Ok(arg(0))
    }

    pub(super) fn copy(&mut self, to: Scalar, from: Scalar, size: u128) -> Result<(), Stop> {
        if size == 0 {
            return Ok(());
        }
        let bytes = self.memory.read(from, size, 1)?;
        self.spend(size as u64 / 8)?;
        self.memory.write(to, 1, bytes.into_iter())
    }

    fn bytes(&mut self, start: Scalar, size: u128) -> Result<Vec<u8>, Stop> {
        let bytes = if size == 0 { Vec::new() } else { self.memory.read(start, size, 1)? };
        self.spend(1 + size as u64 / 8)?;
        bytes
            .into_iter()
            .map(|byte| byte.known().ok_or_else(|| undefined("the library reads an undefined byte")))
            .collect()
    }

    fn string(&mut self, start: Scalar) -> Result<Vec<u8>, Stop> {
        let mut text = Vec::new();
        loop {
            match self.bytes(Scalar { bits: start.bits + text.len() as u128, ..start }, 1)?[0] {
                0 => return Ok(text),
                byte => text.push(byte),
            }
        }
    }

    /// Integers, characters and strings, with no width or precision.
    fn format(&mut self, format: &[u8], args: &[Scalar]) -> Result<Vec<u8>, Stop> {
        let (mut text, mut format, mut args) = (Vec::new(), format.iter().copied().peekable(), args.iter().copied());
        while let Some(byte) = format.next() {
            if byte != b'%' || format.next_if_eq(&b'%').is_some() {
                text.push(byte);
                continue;
            }
            let width = match std::iter::from_fn(|| format.next_if_eq(&b'l')).count() {
                0 if self.arch == Arch::Avr => 16,
                0 => 32,
                1 => self.pointer_bits.max(32),
                _ => 64,
            };
            let arg = args.next().unwrap_or(Scalar::POISON);
            let number = || arg.require("printing").map(|bits| bits & mask(width));
            text.extend(match format.next() {
                Some(b'd' | b'i') => signed(number()?, width).to_string().into_bytes(),
                Some(b'u') => number()?.to_string().into_bytes(),
                Some(b'x') => format!("{:x}", number()?).into_bytes(),
                Some(b'X') => format!("{:X}", number()?).into_bytes(),
                Some(b'c') => vec![number()? as u8],
                Some(b's') => self.string(arg)?,
                _ => return Err(unsupported("this format of `printf`")),
            });
        }
        Ok(text)
    }
}
