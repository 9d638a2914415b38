//! What a command gives back.

/// What a command prints, and whether its check passed.
pub struct CommandOutcome {
    pub text: String,
    pub passed: bool,
}

impl CommandOutcome {
    /// Of a command that checks nothing.
    pub fn done(text: String) -> Self {
        Self { text, passed: true }
    }
}
