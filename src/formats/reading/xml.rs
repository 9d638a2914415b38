//! XML as a stream of tags. Entities and DTDs are never resolved.
//!
//! quick-xml parses the tags. The text between them is taken here, because it would hold a whole
//! text in memory, and refuses characters that real reports contain.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use compact_str::CompactString;
use memchr::{memchr, memmem};
use quick_xml::events::{BytesStart, Event};

use super::{Input, limits};
use crate::support::text;

const TRUNCATED: &str = "the file is truncated; let the tool finish, or run it again";

pub struct Element {
    pub name: CompactString,
    /// The attributes' names and values, end to end, and where each lies.
    text: String,
    attributes: Vec<[Range<usize>; 2]>,
}

impl Element {
    pub fn get(&self, key: &str) -> Option<String> {
        self.value(key).map(Cow::into_owned)
    }

    pub fn value(&self, key: &str) -> Option<Cow<'_, str>> {
        let found = self.attributes.iter().find(|[name, _]| self.text.as_bytes()[name.clone()] == *key.as_bytes());
        found.map(|[_, value]| unescape(&self.text[value.clone()]))
    }
}

pub enum XmlEvent {
    Open(Element),
    Close(CompactString),
}

pub struct XmlReader {
    reader: quick_xml::Reader<Input>,
    buffer: Vec<u8>,
    depth: usize,
    /// An element written as `<a/>`, which is closed by the next event.
    empty: Option<CompactString>,
}

impl XmlReader {
    /// Gives the root element too.
    pub fn open(path: &Path) -> Result<(Self, Element)> {
        let mut xml = Self {
            reader: quick_xml::Reader::from_reader(Input::open(path)?),
            buffer: Vec::new(),
            depth: 0,
            empty: None,
        };
        match xml.next_event()? {
            Some(XmlEvent::Open(root)) => Ok((xml, root)),
            _ => Err(xml.problem("it is empty or is not XML; give the tool's own report")),
        }
    }

    pub fn open_as(path: &Path, root: &str, what: &str) -> Result<Self> {
        let (xml, found) = Self::open(path)?;
        ensure!(found.name == root, xml.wrong_root(&found, what));
        Ok(xml)
    }

    pub fn wrong_root(&self, root: &Element, what: &str) -> anyhow::Error {
        self.problem(format!(
            "it starts with <{}>, so it is not {what}; `firstfail inspect` tells its format",
            root.name
        ))
    }

    /// `None` at the end of a whole document.
    pub fn next_event(&mut self) -> Result<Option<XmlEvent>> {
        if let Some(name) = self.empty.take() {
            return Ok(Some(XmlEvent::Close(name)));
        }
        loop {
            self.pass_text(None)?;
            self.buffer.clear();
            self.reader.get_mut().begin_item();
            let read = self.reader.read_event_into(&mut self.buffer).and_then(|event| {
                Ok(match event {
                    Event::Start(tag) => Some((1, Some(XmlEvent::Open(element(&tag)?)))),
                    Event::Empty(tag) => Some((0, Some(XmlEvent::Open(element(&tag)?)))),
                    Event::End(tag) => Some((-1, Some(XmlEvent::Close(tag.local_name().into_inner().into())))),
                    Event::Eof => Some((0, None)),
                    _ => None,
                })
            });
            let Some((deeper, event)) = read.map_err(|problem| self.malformed(&problem))? else { continue };
            self.depth = self.depth.saturating_add_signed(deeper);
            ensure!(
                self.depth <= limits::NESTING,
                self.problem(format!("elements nest over {} deep; flatten them", limits::NESTING))
            );
            match &event {
                Some(XmlEvent::Open(element)) if deeper == 0 => self.empty = Some(element.name.clone()),
                None => ensure!(self.depth == 0, self.problem(TRUNCATED)),
                _ => {}
            }
            return Ok(event);
        }
    }

    /// Appends the text at the start of the element just opened, trimmed.
    pub fn add_text(&mut self, to: &mut String) -> Result<()> {
        let start = to.len();
        if self.empty.is_none() {
            self.pass_text(Some(to))?;
        }
        to.truncate(start + to[start..].trim_end().len());
        to.drain(start..to.len() - to[start..].trim_start().len());
        Ok(())
    }

    /// Offers `take` the name and trimmed text of the next element, if it is no more than `<name>text</name>`, and
    /// passes it if that accepts. It is a short cut, which may decline any element.
    #[inline(always)]
    pub fn take_leaf(&mut self, take: impl FnOnce(&[u8], &str) -> bool) -> bool {
        let input = self.reader.get_mut();
        let next = input.buffered();
        let leaf = || {
            let tag = next.trim_ascii_start().strip_prefix(b"<")?;
            let (name, rest) = tag.split_at(tag.iter().position(|byte| !byte.is_ascii_alphabetic())?);
            let content = rest.strip_prefix(b">").filter(|_| !name.is_empty())?;
            let (text, rest) = content.split_at(memchr(b'<', content)?);
            let rest = rest.strip_prefix(b"</")?.strip_prefix(name)?.strip_prefix(b">")?;
            take(name, unescape(&text::lossy(text)).trim()).then_some(next.len() - rest.len())
        };
        self.empty.is_none().then(leaf).flatten().map(|length| input.consume(length)).is_some()
    }

    /// Goes to the next tag.
    #[inline(always)]
    fn pass_text(&mut self, kept: Option<&mut String>) -> Result<()> {
        let input = self.reader.get_mut();
        let next = input.buffered();
        // Most texts are read whole already, and have no CDATA or comment.
        let end = if next.starts_with(b"<") { Some(0) } else { memchr(b'<', next) };
        let Some(end) = end.filter(|&end| next.get(end + 1).is_some_and(|&byte| byte != b'!')) else {
            return self.pass_pieces(kept);
        };
        kept.into_iter().for_each(|kept| kept.push_str(&unescape(&text::lossy(&next[..end]))));
        input.consume(end);
        Ok(())
    }

    fn pass_pieces(&mut self, mut kept: Option<&mut String>) -> Result<()> {
        let (input, bytes) = (self.reader.get_mut(), &mut self.buffer);
        let mut pass = || loop {
            take_until(input, b"<", kept.is_some(), bytes)?;
            kept.iter_mut().for_each(|kept| kept.push_str(&unescape(&text::lossy(bytes))));
            let (opening, closing, keep) = match input.peek(9)? {
                next if next.starts_with(b"<![CDATA[") => (9, b"]]>", kept.is_some()),
                next if next.starts_with(b"<!--") => (4, b"-->", false),
                _ => return Ok(()),
            };
            input.consume(opening);
            take_until(input, closing, keep, bytes)?;
            kept.iter_mut().for_each(|kept| kept.push_str(&text::lossy(bytes)));
            let closed = input.peek(3)?.len().min(3);
            input.consume(closed);
        };
        pass().map_err(|problem: std::io::Error| self.problem(problem))
    }

    fn malformed(&mut self, problem: &quick_xml::Error) -> anyhow::Error {
        match problem {
            quick_xml::Error::Io(problem) => self.problem(problem),
            quick_xml::Error::Syntax(_) if self.reader.get_mut().peek(1).is_ok_and(<[u8]>::is_empty) => {
                self.problem(TRUNCATED)
            }
            _ => self.problem(format!("{problem}; mend the XML, or run the tool again")),
        }
    }

    pub fn number(&self, text: &str, what: &str) -> Result<u32> {
        text.trim().parse().ok().with_context(|| format!("{}: {what} is `{text}`; give a whole number", self.place()))
    }

    pub fn place(&self) -> String {
        self.reader.get_ref().place()
    }

    pub fn problem(&self, problem: impl std::fmt::Display) -> anyhow::Error {
        self.reader.get_ref().problem(problem)
    }
}

fn element(tag: &BytesStart) -> quick_xml::Result<Element> {
    let (name, mut text, mut attributes) = (tag.local_name().into_inner().into(), String::new(), Vec::new());
    if tag.attributes_raw().is_empty() {
        return Ok(Element { name, text, attributes });
    }
    // Checking for repeated names takes quadratic time.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute?;
        text.reserve(if text.is_empty() { tag.len() } else { 0 });
        attributes.push([attribute.key.0, &attribute.value].map(|part| {
            text.push_str(part);
            text.len() - part.len()..text.len()
        }));
    }
    Ok(Element { name, text, attributes })
}

/// Stops before `end`, or at the end of the file.
#[inline(always)]
fn take_until(input: &mut Input, end: &[u8], keep: bool, kept: &mut Vec<u8>) -> std::io::Result<()> {
    kept.clear();
    loop {
        if !keep {
            input.begin_item();
        }
        input.fill_buf()?;
        let next = input.peek(end.len())?;
        let found = match *end {
            _ if next.len() < end.len() => Some(next.len()),
            _ if next.starts_with(end) => Some(0),
            [only] => memchr(only, next),
            _ => memmem::find(next, end),
        };
        let count = found.unwrap_or_else(|| next.len() + 1 - end.len());
        if keep {
            kept.extend_from_slice(&next[..count]);
        }
        input.consume(count);
        if found.is_some() {
            return Ok(());
        }
    }
}

/// An entity that XML does not predefine stays as it is written.
fn unescape(raw: &str) -> Cow<'_, str> {
    if memchr(b'&', raw.as_bytes()).is_none() {
        return raw.into();
    }
    let mut parts = raw.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let resolved = part.split_once(';').and_then(|(name, rest)| {
            let code = match name.strip_prefix('#') {
                Some(number) => {
                    number.strip_prefix('x').map_or(number.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?
                }
                None => quick_xml::escape::resolve_xml_entity(name)?.chars().next()?.into(),
            };
            Some((char::from_u32(code).filter(|&c| c != '\0').unwrap_or(char::REPLACEMENT_CHARACTER), rest))
        });
        let (first, rest) = resolved.unwrap_or(('&', part));
        text.push(first);
        text += rest;
    }
    text.into()
}
