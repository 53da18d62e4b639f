//! A real library under test: tiny-AES, from its package, with a spec of ours.

use std::process::Command;

use crate::session::Session;
use crate::{Result, cache, packages};

pub fn run(session: &Session) -> Result<bool> {
    let spec = packages::TINY_AES.fetch()?.join("tiny-aes.yaml");
    cache::write(&spec, include_str!("../drivers/tiny-aes.yaml"))?;
    let status = Command::new(session.spillcheck()?).arg("test").arg(&spec).status();
    Ok(status.map_err(cache::about(&spec))?.success())
}
