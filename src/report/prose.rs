//! A report's sentences, in which code stands between backticks. Nothing else in them is markup.

use itertools::Itertools;

#[derive(Debug, PartialEq)]
pub enum Span<'a> {
    Text(&'a str),
    Code(&'a str),
}

/// A name as code, whatever it holds.
pub fn code(name: &str) -> String {
    let longest_run = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{name}{padding}{fence}")
}

/// As in Markdown, code ends at as many backticks as it began with. Unlike there, it cannot begin or end inside a word,
/// so that a backtick in a user's name stays one.
pub fn spans(text: &str) -> Vec<Span<'_>> {
    let is_letter = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
    let backticks = text.match_indices('`').map(|(at, _)| at..at + 1);
    let fences = backticks.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) });
    let (fences, mut spans, mut done) = (fences.collect_vec(), Vec::new(), 0);
    for (at, opening) in fences.iter().enumerate() {
        if opening.start < done || is_letter(text[..opening.start].chars().next_back()) {
            continue;
        }
        let closing = fences[at + 1..].iter().find(|fence| fence.len() == opening.len());
        let Some(closing) = closing.filter(|fence| !is_letter(text[fence.end..].chars().next())) else { continue };
        let inside = &text[opening.end..closing.start];
        let unpadded = inside.strip_prefix(' ').and_then(|rest| rest.strip_suffix(' ')).unwrap_or(inside);
        spans.extend([Span::Text(&text[done..opening.start]), Span::Code(unpadded)]);
        done = closing.end;
    }
    spans.push(Span::Text(&text[done..]));
    spans
}

#[cfg(test)]
mod tests {
    use super::Span::{Code, Text};
    use super::*;

    #[test]
    fn code_is_what_stands_between_backticks() {
        assert_eq!(spans("In `a`, (`b c`)"), [Text("In "), Code("a"), Text(", ("), Code("b c"), Text(")")]);
    }

    #[test]
    fn a_stray_backtick_stays_text() {
        assert_eq!(spans("a`b`c and don`t"), [Text("a`b`c and don`t")]);
        assert_eq!(spans("`open, then `x`"), [Text("`open, then "), Code("x"), Text("")]);
    }

    #[test]
    fn any_name_survives_as_code() {
        for name in ["plain", "a`b", "`x`", "``", "<b>é"] {
            assert_eq!(spans(&format!("Is {}?", code(name))), [Text("Is "), Code(name), Text("?")]);
        }
    }
}
