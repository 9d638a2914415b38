//! Classes a message by the phrases in it.

use super::Class;

/// The first class with a phrase wins.
const PHRASES: [(Class, &str); 4] = [
    (Class::Timeout, "timeout|timed out|time limit|deadline|took too long|did not finish|not complete"),
    (
        Class::Environment,
        "connect|socket|bindexception|address already|unknownhost|network|permission|no space|outofmemory|memoryerror|\
         too many open|broken pipe|unavailable|is locked|ioexception|oserror|ssl|unreachable|modulenotfound|classnotfound",
    ),
    (
        Class::Contamination,
        "already|duplicate|unique constraint|fileexists|not empty|not clean|closed|concurrentmodification",
    ),
    (
        Class::Dependency,
        "not found|notfound|no such|nosuch|does not exist|not initialized|not defined|not registered|not configured|\
         keyerror|nonetype|nullpointer|has no attribute|missing",
    ),
];

pub fn by_rules(message: &str) -> Class {
    let message = message.to_lowercase();
    let has = |phrases: &str| phrases.split('|').any(|phrase| message.contains(phrase));
    PHRASES.iter().find(|own| has(own.1)).map_or(Class::Assertion, |own| own.0)
}
