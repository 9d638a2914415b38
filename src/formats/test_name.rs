//! One spelling, `package.Class#method[invocation]`, for the many that tools give a test's name.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::support::text;

/// A name of no known shape stays as it is. The result is always one line.
pub fn canonical(raw: &str) -> String {
    let raw = &*text::composed(raw.trim());
    let spellings = [unique_id, with_class_in_parentheses, doubled_class, separated, bracketed];
    let name = spellings.iter().find_map(|read| read(raw)).unwrap_or_else(|| raw.into());
    name.replace(char::is_control, " ").trim().into()
}

/// The name's words, which survive even a tool that turns every mark into `_`.
pub fn words(name: &str) -> Vec<String> {
    let name = canonical(name).replace(".py::", "::");
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
}

pub fn is_class(text: &str) -> bool {
    text.split('.').all(is_identifier)
        && text.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase))
}

/// JUnit 5: `Class.[engine:junit-jupiter]/[class:Class]/[method:name()]`.
fn unique_id(raw: &str) -> Option<String> {
    let (mut class, mut method) = (String::new(), String::new());
    for segment in raw[raw.find("[engine:")? + 1..].strip_suffix(']')?.split("]/[") {
        let (kind, value) = segment.split_once(':')?;
        let value = percent_decode_str(value).decode_utf8_lossy();
        match kind {
            "engine" | "suite" => {}
            "class" | "runner" | "spec" => class = value.into(),
            "nested-class" => class = format!("{class}${value}"),
            "method" | "test-template" | "test-factory" => method.insert_str(0, value.split('(').next()?),
            // The vintage engine holds JUnit 4's own name.
            "test" if value.ends_with(')') => {
                (class, method) =
                    with_class_in_parentheses(&value)?.split_once('#').map(|(a, b)| (a.into(), b.into()))?
            }
            _ => method += &format!("[{}]", value.trim_start_matches('#')),
        }
    }
    (!class.is_empty()).then(|| if method.is_empty() { class } else { format!("{class}#{method}") })
}

/// JUnit 4: `name(Class)`, which PIT puts behind the class or suite that ran it.
fn with_class_in_parentheses(raw: &str) -> Option<String> {
    let (head, class) = raw.strip_suffix(')')?.rsplit_once('(')?;
    let path = head.split('[').next()?;
    let start = path.rfind('.').map_or(0, |dot| dot + 1);
    let is_type_of_parameter =
        class.starts_with("java.") || (start > 0 && !class.contains('.') && !head.starts_with(class));
    (is_class(class) && !is_type_of_parameter && path.split('.').all(is_identifier))
        .then(|| format!("{class}#{}", &head[start..]))
}

/// PIT's name for a class that runs as a whole.
fn doubled_class(raw: &str) -> Option<String> {
    let (class, again) = raw.split_at_checked(raw.len() / 2)?;
    (again.strip_prefix('.') == Some(class) && is_class(class)).then(|| class.into())
}

/// `Class#name` and `Class::name`, less the parameter types that Surefire and Gradle add.
fn separated(raw: &str) -> Option<String> {
    let (class, name) = raw.split_at(raw.find(['#', ':'])?);
    let name = name.strip_prefix('#').or_else(|| name.strip_prefix("::")).filter(|_| is_class(class))?;
    let bare = name.splitn(3, ['(', ')', '{', '}']).collect_tuple().and_then(|(method, _, rest)| {
        (is_identifier(method) && (rest.is_empty() || rest.starts_with('['))).then(|| format!("{method}{rest}"))
    });
    Some(format!("{class}#{}", bare.as_deref().unwrap_or(name)))
}

/// Major: `Class[name]`.
fn bracketed(raw: &str) -> Option<String> {
    let (class, name) = raw.strip_suffix(']')?.split_once('[')?;
    (is_class(class) && is_identifier(name.split('[').next()?)).then(|| format!("{class}#{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_means_the_same_test() {
        for raw in [
            "a.FooTest.bar[2](a.FooTest)",
            "a.AllTests.bar[2](a.FooTest)",
            "bar[2](a.FooTest)",
            "a.FooTest::bar[2]",
            "a.FooTest[bar[2]]",
            "a.FooTest#bar(int, String)[2]",
            "a.FooTest#bar{int}[2]",
            "a.FooTest.[engine:junit-jupiter]/[class:a.FooTest]/[test-template:bar(%5BI)]/[test-template-invocation:#2]",
            "a.FooTest.[engine:junit-vintage]/[runner:a.FooTest]/[test:%5B2%5D]/[test:bar%5B2%5D(a.FooTest)]",
        ] {
            assert_eq!(canonical(raw), "a.FooTest#bar[2]", "{raw}");
        }
        assert_eq!(canonical("a.FooTest.a.FooTest"), "a.FooTest");
        assert_eq!(words("tests/test_a.py::TestB::test_c"), words("tests.test_a.TestB#test_c"));
    }

    #[test]
    fn other_names_stay_as_they_are() {
        for raw in ["cart adds (twice)", "test_a[1]", "mod::adds", "Größe", "=SUM(A1:A2)", "a.FooTest.bar(String)"] {
            assert_eq!(canonical(raw), raw);
        }
    }
}
