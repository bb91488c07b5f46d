//! Decides which values get a C variable, and which are spelled out where they are used.

use std::collections::HashMap;

use crate::compiler::ir::{Binary, Function, Id, Inst, Op, Table, Value, Var};

/// How deep the operations of one C expression nest, at most.
const MAX_DEPTH: usize = 12;
/// The same, for those that may be spelled more than once.
const MAX_REPEATED_DEPTH: usize = 6;

/// How a value is used.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub count: usize,
    pub is_inline: bool,
    /// The sine and the cosine that one call gives, if it is one of them.
    pub pair: Option<[Var; 2]>,
    /// Of the statement that has its last use: the region, and how many effects follow.
    region: usize,
    effects: usize,
    depth: usize,
}

pub fn plan(f: &Function) -> Table<Var, Use> {
    let mut planner = Planner {
        f,
        uses: Table::default(),
        regions: 0,
        effects: 0,
    };
    planner.regions(f.body);
    planner.uses
}

struct Planner<'a> {
    f: &'a Function,
    uses: Table<Var, Use>,
    regions: usize,
    effects: usize,
}

impl Planner<'_> {
    /// Goes backwards, so that a value's uses are known when it is met.
    fn regions(&mut self, outer: Inst) {
        for region in self.f.insts[outer].regions.iter().rev() {
            self.regions += 1;
            let number = self.regions;
            self.pair(region);
            region
                .iter()
                .rev()
                .for_each(|&inst| self.inst(inst, number));
        }
    }

    /// Finds the sines and cosines of one angle, which can share the work of reducing it.
    fn pair(&mut self, region: &[Inst]) {
        let of = |name| {
            let all = region.iter().map(|&it| &self.f.insts[it]);
            all.filter(move |it| matches!(it.op, Op::Math(own, _) if own == name))
                .map(|it| (it.args[0], it.results[0]))
        };
        let mut sines = HashMap::<_, _>::from_iter(of("sin"));
        for (angle, cos) in of("cos") {
            if let Some(sin) = sines.remove(&angle) {
                (self.uses[sin].pair, self.uses[cos].pair) = (Some([sin, cos]), Some([sin, cos]));
            }
        }
    }

    fn inst(&mut self, inst: Inst, region: usize) {
        let (f, data) = (self.f, &self.f.insts[inst]);
        self.regions(inst);
        self.effects += usize::from(!data.op.is_removable());
        let mut each = Use {
            count: 1,
            region,
            effects: self.effects,
            ..Use::default()
        };
        if data.op.is_removable() {
            let (result, own) = (data.results[0], self.uses[data.results[0]]);
            let is_named = !f.vars[result].name.is_empty() && !f.is_pointer(result.into());
            let stays_right = data.op != Op::Load || own.effects == self.effects;
            let is_single =
                own.count == 1 && own.region == region && stays_right && own.depth < MAX_DEPTH;
            let is_free = self.is_free(inst) && own.depth < MAX_REPEATED_DEPTH;
            if own.count == 0 {
                return;
            } else if (is_single || is_free) && !is_named && own.pair.is_none() {
                self.uses[result].is_inline = true;
                each = Use {
                    depth: own.depth + 1,
                    ..own
                };
            }
        }
        for (at, arg) in data.args.iter().enumerate() {
            let needs_variable = match data.op {
                Op::For(_) => at == 1 || at == 2,
                Op::Check(_) => at > 0,
                // GCC takes `0.0 - (double)n` for `-(double)n`, whose zero has the other sign.
                Op::Binary(Binary::Sub) => {
                    matches!(data.args[0], Value::Const(scalar, 0) if scalar.is_float())
                }
                _ => false,
            };
            if let Some(var) = arg.var() {
                let Use {
                    count, depth, pair, ..
                } = self.uses[var];
                let count = count
                    .saturating_add(each.count)
                    .saturating_add(needs_variable.into());
                self.uses[var] = Use {
                    count,
                    depth: depth.max(each.depth),
                    is_inline: false,
                    pair,
                    ..each
                };
            }
        }
    }

    /// Whether an instruction costs nothing to repeat.
    fn is_free(&self, inst: Inst) -> bool {
        let (f, data) = (self.f, &self.f.insts[inst]);
        match data.op {
            Op::Cast(to) => {
                let is_sum = matches!(
                    f.def(data.args[0]),
                    Some((Op::Id(Id::Global | Id::Threads, _), _))
                );
                to.is_integer() && f.is_integral(data.args[0]) && !is_sum
            }
            Op::Id(..) => true,
            Op::Select => f.is_pointer(data.args[1]),
            Op::Load => f.is_argument(data.args[0]),
            op => op.is_address(),
        }
    }
}
