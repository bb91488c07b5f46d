//! The kinds of time that the account tells apart.

/// A kind of time, with one colour in every timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    StartUp,
    Compile,
    Allocation,
    Copy,
    Wait,
    Launch,
    Kernel,
    /// The program's own code, ranges and marks.
    User,
    /// A call into the driver, inside one of the others.
    Call,
    Fault,
    Trace,
}

impl Category {
    /// Names and `0xRRGGBB` colours, in the order of the variants.
    pub const ALL: [(&str, u32); 11] = [
        ("start-up", 0x8a6fb8),
        ("compile", 0xd9822b),
        ("allocation", 0xa8845c),
        ("copy", 0x2f8fcf),
        ("wait", 0x8d96a0),
        ("launch", 0xc9527a),
        ("kernel", 0x2f9e62),
        ("user", 0x4c6a92),
        ("driver call", 0x667078),
        ("fault", 0xd62f2f),
        ("trace", 0x9a9433),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub fn colour(self) -> u32 {
        Self::ALL[self as usize].1
    }
}
