//! Loads and stores whose addresses differ between lanes. No inactive lane touches memory.

use sidecore_llvm::{Attribute, Opcode, Place, Type, Value};

use super::{Form, Mask, Widener};
use crate::code::apply;
use crate::vectorise::access::{Bundle, address};

/// What an access says about others, which holds for the widened one too.
const KEPT_METADATA: [&str; 3] = ["llvm.access.group", "alias.scope", "noalias"];

/// How a bundle's elements lie in one long vector.
#[derive(Clone, Copy)]
struct Arrangement {
    lanes: u32,
    members: u32,
    /// The elements from one lane to the next, of which the members are the first.
    pitch: u32,
    reversed: bool,
}

impl Arrangement {
    fn length(self) -> u32 {
        self.lanes * self.pitch
    }

    fn place(self, lane: u32, member: u32) -> u32 {
        self.pitch
            * if self.reversed {
                self.lanes - 1 - lane
            } else {
                lane
            }
            + member
    }

    /// For each place, the lane and the member that it belongs to.
    fn owners(self) -> impl Iterator<Item = Option<(u32, u32)>> {
        (0..self.length()).map(move |place| {
            let (lane, member) = (
                self.place(place / self.pitch, 0) / self.pitch,
                place % self.pitch,
            );
            (member < self.members).then_some((lane, member))
        })
    }
}

impl Widener<'_> {
    pub(super) fn access(&mut self, bundle: &Bundle, mask: Mask) {
        let members = bundle.members.len() as u32;
        let packed = Arrangement {
            lanes: self.tile.lanes,
            members,
            pitch: members,
            reversed: false,
        };
        let shape = self.code.shape;
        let may_have_gaps = bundle.element_size >= shape.narrowest_masked;
        let stride = bundle
            .dense_stride
            .filter(|it| may_have_gaps || it.unsigned_abs() == members);
        if let Some(stride) = stride {
            let (pitch, reversed) = (stride.unsigned_abs(), stride < 0);
            self.dense(
                bundle,
                Arrangement {
                    pitch,
                    reversed,
                    ..packed
                },
                mask,
            );
        } else if mask.is_none() && shape.tests_for_density && self.code.may_be_dense(bundle) {
            self.dense_or_scattered(bundle, packed);
        } else {
            self.scattered(bundle, packed, mask);
        }
    }

    fn scattered(&mut self, bundle: &Bundle, packed: Arrangement, mask: Mask) {
        let whole = packed.members * bundle.element_size;
        let is_one_unit = whole.is_power_of_two()
            && whole <= 8
            && (packed.members == 1 || !bundle.element.is_pointer());
        if is_one_unit && whole >= self.code.shape.narrowest_gathered {
            self.gathered(bundle, packed, mask);
        } else if mask.is_none() {
            self.lane_by_lane(bundle, packed);
        } else {
            let alone = Arrangement {
                members: 1,
                pitch: 1,
                ..packed
            };
            for index in 0..bundle.members.len() {
                self.gathered(&bundle.only(index), alone, mask);
            }
        }
    }

    /// Looks at run time whether the lanes happen to be next to each other.
    fn dense_or_scattered(&mut self, bundle: &Bundle, packed: Arrangement) {
        let (builder, leader) = (self.builder, address(bundle.leader));
        let steps = (0..packed.lanes).map(|it| Some(it * packed.members * bundle.element_size));
        let in_a_row = self.advance(self.lane(leader, 0), Value::words(steps));
        let are_so = builder.equal(self.vector(leader), in_a_row);
        let [dense, scattered, after] = [(); 3].map(|()| builder.new_block());
        builder.branch(
            apply(self.module, builder, "vector.reduce.and", &[are_so]),
            dense,
            scattered,
        );
        builder.move_to(after);
        let loads = bundle.members.iter().filter(|it| it.is(Opcode::LLVMLoad));
        let phis = Vec::from_iter(loads.map(|it| (*it, builder.phi(it.ty().times(packed.lanes)))));
        for way in [dense, scattered] {
            builder.move_to(way);
            match way == dense {
                true => self.dense(bundle, packed, None),
                false => self.scattered(bundle, packed, None),
            }
            for &(load, phi) in &phis {
                phi.add_incoming(self.vector(load), builder.block());
            }
            builder.continue_in(after);
        }
        for (load, phi) in phis {
            self.define(load, Form::Vector(phi));
        }
    }

    fn dense(&mut self, bundle: &Bundle, arrangement: Arrangement, mask: Mask) {
        let builder = self.builder;
        let lowest_lane = if arrangement.reversed {
            arrangement.lanes - 1
        } else {
            0
        };
        let start = self.start(bundle, self.lane(address(bundle.leader), lowest_lane));
        let mask = (mask.is_some() || arrangement.pitch > arrangement.members).then(|| {
            let picks = arrangement
                .owners()
                .map(|it| Some(it.map_or(arrangement.lanes, |it| it.0)));
            builder.shuffle(
                self.mask_vector(mask),
                self.mask_type().zero(),
                Value::words(picks),
            )
        });
        let ty = bundle.element.times(arrangement.length());
        let stored = self.interleave(bundle, arrangement);
        let access = match (mask, stored) {
            (Some(mask), _) => self.masked(
                ["load", "store"],
                ty,
                start,
                mask,
                stored,
                bundle.element_size,
            ),
            (None, Some(stored)) => builder.store(stored, start).aligned(bundle.element_size),
            (None, None) => builder.load(ty, start).aligned(bundle.element_size),
        };
        describe(access, bundle);
        self.separate(bundle, arrangement, access);
    }

    /// Several members move as one integer.
    fn gathered(&mut self, bundle: &Bundle, arrangement: Arrangement, mask: Mask) {
        let builder = self.builder;
        let starts = self.start(bundle, self.vector(address(bundle.leader)));
        let unit = match arrangement.members {
            1 => bundle.element,
            members => Type::int(8 * members * bundle.element_size),
        };
        let ty = unit.times(arrangement.lanes);
        let stored = self.interleave(bundle, arrangement);
        let stored = stored.map(|it| builder.cast(Opcode::LLVMBitCast, it, ty));
        let mask = self.mask_vector(mask);
        let access = self.masked(
            ["gather", "scatter"],
            ty,
            starts,
            mask,
            stored,
            bundle.element_size,
        );
        describe(access, bundle);
        if stored.is_none() {
            let elements = bundle.element.times(arrangement.length());
            self.separate(
                bundle,
                arrangement,
                builder.cast(Opcode::LLVMBitCast, access, elements),
            );
        }
    }

    fn lane_by_lane(&mut self, bundle: &Bundle, arrangement: Arrangement) {
        let (builder, members) = (self.builder, arrangement.members);
        let ty = if members == 1 {
            bundle.element
        } else {
            bundle.element.times(members)
        };
        let is_store = bundle.members[0].is(Opcode::LLVMStore);
        let accesses = self.for_active_lanes(None, |lane| {
            let start = self.start(bundle, self.lane(address(bundle.leader), lane));
            let parts = bundle
                .members
                .iter()
                .map(|it| self.lane(it.operand(0), lane));
            let insert = |all, (index, part)| match members {
                1 => part,
                _ => builder.insert_lane(all, part, Value::word(index)),
            };
            let access = match is_store {
                true => builder.store((0..).zip(parts).fold(ty.poison(), insert), start),
                false => builder.load(ty, start),
            };
            describe(access.aligned(bundle.members[0].alignment()), bundle);
            access
        });
        if is_store {
            return;
        }
        if members == 1 {
            return self.define(bundle.members[0], Form::Lanes(accesses));
        }
        let padded = members.next_power_of_two();
        let pad =
            |it: &Value| builder.pick(*it, (0..padded).map(|it| (it < members).then_some(it)));
        let all = self.concatenate(&Vec::from_iter(accesses.iter().map(pad)));
        self.separate(
            bundle,
            Arrangement {
                pitch: padded,
                ..arrangement
            },
            all,
        );
    }

    /// The address of the first member, from the leader's.
    fn start(&self, bundle: &Bundle, leader: Value) -> Value {
        match bundle.offset {
            0 => leader,
            distance => self.advance(leader, Value::word(distance as u32)),
        }
    }

    /// Calls the first of two intrinsics to load, or the second to store.
    fn masked(
        &self,
        names: [&str; 2],
        ty: Type,
        at: Value,
        mask: Value,
        stored: Option<Value>,
        alignment: u32,
    ) -> Value {
        let position = usize::from(stored.is_some());
        let intrinsic = self
            .module
            .intrinsic(&format!("llvm.masked.{}", names[position]), &[ty, at.ty()]);
        let arguments = stored.map_or([at, mask, ty.poison()], |it| [it, at, mask]);
        let call = self.builder.call(intrinsic, &arguments);
        call.add_attribute(
            Place::Parameter(position as u32),
            Attribute::number("align", alignment.into()),
        );
        call
    }

    /// What a bundle of stores writes.
    fn interleave(&self, bundle: &Bundle, arrangement: Arrangement) -> Option<Value> {
        let stored = |it: &Value| it.is(Opcode::LLVMStore).then(|| self.vector(it.operand(0)));
        let mut vectors: Vec<_> = bundle.members.iter().map(stored).collect::<Option<_>>()?;
        vectors.resize(vectors.len().next_power_of_two(), vectors[0].ty().poison());
        let picks = arrangement
            .owners()
            .map(|it| it.map(|(lane, member)| member * arrangement.lanes + lane));
        Some(self.builder.pick(self.concatenate(&vectors), picks))
    }

    /// Gives each load of a bundle its lanes of `all`.
    fn separate(&mut self, bundle: &Bundle, arrangement: Arrangement, all: Value) {
        for (member, load) in (0..)
            .zip(&bundle.members)
            .filter(|it| it.1.is(Opcode::LLVMLoad))
        {
            let picks = (0..arrangement.lanes).map(|lane| Some(arrangement.place(lane, member)));
            self.define(*load, Form::Vector(self.builder.pick(all, picks)));
        }
    }

    /// Their number is a power of two.
    fn concatenate(&self, vectors: &[Value]) -> Value {
        if let &[only] = vectors {
            return only;
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        let length = 2 * low.ty().lanes().expect("these are vectors");
        self.builder
            .shuffle(low, high, Value::words((0..length).map(Some)))
    }
}

fn describe(access: Value, bundle: &Bundle) {
    for name in KEPT_METADATA {
        let mut nodes = bundle.members.iter().map(|it| it.attached(name));
        if let Some(first) = nodes
            .next()
            .flatten()
            .filter(|first| nodes.all(|it| it == Some(*first)))
        {
            access.set_metadata(name, first);
        }
    }
}
