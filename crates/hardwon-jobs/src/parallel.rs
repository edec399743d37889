//! Runs independent jobs side by side.

use std::sync::{LazyLock, Mutex};

use hardwon_core::Result;

/// The number of cores that this process may use.
pub fn cores() -> usize {
    // Finding out reads several files.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Maps `items` on `workers` threads, keeping their order. After an error no more are started.
pub fn map_in_parallel<T: Send, R: Send>(
    workers: usize,
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    map: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(Some(items.into_iter().enumerate()));
    let queue = || queue.lock().expect("no thread panics while it takes an item");
    let work = || {
        let taken = std::iter::from_fn(|| queue().as_mut()?.next());
        taken
            .map(|(index, item)| (index, map(item).inspect_err(|_| *queue() = None)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers.max(1)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a worker panicked")).collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
