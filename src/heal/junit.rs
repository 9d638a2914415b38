//! The results as JUnit XML. A healed test passes with a `flakyFailure`, as in Surefire's reports.

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::BytesText;

use super::results::{Entry, Results};
use crate::support::text;

type Xml = Writer<Vec<u8>>;

pub fn report(results: &Results, is_strict: bool) -> Result<String> {
    let failures = results.count("failed") + if is_strict { results.count("healed") } else { 0 };
    let errors = results.problem.iter().len();
    let counts = [
        ("tests", results.tests.len() + errors),
        ("failures", failures),
        ("errors", errors),
        ("skipped", results.count("skipped")),
    ];
    let counts = counts.map(|(name, count)| (name, count.to_string()));
    let mut xml = Writer::new_with_indent(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_vec(), ' ', 2);
    let suite = xml.create_element("testsuite").with_attribute(("name", "firstfail heal"));
    suite.with_attributes(counts.iter().map(|own| (own.0, own.1.as_str()))).write_inner_content(|xml| {
        results.tests.iter().try_for_each(|test| case(xml, test, is_strict))?;
        if let Some(problem) = &results.problem {
            let whole =
                xml.create_element("testcase").with_attributes([("classname", "firstfail"), ("name", "the run")]);
            whole.write_inner_content(|xml| trouble(xml, "error", problem, ""))?;
        }
        Ok(())
    })?;
    Ok(text::lossy(&xml.into_inner()).into_owned() + "\n")
}

fn case(xml: &mut Xml, test: &Entry, is_strict: bool) -> std::io::Result<()> {
    let (id, seconds) = (text::legal_in_xml(&test.id), format!("{:.3}", test.seconds));
    let function = id.split('[').next().unwrap_or(&id);
    let (class, name) =
        function.rfind([':', '#']).map_or((&id[..], &id[..]), |at| (id[..at].trim_end_matches(':'), &id[at + 1..]));
    let element =
        xml.create_element("testcase").with_attributes([("classname", class), ("name", name), ("time", &seconds)]);
    let Some(failure) = &test.failure else {
        return match test.result {
            "skipped" => element.write_inner_content(|xml| xml.create_element("skipped").write_empty().map(drop)),
            _ => element.write_empty(),
        }
        .map(drop);
    };
    let tags = if test.result == "healed" && !is_strict { ["flakyFailure"; 2] } else { ["failure", "rerunFailure"] };
    let inner = |xml: &mut Xml| {
        trouble(xml, tags[0], &failure.message, &failure.log)?;
        let mut again = failure.attempts.iter().filter(|own| own.result == "failed");
        again.try_for_each(|own| trouble(xml, tags[1], &own.message, &own.log))?;
        xml.create_element("system-out")
            .write_text_content(BytesText::new(&text::legal_in_xml(&test.account().join("\n"))))
            .map(drop)
    };
    element.write_inner_content(inner).map(drop)
}

fn trouble(xml: &mut Xml, tag: &str, message: &str, log: &str) -> std::io::Result<()> {
    let (element, log) = (
        xml.create_element(tag).with_attribute(("message", text::legal_in_xml(message).as_str())),
        text::legal_in_xml(log),
    );
    match tag {
        "failure" | "error" => element.write_text_content(BytesText::new(&log)),
        _ => element.write_inner_content(|xml| {
            xml.create_element("stackTrace").write_text_content(BytesText::new(&log)).map(drop)
        }),
    }
    .map(drop)
}
