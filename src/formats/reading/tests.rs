//! Limits, encodings and numbers.

use std::io::{Read, Write};
use std::path::Path;

use rand::RngExt;

use super::input::SizeLimited;
use super::*;
use crate::support::scratch::Scratch;

fn tags(path: &Path) -> anyhow::Result<Vec<String>> {
    let (mut xml, root) = XmlReader::open(path)?;
    let mut found = vec![root.name.into()];
    while let Some(step) = xml.next_event()? {
        if let XmlEvent::Open(element) = step {
            let mut line = format!("{}={}|", element.name, element.get("a").unwrap_or_default());
            xml.add_text(&mut line)?;
            found.push(line);
        }
    }
    Ok(found)
}

#[test]
fn entities_and_dtds_are_never_resolved() {
    let folder = Scratch::new();
    let secret = folder.write("secret.txt", "hidden");
    let xml = format!(
        "<!DOCTYPE r [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'><!ENTITY x SYSTEM '{}'>]><r><t a='&b;&lt;&#x41;'>&x;<![CDATA[&lt;]]><!-- <u/> -->&amp;</t></r>",
        secret.display()
    );
    assert_eq!(tags(&folder.write("r.xml", xml)).unwrap(), ["r", "t=&b;<A|&x;&lt;&"]);
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares_and_past_stray_bytes() {
    let folder = Scratch::new();
    let latin = folder.write("l.xml", b"<?xml version='1.0' encoding='ISO-8859-1'?><r><t a='Gr\xf6\xdfe'/></r>");
    assert_eq!(tags(&latin).unwrap()[1], "t=Größe|");
    assert_eq!(tags(&folder.write("s.xml", b"<r>\xff\x1b[0m\0<t a='ok'/></r>")).unwrap()[1], "t=ok|");
}

#[test]
fn skipped_text_may_pass_the_limit_that_a_tag_may_not() {
    let (folder, long) = (Scratch::new(), "x".repeat(limits::ITEM + (1 << 18)));
    assert_eq!(tags(&folder.write("a.xml", format!("<r><![CDATA[{long}]]><t/></r>"))).unwrap().len(), 2);
    let problems = [
        tags(&folder.write("b.xml", format!("<r><t a='{long}'/></r>"))).unwrap_err(),
        lines(&folder.write("c.txt", &long), |_| Ok(())).unwrap_err(),
        CsvReader::open(&folder.write("d.csv", format!("test\n\"{long}")), ["test"]).unwrap().0.advance().unwrap_err(),
        crate::formats::sstubs::pattern_counts(&folder.write("e.json", format!("[{{\"bugType\": \"{long}\"}}]")))
            .unwrap_err(),
    ];
    problems.iter().for_each(|problem| assert!(problem.to_string().contains("over 64 MiB"), "{problem}"));
}

#[test]
fn deep_nesting_and_endless_expansion_are_refused() {
    let folder = Scratch::new();
    assert!(tags(&folder.write("a.xml", "<a>".repeat(100_000))).unwrap_err().to_string().contains("nest over 256"));
    let json = folder.write("a.json", format!("[{{\"fixPatch\": {}", "[".repeat(100_000)));
    assert!(crate::formats::sstubs::pattern_counts(&json).unwrap_err().to_string().contains("nest over 256"));
    let mut endless = SizeLimited { source: std::io::repeat(b' '), left: 3 << 20, most: 3 << 20 };
    assert!(endless.read_to_end(&mut Vec::new()).unwrap_err().to_string().contains("over 3 MiB"));
}

#[test]
fn a_packed_file_reads_like_a_plain_one_unless_it_is_cut() {
    let (folder, text) = (Scratch::new(), (0..50_000).map(|number| format!("{number}\n")).collect::<Vec<_>>().concat());
    let mut gz = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut xz = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    gz.write_all(text.as_bytes()).and_then(|()| xz.write_all(text.as_bytes())).unwrap();
    for packed in [gz.finish().unwrap(), xz.finish().unwrap()] {
        let mut read = String::new();
        Input::open(&folder.write("whole", &packed)).unwrap().read_to_string(&mut read).unwrap();
        assert!(read == text);
        for length in [packed.len() / 2, packed.len() - 3] {
            let problem = lines(&folder.write("cut", &packed[..length]), |_| Ok(())).unwrap_err();
            assert!(format!("{problem:#}").contains("truncated"), "{problem:#}");
        }
    }
}

fn values(texts: &[&str]) -> anyhow::Result<Vec<Option<f64>>> {
    let mut notation = DecimalNotation::default();
    let numbers = texts.iter().map(|text| notation.read(text, || "here".into())).collect::<anyhow::Result<Vec<_>>>()?;
    let value = notation.resolve()?;
    Ok(numbers.into_iter().map(|number| number.map(&value)).collect())
}

#[test]
fn a_files_other_numbers_settle_a_doubtful_one() {
    assert_eq!(values(&["1,234", "0.5", "1.234", "NaN"]).unwrap(), [Some(1234.0), Some(0.5), Some(1.234), None]);
    assert_eq!(values(&["1,234", "0,500", "1.234"]).unwrap(), [Some(1.234), Some(0.5), Some(1234.0)]);
    assert_eq!(values(&["1.234", "7", "1 234", "2.5E-4"]).unwrap(), [1.234, 7.0, 1234.0, 0.00025].map(Some));
    assert!(values(&["1,234", "7"]).unwrap_err().to_string().contains("`1,234` is ambiguous"));
    assert!(["1,23,4", "inf", "1.2.3", "12s", "--1"].iter().all(|text| values(&[text]).is_err()));
}

#[test]
fn a_count_is_whole_in_any_locale() {
    assert_eq!(["1200", "1,200", "1.200", "1 200", "1200.0", "1.2E+03"].map(whole_number), [Some(1200); 6]);
    assert_eq!(["1.5", "-1", "many"].map(whole_number), [None; 3]);
}

#[test]
fn any_number_comes_back_from_any_locale() {
    let rng = &mut crate::support::seed::stream(1, &[]);
    for _ in 0..500 {
        let (millions, thousands, units, cents) =
            (rng.random_range(1..999), rng.random_range(0..999), rng.random_range(0..999), rng.random_range(0..99));
        let expected: f64 = format!("{millions}{thousands:03}{units:03}.{cents:02}").parse().unwrap();
        for (group, mark) in [(",", '.'), (".", ','), ("\u{202f}", ','), ("'", '.'), ("", ',')] {
            assert_eq!(
                values(&[&format!("{millions}{group}{thousands:03}{group}{units:03}{mark}{cents:02}")]).unwrap(),
                [Some(expected)]
            );
        }
    }
}

#[test]
fn a_row_knows_its_line_under_titles_and_empty_lines() {
    for ending in ["\n", "\r\n"] {
        let folder = Scratch::new();
        let file =
            folder.write("a.csv", ["Title", "", "test,text", "a,x", "", "", "b,\"two", "lines\"", "c,y"].join(ending));
        let (mut csv, _) = CsvReader::open(&file, ["test"]).unwrap();
        let lines: Vec<u64> = std::iter::from_fn(|| csv.advance().unwrap().then_some(csv.line)).collect();
        assert_eq!(lines, [4, 7, 9]);
    }
}

#[test]
fn an_xz_dictionary_over_the_limit_is_named_as_such() {
    use std::io::Write;
    let mut writer = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    writer.write_all(b"test").unwrap();
    let mut packed = writer.finish().unwrap();
    // After the stream's header of 12 bytes, the block's names the filter, and ends with its own checksum.
    let end = 12 + 4 * usize::from(packed[12]);
    let size = 12 + packed[12..end].windows(2).position(|pair| pair == [0x21, 1]).unwrap() + 2;
    packed[size] = 36;
    let mut checksum = flate2::Crc::new();
    checksum.update(&packed[12..end]);
    packed[end..end + 4].copy_from_slice(&checksum.sum().to_le_bytes());
    let scratch = crate::support::scratch::Scratch::new();
    let problem = super::lines(&scratch.write("a.xz", packed), |_| Ok(())).unwrap_err();
    assert!(format!("{problem:#}").contains("its xz dictionary is over the limit of 200 MiB"), "{problem:#}");
}
