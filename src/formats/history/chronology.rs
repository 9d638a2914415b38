//! The order in time of a history's builds. The order of a file's rows tells nothing: exports list the newest first.

use itertools::{Itertools, iproduct};
use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::Offset;

use crate::formats::reading::whole_number;

/// Each with a year of four digits or of two.
const DATES: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%b %d, %Y",
    "%b %d %Y",
];
const TIMES: [&str; 6] = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S UTC", " %I:%M %p", " %I:%M:%S %p"];
/// Early in 1973 as seconds, and no build's duration.
const LEAST_EPOCH: f64 = 1e8;

/// The builds' positions from the oldest to the newest. A counter of builds tells best, then the timestamps, and then
/// any other number or date in the names: a hotfix's version or a pull request's number can be behind the times.
pub fn order(names: &[&str], timestamps: &[Option<&str>]) -> Option<Vec<usize>> {
    let counter = |name: &&str| {
        let name = name.to_lowercase();
        whole_number(name.trim_start_matches("build").trim_start_matches(['#', '-', '_', ' ']))
    };
    let by_timestamps = || {
        let texts: Vec<&str> = timestamps.iter().copied().collect::<Option<_>>()?;
        let epoch =
            |text: &&str| text.parse::<f64>().ok().filter(|&time| time >= LEAST_EPOCH).map(|time| (time * 1e3) as u64);
        agreed(&as_dates(&texts)).or_else(|| ascending(texts.iter().map(epoch)))
    };
    let by_names = || match as_dates(names) {
        readings if readings.is_empty() => as_numbers(names),
        readings => agreed(&readings),
    };
    let only = (names.len() == 1).then(|| vec![0]);
    only.or_else(|| ascending(names.iter().map(counter))).or_else(by_timestamps).or_else(by_names)
}

/// `None` unless every build has a key of its own.
fn ascending<Key: Ord>(keys: impl Iterator<Item = Option<Key>>) -> Option<Vec<usize>> {
    let keys: Vec<Key> = keys.collect::<Option<_>>()?;
    let order = (0..keys.len()).sorted_by_key(|&at| &keys[at]).collect_vec();
    order.iter().tuple_windows().all(|(&a, &b)| keys[a] != keys[b]).then_some(order)
}

/// `3/4/2026` is a day in March or in April, which matters only if the order differs.
fn agreed<Time: Ord>(readings: &[Vec<Time>]) -> Option<Vec<usize>> {
    readings.iter().map(|times| ascending(times.iter().map(Some))).all_equal_value().ok()?
}

/// One reading for each format that fits them all.
fn as_dates(texts: &[&str]) -> Vec<Vec<Timestamp>> {
    let of_iso = |text: &&str| {
        let has_separators = text.as_bytes().get(4) == Some(&b'-');
        text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse()?)).ok().filter(|_| has_separators)
    };
    if let Some(times) = texts.iter().map(of_iso).collect() {
        return vec![times];
    }
    let formats = iproduct!(DATES, ["%Y", "%y"], TIMES).map(|(date, year, time)| date.replace("%Y", year) + time);
    formats.filter_map(|format| texts.iter().map(|text| as_date(text, &format)).collect()).collect()
}

fn as_date(text: &str, format: &str) -> Option<Timestamp> {
    let time = strtime::parse(format, text).and_then(|parsed| parsed.to_datetime()).ok()?;
    // `1.2.13` is a version.
    let may_be_version = format.contains(".%y") && text.split(' ').next()?.len() < 8;
    Offset::UTC.to_timestamp(time).ok().filter(|_| time.year() >= 1970 && !may_be_version)
}

/// Names with one prefix and then numbers, such as `#12`, `build-12`, `12.0`, `v1.10.2` or `12-f3a9c1`.
fn as_numbers(names: &[&str]) -> Option<Vec<usize>> {
    let is_commit = |name: &&str| name.len() >= 6 && name.chars().all(|c| c.is_ascii_hexdigit());
    let has_month = |name: &&str| name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_month);
    if names.iter().any(has_month)
        || (names.iter().all(is_commit) && names.iter().any(|name| name.contains(char::is_alphabetic)))
    {
        return None;
    }
    let parts: Vec<(&str, &str)> = names
        .iter()
        .map(|name| Some(name.split_at(name.find(|c: char| c.is_ascii_digit())?)))
        .collect::<Option<_>>()?;
    let mut prefixes = parts.iter().map(|(prefix, _)| prefix.to_lowercase().replace(|c: char| !c.is_alphabetic(), ""));
    prefixes.all_equal_value().ok()?;
    if let Some(dates) =
        Some(as_dates(&parts.iter().map(|&(_, rest)| rest).collect_vec())).filter(|own| !own.is_empty())
    {
        return agreed(&dates);
    }
    let numbers = |&(_, rest): &(&str, &str)| {
        // `T` and `Z` as in `20260301T1200Z`.
        let pieces = rest.split(|c: char| !c.is_alphanumeric() || c == 'T' || c == 'Z');
        Some(pieces.map_while(|piece| piece.parse::<u128>().ok()).collect_vec()).filter(|own| !own.is_empty())
    };
    let numbers: Vec<Vec<u128>> = parts.iter().map(numbers).collect::<Option<_>>()?;
    if !numbers.iter().all(|own| matches!(own[..], [1..=31, 1..=31, 1970..=2200, ..])) {
        return ascending(numbers.into_iter().map(Some));
    }
    // Dates with the year last, in a format that is not listed.
    let reading = |[month, day]: [usize; 2]| {
        let time = |own: &Vec<u128>| (own[month] <= 12).then(|| [&[own[2], own[month], own[day]], &own[3..]].concat());
        numbers.iter().map(time).collect::<Option<Vec<_>>>()
    };
    agreed(&[[0, 1], [1, 0]].into_iter().filter_map(reading).collect_vec())
}

fn is_month(word: &str) -> bool {
    ["%b", "%B"].iter().any(|format| strtime::parse(format, word).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// They are given newest first.
    fn is_sorted_out(names: [&str; 3], timestamps: [Option<&str>; 3]) -> bool {
        order(&names, &timestamps).inspect(|found| assert_eq!(*found, [2, 1, 0], "{names:?}")).is_some()
    }

    #[test]
    fn numbers_and_dates_in_names_tell_the_order() {
        for names in [
            ["12", "10", "9"],
            ["#12", "#10", "9"],
            ["build-12", "Build 10", "build-9"],
            ["12.0", "10.0", "9.0"],
            ["v1.10.1", "v1.2.13", "v1.2.9"],
            ["1.10.10", "1.2.13", "1.2.12"],
            ["12-0b77de", "10-9c0ffe", "9-f3a9c1"],
            ["2026-03-10", "2026-03-09", "2025-12-31"],
            ["2026-03-01T09:00:00Z", "2026-03-01T10:00:00+02:00", "2026-03-01T07:00:00Z"],
            ["nightly-20260301T1200Z", "nightly-20260301T0900Z", "nightly-20251231T2300Z"],
            ["01.04.2026", "30.03.2026", "31.12.2025"],
            ["ci 01.04.2026", "ci 30.03.2026", "ci 31.12.2025"],
            ["ci_01_01_2026", "ci_31_12_2025", "ci_30_11_2025"],
            ["01/01/2026 09:00 CET", "31/12/2025 14:30 CET", "31/12/2025 09:30 CET"],
            ["4/1/26", "3/30/26", "12/31/25"],
            ["3/1/2026 1:00 PM", "3/1/2026 11:00 AM", "3/1/2026 12:30 AM"],
            ["01-Apr-26", "30-Mar-26", "31-Dec-25"],
        ] {
            assert!(is_sorted_out(names, [None; 3]), "{names:?}");
        }
    }

    #[test]
    fn other_names_need_timestamps() {
        let iso = ["2026-03-03T10:00:00", "2026-03-02 10:00:00", "2026-03-01T10:00:00"].map(Some);
        for names in [
            ["f3a9c1", "0b77de", "9c0ffe"],
            ["pr-7", "main-12", "main-9"],
            ["1/4/2026", "2/3/2026", "3/2/2026"],
            ["1 March, evening", "3 February, noon", "2 January, noon"],
            ["wednesday", "tuesday", "monday"],
        ] {
            assert!(!is_sorted_out(names, [None; 3]) && is_sorted_out(names, iso), "{names:?}");
        }
        assert!(is_sorted_out(["v1.9.5", "v1.10.0", "v1.9.4"], iso));
        assert!(is_sorted_out(["12", "11", "10"], [iso[1], iso[0], iso[2]]), "build 11 was run again");
        let names = ["c", "b", "a"];
        assert!(is_sorted_out(names, ["1772359300", "1772359200.5", "1772359200"].map(Some)));
        assert!(!is_sorted_out(names, ["3.5", "2", "1"].map(Some)), "these are durations");
        assert!(!is_sorted_out(names, [iso[0], iso[0], iso[2]]) && !is_sorted_out(names, [iso[0], None, iso[2]]));
    }
}
