//! Numbers in any locale. `1,234` means what the file's other numbers say that it means.

use anyhow::{Result, bail};

/// A number's value if the decimal mark is a point, and if it is a comma.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LocaleNumber {
    by_point: f64,
    by_comma: f64,
}

impl std::ops::AddAssign for LocaleNumber {
    fn add_assign(&mut self, other: Self) {
        self.by_point += other.by_point;
        self.by_comma += other.by_comma;
    }
}

impl LocaleNumber {
    /// Its value, if that is the same under either decimal mark.
    pub fn unambiguous_value(self) -> Option<f64> {
        (self.by_point == self.by_comma).then_some(self.by_point)
    }

    pub fn is_negative(self) -> bool {
        self.by_point < 0.0
    }
}

/// Which decimal marks the numbers of one file have used so far.
#[derive(Default)]
pub struct DecimalNotation {
    point: bool,
    comma: bool,
    /// The file and line, and the text, of the first number that reads differently under the two marks.
    first_ambiguous: Option<(String, String)>,
}

impl DecimalNotation {
    /// `None` for a value that is marked as missing.
    pub fn read(&mut self, text: &str, place: impl Fn() -> String) -> Result<Option<LocaleNumber>> {
        let text = text.trim();
        if ["", "-", "na", "n/a", "nan", "null", "none"].iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
            return Ok(None);
        }
        let (by_point, by_comma) = (parse(text, '.', ','), parse(text, ',', '.'));
        match (by_point, by_comma) {
            (Some(point), Some(comma)) if point != comma && text.contains(',') => {
                self.first_ambiguous.get_or_insert_with(|| (place(), text.into()));
            }
            (Some(_), Some(_)) => {}
            (Some(_), None) => self.point = true,
            (None, Some(_)) => self.comma = true,
            (None, None) => bail!("{}: `{text}` is not a number; give one such as 0.25, or nothing", place()),
        }
        Ok(by_point
            .or(by_comma)
            .zip(by_comma.or(by_point))
            .map(|(by_point, by_comma)| LocaleNumber { by_point, by_comma }))
    }

    /// Returns the function that gives each number its value. Call it once all of the file's numbers are read.
    pub fn resolve(&self) -> Result<impl Fn(LocaleNumber) -> f64 + use<>> {
        if let Some((place, text)) = self.first_ambiguous.as_ref().filter(|_| self.point == self.comma) {
            bail!(
                "{place}: `{text}` is ambiguous, and the file's other numbers do not settle it; write {} or {}",
                text.replace(',', "."),
                text.replace(',', "")
            );
        }
        let is_comma = self.comma && !self.point;
        Ok(move |number: LocaleNumber| if is_comma { number.by_comma } else { number.by_point })
    }
}

/// A count has no fraction, so in it `1,200` and `1.200` are not in doubt.
pub fn whole_number(text: &str) -> Option<u64> {
    let readings = || [parse(text, '.', ','), parse(text, ',', '.')].into_iter().flatten();
    text.parse()
        .ok()
        .or_else(|| readings().filter(|value| value.fract() == 0.0 && *value >= 0.0).map(|value| value as u64).max())
}

fn parse(text: &str, decimal: char, thousands: char) -> Option<f64> {
    // Most numbers are digits around one point.
    if let Some(point) = text.bytes().position(|byte| !byte.is_ascii_digit())
        && let [b'.', fraction @ ..] = &text.as_bytes()[point..]
        && fraction.iter().all(u8::is_ascii_digit)
    {
        if decimal == '.' {
            return text.parse().ok().filter(|value: &f64| value.is_finite());
        } else if fraction.len() != 3 || text.starts_with('0') {
            return None;
        }
    }
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let mut groups =
        whole.strip_prefix(['-', '+']).unwrap_or(whole).split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let (first, digits) = (groups.next()?, |group: &str| group.bytes().all(|byte| byte.is_ascii_digit()));
    let mut plain = format!("{}{first}", if whole.starts_with('-') { "-" } else { "" });
    for group in groups {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0') && digits(first);
        plain += Some(group).filter(|group| leads && group.len() == 3 && digits(group))?;
    }
    if !fraction.is_empty() {
        plain = format!("{plain}.{fraction}");
    }
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
