//! Loops. Each ends soon on any input, though a compiler may be unable to tell.

use super::indices::WILD;
use super::{Index, Kind, ROOM, Writer, index, note};

impl Writer {
    /// A loop with barriers has the same iterations in all threads of a block.
    pub(super) fn a_loop(&mut self, depth: usize, has_barriers: bool) -> String {
        let (start, count, end) = self.uniform(has_barriers, |w| match w.random.one_in(2) {
            true => (index("0_usize", 0), w.count(), w.value(1)),
            false => (w.value(1), w.count(), w.value(1)),
        });
        let is_outermost = self.context.loops == 0;
        self.context.loops += 1;
        self.context.is_divergent |= !has_barriers;
        self.context.can_break = !has_barriers;
        let kind = if has_barriers {
            Kind::Uniform
        } else {
            Kind::Varying
        };
        let (most, k) = (start.most.saturating_add(8), 1 + self.random.below(3));
        let adapter = self.random.pick(&[
            "",
            "",
            "",
            ".rev()",
            ".step_by(2)",
            ".rev().step_by(3)",
            ".step_by(w.max(1))",
        ]);
        let dots = self.random.pick(&["..", "..", "..="]);
        match self.random.below(if has_barriers { 9 } else { 18 }) {
            0..=2 => {
                let range = format!("({start}{dots}{start} + {count}){adapter}");
                self.for_loop(&range, kind, most, depth)
            }
            3 => {
                let range =
                    format!("({start}.saturating_sub({k}){dots}{start}.saturating_add({k}))");
                self.for_loop(&(range + adapter), kind, most, depth)
            }
            4 => {
                let (i, steps) = (self.declare(kind, most.max(end.most)), self.fresh());
                let body = self.loop_body(&i, depth);
                format!(
                    "let mut {steps} = 0;\nfor {i} in ({start}{dots}{end}){adapter} {{\n\
                     {steps} += 1;\nif {steps} > 9 {{ break; }}\n{body}}}\n"
                )
            }
            5 => {
                let (last, i) = (self.fresh(), self.declare(kind, most));
                let body = self.loop_body(&i, depth);
                format!(
                    "let mut {i} = {start}.min(usize::MAX - 20);\nlet {last} = {i} + {count};\n\
                     while {i} {} {last} {{\n{body}{i} += {k};\n}}\n",
                    self.random.pick(&["<", "<", "<="])
                )
            }
            6 => {
                let i = self.declare(kind, 8);
                let body = self.loop_body(&i, depth);
                format!("let mut {i} = {count};\nwhile {i} > 0 {{\n{i} -= 1;\n{body}}}\n")
            }
            7..=8 => {
                let i = self.declare(kind, end.most);
                let body = self.loop_body(&i, if end.most < ROOM { depth } else { 0 });
                let (limit, doubles) = (self.fresh(), self.random.one_in(2));
                let (first, test, steps) = match doubles {
                    true => ("1_usize", format!("{i} < {limit}"), ["*= 2", "<<= 1"]),
                    false => (&*limit, format!("{i} > 0"), ["/= 2", ">>= 1"]),
                };
                let step = self.random.pick(&steps);
                format!(
                    "let {limit} = {end}.min(1 << 33);\nlet mut {i} = {first};\n\
                     while {test} {{\n{body}{i} {step};\n}}\n"
                )
            }
            9 if is_outermost => {
                let (len, most) = self.random.pick(&[("n * m", 64), ("x.len()", ROOM - 1)]);
                self.for_loop(&format!("grid_stride({len})"), kind, most, 0)
            }
            10 if is_outermost => self.until_fault(&start, &end),
            11 => self.window(&start),
            12 => {
                let (offset, i) = (self.fresh(), self.declare(kind, most));
                let body = self.loop_body(&index(&i.text, WILD), depth);
                format!(
                    "for {offset} in -{k}_i32..={k} {{\nlet {i} = {start} as i32 + {offset};\n\
                     if {i} < 0 {{ continue; }}\nlet {i} = {i} as usize;\n{body}}}\n"
                )
            }
            13..=14 => {
                let (limit, i) = (self.fresh(), self.declare(kind, start.most.max(end.most)));
                let step = self.random.pick(&[
                    format!("({i} + {k}) % {limit}"),
                    format!("({i} + {k}) & {limit}"),
                    format!("({i} * 2 + {k}).min({limit})"),
                    format!("{i} ^ {limit}"),
                    format!("{limit} - {i}"),
                ]);
                let body = self.loop_body(&i, depth);
                format!(
                    "let (mut {i}, {limit}) = ({start}, {end});\n\
                     for _ in 0..{count} {{\n{body}{i} = {step};\n}}\n"
                )
            }
            15 => {
                let (at, i) = (self.fresh(), self.declare(kind, most.max(16)));
                let body = self.loop_body(&i, depth);
                format!(
                    "let (mut {i}, {at}) = ({start}, {count});\n\
                     while {i} < bytes[{at}] as usize % 16 {{\n{body}{i} += {k};\n}}\n"
                )
            }
            _ => self.over_slices(k, depth),
        }
    }

    fn for_loop(&mut self, range: &str, kind: Kind, most: u32, depth: usize) -> String {
        let i = self.declare(kind, most);
        format!("for {i} in {range} {{\n{}}}\n", self.loop_body(&i, depth))
    }

    fn loop_body(&mut self, counter: &Index, depth: usize) -> String {
        let other = self.value(1);
        let at = match self.random.one_in(2) {
            true => counter.clone(),
            false => self.arithmetic(counter.clone(), other),
        };
        let first = self.access(&at);
        match self.random.one_in(3) && self.context.is_divergent {
            true => first,
            false => first + &self.block(depth),
        }
    }

    /// A loop whose end may be far off, but which then leaves `x`, and faults.
    fn until_fault(&mut self, start: &Index, end: &Index) -> String {
        let (other, i) = (self.leaf(), self.fresh());
        let at = self
            .random
            .pick(&["", " ^ 1", " + 1", " / 2", " | 1", " * 2"]);
        let (other, read) = (self.access(&other), note(format!("x[{i}{at}]")));
        format!("for {i} in {start}..{end} {{\n{other}{read}}}\n")
    }

    /// A local array, filled with a counter from a range of fixed length, whose bounds may wrap.
    fn window(&mut self, centre: &Index) -> String {
        let [array, filled, i] = [(); 3].map(|()| self.fresh());
        let (len, at) = (self.random.pick(&[3, 3, 3, 3, 4, 2]), self.value(1));
        let inside = format!("{centre} > 0 && {centre} < x.len() - 1");
        let range = format!("{centre} - 1..={centre} + 1");
        let (guard, items, item) = match self.random.below(4) {
            0 => ("true".into(), range, format!("{i} as i32")),
            1 => (inside, format!("&x[{range}]"), format!("*{i}")),
            _ => (inside, range, format!("x[{i}]")),
        };
        format!(
            "let (mut {array}, mut {filled}) = ([0; {len}], 0);\n\
             if {guard} {{\nfor {i} in {items} {{\n\
             {array}[{filled}] = {item};\n{filled} += 1;\n}}\n}}\n{}",
            note(format!("{array}[{at} % {len}]"))
        )
    }

    fn over_slices(&mut self, k: usize, depth: usize) -> String {
        let (part, other) = (self.part(), self.part());
        let size = self
            .random
            .pick(&[k.to_string(), k.to_string(), "n.max(1)".into()]);
        let (i, item) = (self.declare(Kind::Varying, 16), self.fresh());
        let (iterator, first) = match self.random.below(5) {
            0..=1 => (
                format!("iter().zip(&{other})"),
                note(format!("*{item}.0")) + &note(format!("*{item}.1")),
            ),
            _ => {
                self.scope.push((Kind::Slice, index(&item, 1)));
                let method = self.random.pick(&["windows", "chunks", "chunks_exact"]);
                let first = note(format!("{item}[{}]", self.random.below(k)));
                (format!("{method}({size})"), first)
            }
        };
        let body = self.loop_body(&i, depth);
        format!("for ({i}, {item}) in {part}.{iterator}.enumerate() {{\n{first}{body}}}\n")
    }
}
