//! Once a search is under way, it allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use hardwon_rko::{Algorithm, Keys, Search, ordered};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on unchanged.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn no_algorithm_allocates_after_it_has_warmed_up() {
    for &algorithm in Algorithm::ALL {
        let (mut calls, mut counts) = (0, [0; 2]);
        let objective = ordered(|keys: Keys| {
            calls += 1;
            counts[usize::from(calls > 100_000)] = ALLOCATIONS.get();
            keys.order()
                .iter()
                .zip(keys.iter())
                .map(|(&index, key)| (f64::from(index) * key).sin())
                .sum()
        });
        Search::new(12).algorithms([algorithm]).evaluations(150_000).minimize(objective).unwrap();
        assert!(counts[0] > 0);
        assert_eq!(counts[0], counts[1], "{algorithm}");
    }
}
