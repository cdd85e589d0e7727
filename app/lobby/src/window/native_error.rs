//! Turning what the graphics libraries report into something to do.

const NO_DISPLAY: &str = "There is no display, so run it on a desktop.";
const DEAD_DISPLAY: &str = "Check that DISPLAY or WAYLAND_DISPLAY names a display that is running.";
const OLD_DRIVER: &str = "Partyline needs OpenGL 2 or later, so update the graphics driver.";
const NO_LIBRARIES: &str = "Partyline needs OpenGL 2 or later, and the window system's libraries. On Debian: apt install libgl1 libegl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6.";

/// Why no window could be opened. Its message says what to do.
#[derive(Debug, thiserror::Error)]
#[error("the window could not be opened: {cause}. {advice}")]
pub struct WindowError {
    cause: String,
    advice: &'static str,
}

impl WindowError {
    pub(super) fn new(report: &str) -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let cause = cause_in(report);
        let advice = match () {
            () if cfg!(windows) || cfg!(target_os = "macos") => OLD_DRIVER,
            () if !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") => NO_DISPLAY,
            () => advice_for(cause),
        };
        Self { cause: cause.into(), advice }
    }
}

fn cause_in(report: &str) -> &str {
    // eframe lists every attribute that it asked of the driver.
    if report.contains("ConfigTemplate") {
        return "no OpenGL driver answered";
    }
    // winit puts the place in its own source before the reason.
    let reason = report.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": "));
    reason.map_or(report, |(_, reason)| reason).trim_end_matches('.')
}

fn advice_for(cause: &str) -> &'static str {
    let cause = cause.to_lowercase();
    let is_unreachable = cause.contains("connect")
        || cause.contains("compositor")
        || (cause.contains("display") && !cause.contains("gl"));
    if is_unreachable { DEAD_DISPLAY } else { NO_LIBRARIES }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_cut_to_its_reason_and_gets_the_advice_that_fits() {
        let explain = |report| (cause_in(report), advice_for(cause_in(report)));
        assert_eq!(
            explain("os error at src/wayland/mod.rs:89: Could not find wayland compositor"),
            ("Could not find wayland compositor", DEAD_DISPLAY)
        );

        assert_eq!(
            explain("Found no glutin configs matching the template: ConfigTemplate { depth: 0 }"),
            ("no OpenGL driver answered", NO_LIBRARIES)
        );
    }
}
