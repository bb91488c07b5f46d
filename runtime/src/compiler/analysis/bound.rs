//! Bounds a polynomial by one in fewer atoms, by putting in each atom's own bounds.
//!
//! Take `row * width + column`, where `row < height` and `column < width`. `column` has the factor 1,
//! so its upper bound goes in: `row * width + width - 1`. `row` has the factor `width`, which isn't
//! negative, so the same goes for it: `height * width - 1`. Only arguments are left, and the host can
//! compare that with a length.
//!
//! Where an atom has several bounds, the result is the least that any of them leads to. Each search has
//! a budget, which also limits its depth. A spent budget gives no bound.

use super::Analyser;
use super::atoms::Meaning;
use super::facts::Side;
use super::poly::{Atom, Poly, Range};

/// How deep a search may go.
const MAX_DEPTH: usize = 40;
/// A constant bound this far from zero is the end of a type, and says nothing of what is usual.
const LOOSE: i128 = (1 << 16) - 1;

/// The atoms that a bound may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Constant,
    /// Those that the host can compute.
    Launch,
    /// Those that a thread can compute ahead of the loop that started at this time.
    Before(usize),
}

pub struct Search {
    level: Level,
    /// Whether the first bound will do, however loose.
    is_hasty: bool,
    steps_left: usize,
    depth: usize,
}

impl Analyser<'_> {
    /// An upper bound. The search ends early with one that is at most zero.
    pub(super) fn bound(&mut self, poly: &Poly, level: Level, is_hasty: bool) -> Option<Poly> {
        let given = self.budget.each.min(self.budget.total);
        let mut search = Search {
            level,
            is_hasty,
            steps_left: given,
            depth: 0,
        };
        let bound = self.upper(poly, &mut search, true);
        self.budget.total -= given - search.steps_left;
        bound
    }

    fn stays(&self, atom: Atom, level: Level) -> bool {
        match level {
            Level::Constant => false,
            Level::Launch => self.atoms[atom].is_fixed,
            Level::Before(time) => self.is_at_hand(atom, time, 4),
        }
    }

    fn upper(&mut self, poly: &Poly, search: &mut Search, is_goal: bool) -> Option<Poly> {
        let open = poly.atoms().filter(|&it| !self.stays(it, search.level));
        let Some(atom) = open.max_by_key(|&it| self.atoms.rank(it)) else {
            return Some(poly.clone());
        };
        search.steps_left = search
            .steps_left
            .checked_sub(1)
            .filter(|_| search.depth < MAX_DEPTH)?;
        search.depth += 1;
        let (factor, rest) = poly.split(atom);
        let step = Step {
            atom,
            factor,
            rest,
            is_goal,
        };
        let bound = match self.range(&step.factor) {
            Range(0.., _) => self.toward(Side::Upper, &step, search),
            Range(_, ..=0) => self.toward(Side::Lower, &step, search),
            // Whatever the factor's sign, one of the two ends gives the most.
            _ => (self.toward(Side::Upper, &step, search))
                .and_then(|a| Some((a, self.toward(Side::Lower, &step, search)?)))
                .map(|(a, b)| self.extreme(Side::Upper, a, b)),
        };
        search.depth -= 1;
        bound
    }

    fn limit(&mut self, side: Side, poly: &Poly, search: &mut Search) -> Option<Poly> {
        match side {
            Side::Upper => self.upper(poly, search, false),
            Side::Lower => Some(self.upper(&poly.negated(), search, false)?.negated()),
        }
    }

    /// The bound that results if the atom is `value`.
    fn with(&mut self, value: &Poly, step: &Step, search: &mut Search) -> Option<Poly> {
        self.upper(
            &step.factor.times_plus(value, &step.rest)?,
            search,
            step.is_goal,
        )
    }

    /// The best bound that results from moving the atom to one side.
    fn toward(&mut self, side: Side, step: &Step, search: &mut Search) -> Option<Poly> {
        let mut best = None::<Poly>;
        for way in self.ways(side, step, search) {
            let Some(bound) = self.follow(way, side, step, search) else {
                continue;
            };
            let bound = match best {
                Some(best) => self.extreme(Side::Lower, best, bound),
                None => bound,
            };
            if search.is_hasty || step.is_goal && self.range(&bound).1 <= 0 {
                return Some(bound);
            }
            best = Some(bound);
        }
        best
    }

    fn ways(&self, side: Side, step: &Step, search: &Search) -> Vec<Way> {
        let (atom, meaning) = (step.atom, &self.atoms[step.atom].meaning);
        let scaled = self
            .facts
            .known(atom)
            .map_or(&[][..], |known| &known.scaled);
        let cancelled = scaled.iter().rev().take(3).filter_map(|(factor, rest)| {
            let times = step
                .factor
                .divided(&factor.negated())
                .filter(|it| self.range(it).0 >= 0)?;
            times.times_plus(rest, &step.rest).map(Way::Instead)
        });
        let mut ways = Vec::from_iter(cancelled);
        ways.extend(self.facts.bounds(atom, side).into_iter().map(Way::Value));
        match (meaning, side) {
            (Meaning::Min(a, b), Side::Upper) | (Meaning::Max(a, b), Side::Lower) => {
                let cancel = |sum: &Poly| self.atoms.is_fixed(sum) && !self.atoms[atom].is_fixed;
                ways.extend(a.plus(b).filter(cancel).map(Way::Half));
                ways.extend([b, a].map(|it| Way::Value(it.clone())))
            }
            (Meaning::Remainder(_, divisor), Side::Upper) => {
                ways.extend([Way::Value(divisor.shifted(-1)), Way::Meaning])
            }
            (Meaning::Quotient(_, divisor), _)
                if divisor.known().and(step.factor.known()).is_some() =>
            {
                ways.extend([Way::Meaning, Way::Undivided])
            }
            (Meaning::Input(_) | Meaning::Id(..) | Meaning::Computed(..), _) => {}
            _ => ways.push(Way::Meaning),
        }
        let end = |range: Range| {
            if side == Side::Upper {
                range.1
            } else {
                range.0
            }
        };
        let (limit, own) = (end(self.range_of(atom)), end(self.atoms[atom].range));
        let is_near = limit.unsigned_abs() < if limit == own { LOOSE } else { LOOSE << 14 } as u128;
        let is_first =
            is_near && (limit == 0 || limit != own && self.facts.bounds(atom, side).is_empty());
        let will_do = search.is_hasty || search.level == Level::Constant || is_near;
        if will_do && !matches!(limit, i128::MIN | i128::MAX) {
            ways.insert(
                if is_first && search.is_hasty {
                    0
                } else {
                    ways.len()
                },
                Way::Value(limit.into()),
            );
        }
        ways
    }

    fn follow(&mut self, way: Way, side: Side, step: &Step, search: &mut Search) -> Option<Poly> {
        let value = match (way, self.atoms[step.atom].meaning.clone()) {
            (Way::Value(value), _) => value,
            (Way::Half(sum), _) => self.quotient(&sum, &2.into())?,
            (Way::Instead(poly), _) => return self.upper(&poly, search, step.is_goal),
            // `divisor * quotient` is at most the dividend, and less than a divisor below it.
            (Way::Undivided, Meaning::Quotient(dividend, divisor)) => {
                let near = dividend.shifted(if side == Side::Upper {
                    0
                } else {
                    1 - divisor.constant
                });
                let scaled = step.factor.times_plus(&near, &step.rest.times(&divisor)?)?;
                let bound = self.upper(&scaled, search, step.is_goal)?;
                return self.quotient(&bound, &divisor);
            }
            (_, Meaning::Quotient(dividend, divisor)) if divisor.known().is_some() => {
                let dividend = self.limit(side, &dividend, search)?;
                self.quotient(&dividend, &divisor)?
            }
            (_, Meaning::Quotient(dividend, divisor)) if side == Side::Upper => {
                let most = self.limit(side, &dividend, search)?;
                let most = self.extreme(Side::Upper, most, 0.into());
                let least = self
                    .limit(Side::Lower, &divisor, search)
                    .unwrap_or(1.into());
                self.quotient(&most, &least)?
            }
            (_, Meaning::Remainder(dividend, divisor)) => self
                .quotient(&dividend, &divisor)?
                .times_plus(&divisor.negated(), &dividend)?,
            (_, Meaning::Power(exponent)) => self
                .limit(side, &exponent, search)
                .map(|it| self.make(Meaning::Power(it)))?,
            (_, Meaning::Ones(least)) => self
                .limit(side, &least, search)
                .map(|it| self.make(Meaning::Ones(it)))?,
            (_, Meaning::Min(a, b) | Meaning::Max(a, b)) => {
                let (a, b) = (self.with(&a, step, search)?, self.with(&b, step, search)?);
                return Some(self.extreme(Side::Upper, a, b));
            }
            _ => return self.by_cases(step, search),
        };
        self.with(&value, step, search)
    }

    /// The greatest of the bounds for each value that the atom may have come to have.
    fn by_cases(&mut self, step: &Step, search: &mut Search) -> Option<Poly> {
        let mut most = None;
        for case in self.cases.get(&step.atom)?.clone().iter() {
            let mark = self.facts.trail.len();
            case.facts.iter().for_each(|fact| self.file(fact.clone()));
            let bound = self.with(&case.value, step, search);
            self.facts.forget(mark);
            most = Some(match most {
                Some(most) => self.extreme(Side::Upper, most, bound?),
                None => bound?,
            });
        }
        most
    }
}

/// The polynomial `factor * atom + rest`, whose atom is to go.
struct Step {
    atom: Atom,
    factor: Poly,
    rest: Poly,
    /// Whether all that matters of its bound is whether that is at most zero.
    is_goal: bool,
}

/// A way to be rid of an atom.
enum Way {
    /// Put this bound in its place.
    Value(Poly),
    /// Put half of this sum in its place. That lies between the two sides of a `min` or a `max` that
    /// mirror each other, as those of `abs` do.
    Half(Poly),
    /// Bound this instead, which is the polynomial plus a multiple of a fact.
    Instead(Poly),
    /// Go by what the atom stands for.
    Meaning,
    /// Multiply a quotient out.
    Undivided,
}
