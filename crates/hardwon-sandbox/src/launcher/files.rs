//! The Landlock rules: which files a job reaches, and whom it may signal.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};

use super::checked;
use crate::Backend;
use crate::view::{DEVICES, View};
use crate::wire::Site;

/// Earlier versions leave truncation open, and the first forbids the renames that builds need.
pub(super) const OLDEST_USABLE_ABI: u32 = 3;
pub(super) const SIGNAL_SCOPE_ABI: u32 = 6;

pub(crate) fn landlock_abi() -> u32 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) };
    u32::try_from(version).unwrap_or(0)
}

pub(super) fn ruleset(site: &Site) -> io::Result<Option<OwnedFd>> {
    let own_files = match site.backend {
        Backend::Podman => View::image(&Vec::from_iter(site.read.iter().chain(&site.write)))
            .map_err(io::Error::other)?,
        _ => vec!["/proc".into()],
    };
    rules(site, &own_files).map_err(io::Error::other)
}

fn rules(site: &Site, own_files: &[PathBuf]) -> Result<Option<OwnedFd>, RulesetError> {
    let abi = ABI::V6;
    let (read, all) = (AccessFs::from_read(abi), AccessFs::from_all(abi));
    let special_files = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSock;
    let device = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    let ruleset = Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(&site.read, read))?
        .add_rules(path_beneath_rules(own_files, read))?
        .add_rules(path_beneath_rules(DEVICES, device))?
        .add_rules(path_beneath_rules(&site.write, all & !special_files))?;
    Ok(ruleset.into())
}

pub(super) fn enforce(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes a descriptor and flags, and reads no memory.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })?;
    Ok(())
}
