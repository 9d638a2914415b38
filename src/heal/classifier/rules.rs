//! Classifies a message by the phrases in it.

use super::class::FailureClass;

/// The first class with a phrase in the message wins.
const PHRASES: [(FailureClass, &str); 4] = [
    (FailureClass::Timeout, "timeout|timed out|time limit|deadline|took too long|did not finish|not complete"),
    (
        FailureClass::Environment,
        "connect|socket|bindexception|address already|unknownhost|network|permission|no space|outofmemory|memoryerror|\
         too many open|broken pipe|unavailable|is locked|ioexception|oserror|ssl|unreachable|modulenotfound|classnotfound",
    ),
    (
        FailureClass::Contamination,
        "already|duplicate|unique constraint|fileexists|not empty|not clean|closed|concurrentmodification",
    ),
    (
        FailureClass::Dependency,
        "not found|notfound|no such|nosuch|does not exist|not initialized|not defined|not registered|not configured|\
         keyerror|nonetype|nullpointer|has no attribute|missing",
    ),
];

pub fn classify_by_rules(message: &str) -> FailureClass {
    let message = message.to_lowercase();
    let has_any = |phrases: &str| phrases.split('|').any(|phrase| message.contains(phrase));
    PHRASES.iter().find(|(_, phrases)| has_any(phrases)).map_or(FailureClass::Assertion, |&(class, _)| class)
}
