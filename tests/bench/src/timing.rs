//! The wall clock, and percentiles.

use std::time::{Duration, Instant};

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn ms_of<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let result = std::hint::black_box(work());
    (ms(began.elapsed()), result)
}

pub fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * percent).div_ceil(100) - 1]
}

pub fn median(times: impl IntoIterator<Item = f64>) -> f64 {
    percentile(&mut Vec::from_iter(times), 50)
}
