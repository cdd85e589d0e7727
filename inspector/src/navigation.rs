//! Moves through a trace, which keys and pad buttons are bound to.

/// A move through time.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Move {
    /// Stops following the live session, or follows it again. In a capture it plays or stops.
    Pause,
    /// Plays from the cursor, or stops.
    Play,
    /// Multiplies the time that is shown by this.
    Zoom(f64),
    /// Shows the whole trace.
    ShowAll,
    /// Moves the view by this share of itself.
    Pan(f64),
    /// Moves the cursor by this share of the view.
    Scrub(f64),
    /// Goes to the page's next event, revision or message; with a negative number, the one before.
    Step(i8),
    /// Goes to a battle's next turn, or the one before.
    StepTurn(i8),
    /// Begins a range at the cursor, ends it, or clears it.
    Mark,
    /// Opens the last message before the cursor, or in a battle the last event.
    Detail,
    /// Sets the emulator to its next preset.
    NextPreset,
}
