//! Statements, each ending in a new line.

use super::indices::WILD;
use super::{Index, Kind, ROOM, Writer, index, note};

impl Writer {
    pub(super) fn block(&mut self, depth: usize) -> String {
        let count = 1 + self.random.below(2);
        self.scoped(|w| (0..count).map(|_| w.statement(depth)).collect())
    }

    pub(super) fn statement(&mut self, depth: usize) -> String {
        let can_wait = self.block.is_some() && !self.context.is_divergent;
        if can_wait && self.random.one_in(3) {
            return self.phase();
        }
        let a = self.value(2);
        match self.random.below(if depth == 0 { 14 } else { 29 }) {
            0..=4 => self.access(&a),
            5 => note(a),
            6..=7 => {
                let kind = self
                    .random
                    .pick(&[Kind::Uniform, Kind::Varying, Kind::Assignable]);
                let a = self.uniform(kind == Kind::Uniform, |w| w.value(2));
                let name = self.declare(kind, a.most);
                format!("let mut {name} = {a};\n{}", self.access(&name))
            }
            8 => match self.find(&[Kind::Assignable]) {
                Some(name) => self.assignment(&name) + &self.access(&name),
                None => self.closure(),
            },
            9 => self.sub_slice(),
            10 => {
                let exit = match self.context.can_break && !self.random.one_in(4) {
                    true => "break;".into(),
                    false => format!("{} return;", self.store),
                };
                format!("if !({}) {{ {exit} }}\n", self.test(1))
            }
            11 => self.scoped(|w| {
                let (option, name) = (w.option(&a), w.declare(Kind::Varying, a.most));
                format!("if let Some({name}) = {option} {{\n{}}}\n", w.access(&name))
            }),
            12..=13 => {
                let is_uniform = self.random.one_in(2);
                let start = self.uniform(is_uniform, Self::leaf);
                let (steps, end) = self.chain(&start, is_uniform);
                let end = index(end, self.random.pick(&[0, WILD]));
                steps + &self.access(&end)
            }
            26..=28 => self.scoped(|w| {
                w.context.is_divergent = true;
                let count = 1 + w.random.below(4);
                let tests = Vec::from_iter((0..count).map(|_| w.bound()));
                format!("if {} {{\n{}}}\n", tests.join(" && "), w.block(depth - 1))
            }),
            14..=18 => self.scoped(|w| {
                let is_uniform = can_wait && w.random.one_in(2);
                let test = w.uniform(is_uniform, |w| w.test(1));
                w.context.is_divergent |= !is_uniform;
                let then = w.block(depth - 1);
                match w.random.one_in(3) {
                    true => format!("if {test} {{\n{then}}} else {{\n{}}}\n", w.block(0)),
                    false => format!("if {test} {{\n{then}}}\n"),
                }
            }),
            _ => {
                let has_barriers = can_wait && !self.random.one_in(3);
                self.scoped(|w| w.a_loop(depth - 1, has_barriers))
            }
        }
    }

    /// A read or a write. Where the index may be large it mostly has a guard, which may be wrong.
    pub(super) fn access(&mut self, at: &Index) -> String {
        if self.has_tensors && self.random.one_in(2) {
            return self.tensor_access(at);
        }
        let slice = match self.random.below(6) {
            0 => index("out", ROOM),
            1..=2 => index(self.extents[0].0.trim_end_matches(".len()"), ROOM),
            _ => self.find(&[Kind::Slice, Kind::Tile]).expect("x is one"),
        };
        let touch = |w: &mut Self, at: &str| match &*slice.text {
            "out" => w.write(at),
            _ => note(format!("{slice}[{at}]")),
        };
        let (len, text) = (format!("{slice}.len()"), &at.text);
        let is_bare = match at.most < slice.most {
            true => !self.random.one_in(4),
            false => self.random.one_in(16),
        };
        match self.random.below(16) {
            _ if is_bare => touch(self, text),
            0..=1 => touch(self, &format!("{at} % {len}")),
            2..=3 => touch(self, &format!("{at}.min({len} - 1)")),
            4..=5 if slice.text != "out" => note(format!("{slice}.get({at}).map_or(7, |e| *e)")),
            6 => {
                let before = touch(self, &format!("{at} - 1"));
                format!("if {at} > 0 && {at} <= {len} {{ {before} }}\n")
            }
            7 => {
                let after = touch(self, &format!("{at} + 1"));
                let test = self.random.pick(&["+ 1 <", "+ 1 <", "<"]);
                format!("if {at} {test} {len} {{ {after} }}\n")
            }
            8 => {
                let signed = format!("({at} as i32)");
                let touch = touch(self, &format!("{signed} as usize"));
                format!("if {signed} >= 0 && {signed} < {len} as i32 {{ {touch} }}\n")
            }
            9 => format!("if {at} <= {len} {{ {} }}\n", touch(self, text)),
            10..=11 => {
                let (limit, touch) = (self.extent(), touch(self, text));
                format!("if {len} >= {limit} && {at} < {limit} {{ {touch} }}\n")
            }
            _ => format!("if {at} < {len} {{ {} }}\n", touch(self, text)),
        }
    }

    fn write(&mut self, at: &str) -> String {
        // No length can be asked of `out` while a part of it is borrowed.
        let (plain, at) = (format!("out[{at}]"), at.replace("out.len()", "size"));
        let place = match self.random.below(12) {
            0 => format!("row_of(out, {at} / n, n)[{at} % n]"),
            1 => format!("out[{at}..][0]"),
            2 => format!("*out.get_mut({at}).unwrap()"),
            _ => plain,
        };
        match self.is_atomic {
            true => format!("atomic_add(&mut {place}, h as i32);\n"),
            false => format!("{place} = -7;\n"),
        }
    }

    fn assignment(&mut self, name: &Index) -> String {
        let other = self.value(1);
        match self.random.one_in(2) {
            true => format!(
                "{name} {}= {other};\n",
                self.random.pick(&["+", "+", "^", "&"])
            ),
            false => format!("{name} = {};\n", self.arithmetic(name.clone(), other)),
        }
    }

    fn closure(&mut self) -> String {
        let (param, body) = self.scoped(|w| {
            let (other, param) = (w.value(1), w.declare(Kind::Varying, 8));
            (param.clone(), w.arithmetic(param, other))
        });
        let (name, argument) = (self.declare(Kind::Closure, body.most), self.leaf());
        let call = index(format!("{name}({argument})"), body.most.max(argument.most));
        let body = body.text.replace("out.len()", "size");
        format!(
            "let {name} = move |{param}: usize| {body};\n{}",
            self.access(&call)
        )
    }

    /// A part of `x` or `bytes`, and its least length on an ordinary input.
    pub(super) fn part(&mut self) -> Index {
        let (slice, mut start) = (self.random.pick(&["x", "bytes"]), self.value(1));
        if start.most >= ROOM - 8 {
            start.text = format!("({start} % 64)");
        }
        let (count, k) = (self.count(), 1 + self.random.below(8) as u32);
        match self.random.below(5) {
            0 => index(format!("{slice}[{start}..][..{k}]"), k),
            1 => index(format!("{slice}[{start}..{start} + {k}]"), k),
            2 => index(format!("{slice}[{start}..={start} + {count}]"), 1),
            3 => index(format!("{slice}[..={count}]"), 1),
            _ => index(format!("{slice}.split_at({start}).1[..{k} + {count}]"), k),
        }
    }

    fn sub_slice(&mut self) -> String {
        let part = self.part();
        let (name, at) = (self.declare(Kind::Slice, part.most), self.value(1));
        format!("let {name} = &{part};\n{}", self.access(&at))
    }

    /// Declares an index, and assigns it again and again by a few steps. Its name comes second.
    pub(super) fn chain(&mut self, start: &Index, is_uniform: bool) -> (String, String) {
        let length = match self.random.one_in(16) {
            true => self.random.pick(&[60, 150, 400]),
            false => 2 + self.random.below(14),
        };
        let name = index(self.fresh(), WILD);
        let mut steps = Vec::new();
        for _ in 0..self.random.pick(&[1, 1, 2, 3]) {
            let other = self.uniform(is_uniform, Self::leaf);
            let operand = self.random.pick(&[&name, &name, &other]);
            steps.push(match self.random.below(6) {
                0..=1 => format!("{name} += {operand};\n"),
                2 => {
                    let right = self.arithmetic(name.clone(), other.clone());
                    format!("{name} = {};\n", self.arithmetic(name.clone(), right))
                }
                3 => format!(
                    "{name} = {};\n",
                    self.arithmetic(name.clone(), operand.clone())
                ),
                _ => {
                    let limit = self
                        .random
                        .pick(&["x.len()", "x.len()", "sizes.len()", "w"]);
                    let (read, store) = (note(format!("x[{name}]")), self.store);
                    format!(
                        "if {name} >= {limit} {{ {store} return; }}\n{read}{name} += 1 + {other};\n"
                    )
                }
            });
        }
        let steps: String = (0..length).map(|_| self.random.pick(&steps)).collect();
        self.scope.push((Kind::Assignable, name.clone()));
        (format!("let mut {name} = {start};\n{steps}"), name.text)
    }
}
