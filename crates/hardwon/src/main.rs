//! The `hardwon` command.

fn main() {}
