//! Statements, branches and jumps.

use super::Emitter;
use super::names::{identifier, quoted};
use crate::compiler::ir::{Inst, Op, Value, Var};
use crate::lang::ty::Scalar;

/// How many early exits from a block are written as nested `else`s. Later ones are `goto`s.
const MAX_ELSES: usize = 6;

impl Emitter<'_> {
    pub(super) fn say(&mut self, inst: Inst, text: &str) {
        self.lines
            .statement(self.f.location(self.f.insts[inst].origin), text);
    }

    pub(super) fn open(&mut self, inst: Inst, text: &str) {
        self.lines
            .open(self.f.location(self.f.insts[inst].origin), text);
    }

    /// Names a variable, and gives its declaration.
    pub(super) fn declare(&mut self, var: Var, fallback: &str) -> String {
        let data = &self.f.vars[var];
        self.names[var] = self.locals.unique(identifier(if data.name.is_empty() {
            fallback
        } else {
            data.name
        }));
        format!("{} {}", self.types.name(&data.ty), self.names[var])
    }

    /// Writes instructions, of which the last needs no C if it is the jump `falls`.
    pub(super) fn region(&mut self, insts: &[Inst], falls: Op, elses: usize) {
        for (at, &inst) in insts.iter().enumerate() {
            let data = &self.f.insts[inst];
            match data.op {
                Op::If if elses < MAX_ELSES && self.leaves_block(inst, falls) => {
                    let arms = [(&data.regions[0][..], falls), (&insts[at + 1..], falls)];
                    return self.branch(inst, arms, elses + 1);
                }
                Op::Break(_) | Op::Continue(_) => {
                    let text = self.jump(inst, falls);
                    text.into_iter().for_each(|text| self.say(inst, &text));
                }
                _ => self.statement(inst),
            }
        }
    }

    /// Whether an `if` has only a first arm, which ends as the block around it does.
    fn leaves_block(&self, inst: Inst, falls: Op) -> bool {
        let (f, arms) = (self.f, &self.f.insts[inst].regions);
        matches!(falls, Op::Break(to) if f.insts[to].op == Op::Block && to != f.body)
            && arms[0]
                .last()
                .is_some_and(|&last| f.insts[last].op == falls)
            && self.is_empty(&arms[1], Op::Break(inst))
            && !f
                .within(inst)
                .any(|it| f.insts[it].op == Op::Break(inst) && it != arms[1][0])
    }

    fn is_empty(&self, insts: &[Inst], falls: Op) -> bool {
        matches!(*insts, [only] if self.f.insts[only].op == falls && self.f.insts[only].args.is_empty())
    }

    fn statement(&mut self, inst: Inst) {
        let data = &self.f.insts[inst];
        let text = match (data.op, &data.args[..]) {
            (op, _) if op.is_removable() => {
                let (result, used) = (data.results[0], self.uses[data.results[0]]);
                if used.count == 0 || used.is_inline || !self.names[result].is_empty() {
                    return;
                }
                match used.pair {
                    Some(pair) => self.sin_cos(data.args[0], pair),
                    None => {
                        let value = self.operation(result).0;
                        format!("{} = {value};", self.declare(result, "t"))
                    }
                }
            }
            (Op::Store, &[address, value]) => {
                format!("{} = {};", self.place(address).0, self.expr(value))
            }
            (Op::Copy, &[to, from]) => format!("{} = {};", self.place(to).0, self.place(from).0),
            (Op::Zero, &[address]) => match self.f.pointee(address) {
                ty if ty.scalar().is_some_and(|it| !it.is_half()) => {
                    format!("{} = 0;", self.place(address).0)
                }
                ty => format!(
                    "{} = KS_NEW({}){{}};",
                    self.place(address).0,
                    self.types.name(&ty)
                ),
            },
            (Op::Check(site), &[ok, ref words @ ..]) => {
                let word = |this: &mut Self, at: usize| {
                    words.get(at).map_or("0".to_owned(), |&it| this.expr(it))
                };
                let more = String::from_iter(
                    (2..words.len()).map(|at| format!("ks_words[{at}] = {}; ", word(self, at))),
                );
                let fault = format!(
                    "KS_FAULT({}, {}, {});",
                    site.0,
                    word(self, 0),
                    word(self, 1)
                );
                match (ok.known(), more.is_empty()) {
                    (Some(_), _) => more + &fault,
                    (None, true) => format!("if ({}) {fault}", self.negated(ok).0),
                    (None, false) => format!("if ({}) {{ {more}{fault} }}", self.negated(ok).0),
                }
            }
            (Op::Print(site), words) => {
                let list = if words.is_empty() {
                    "0".to_owned()
                } else {
                    self.list(words)
                };
                format!(
                    "{{ u64 ks_line[] = {{{list}}}; ks_print(ks, {}, {}, ks_line); }}",
                    site.0,
                    words.len()
                )
            }
            (Op::Call(intrinsic, site), args) => {
                let suffix = args
                    .first()
                    .filter(|_| intrinsic.is_generic())
                    .map(|&it| self.f.ty(it).part(0).to_string());
                let count = (args.iter().zip(&intrinsic.params)).find(|it| *it.1 == "count");
                let count = count.and_then(|it| it.0.known()).map(|it| it.to_string());
                let name = format!("{}{}", intrinsic.name, count.unwrap_or_default());
                let name = Vec::from_iter([name].into_iter().chain(suffix)).join("_");
                let args =
                    String::from_iter(args.iter().zip(&intrinsic.params).map(|(&it, &param)| {
                        match param {
                            "any" => format!(", (u64)({})", self.expr(it)),
                            _ => format!(", {}", self.expr(it)),
                        }
                    }));
                let result = data
                    .results
                    .first()
                    .map(|&it| self.declare(it, "t") + " = ");
                format!(
                    "{}ks_{name}(ks, {}{args});",
                    result.unwrap_or_default(),
                    site.0
                )
            }
            (Op::Ptx(template), inputs) => {
                self.declare_results(inst);
                let outputs = Vec::from_iter(
                    data.results
                        .iter()
                        .map(|&it| self.ptx_operand("=", it.into())),
                )
                .join(", ");
                let inputs =
                    Vec::from_iter(inputs.iter().map(|&it| self.ptx_operand("", it))).join(", ");
                format!(
                    "asm volatile({} : {outputs} : {inputs} : \"memory\");",
                    quoted(template)
                )
            }
            (Op::If, _) => {
                self.declare_results(inst);
                return self.branch(
                    inst,
                    [0, 1].map(|arm| (&data.regions[arm][..], Op::Break(inst))),
                    0,
                );
            }
            (Op::Block, _) => {
                self.declare_results(inst);
                self.open(inst, "{");
                self.region(&data.regions[0], Op::Break(inst), 0);
                let exit = self.land("exit", inst);
                return self.lines.close(&format!("}}{exit}"));
            }
            (Op::Loop(_) | Op::For(_), _) => return self.repeat(inst),
            _ => return,
        };
        self.say(inst, &text);
    }

    fn sin_cos(&mut self, angle: Value, [sin, cos]: [Var; 2]) -> String {
        let (ty, angle) = (self.f.scalar(angle).name(), self.expr(angle));
        let declared = [self.declare(sin, "t"), self.declare(cos, "t")].join("; ");
        let (sin, cos) = (&self.names[sin], &self.names[cos]);
        format!("{declared}; ks_sin_cos_{ty}({angle}, &{sin}, &{cos});")
    }

    /// Declares the results that don't share a parameter's variable.
    pub(super) fn declare_results(&mut self, inst: Inst) {
        for &result in &self.f.insts[inst].results {
            if self.names[result].is_empty() {
                let text = self.declare(result, "t") + ";";
                self.say(inst, &text);
            }
        }
    }

    fn ptx_operand(&mut self, mode: &str, operand: Value) -> String {
        let (letter, member) = match self.f.scalar(operand) {
            Scalar::F32 => ("f", ""),
            Scalar::F64 => ("d", ""),
            half if half.is_half() => ("h", ".bits"),
            other => (["h", "r", "l"][other.bits() as usize / 32], ""),
        };
        format!("\"{mode}{letter}\"(({}){member})", self.expr(operand))
    }

    fn branch(&mut self, inst: Inst, [mut then, mut otherwise]: [(&[Inst], Op); 2], elses: usize) {
        let test = self.f.insts[inst].args[0];
        let is_flipped = self.is_empty(then.0, then.1);
        if is_flipped {
            (then, otherwise) = (otherwise, then);
        }
        let header = format!(
            "if ({})",
            if is_flipped {
                self.negated(test).0
            } else {
                self.expr(test)
            }
        );
        let has_else = !self.is_empty(otherwise.0, otherwise.1);
        if let (&[only], false) = (then.0, has_else)
            && self.f.insts[only].op.ends_region()
            && let Some(jump) = self.jump(only, then.1)
        {
            return self.say(
                inst,
                &match jump.matches(';').count() {
                    1 => format!("{header} {jump}"),
                    _ => format!("{header} {{ {jump} }}"),
                },
            );
        }
        self.open(inst, &format!("{header} {{"));
        self.region(then.0, then.1, elses);
        if has_else {
            self.lines.close("} else {");
            self.lines.depth += 1;
            self.region(otherwise.0, otherwise.1, elses);
        }
        let exit = self.land("exit", inst);
        self.lines.close(&format!("}}{exit}"));
    }

    /// Hands a jump's values over, and then jumps, unless the C would get there anyway.
    fn jump(&mut self, inst: Inst, falls: Op) -> Option<String> {
        let (op, innermost) = (self.f.insts[inst].op, self.loops.last().copied());
        let jump = match op {
            _ if op == falls => None,
            Op::Break(to) if to == self.f.body => Some(self.early_return.to_owned()),
            Op::Break(to) if Some(to) == innermost => Some("break;".to_owned()),
            Op::Continue(to) if Some(to) == innermost => Some("continue;".to_owned()),
            Op::Break(to) => Some(format!("goto {};", self.label("exit", to))),
            Op::Continue(to) => Some(format!("goto {};", self.label("next", to))),
            _ => None,
        };
        let parts = Vec::from_iter(self.moves(inst).into_iter().chain(jump));
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    /// Assigns all the values at once: one that reads a variable which is assigned before it is set aside.
    fn moves(&mut self, jump: Inst) -> Vec<String> {
        let (mut aside, mut moves, mut assigned) = (Vec::new(), Vec::new(), Vec::<String>::new());
        for (value, var) in self.f.handed(jump) {
            let (name, mut text) = (self.names[var].clone(), self.expr(value));
            if text == name {
                continue;
            }
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            if words.any(|word| assigned.iter().any(|it| it == word)) {
                let next = self.locals.unique(format!("next_{name}"));
                aside.push(format!(
                    "{} {next} = {text};",
                    self.types.name(&self.f.vars[var].ty)
                ));
                text = next;
            }
            moves.push(format!("{name} = {text};"));
            assigned.push(name);
        }
        [aside, moves].concat()
    }

    fn label(&mut self, kind: &'static str, to: Inst) -> String {
        let next = self.labels.len() + 1;
        format!("{kind}_{}", self.labels.entry((kind, to)).or_insert(next))
    }

    /// The label, if a `goto` has named it.
    pub(super) fn land(&self, kind: &'static str, inst: Inst) -> String {
        self.labels
            .get(&(kind, inst))
            .map_or(String::new(), |number| format!(" {kind}_{number}:;"))
    }
}
