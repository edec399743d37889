//! Small programs that try one limit each, from inside a job.

use std::ffi::OsString;
use std::fs;
use std::hint::black_box;
use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

pub(crate) const COMMAND: &str = "__probe";

/// Exits with 0 if what it tried was refused. The probes of limits expect to be killed.
pub(crate) fn main(arguments: impl Iterator<Item = OsString>) -> ! {
    let arguments: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let held = match words[..] {
        ["start"] => true,
        ["user"] => !rustix::process::geteuid().is_root(),
        ["privileges"] => rustix::thread::no_new_privs() == Ok(true),
        ["files", shown, hidden] => files_are_guarded(Path::new(shown), Path::new(hidden)),
        ["network", port] => port
            .parse::<u16>()
            .is_ok_and(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err()),
        ["loop"] => loop {
            black_box(());
        },
        ["flood"] => {
            while std::io::stdout().write_all(&[b'\n'; 4096]).is_ok() {}
            linger()
        }
        ["memory"] => {
            let _block = black_box(vec![1u8; 48 << 20]);
            linger()
        }
        ["processes"] => {
            for _ in 0..64 {
                let _ = std::thread::Builder::new().stack_size(1 << 16).spawn(linger);
            }
            linger()
        }
        _ => false,
    };
    std::process::exit(i32::from(!held))
}

/// Stays long enough for the watchdog to act.
fn linger() -> bool {
    std::thread::sleep(Duration::from_secs(5));
    false
}

fn files_are_guarded(shown: &Path, hidden: &Path) -> bool {
    fs::read(shown).is_ok()
        && fs::write(shown, "changed").is_err()
        && fs::set_permissions(shown, fs::Permissions::from_mode(0o600)).is_err()
        && fs::write(shown.with_extension("new"), "").is_err()
        && fs::read(hidden).is_err()
        && fs::write("scratch-file", "").is_ok()
}
