//! The tests that the host makes at each launch, so that no thread has to.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::atoms::{Input, Meaning};
use super::poly::{Atom, Poly, Product};
use crate::compiler::ir::Inst;

/// The most tests that one guard has.
const MAX_TESTS: usize = 512;
/// A guard with no more atoms than this is evaluated without allocating.
const FEW_ATOMS: usize = 96;

/// What a test is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A check on a value that varies.
    Bounds,
    /// A check on arguments alone.
    Condition,
    Width,
    Sign,
    /// That a loop's variable moves one way.
    Step,
    Alignment,
    /// That a tensor's last axis has a stride of one.
    Stride,
}

/// A test that a launch has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub need: Need,
    pub inst: Inst,
}

struct Test {
    /// It passes if this is at most zero, or if a condition is false.
    poly: Poly,
    /// The innermost of its conditions.
    condition: Option<usize>,
    doubt: Doubt,
}

/// The tests so far.
#[derive(Default)]
pub struct Tests {
    /// What is at least zero wherever some tests matter, and the condition around that one.
    pub conditions: Vec<(Poly, Option<usize>)>,
    /// The place of each of those.
    by_condition: HashMap<(Poly, Option<usize>), usize>,
    /// The instruction at hand.
    pub inst: Option<Inst>,
    all: Vec<Test>,
    /// The latest test that has these terms.
    by_terms: HashMap<Vec<(Product, i128)>, usize>,
}

impl Tests {
    pub fn is_full(&self) -> bool {
        self.all.len() >= MAX_TESTS
    }

    /// The place of a condition inside `outer`. Equal ones share it, so that their tests are shared too.
    pub fn condition(&mut self, poly: &Poly, outer: Option<usize>) -> usize {
        let known = self.by_condition.entry((poly.clone(), outer));
        *known.or_insert_with_key(|condition| {
            self.conditions.push(condition.clone());
            self.conditions.len() - 1
        })
    }

    pub fn add(&mut self, poly: Poly, need: Need, conditions: &[usize]) {
        let (condition, inst) = (conditions.last().copied(), self.inst.unwrap_or(Inst(0)));
        if let Some(earlier) = self.by_terms.get(&poly.terms).map(|&it| &mut self.all[it]) {
            let covers = earlier
                .condition
                .is_none_or(|it| conditions.binary_search(&it).is_ok());
            if covers && earlier.poly.constant >= poly.constant {
                return;
            }
            if earlier.condition == condition && need == Need::Width && earlier.doubt.need == need {
                return earlier.poly.constant = poly.constant;
            }
        }
        self.by_terms.insert(poly.terms.clone(), self.all.len());
        self.all.push(Test {
            poly,
            condition,
            doubt: Doubt { need, inst },
        });
    }
}

#[derive(Default)]
pub struct Guard {
    tests: Vec<Test>,
    conditions: Vec<(Poly, Option<usize>)>,
    /// The atoms that the tests need, each after those that it is made of, and the place of each there.
    meanings: Vec<Meaning>,
    places: Vec<u32>,
    inputs: Vec<Input>,
    /// The inputs that must be one.
    ones: Vec<Input>,
    /// The inputs of the first launch that passed, and of the first that didn't. Most have the same.
    seen: [OnceLock<Seen>; 2],
}

/// No input has more than 64 bits.
type Seen = (Box<[(Input, u64)]>, Option<Doubt>);

impl Guard {
    pub fn new(
        Tests {
            mut conditions,
            all: tests,
            ..
        }: Tests,
        meanings: Vec<Meaning>,
    ) -> Guard {
        let (mut is_needed, mut is_asked) = (
            vec![false; meanings.len() + 1],
            vec![false; conditions.len()],
        );
        let need = |is_needed: &mut [bool], poly: &Poly| {
            poly.atoms().for_each(|it| is_needed[it.0 as usize] = true)
        };
        for test in &tests {
            need(&mut is_needed, &test.poly);
            test.condition
                .into_iter()
                .for_each(|it| is_asked[it] = true);
        }
        for (at, (poly, outer)) in conditions.iter_mut().enumerate().rev() {
            match is_asked[at] {
                true => outer.iter().for_each(|&it| is_asked[it] = true),
                false => *poly = Poly::default(),
            }
            need(&mut is_needed, poly);
        }
        for (at, meaning) in meanings.iter().enumerate().rev() {
            if is_needed[at + 1] {
                meaning
                    .operands()
                    .into_iter()
                    .for_each(|it| need(&mut is_needed, it));
            }
        }
        let mut guard = Guard {
            tests,
            conditions,
            places: vec![0],
            ..Guard::default()
        };
        for (meaning, &is_needed) in meanings.into_iter().zip(&is_needed[1..]) {
            guard.places.push(guard.meanings.len() as u32);
            if let (Meaning::Input(input), true) = (&meaning, is_needed) {
                guard.inputs.push(*input);
            }
            guard.meanings.extend(is_needed.then_some(meaning));
        }
        guard
    }

    /// The same, for a version that has taken these inputs to be one.
    pub fn with_ones(mut self, ones: Vec<Input>) -> Guard {
        self.inputs.extend(&ones);
        Guard { ones, ..self }
    }

    /// The first test that a launch with these inputs fails.
    #[inline(always)]
    pub fn doubt(&self, input: &impl Fn(Input) -> i128) -> Option<Doubt> {
        'seen: for (inputs, doubt) in self.seen.iter().filter_map(OnceLock::get) {
            for &(it, value) in inputs {
                if input(it) as u64 != value {
                    continue 'seen;
                }
            }
            return *doubt;
        }
        self.judge(input)
    }

    #[inline(never)]
    fn judge(&self, input: &dyn Fn(Input) -> i128) -> Option<Doubt> {
        let (doubt, inputs) = (
            self.evaluate(input),
            self.inputs.iter().map(|&it| (it, input(it) as u64)),
        );
        self.seen[usize::from(doubt.is_some())].get_or_init(|| (inputs.collect(), doubt));
        doubt
    }

    fn evaluate(&self, input: &dyn Fn(Input) -> i128) -> Option<Doubt> {
        if self.ones.iter().any(|&it| input(it) != 1) {
            let (need, inst) = (Need::Stride, Inst(0));
            return Some(Doubt { need, inst });
        }
        // The least `i128` stands for a value that is too large to compute.
        let (mut few, mut many) = ([0; FEW_ATOMS], Vec::new());
        let values = few.get_mut(..self.meanings.len()).unwrap_or_else(|| {
            many.resize(self.meanings.len(), 0);
            &mut many
        });
        let value = |values: &[i128], atom: Atom| {
            Some(values[self.places[atom.0 as usize] as usize]).filter(|&it| it != i128::MIN)
        };
        for (at, meaning) in self.meanings.iter().enumerate() {
            values[at] = meaning
                .value(input, |atom| value(values, atom))
                .unwrap_or(i128::MIN);
        }
        let of = |poly: &Poly| poly.value(|atom| value(values, atom));
        let fails = |test: &&Test| {
            let mut conditions = std::iter::successors(test.condition, |&it| self.conditions[it].1);
            of(&test.poly).is_none_or(|it| it > 0)
                && conditions.all(|it| of(&self.conditions[it].0).is_none_or(|it| it >= 0))
        };
        self.tests.iter().find(fails).map(|test| test.doubt)
    }
}
