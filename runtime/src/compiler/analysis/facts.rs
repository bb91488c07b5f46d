//! What is known at the current point: polynomials that are at least zero.
//!
//! A fact is filed under its atom of the greatest rank, as a bound on that atom. `i + 1 < n`, where `i`
//! is a loop's counter, becomes `i <= n - 2`.

use super::Analyser;
use super::atoms::Meaning;
use super::poly::{Atom, Poly, Range};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Lower,
    Upper,
}

#[derive(Clone)]
pub enum Fact {
    Within(Atom, Range),
    Bound(Atom, Side, Poly),
    /// `factor * atom + rest >= 0`, where the factor isn't 1 or -1.
    Scaled(Atom, Poly, Poly),
    /// A fact that the host can evaluate. A launch for which it is false doesn't get here.
    Fixed(Poly),
}

/// The facts about one atom, oldest first.
#[derive(Default)]
pub struct Known {
    ranges: Vec<Range>,
    bounds: [Vec<Poly>; 2],
    pub scaled: Vec<(Poly, Poly)>,
}

#[derive(Default)]
pub struct Facts {
    of_atom: Vec<Known>,
    pub trail: Vec<Fact>,
    /// The fixed facts that hold, as indices into the guard's conditions.
    pub conditions: Vec<usize>,
}

/// How many of an atom's oldest and newest bounds on one side are tried.
const OLDEST: usize = 2;
const NEWEST: usize = 3;

impl Facts {
    pub fn known(&self, atom: Atom) -> Option<&Known> {
        self.of_atom.get(atom.0 as usize)
    }

    fn known_mut(&mut self, atom: Atom) -> &mut Known {
        let index = atom.0 as usize;
        self.of_atom
            .resize_with(self.of_atom.len().max(index + 1), Known::default);
        &mut self.of_atom[index]
    }

    /// The range that facts have given an atom, if any have.
    pub fn range(&self, atom: Atom) -> Option<Range> {
        self.known(atom)?.ranges.last().copied()
    }

    /// Some of an atom's bounds, newest first. Of those that differ by a constant, only the tightest.
    pub fn bounds(&self, atom: Atom, side: Side) -> Vec<Poly> {
        let all = self
            .known(atom)
            .map_or(&[][..], |known| &known.bounds[side as usize]);
        let (old, new) = all.split_at(all.len().saturating_sub(NEWEST));
        let mut chosen = Vec::<Poly>::new();
        for bound in new.iter().rev().chain(old.iter().take(OLDEST).rev()) {
            match (chosen.iter_mut().find(|it| it.terms == bound.terms), side) {
                (Some(same), Side::Upper) => same.constant = same.constant.min(bound.constant),
                (Some(same), Side::Lower) => same.constant = same.constant.max(bound.constant),
                (None, _) => chosen.push(bound.clone()),
            }
        }
        chosen
    }

    pub fn forget(&mut self, mark: usize) {
        for fact in self.trail.split_off(mark) {
            match fact {
                Fact::Within(atom, _) => _ = self.known_mut(atom).ranges.pop(),
                Fact::Bound(atom, side, _) => _ = self.known_mut(atom).bounds[side as usize].pop(),
                Fact::Scaled(atom, ..) => _ = self.known_mut(atom).scaled.pop(),
                Fact::Fixed(_) => _ = self.conditions.pop(),
            }
        }
    }
}

impl Analyser<'_> {
    pub(super) fn range_of(&self, atom: Atom) -> Range {
        self.facts.range(atom).unwrap_or(self.atoms[atom].range)
    }

    pub(super) fn range(&self, poly: &Poly) -> Range {
        poly.range(|atom| self.range_of(atom))
    }

    pub(super) fn file(&mut self, fact: Fact) {
        match &fact {
            &Fact::Within(atom, range) => {
                let range = range.meet(self.range_of(atom));
                self.facts.known_mut(atom).ranges.push(range);
            }
            Fact::Bound(atom, side, bound) => {
                self.facts.known_mut(*atom).bounds[*side as usize].push(bound.clone())
            }
            Fact::Scaled(atom, factor, rest) => self
                .facts
                .known_mut(*atom)
                .scaled
                .push((factor.clone(), rest.clone())),
            Fact::Fixed(poly) => {
                let outer = self.facts.conditions.last().copied();
                let condition = self.tests.condition(poly, outer);
                self.facts.conditions.push(condition);
            }
        }
        self.facts.trail.push(fact);
    }

    /// Notes that `low + gap <= high`.
    pub(super) fn learn_order(&mut self, low: &Poly, gap: i128, high: &Poly) {
        if let Some(fact) = high.minus(low) {
            self.learn(&fact.shifted(-gap));
        }
    }

    /// Notes that a polynomial is at least zero, and some of what follows from that.
    pub(super) fn learn(&mut self, fact: &Poly) {
        let Some((atom, side, bound)) = self
            .learn_alone(fact)
            .filter(|it| !self.atoms[it.0].is_fixed)
        else {
            return;
        };
        // `i < n` says that `n` is positive.
        let (fixed, varying) = fact
            .terms
            .iter()
            .partition(|term| term.0.atoms().all(|it| self.atoms[it].is_fixed));
        let most = self
            .range(&Poly {
                constant: fact.constant,
                terms: varying,
            })
            .1;
        if most.unsigned_abs() < 1 << 16 {
            self.learn_alone(&Poly {
                constant: most,
                terms: fixed,
            });
        }
        // `t < stride` and `stride <= n` bound `t` too, which is still there once `stride` is eliminated.
        if self.atoms[atom].time > 0 && !self.atoms.is_fixed(&bound) {
            let (other, Range(least, greatest)) = (
                if side == Side::Lower {
                    Side::Upper
                } else {
                    Side::Lower
                },
                self.range_of(atom),
            );
            let limit = Poly::from(if other == Side::Upper {
                greatest
            } else {
                least
            });
            let limit = Some(limit).filter(|it| it.constant.unsigned_abs() < 1 << 16);
            for opposite in self
                .facts
                .bounds(atom, other)
                .into_iter()
                .take(1)
                .chain(limit)
            {
                let gap = if other == Side::Upper {
                    opposite.minus(&bound)
                } else {
                    bound.minus(&opposite)
                };
                gap.iter().for_each(|gap| _ = self.learn_alone(gap));
            }
        }
    }

    /// Files a fact, and gives the bound that it has become.
    fn learn_alone(&mut self, fact: &Poly) -> Option<(Atom, Side, Poly)> {
        let atom = fact.atoms().max_by_key(|&it| self.atoms.rank(it))?;
        if self.range(fact).0 >= 0 && fact.atoms().all(|it| it == atom) {
            return None;
        }
        if self.atoms[atom].is_fixed {
            self.file(Fact::Fixed(fact.clone()));
        }
        let (factor, rest) = fact.split(atom);
        if factor.atoms().any(|it| it == atom) {
            return None;
        }
        if !matches!(factor.known(), Some(1 | -1)) && rest.known().is_none() {
            self.file(Fact::Scaled(atom, factor.clone(), rest.clone()));
        }
        let quotient = self.quotient(&rest, &factor.known()?.abs().into())?;
        let (side, bound) = match factor.constant < 0 {
            true => (Side::Upper, quotient),
            false => (Side::Lower, quotient.negated()),
        };
        let Range(least, greatest) = self.range(&bound);
        let within = if side == Side::Upper {
            Range(i128::MIN, greatest)
        } else {
            Range(least, i128::MAX)
        };
        if !self.range_of(atom).is_within(within) {
            self.file(Fact::Within(atom, within));
        }
        if bound.known().is_none() {
            self.file(Fact::Bound(atom, side, bound.clone()));
        }
        Some((atom, side, bound))
    }

    /// The atom of a function of polynomials, or its value if that is plain.
    pub(super) fn make(&mut self, meaning: Meaning) -> Poly {
        let within = meaning.range(|poly| self.range(poly));
        if within.0 == within.1 {
            return within.0.into();
        }
        self.atoms.atom(meaning, Range::ALL).into()
    }

    pub(super) fn extreme(&mut self, side: Side, a: Poly, b: Poly) -> Poly {
        let gap = a.minus(&b).map_or(Range::ALL, |gap| self.range(&gap));
        match (side, gap) {
            (Side::Upper, Range(0.., _)) | (Side::Lower, Range(_, ..=0)) => a,
            (Side::Upper, Range(_, ..=0)) | (Side::Lower, Range(0.., _)) => b,
            (Side::Upper, _) => self.make(Meaning::Max(a, b)),
            (Side::Lower, _) => self.make(Meaning::Min(a, b)),
        }
    }

    pub(super) fn quotient(&mut self, dividend: &Poly, divisor: &Poly) -> Option<Poly> {
        match divisor.known() {
            Some(..=1) => Some(dividend.clone()),
            Some(by) => {
                let (whole, rest) = dividend.split_multiples(by);
                whole.plus(&self.make(Meaning::Quotient(rest, by.into())))
            }
            None => Some(self.make(Meaning::Quotient(dividend.clone(), divisor.clone()))),
        }
    }

    /// The divisor is at least one.
    pub(super) fn remainder(&mut self, dividend: &Poly, divisor: &Poly) -> Poly {
        let rest = divisor
            .known()
            .map_or(dividend.clone(), |by| dividend.split_multiples(by.max(1)).1);
        if self
            .range(&rest)
            .is_within(Range(0, self.range(divisor).0.saturating_sub(1)))
        {
            return rest;
        }
        // The quotient comes first, so that the remainder's bounds can name it.
        self.quotient(&rest, divisor);
        self.make(Meaning::Remainder(rest, divisor.clone()))
    }
}
