//! What the user asks of the profile, through the environment or in code.

/// An environment variable with a value that means nothing.
#[derive(Clone, Debug)]
pub struct BadSetting {
    pub variable: &'static str,
    pub value: String,
    /// The right values, such as ``"`off`, `summary`, `launches` or `driver`"``.
    pub expected: &'static str,
}
