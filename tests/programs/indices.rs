//! Random index arithmetic in a kernel's own body, where it is narrowed and left to the host's guard.

use kernscope_suite::Random;

/// The body of a kernel, on one line. `kernscope_suite::indices` has its parameters.
pub fn body(seed: u64) -> String {
    let mut writer = Writer {
        random: Random(seed),
        names: Vec::new(),
        declared: 0,
    };
    let statements = writer.block(2);
    // One thread runs, so that the fault is the same from run to run.
    format!(
        "if chosen[0] != global_id().y * grid_dim().x * block_dim().x + global_id().x {{ return; }} \
         let (mut h, mut turns) = (0_usize, 0); {statements} r[0] = h;"
    )
}

struct Writer {
    random: Random,
    /// The variables in scope.
    names: Vec<String>,
    declared: usize,
}

impl Writer {
    fn block(&mut self, depth: usize) -> String {
        let scope = self.names.len();
        let count = 2 + self.random.below(2);
        let text = (0..count).map(|_| self.statement(depth)).collect();
        self.names.truncate(scope);
        text
    }

    fn declare(&mut self) -> String {
        self.declared += 1;
        self.names.push(format!("v{}", self.declared));
        format!("v{}", self.declared)
    }

    fn statement(&mut self, depth: usize) -> String {
        let a = self.value(2);
        match self.random.below(if depth == 0 { 6 } else { 10 }) {
            0 | 1 => format!("let {} = {a}; ", self.declare()),
            2 | 3 => format!("h = h * 31 + {a} + x.get({a}).map_or(7, |v| *v as usize); "),
            4 => format!("h = h * 31 + x[{a} % x.len()] as usize; "),
            5 => format!("h = h * 31 + x[{}] as usize; ", self.value(1)),
            6 | 7 => format!(
                "if {} {{ h += 1; {} }} ",
                self.test(),
                self.block(depth - 1)
            ),
            _ => {
                let (range, scope) = (self.range(), self.names.len());
                let name = self.declare();
                let first = match self.random.one_in(3) {
                    true => format!("h += x[{name} / 0x1000_0000] as usize;"),
                    false => format!("h = h * 31 + {name};"),
                };
                let body = self.block(depth - 1);
                self.names.truncate(scope);
                format!(
                    "for {name} in {range} {{ turns += 1; if turns > 40 {{ break; }} {first} {body} }} "
                )
            }
        }
    }

    fn range(&mut self) -> String {
        let [start, end] = match self.random.below(4) {
            0 => [0, 1].map(|at| format!("(x[{at}] as usize)")),
            1 => ["0".into(), self.value(1)],
            _ => [self.value(1), self.value(1)],
        };
        match self.random.below(8) {
            0 => format!("grid_stride({end})"),
            1 => format!("({start}..{end}).step_by({}.max(1))", self.leaf()),
            2 => format!("({start}..{end}).step_by(3).rev()"),
            3 => format!("({start}..{end}).step_by(2).take(m)"),
            4 | 5 => {
                let step = self.random.pick(&[2, 32, 1 << 30]);
                format!("({start}..{end}).step_by({step})")
            }
            _ => format!("{start}..{end}"),
        }
    }

    fn test(&mut self) -> String {
        let operator = self.random.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
        format!("{} {operator} {}", self.value(1), self.value(1))
    }

    fn value(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(5) {
            return self.leaf();
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.below(15) {
            0..=2 => format!("({a} + {b})"),
            3 | 4 => format!("({a} - {b})"),
            5..=7 => format!("({a} * {b})"),
            8 => format!("({a} {} ({b} + 1))", self.random.pick(&["/", "%"])),
            9 => format!("({a} & {b})"),
            10 => format!("({a} {})", self.random.pick(&["<< 1", "<< 29", ">> 2"])),
            11 => format!("{a}.{}({b})", self.random.pick(&["min", "max"])),
            12 => format!("{a}.div_ceil({b} + 1)"),
            13 => format!("{a}.saturating_sub({b})"),
            _ => format!("(if {} {{ {a} }} else {{ {b} }})", self.test()),
        }
    }

    fn leaf(&mut self) -> String {
        if !self.names.is_empty() && self.random.one_in(2) {
            return self.random.pick(&self.names);
        }
        let leaves: &[_] = match self.random.below(5) {
            0 | 1 => &["n", "m", "w", "x.len()", "block_dim().x", "(d as usize)"],
            2 | 3 => &[
                "global_id().x",
                "global_id().y",
                "thread_id().x",
                "block_id().x",
            ],
            _ => &[
                "1_usize",
                "2_usize",
                "5_usize",
                "50_000_usize",
                "usize::MAX",
            ],
        };
        self.random.pick(leaves).into()
    }
}
