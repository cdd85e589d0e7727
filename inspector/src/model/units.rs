//! Numbers in words. A kilobyte is 1,000 bytes, as it is for network rates.

/// A size, such as `812 B` or `1.2 KB`.
pub fn bytes(count: f64) -> String {
    match count {
        ..0.05 => "0 B".into(),
        ..9.95 if count.fract() != 0.0 => format!("{count:.1} B"),
        ..999.5 => format!("{count:.0} B"),
        ..999_950.0 => format!("{:.1} KB", count / 1e3),
        ..999_950_000.0 => format!("{:.1} MB", count / 1e6),
        _ => format!("{:.1} GB", count / 1e9),
    }
}

/// A rate, such as `1.2 KB/s`.
pub fn rate(bytes_per_second: f64) -> String {
    format!("{}/s", bytes(bytes_per_second))
}

/// A round figure for an axis, such as `2 KB/s` for `2.0 KB/s`.
pub(crate) fn short(figure: &str) -> String {
    figure.replace(".0 ", " ")
}

/// A share, such as `4.8 %`.
pub fn percent(value: f64) -> String {
    format!("{value:.1} %")
}

/// A time, such as `4:07` or `1:04:07`.
pub fn clock(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// A moment of a trace, such as `4:07.250`.
pub fn moment(at: super::Micros) -> String {
    format!("{}.{:03}", clock(at / super::SECOND), at / 1000 % 1000)
}

/// A length of time, such as `0.4 ms`, `150 ms` or `2.5 s`.
pub fn span(time: super::Micros) -> String {
    match time {
        ..999_500 => milliseconds(time as f32 / 1000.0),
        999_500..100_000_000 => format!("{:.1} s", time as f64 / 1e6),
        _ => clock(time / super::SECOND),
    }
}

/// The exact number, with its thousands marked.
pub(crate) fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// A number of things, such as `1 change` or `1,200 changes`.
pub fn count(number: u64, thing: &str) -> String {
    format!("{} {thing}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// How often, such as `once` or `3 times`.
pub fn times(number: u64) -> String {
    if number == 1 { "once".into() } else { format!("{} times", grouped(number)) }
}

/// How much something grew, such as `+12 %`.
pub fn growth(before: f64, after: f64) -> String {
    match (before > 0.0, after > 0.0) {
        (false, true) => "new".into(),
        (true, false) => "gone".into(),
        _ => format!(
            "{:+.0} %",
            (100.0 * (after - before) / before.max(f64::MIN_POSITIVE)).round() + 0.0
        ),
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

    #[test]
    fn a_count_marks_its_thousands() {
        assert_eq!(
            [1, 999, 1_069, 2_000_005].map(|number| count(number, "packet")),
            ["1 packet", "999 packets", "1,069 packets", "2,000,005 packets"]
        );
        assert_eq!([1, 1_000].map(times), ["once", "1,000 times"]);
    }
}
