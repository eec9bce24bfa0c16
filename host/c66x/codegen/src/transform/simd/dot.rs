//! Sums of products whose factors lie side by side in memory become dot products.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sidecore_c66x_isa::Mnemonic::*;

use super::packed::Packer;
use super::runs::{Element, Place, Runs};
use crate::mir::Word::Constant;
use crate::mir::{Editor, Range, ReadCounts, Word};

pub struct Dots<'a> {
    pub runs: &'a mut Runs,
    pub reads: &'a ReadCounts,
    /// Elsewhere a dot product's latency costs more than its throughput gains.
    pub in_loop: bool,
}

#[derive(Clone, Copy)]
struct Term {
    word: Word,
    is_negated: bool,
}

/// A term that is an element times a weight.
#[derive(Clone, Copy)]
struct Product {
    term: usize,
    element: Word,
    weight: Word,
}

/// Products by where their elements lie.
type Products = BTreeMap<Place, Product>;

impl Dots<'_> {
    pub fn find(&mut self, editor: &mut Editor) {
        let sums = editor.function[editor.block]
            .ops
            .iter()
            .filter(|op| matches!(op.mnemonic(), Some(Add | Sub)));
        let inner = FxHashSet::from_iter(
            sums.flat_map(|op| op.operands())
                .filter(|&it| self.reads.is_single(it.into())),
        );
        editor.rewrite(editor.block, |editor, op| {
            let is_sum = matches!(op.mnemonic(), Some(Add | Sub)) && op.results.len() == 1;
            let root = op
                .results
                .first()
                .copied()
                .filter(|it| is_sum && !inner.contains(it));
            editor.keep(op);
            if let Some(root) = root.filter(|&it| editor.current(it) == it)
                && let Some(sum) = self.improve(editor, root.into())
            {
                editor.replace(root, sum);
            }
        });
    }

    fn terms(&self, editor: &Editor, root: Word) -> Vec<Term> {
        let (mut terms, mut pending) = (Vec::new(), vec![(root, false)]);
        while let Some((word, is_negated)) = pending.pop() {
            let is_open = word == root || (self.reads.is_single(word) && editor.is_local(word));
            match editor.binary_definition(word).filter(|_| is_open) {
                Some((mnemonic @ (Add | Sub), a, b)) => {
                    pending.extend([(b, is_negated != (mnemonic == Sub)), (a, is_negated)])
                }
                _ => terms.push(Term { word, is_negated }),
            }
        }
        terms
    }

    fn improve(&mut self, editor: &mut Editor, root: Word) -> Option<Word> {
        let mut terms = Vec::from_iter(self.terms(editor, root).into_iter().map(Some));
        let mut dots = Vec::from_iter(self.of_whole_word(editor, &mut terms));
        if self.in_loop {
            dots.extend(self.of_halves(editor, &mut terms));
            dots.extend(self.of_bytes(editor, &mut terms));
        }
        // In a tree, with the other terms last: one of them may be what the loop carries.
        while dots.len() > 1 {
            dots = dots
                .chunks(2)
                .map(|it| editor.add(it[0], *it.get(1).unwrap_or(&Word::ZERO)))
                .collect();
        }
        let mut rest = Vec::from_iter(terms.into_iter().flatten());
        rest.sort_by_key(|it| editor.definition(it.word).is_none());
        let add = |editor: &mut Editor, sum, it: Term| {
            editor.binary(if it.is_negated { Sub } else { Add }, sum, it.word)
        };
        Some(
            rest.into_iter()
                .fold(dots.pop()?, |sum, it| add(editor, sum, it)),
        )
    }

    /// Of two factors that could be the element, it is the one whose neighbour is in the sum too, or
    /// else the one that fewer other sums share.
    fn products(
        &self,
        editor: &Editor,
        terms: &[Option<Term>],
        fits: impl Fn(Element, Word) -> bool,
    ) -> Products {
        let ways = |(term, it): (usize, &Option<Term>)| {
            let Term { word, is_negated } = (*it)?;
            let (a, b) = match editor.binary_definition(word) {
                Some((Mpy32, a, b)) => (a, b),
                Some((Shl, a, Constant(count @ 0..32))) => (a, Constant(1 << count)),
                _ => (word, Constant(1)),
            };
            let b = if is_negated {
                Constant(b.constant()?.wrapping_neg())
            } else {
                b
            };
            let way = |(element, weight)| {
                let loaded = self.runs.element(element).filter(|&it| fits(it, weight))?;
                Some((
                    loaded,
                    Product {
                        term,
                        element,
                        weight,
                    },
                ))
            };
            Some(Vec::from_iter([(a, b), (b, a)].into_iter().filter_map(way)))
        };
        let all = Vec::from_iter(terms.iter().enumerate().filter_map(ways));
        let present = FxHashSet::from_iter(all.iter().flatten().map(|it| it.0.place));
        let merit = |(element, product): &&(Element, Product)| {
            let has = |step| present.contains(&element.place.plus(step));
            let sharing = self.reads.of(product.element);
            (
                has(element.bytes) || has(-element.bytes),
                std::cmp::Reverse(sharing),
            )
        };
        let chosen = all.iter().filter_map(|it| it.iter().max_by_key(merit));
        chosen
            .map(|&(element, product)| (element.place, product))
            .collect()
    }

    /// Four bytes that are weighted as the digits of a word, in either order, are one load.
    fn of_whole_word(&mut self, editor: &mut Editor, terms: &mut [Option<Term>]) -> Option<Word> {
        let products = self.products(editor, terms, |it, _| it.bytes == 1 && !it.is_signed);
        let &start = products.keys().next()?;
        let row = (0..4).map(|it| products.get(&start.plus(it)));
        let row = row.collect::<Option<Vec<_>>>()?;
        let (weights, digits) = (
            row.iter().map(|it| it.weight),
            [0, 8, 16, 24].map(|it| Constant(1 << it)),
        );
        let is_reversed = !weights.clone().eq(digits);
        if is_reversed && !weights.rev().eq(digits) {
            return None;
        }
        let word = self.runs.word(editor, start)?;
        row.iter().for_each(|it| terms[it.term] = None);
        Some(if is_reversed {
            editor.swapped_bytes(word)
        } else {
            word
        })
    }

    fn of_halves(&mut self, editor: &mut Editor, terms: &mut [Option<Term>]) -> Vec<Word> {
        let fits = |it: Element, weight| {
            it.bytes == 2 && it.is_signed && editor.fits(weight, Range::signed(16))
        };
        let mut products = self.products(editor, terms, fits);
        let (mut packer, mut dots) = (Packer::new(self.runs), Vec::new());
        while let Some((place, first)) = products.pop_first() {
            let following = (1..4).map_while(|it| products.get(&place.plus(2 * it)).copied());
            let mut row = Vec::from_iter([first].into_iter().chain(following));
            row.truncate(row.len() & !1);
            (1..row.len() as i32).for_each(|it| _ = products.remove(&place.plus(2 * it)));
            let mut side = |of: fn(&Product) -> Word| {
                Vec::from_iter(
                    row.chunks(2)
                        .map(|it| packer.halves(editor, [of(&it[0]), of(&it[1])])),
                )
            };
            let (elements, weights) = (side(|it| it.element), side(|it| it.weight));
            if !row.is_empty() {
                let mnemonic = if row.len() == 4 { Dotp4h } else { Dotp2 };
                dots.push(editor.wide(mnemonic, &[&elements, &weights], 1)[0]);
                row.iter().for_each(|it| terms[it.term] = None);
            }
        }
        dots
    }

    fn of_bytes(&mut self, editor: &mut Editor, terms: &mut [Option<Term>]) -> Vec<Word> {
        let fits = |it: Element, weight| {
            it.bytes == 1 && !it.is_signed && editor.fits(weight, Range::new(-128, 255))
        };
        let mut products = self.products(editor, terms, fits);
        let mut dots = Vec::new();
        while let Some(&first) = products.keys().next() {
            // The window may start early, so as not to reach past what is read.
            let start = (0..4)
                .map(|it| first.plus(-it))
                .find(|&it| self.runs.covers(it, 4));
            let keys = [0, 1, 2, 3].map(|it| start.unwrap_or(first).plus(it));
            let row = keys.map(|it| products.get(&it).copied());
            let dot = start.and_then(|it| self.of_four_bytes(editor, it, row));
            products.remove(&first);
            if let Some(dot) = dot {
                keys.iter().for_each(|it| _ = products.remove(it));
                row.iter().flatten().for_each(|it| terms[it.term] = None);
                dots.push(dot);
            }
        }
        dots
    }

    fn of_four_bytes(
        &mut self,
        editor: &mut Editor,
        start: Place,
        row: [Option<Product>; 4],
    ) -> Option<Word> {
        let weights = row.map(|it| it.map_or(Word::ZERO, |it| it.weight));
        // With fewer, packed sums do as well, and leave the multipliers alone.
        let saved: usize = weights
            .iter()
            .map(|it| {
                it.constant()
                    .map_or(2, |it| it.unsigned_abs().min(2) as usize)
            })
            .sum();
        let fit = |range| weights.iter().all(|&it| editor.fits(it, range));
        let mnemonic = [(Dotpu4, Range::unsigned(8)), (Dotpsu4, Range::signed(8))]
            .into_iter()
            .find(|it| fit(it.1))?
            .0;
        let packed = match weights.map(Word::constant) {
            _ if saved < 4 => return None,
            [Some(a), Some(b), Some(c), Some(d)] => {
                i32::from_le_bytes([a, b, c, d].map(|it| it as u8)).into()
            }
            _ => Packer::new(self.runs).loaded_bytes(editor, &weights)?,
        };
        let bytes = self.runs.word(editor, start)?;
        let dot = editor.word(mnemonic, &[packed, bytes]);
        let ranges = weights.map(|it| editor.range(it));
        let least: i64 = ranges.iter().map(|it| it.least.min(0)).sum();
        let most: i64 = ranges.iter().map(|it| it.most.max(0)).sum();
        Some(editor.bound(dot, Range::new(255 * least, 255 * most)))
    }
}
