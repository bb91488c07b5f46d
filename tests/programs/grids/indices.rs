//! Index expressions, and tests of them.

use kernscope_suite::Random;

use super::{Index, Kind, ROOM, Writer, index};

/// The `most` of a value that may have wrapped.
pub const WILD: u32 = u32::MAX;

/// A program keeps to three sizes, so that its tests, indices and lengths often bear on each other.
pub fn extents(random: &mut Random) -> [(&'static str, u32); 3] {
    let len = random.pick(&["x.len()", "out.len()"]);
    let grid = random.pick(&[("block_dim().x", 16), ("block_dim().x", 16), ("n", 8)]);
    let others = [("n", 8), ("m", 8), ("v", 8), ("w", 8), ("sizes.len()", 64)];
    [(len, ROOM + 100), grid, random.pick(&others)]
}

impl Writer {
    pub(super) fn value(&mut self, depth: usize) -> Index {
        if depth == 0 || self.random.one_in(5) {
            return self.leaf();
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.one_in(3) {
            true => self.idiom(a, b),
            false => self.arithmetic(a, b),
        }
    }

    pub(super) fn arithmetic(&mut self, a: Index, b: Index) -> Index {
        let (sum, least) = (a.most.saturating_add(b.most), a.most.min(b.most));
        let (product, k) = (
            a.most.saturating_mul(b.most),
            1 + self.random.below(4) as u32,
        );
        let (text, most) = match self.random.below(21) {
            0..=4 => (format!("({a} + {b})"), sum),
            5 => (format!("({a} - {b})"), WILD),
            6..=8 => (format!("({a} * {b})"), product),
            9 => (format!("({a} / {})", self.divisor(&b)), a.most),
            10 => (format!("({a} % {})", self.divisor(&b)), least),
            11 => (format!("({a} & {b})"), least),
            12 => (format!("({a} {} {b})", self.random.pick(&["^", "|"])), sum),
            13 => (format!("({a} << {k})"), a.most.saturating_mul(1 << k)),
            14 => (format!("({a} >> {k})"), a.most / (1 << k)),
            15 => (format!("{a}.min({b})"), least),
            16 => (format!("{a}.max({b})"), a.most.max(b.most)),
            17 => (format!("{a}.saturating_sub({b})"), a.most),
            18 => (format!("{a}.div_ceil({})", self.divisor(&b)), a.most),
            19 => (format!("{a}.abs_diff({b})"), a.most.max(b.most)),
            _ => match self.random.below(3) {
                0 => (format!("({a} << {})", 26 + k), WILD),
                1 => (format!("({a} << {b})"), WILD),
                _ => (format!("({a} >> {b})"), a.most),
            },
        };
        index(text, most)
    }

    fn divisor(&mut self, b: &Index) -> String {
        match self.random.below(8) {
            0 => b.text.clone(),
            1..=2 => self.random.pick(&["n", "m", "w", "block_dim().x"]).into(),
            3..=4 => format!("{b}.max(1)"),
            _ => format!("({b} + 1)"),
        }
    }

    /// The ways in which programmers reach a neighbour, or an element of a matrix.
    fn idiom(&mut self, a: Index, b: Index) -> Index {
        let (k, by) = (
            1 + self.random.below(3),
            self.random.pick(&["-1", "1", "-2", "a"]),
        );
        let (len, signed) = (
            self.extent(),
            self.random.pick(&["i32", "i32", "isize", "i16"]),
        );
        let (moved, within) = (format!("({a} as {signed} + {by} as {signed})"), len.most);
        let in_matrix = a.most.saturating_mul(8).saturating_add(b.most);
        let (text, most) = match self.random.below(19) {
            0 => (format!("({a} + {k}).min({len} - 1)"), within),
            1 => (format!("(({a} + {len} - {k}) % {len})"), within),
            2 => (format!("(({a} + {k}) % {len})"), within),
            3 => (format!("{a}.clamp({k}, {b}.max({k}))"), b.most),
            4 => {
                let last = format!("({len} as {signed} - 1).max(0)");
                (format!("({moved}.clamp(0, {last}) as usize)"), within)
            }
            5 => (
                format!("({moved}.rem_euclid({len} as {signed}) as usize)"),
                within,
            ),
            6 => (format!("({moved} as usize)"), WILD),
            7 => {
                let ty = self
                    .random
                    .pick(&["u32", "u32", "i32", "i32", "u8", "u16", "i64"]);
                let op = self.random.pick(&["+", "*", "^"]);
                let most = a.most.saturating_add(1).saturating_mul(b.most.max(2));
                (format!("(({a} as {ty} {op} {b} as {ty}) as usize)"), most)
            }
            8 => (
                format!("(if {a} >= {k} {{ {a} - {k} }} else {{ {len} - 1 }})"),
                a.most.max(within),
            ),
            9 => (
                format!("(if {} {{ {a} }} else {{ {b} }})", self.test(0)),
                a.most.max(b.most),
            ),
            10 => (
                format!("{}.unwrap_or({b})", self.option(&a)),
                a.most.max(b.most),
            ),
            11 => (
                format!("flat({a}, {b}, {})", self.random.pick(&["n", "w"])),
                in_matrix,
            ),
            12 => (format!("sizes.at({a}, {b})"), in_matrix),
            13 => (
                format!(
                    "({a} & {})",
                    self.random.pick(&["!1", "7", "31", "(v - 1)"])
                ),
                a.most,
            ),
            15 => (
                format!("({moved}.wrapping_abs() as usize)"),
                a.most.saturating_add(8),
            ),
            16 => {
                let edge = format!("({len} as {signed})");
                let beyond = format!("if at >= {edge} {{ 2 * {edge} - 2 - at }} else {{ at }}");
                let inside = format!("let at = {moved}; if at < 0 {{ -at }} else {beyond}");
                (format!("({{ {inside} }} as usize)"), within)
            }
            14 if !self.context.wants_uniform => {
                let closure = self.find(&[Kind::Closure]);
                return closure.map_or(b, |it| index(format!("{it}({a})"), it.most.max(a.most)));
            }
            _ => match self.random.pick(&["x", "x", "bytes"]) {
                slice if a.most < ROOM => (format!("({slice}[{a}] as usize)"), 16),
                slice => (format!("({slice}[{a} % {slice}.len()] as usize)"), 16),
            },
        };
        index(text, most)
    }

    /// An `Option<usize>` near `a`.
    pub(super) fn option(&mut self, a: &Index) -> String {
        let (b, len) = (self.leaf(), self.extent());
        match self.random.below(6) {
            0 => format!("{a}.checked_sub({b})"),
            5 => format!("({b}..{len}).nth({a})"),
            1 => format!("{a}.checked_add({b}).filter(|&sum| sum < {len})"),
            2 => format!("({a} < {len}).then_some({a})"),
            3 => format!("sizes.get({a}, {b})"),
            _ => format!(
                "neighbour({a}, {}, {len})",
                self.random.pick(&["-1", "1", "a"])
            ),
        }
    }

    pub(super) fn test(&mut self, depth: usize) -> String {
        let a = self.value(depth);
        match self.random.below(14) {
            0..=1 => format!("{a} < {}", self.extent()),
            2 | 12..=13 => self.bound(),
            3 => format!("{a} > 0 && {a} + 1 < {}", self.extent()),
            4 => format!("({a} as i32) - 1 >= 0"),
            5 => format!("({}..{}).contains(&{a})", self.leaf(), self.extent()),
            6..=7 if depth > 0 => {
                let op = self.random.pick(&["&&", "&&", "||"]);
                format!("({} {op} {})", self.test(depth - 1), self.test(depth - 1))
            }
            _ => {
                let op = self
                    .random
                    .pick(&["<", "<", "<=", "<=", ">", ">=", "==", "!="]);
                format!("{a} {op} {}", self.value(depth))
            }
        }
    }

    /// A test of the kind that opens a kernel: of a thread's position, or between two sizes.
    pub(super) fn bound(&mut self) -> String {
        match self.random.one_in(2) && !self.context.wants_uniform {
            true => format!("{} < {}", self.position(), self.extent()),
            false => {
                let at = self.random.below(3);
                let [(a, _), (b, _)] =
                    [at, at + 1 + self.random.below(2)].map(|at| self.extents[at % 3]);
                format!("{a} {} {b}", self.random.pick(&["<=", ">="]))
            }
        }
    }

    /// A size that all threads agree on.
    pub(super) fn extent(&mut self) -> Index {
        let (text, most) = self.random.pick(&self.extents);
        index(text, most)
    }

    pub(super) fn position(&mut self) -> Index {
        let axis = self.axis();
        match self.random.one_in(2) {
            true => index(format!("global_id().{axis}"), 32),
            false => index(format!("thread_id().{axis}"), 16),
        }
    }

    fn axis(&mut self) -> &'static str {
        ["x", "y"][self.random.below(self.axes) * self.random.below(2)]
    }

    /// A number of iterations, which is small on any input.
    pub(super) fn count(&mut self) -> Index {
        match self.random.below(6) {
            0..=2 => index(self.random.pick(&["n", "m", "sizes.rows"]), 8),
            3 => index(format!("({} % 7)", self.value(1)), 6),
            _ => self.literal(),
        }
    }

    fn literal(&mut self) -> Index {
        let value = self.random.pick(&[0, 1, 1, 2, 2, 3, 4, 5, 8]);
        index(format!("{value}_usize"), value)
    }

    pub(super) fn leaf(&mut self) -> Index {
        let is_free = !self.context.wants_uniform;
        let kinds = [Kind::Uniform, Kind::Varying, Kind::Assignable];
        if !self.random.one_in(3)
            && let Some(name) = self.find(&kinds[..if is_free { 3 } else { 1 }])
        {
            return name;
        }
        let axis = self.axis();
        match self.random.below(40) {
            0..=14 if is_free => self.position(),
            15 if is_free && self.random.one_in(4) => index("Walker::default().at", 32),
            16..=17 => index(format!("block_id().{axis}"), 2),
            18 => index(format!("grid_dim().{axis}"), 3),
            19 => index("(a as usize)", 8),
            20 => {
                let large = ["50_000_usize", "0x7fff_ffff_usize", "usize::MAX"];
                index(self.random.pick(&large), WILD)
            }
            21..=27 => self.literal(),
            28..=29 => index(self.random.pick(&["n", "m", "v", "w"]), 8),
            _ => self.extent(),
        }
    }
}
