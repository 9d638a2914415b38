//! The failing tests in the console output of Maven's Surefire 2, which Bugs.jar keeps for each bug.

use itertools::Itertools;

/// Each as `class#method`, or as a class that failed as a whole. A class may lack its package.
pub fn failing_tests(log: &str) -> Vec<String> {
    let (mut in_full, mut summarized, mut in_summary) = (Vec::new(), Vec::new(), false);
    for line in log.lines() {
        let after_heading = ["Failed tests:", "Tests in error:"].iter().find_map(|heading| line.strip_prefix(heading));
        in_summary = after_heading.is_some() || in_summary && !line.starts_with("Tests run:");
        if line.contains("Time elapsed:") && line.contains("<<< ") && !line.starts_with("Tests run:") {
            in_full.extend(line.split("Time elapsed:").next().and_then(test_name));
        } else if in_summary {
            // A message may run over several lines; only an entry is indented by exactly two spaces.
            summarized.extend(after_heading.unwrap_or(line).strip_prefix("  ").and_then(|entry| {
                let entry = if after_heading.is_some() { entry.trim_start() } else { entry };
                test_name(entry)
            }));
        }
    }
    // The summary shortens names, so it serves only where the log has nothing else.
    (if in_full.is_empty() { summarized } else { in_full }).into_iter().unique().collect()
}

/// From `method(p.Class)`, `Class.method:12`, `Class>Base.method:12` or `p.Class`, each with anything after it.
fn test_name(entry: &str) -> Option<String> {
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    let is_class =
        |text: &str| is_name(text) && text.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    let (method, rest) = entry.split_at(entry.find(['[', '(']).unwrap_or(0));
    // The case of a parameterized test comes between the two, and may hold any text.
    let mut bracketed = rest.split('(').filter_map(|part| part.split_once(')').map(|(inside, _)| inside));
    if is_name(method)
        && !method.contains('.')
        && let Some(class) = bracketed.find(|text| is_class(text))
    {
        return Some(format!("{class}#{method}"));
    }
    let word = entry.split([' ', ':', '[']).next()?;
    if is_class(word) {
        return (word.contains('.') && word.contains("Test")).then(|| word.into());
    }
    let (classes, method) = word.rsplit_once('.')?;
    let class = classes.split('>').next()?;
    (is_class(class) && is_name(method)).then(|| format!("{class}#{method}"))
}

#[cfg(test)]
mod tests {
    use super::failing_tests;

    #[test]
    fn reads_each_form_of_the_summary() {
        let log = "Failed tests:   first(p.ATest): expected:<1> but was: (2)\n  second[0: x](p.ATest)\nmore.Words\n    Deep.er\n\n\
                   Tests in error: \n  BTest>Base.third:12->check:3 » NullPointer\n  p.CTest: no set-up\n\n\
                   Tests run: 9, Failures: 2\n  Later.line\n";
        assert_eq!(failing_tests(log), ["p.ATest#first", "p.ATest#second", "BTest#third", "p.CTest"]);
    }

    #[test]
    fn full_names_are_preferred() {
        let log = "Tests run: 2, Failures: 1, Time elapsed: 0.6 sec <<< FAILURE! - in p.ATest\n\
                   first(p.ATest)  Time elapsed: 0.1 sec  <<< FAILURE!\nFailed tests: \n  ATest.first:3 wrong\n";
        assert_eq!(failing_tests(log), ["p.ATest#first"]);
    }
}
