//! Numbers in words. A kilobyte is 1,000 bytes, as it is for network rates.

/// A size, such as `812 B` or `1.2 KB`.
pub fn bytes(count: f64) -> String {
    match count {
        ..0.05 => "0 B".into(),
        ..9.95 if count.fract() != 0.0 => format!("{count:.1} B"),
        ..999.5 => format!("{count:.0} B"),
        ..999_950.0 => format!("{:.1} KB", count / 1e3),
        _ => format!("{:.1} MB", count / 1e6),
    }
}

/// A rate, such as `1.2 KB/s`.
pub fn rate(bytes_per_second: f64) -> String {
    format!("{}/s", bytes(bytes_per_second))
}

/// A time, such as `4:07` or `1:04:07`.
pub fn clock(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// A round trip, such as `0.4 ms` or `150 ms`.
pub fn milliseconds(ms: f32) -> String {
    if ms < 9.95 { format!("{ms:.1} ms") } else { format!("{ms:.0} ms") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_number_rounds_up_into_the_next_unit() {
        assert_eq!(
            [0.0, 0.4, 7.0, 999.4, 999.6, 999_960.0].map(bytes),
            ["0 B", "0.4 B", "7 B", "999 B", "1.0 KB", "1.0 MB"]
        );
        assert_eq!([59, 3600].map(clock), ["0:59", "1:00:00"]);
    }
}
