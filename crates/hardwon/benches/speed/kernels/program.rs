//! Three kernels of the kinds whose speed depends on where their code lies. The case says which
//! to run, on what seed and for how long.

use std::hint::black_box;

fn main() {
    let case = std::io::read_to_string(std::io::stdin()).unwrap();
    let fields: Vec<u64> = case.split_whitespace().map(|field| field.parse().unwrap()).collect();
    let kernel = [checksum, interpret, sort][fields[0] as usize];
    println!("{}", repeat(kernel, &data(fields[2], fields[1] as usize)));
}

#[inline(never)]
fn repeat(kernel: fn(&[u32]) -> u64, data: &[u32]) -> u64 {
    let mut answer = 0;
    for _ in 0..black_box(223) {
        answer = black_box(kernel(black_box(data)));
    }
    answer
}

#[inline(never)]
fn data(mut state: u64, length: usize) -> Vec<u32> {
    // filler
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as u32
    };
    (0..length).map(|_| next()).collect()
}

#[inline(never)]
fn checksum(data: &[u32]) -> u64 {
    // filler
    let mut total = 0u64;
    for &value in data {
        total = total.wrapping_add(black_box(u64::from(value)));
    }
    total
}

#[inline(never)]
fn interpret(data: &[u32]) -> u64 {
    // filler
    let (mut a, mut b) = (1u64, 2u64);
    for &code in data {
        match code % 6 {
            0 => a = a.wrapping_add(b),
            1 => b ^= a >> 3,
            2 => a = a.rotate_left(7),
            3 => b = b.wrapping_mul(31),
            4 => std::mem::swap(&mut a, &mut b),
            _ => a ^= u64::from(code),
        }
    }
    a ^ b
}

#[inline(never)]
fn sort(data: &[u32]) -> u64 {
    // filler
    let mut words: Vec<String> = data.iter().map(u32::to_string).collect();
    words.sort();
    words[words.len() / 2].parse().unwrap()
}
