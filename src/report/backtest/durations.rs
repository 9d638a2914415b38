//! Durations in a unit that suits the suite.

/// Seconds for a quick suite, and minutes for a slow one.
#[derive(Clone, Copy)]
pub struct Unit {
    is_minutes: bool,
    pub decimals: usize,
}

impl Unit {
    pub fn for_build(seconds: f64) -> Self {
        Self { is_minutes: seconds >= 120.0, decimals: if seconds < 5.0 { 3 } else { 2 } }
    }

    pub fn per_second(self) -> f64 {
        if self.is_minutes { 1.0 / 60.0 } else { 1.0 }
    }

    pub fn choose(self, in_seconds: &'static str, in_minutes: &'static str) -> &'static str {
        if self.is_minutes { in_minutes } else { in_seconds }
    }

    pub fn shown(self, seconds: f64) -> String {
        format!("{:.*} {}", self.decimals, seconds * self.per_second(), self.choose("s", "min"))
    }
}

/// A round time near this one, as `--budget` takes it and in seconds.
pub fn rounded_budget(seconds: f64) -> (String, f64) {
    let (suffix, size) = match seconds {
        600.0.. => ("m", 60.0),
        10.0.. => ("s", 1.0),
        _ => ("ms", 0.001),
    };
    let count = (seconds / size).round().max(1.0);
    (format!("{count}{suffix}"), count * size)
}
