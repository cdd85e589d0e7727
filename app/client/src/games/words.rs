//! A command as one line of text.

/// Splits at spaces outside double quotes. A backslash is text, since Windows paths have them.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_gap = |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    text.split(is_gap).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

/// Gives none for words that would not be split again as they are.
pub(super) fn join(words: &[String]) -> Option<String> {
    let quote = |word: &String| {
        if word.is_empty() || word.contains(char::is_whitespace) {
            format!("\"{word}\"")
        } else {
            word.clone()
        }
    };
    let line = Vec::from_iter(words.iter().map(quote)).join(" ");
    (split(&line) == words && !line.contains(char::is_control)).then_some(line)
}

/// Windows copies a path with quotes around it.
pub(super) fn unquoted(program: &str) -> &str {
    program.trim().trim_matches('"')
}
