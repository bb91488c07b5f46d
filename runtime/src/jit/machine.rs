//! What machine code is made for.

use std::fmt;

use super::Release;
use crate::compiler::Target;
use crate::{Error, Result};

/// A processor to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// A GPU, with the CUDA version of the driver that will load the code, if known.
    Cuda {
        sm: Sm,
        driver: Option<Release>,
    },
    Cpu,
    /// The CPU, watched by the checker.
    Check,
}

/// A GPU architecture, such as `sm_90` or `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sm {
    pub number: u32,
    pub suffix: &'static str,
}

impl Machine {
    pub fn driver(self) -> Option<Release> {
        match self {
            Self::Cuda { driver, .. } => driver,
            Self::Cpu | Self::Check => None,
        }
    }

    pub fn is_hopper(self) -> bool {
        matches!(self, Self::Cuda { sm, .. } if sm.number == 90)
    }

    /// What a kernel with tiles is compiled for. Hopper's own instructions need an architecture of their own.
    pub fn for_tiles(self) -> Self {
        match self {
            Self::Cuda { sm, driver }
                if self.is_hopper() && matches!(super::allows_wgmma(), Ok(true)) =>
            {
                let sm = Sm { suffix: "a", ..sm };
                Self::Cuda { sm, driver }
            }
            _ => self,
        }
    }

    /// The flavour of C that its compiler takes.
    pub fn target(self) -> Result<Target> {
        Ok(match self {
            Self::Cuda { .. } => Target::Cuda {
                stamps: super::stamps()?,
            },
            Self::Cpu => Target::Cpu,
            Self::Check => Target::Check,
        })
    }
}

impl Sm {
    /// The number of the oldest architecture that works.
    pub const OLDEST: u32 = 50;

    /// The other architectures whose cubins a GPU of this one runs, best first.
    pub fn substitutes(self) -> impl Iterator<Item = Self> {
        // A Tegra runs only its own code, and no other card runs that.
        let is_tegra = |number| [53, 62, 72, 87, 101, 110].contains(&number);
        let earlier = (self.number / 10 * 10..self.number).rev();
        let earlier = earlier.filter(move |&it| !is_tegra(it) && !is_tegra(self.number));
        let own = ["a", "f"].map(|suffix| Self { suffix, ..self });
        let both = |number| ["", "f"].map(|suffix| Self { number, suffix });
        own.into_iter().chain(earlier.flat_map(both))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let suffix = ["a", "f"]
            .into_iter()
            .find(|s| text.ends_with(s))
            .unwrap_or("");
        text[..text.len() - suffix.len()]
            .strip_prefix("sm_")
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|digits| digits.parse().ok())
            .filter(|&number| number >= Self::OLDEST)
            .map(|number| Self { number, suffix })
            .ok_or_else(|| {
                let expected = format!(
                    "`sm_` and a compute capability of {} or more, such as `sm_80`, `sm_90` or \
                     `sm_90a`",
                    Self::OLDEST
                );
                Error::setting("the architecture", text, &expected)
            })
    }
}

impl fmt::Display for Sm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.number, self.suffix)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cuda { sm, .. } => sm.fmt(f),
            Self::Cpu => f.write_str(std::env::consts::ARCH),
            Self::Check => write!(f, "{}-check", std::env::consts::ARCH),
        }
    }
}
