//! Words of the commands that we suggest, as a POSIX shell reads them.

use std::path::Path;

/// `text` as one word, in quotes only where it needs them.
pub fn word(text: &str) -> String {
    // shlex would quote `=`, `,` and `+` too, which makes options hard to read.
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,:/+".contains(c));
    if is_plain { text.into() } else { shlex::try_quote(text).map_or_else(|_| text.into(), String::from) }
}

/// `path` as one word, which no program takes for an option.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { word(&format!("./{text}")) } else { word(&text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_path_as_that_path() {
        for path in ["my runs/a.csv", "it's", "$HOME", "a;b", "~", "*", "a\"b\\c", "é", "a\nb", ""] {
            assert_eq!(shlex::split(&quoted(Path::new(path))).unwrap(), [path]);
        }
        assert_eq!(quoted(Path::new("$HOME")), "'$HOME'");
    }

    #[test]
    fn a_plain_path_has_no_quotes_and_none_looks_like_an_option() {
        assert_eq!(quoted(Path::new("runs/seed=1,2")), "runs/seed=1,2");
        assert_eq!(quoted(Path::new("-old")), "./-old");
    }
}
