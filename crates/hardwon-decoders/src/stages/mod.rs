//! What a candidate climbs: the ends of the key range, the public panel, and the sealed study.

mod notes;
mod panel;
mod shape;
mod study;
mod table;

use hardwon_core::{Rejection, clip};

pub(crate) use panel::Panel;
pub(crate) use shape::Shape;
pub(crate) use study::Study;

use crate::corpus::Case;

const SHOWN_INSTANCE_BYTES: usize = 1200;

/// Adds the public instance on which a decoder failed.
fn on_instance(rejection: &Rejection, case: &Case) -> Rejection {
    let start =
        String::from_utf8_lossy(&case.bytes[..case.bytes.len().min(2 * SHOWN_INSTANCE_BYTES)])
            .into_owned();
    let keys = rejection.input.as_ref().map_or(String::new(), |keys| format!("{keys}\n"));
    // A file of several instances would show others, and some formats end with a solution.
    let instance = if case.file_name == "instance.json" {
        format!("instance = {}", clip(&start, SHOWN_INSTANCE_BYTES))
    } else {
        format!("an instance with {} keys", case.n_keys)
    };
    Rejection {
        input: Some(keys + &instance),
        ..rejection
            .reason
            .because(format!("on an instance with {} keys: {}", case.n_keys, rejection.detail))
    }
}
