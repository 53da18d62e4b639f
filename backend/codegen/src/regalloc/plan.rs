//! Suggests a home register for each value, from a view of the whole function.
//!
//! [Webs](super::webs) choose in order of importance, each taking the cheapest register that is free for its whole
//! life: away from what calls clobber, beside its partner, and where its operands want it. A web may get none.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Problem;
use super::busy::{Busy, Claims};
use super::liveness::{Lists, Liveness, Point, use_point};
use super::webs::{Link, Webs};
use crate::mir::{LAZY, Role, Source, VReg};
use crate::target::{PReg, RegSet};

/// The costs of a trip to memory, and of saving and restoring a register, in copies.
const MEMORY: f32 = 2.0;
const SAVE: f32 = 1.5 * MEMORY;
/// The longest life, in points, that counts as short.
const SHORT: Point = 96;
pub(super) const EVEN: RegSet = RegSet(0x5555_5555_5555_5555);

pub(super) struct Plan {
    pub webs: Webs,
    homes: Vec<PReg>,
    pub busy: Busy,
    pub used: RegSet,
    wishes: Lists<Wish>,
    partners: Lists<Partner>,
}

/// How much it is worth to be in one of some registers.
type Wish = (RegSet, f32);

#[derive(Clone, Copy, Default)]
pub(super) struct Partner {
    pub web: VReg,
    /// The partner is the high half.
    pub above: bool,
    weight: f32,
}

struct Planner<'a> {
    problem: &'a Problem<'a>,
    plan: Plan,
    /// How often each web is read or written.
    weights: Vec<f32>,
    /// A web that holds nothing but values that need no spilling.
    cheap: Vec<bool>,
    /// The webs at the other end of each open link, with its weight.
    kin: Lists<(VReg, f32)>,
    /// Each instruction that clobbers, with the frequency of all those before it.
    clobbers: Vec<(Point, f64)>,
    decided: Vec<bool>,
}

/// What one web would pay for each register.
struct Prices {
    free: RegSet,
    claims: Claims,
    wishes: SmallVec<[Wish; 4]>,
    crossing: f32,
    /// What it would pay for having no home.
    homeless: f32,
}

impl Plan {
    pub fn make(problem: &Problem, live: &Liveness) -> Self {
        let (func, count) = (problem.func, problem.func.vregs.len());
        let mut planner = Planner::survey(problem, live);
        let mut order: Vec<(u32, VReg)> = Vec::with_capacity(count);
        for web in func.vregs.keys().filter(|web| planner.weights[web.index()] > 0.0) {
            let insistence: f32 = planner
                .plan
                .wishes
                .get(web.index())
                .iter()
                .map(|&(regs, weight)| weight / regs.len().max(1) as f32)
                .sum();
            let importance = planner.importance(web, insistence);
            order.push((!importance.to_bits(), web));
        }
        order.sort_unstable();
        order.into_iter().for_each(|(_, web)| planner.settle(web));
        let mut plan = planner.plan;
        (0..count).for_each(|value| plan.homes[value] = plan.homes[plan.web(VReg::new(value)).index()]);
        plan
    }

    #[inline]
    pub fn web(&self, value: VReg) -> VReg {
        self.webs.of(value)
    }

    /// [`PReg::NONE`] if it has none.
    #[inline]
    pub fn home(&self, value: VReg) -> PReg {
        self.homes[value.index()]
    }

    /// The registers that `value` has most use for.
    pub fn leaning(&self, value: VReg) -> RegSet {
        let wishes = self.wishes.get(self.web(value).index()).iter();
        wishes.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(RegSet::ALL, |wish| wish.0)
    }

    /// The web that `value` had best lie beside.
    pub fn partner(&self, value: VReg) -> Option<Partner> {
        self.partners.get(self.web(value).index()).iter().copied().max_by(|a, b| a.weight.total_cmp(&b.weight))
    }
}

/// Where both halves of a pair are copied at about the same place, makes the copies a pair too. Each copy is a source, a
/// point, a destination and a frequency. `pairs` is sorted, before and after.
fn pair_copies(pairs: &mut Vec<(VReg, VReg, f32)>, mut copies: Vec<(VReg, Point, VReg, f32)>) {
    const NEAR: Point = 8;
    copies.sort_unstable_by_key(|copy| (copy.0, copy.1, copy.2));
    let known = pairs.len();
    for &(source, point, low, frequency) in &copies {
        let partners = pairs[pairs[..known].partition_point(|pair| pair.0 < source)..known]
            .iter()
            .take_while(|pair| pair.0 == source);
        let twin = partners.take(4).find_map(|&(_, other, _)| {
            let first = copies.partition_point(|copy| (copy.0, copy.1 + NEAR) < (other, point));
            copies.get(first).filter(|copy| copy.0 == other && copy.1 <= point + NEAR && copy.2 != low)
        });
        if let Some(&(other, _, high, _)) = twin {
            pairs.extend([(low, high, frequency), (source, other, frequency)]);
        }
    }
    // This sort merges the two runs.
    pairs[known..].sort_unstable_by_key(halves);
    pairs.sort_by_key(halves);
}

fn halves(&(low, high, _): &(VReg, VReg, f32)) -> u64 {
    u64::from(low.as_u32()) << 32 | u64::from(high.as_u32())
}

impl<'a> Planner<'a> {
    fn survey(problem: &'a Problem<'a>, live: &Liveness) -> Self {
        let (func, count) = (problem.func, problem.func.vregs.len());
        let (webs, open) = Webs::join(problem, live);
        let mut plan = Plan {
            webs,
            homes: vec![PReg::NONE; count],
            busy: Busy::new(live.points),
            used: RegSet::EMPTY,
            wishes: Lists::default(),
            partners: Lists::default(),
        };
        let (mut weights, mut cheap) = (vec![0.0; count], vec![true; count]);
        let (mut wishes, mut clobbers, mut total) = (Vec::with_capacity(func.insts.len()), Vec::new(), 0.0);
        let mut pairs = Vec::with_capacity(2 * func.partners.len());
        for (value, data) in func.vregs.iter().filter(|(value, _)| live.def_block[value.index()].is_some()) {
            cheap[plan.web(value).index()] &= data.source != Source::Computed;
        }
        let mut copies = Vec::new();
        let is_tracked = |value: VReg| live.def_block[value.index()].is_some();
        for &block in &problem.cfg.order {
            let (data, frequency) = (&func.blocks[block], problem.worth(block));
            for (index, vinst) in func.insts_of(block).enumerate().filter(|(_, vinst)| !vinst.inst.form.is(&LAZY)) {
                let (operands, point) = (func.operands(vinst), use_point(&live.blocks[block], index));
                let clobbered = vinst.clobbers() & problem.allocatable;
                if !clobbered.is_empty() {
                    plan.busy.claim(point + 1, point + 2, Claims { clobbered, ..Claims::default() });
                    clobbers.push((point + 1, total));
                    total += f64::from(frequency);
                }
                for (place, operand) in operands.iter().enumerate().filter(|(_, operand)| is_tracked(operand.value)) {
                    let web = plan.web(operand.value);
                    weights[web.index()] += frequency * if operand.constraint.role == Role::Keep { 0.01 } else { 1.0 };
                    // It is the def that must be where a tied operand says. The use is there only if it shares the web.
                    let is_tied = |place: usize| {
                        operands.len() <= 16
                            && operands.iter().any(|def| def.constraint.role == Role::Tied(place as u8))
                    };
                    let ruling = match operand.constraint.role {
                        Role::Tied(tied) => {
                            let source = plan.web(operands[usize::from(tied)].value);
                            copies.extend((source != web).then_some((source, point, web, frequency)));
                            usize::from(tied)
                        }
                        Role::Use if is_tied(place) => continue,
                        _ => place,
                    };
                    let mut regs = operands[ruling].constraint.regs & operands[ruling].constraint.best;
                    if operands[ruling].constraint.pair {
                        regs &= EVEN;
                        let is_high =
                            |other: &&crate::mir::Operand| other.constraint.role == Role::Tied(ruling as u8 + 1);
                        let high =
                            if ruling == place { operands.get(place + 1) } else { operands.iter().find(is_high) };
                        pairs.extend(high.map(|high| (web, plan.web(high.value), 2.0 * frequency)));
                    } else if ruling > 0 && operands[ruling - 1].constraint.pair {
                        regs -= EVEN;
                    } else if problem.desc.copies_pairs && regs.len() == 1 {
                        let is_beside = |next: &&crate::mir::Operand| {
                            regs.meets(EVEN) && next.constraint.regs.0 == regs.0 << 1 && is_tracked(next.value)
                        };
                        let high = operands.get(place + 1).filter(is_beside);
                        pairs.extend(high.map(|high| (web, plan.web(high.value), frequency)));
                    }
                    if !(problem.regs_for(operand.value) - regs).is_empty() {
                        wishes.push((web.as_u32(), (regs & problem.allocatable, frequency)));
                    }
                }
            }
            for (&arg, &param) in
                data.args.iter().zip(data.succs.first().map_or(&[][..], |&succ| &func.blocks[succ].params))
            {
                if plan.web(arg) != plan.web(param) {
                    copies.push((plan.web(arg), live.blocks[block].end, plan.web(param), frequency));
                    [arg, param]
                        .into_iter()
                        .filter(|&value| is_tracked(value))
                        .for_each(|value| weights[plan.web(value).index()] += frequency);
                }
            }
        }
        clobbers.push((Point::MAX, total));
        for (value, data) in &func.vregs {
            if let Source::Constant(constant) = data.source
                && is_tracked(value)
            {
                let direct = problem.target.constant_regs(data.ty, constant);
                let once = live.def_block[value.index()].map_or(1.0, |block| problem.worth(block));
                wishes.extend(
                    (!(problem.regs_for(value) - direct).is_empty())
                        .then_some((plan.web(value).as_u32(), (direct, once))),
                );
            }
        }
        for &(web, (wished, _)) in wishes.iter().filter(|(_, (regs, _))| regs.len() == 1) {
            if let [(from, to)] = plan.webs.ranges[web as usize][..] {
                plan.busy.claim(from, to, Claims { wished, ..Claims::default() });
            }
        }
        pairs.extend(
            func.partners.iter().map(|&(low, high, block)| (plan.web(low), plan.web(high), 0.3 * problem.worth(block))),
        );
        pairs.retain(|&(low, high, _)| low != high && weights[low.index()] > 0.0 && weights[high.index()] > 0.0);
        pairs.sort_unstable_by_key(halves);
        if problem.desc.copies_pairs {
            pair_copies(&mut pairs, copies);
        }
        let mut partners = Vec::with_capacity(2 * pairs.len());
        for same in pairs.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (low, high, weight) = (same[0].0, same[0].1, same.iter().map(|pair| pair.2).sum());
            partners.push((low.as_u32(), Partner { web: high, above: true, weight }));
            partners.push((high.as_u32(), Partner { web: low, above: false, weight }));
        }
        (plan.wishes, plan.partners) = (Lists::group(count, &wishes), Lists::group(count, &partners));
        let both_ways = |Link { from, to, weight }| {
            let (from, to) = (plan.web(from), plan.web(to));
            [(from.as_u32(), (to, weight)), (to.as_u32(), (from, weight))]
        };
        let kin = Lists::group(count, &open.into_iter().flat_map(both_ways).collect::<Vec<_>>());
        Self { problem, plan, weights, cheap, kin, clobbers, decided: vec![false; count] }
    }

    /// A short life blocks little and gains nothing by being spilled, so it counts for more than its uses.
    fn importance(&self, web: VReg, insistence: f32) -> f32 {
        let length: Point = self.plan.webs.ranges[web.index()].iter().map(|range| range.1 - range.0).sum();
        let (weight, is_short) = (self.weights[web.index()], length <= SHORT);
        let paired = if self.plan.partners.get(web.index()).is_empty() { 1.0 } else { 2.0 };
        let importance = if is_short { 2.0 * weight + 30.0 * insistence } else { weight + 2.0 * insistence };
        importance * paired * if self.cheap[web.index()] { 0.4 } else { 1.0 }
    }

    fn prices(&self, web: VReg) -> Prices {
        let (mut claims, mut crossed) = (Claims::default(), 0.0);
        for &(from, to) in &self.plan.webs.ranges[web.index()] {
            let mut here = self.plan.busy.between(from, to);
            if !here.clobbered.is_empty() {
                // What clobbers a register may still leave its result there.
                here.clobbered = self.plan.busy.between(from + 1, to).clobbered;
                let before = |point| self.clobbers[self.clobbers.partition_point(|entry| entry.0 < point)].1;
                crossed += (before(to) - before(from + 1)) as f32;
            }
            claims.add(&here);
        }
        let mut wishes = SmallVec::<[Wish; 4]>::new();
        let beside = |partner: &Partner| {
            let home = Some(self.plan.home(partner.web))
                .filter(|&home| home != PReg::NONE && (home.0 % 2 == 1) == partner.above)?;
            Some((PReg(home.0 ^ 1).set(), partner.weight))
        };
        let with_kin = |&(kin, weight): &(VReg, f32)| {
            Some(self.plan.home(kin)).filter(|&home| home != PReg::NONE).map(|home| (home.set(), weight))
        };
        let (own, partners) = (self.plan.wishes.get(web.index()), self.plan.partners.get(web.index()));
        let kin = self.kin.get(web.index()).iter().filter_map(with_kin);
        for (regs, weight) in own.iter().copied().chain(partners.iter().filter_map(beside)).chain(kin) {
            match wishes.iter_mut().find(|wish| wish.0 == regs) {
                Some(wish) => wish.1 += weight,
                None => wishes.push((regs, weight)),
            }
        }
        let weight = self.weights[web.index()];
        let (crossing, homeless) = match self.cheap[web.index()] {
            true => (crossed, weight),
            false => (3.0 * MEMORY * crossed + self.problem.frame_cost, MEMORY * weight + self.problem.frame_cost),
        };
        Prices { free: self.problem.regs_for(web) - claims.homes, claims, wishes, crossing, homeless }
    }

    /// What a register costs in saving and spilling, which having no home would avoid.
    #[inline]
    fn burden(&self, prices: &Prices, reg: PReg) -> f32 {
        let saved = if (self.problem.free_to_clobber | self.plan.used).has(reg) { 0.0 } else { SAVE };
        saved + if prices.claims.clobbered.has(reg) { prices.crossing } else { 0.0 }
    }

    #[inline]
    fn price(&self, prices: &Prices, reg: PReg) -> f32 {
        let missed: f32 = prices.wishes.iter().filter(|wish| !wish.0.has(reg)).map(|wish| wish.1).sum();
        let is_own = || prices.wishes.iter().any(|wish| wish.0 == reg.set());
        self.burden(prices, reg) + missed + if prices.claims.wished.has(reg) && !is_own() { 0.4 } else { 0.0 }
    }

    /// The free registers that cost nothing at all.
    fn gratis(&self, prices: &Prices) -> RegSet {
        let own = prices.wishes.iter().filter(|wish| wish.0.len() == 1).fold(RegSet::EMPTY, |own, wish| own | wish.0);
        let granted = prices.wishes.iter().fold(prices.free, |granted, wish| granted & wish.0);
        (granted & (self.problem.free_to_clobber | self.plan.used))
            - prices.claims.clobbered
            - (prices.claims.wished - own)
    }

    fn cheapest(&self, web: VReg, among: RegSet, price: impl Fn(PReg) -> f32) -> Option<(PReg, f32)> {
        let mut best: Option<(PReg, f32)> = None;
        for &reg in self.problem.desc.banks[self.problem.bank(web)].order.iter().filter(|&&reg| among.has(reg)) {
            let price = price(reg);
            if best.is_none_or(|best| price < best.1) {
                best = Some((reg, price));
                if price == 0.0 {
                    break;
                }
            }
        }
        best
    }

    fn settle(&mut self, web: VReg) {
        if std::mem::replace(&mut self.decided[web.index()], true) {
            return;
        }
        let own = self.prices(web);
        // A single register is best taken from a pair that is broken already.
        let lows = if self.problem.desc.copies_pairs { own.free.pairs_with(own.free) } else { RegSet::EMPTY };
        let (whole, gratis) = (RegSet(lows.0 | lows.0 << 1), self.gratis(&own));
        let alone = if gratis.is_empty() {
            self.cheapest(web, own.free, |reg| self.price(&own, reg) + if whole.has(reg) { 1e-4 } else { 0.0 })
        } else {
            self.cheapest(web, gratis.prefer(RegSet::ALL - whole), |_| 0.0)
        };
        let Some((single, single_price)) = alone
            .filter(|&(reg, _)| self.burden(&own, reg) <= own.homeless + MEMORY * f32::from(!self.cheap[web.index()]))
        else {
            return;
        };
        let open = self.plan.partners.get(web.index()).iter().filter(|partner| !self.decided[partner.web.index()]);
        if let Some(&partner) = open.max_by(|a, b| a.weight.total_cmp(&b.weight)) {
            let other = self.prices(partner.web);
            let (low, high) = if partner.above { (&own, &other) } else { (&other, &own) };
            let pairs = low.free.pairs_with(high.free).prefer(self.gratis(low).pairs_with(self.gratis(high)));
            let together = self.cheapest(web, pairs, |reg| self.price(low, reg) + self.price(high, reg.next()));
            let apart = || {
                let best = self.cheapest(web, other.free - single.set(), |reg| self.price(&other, reg));
                best.map_or(other.homeless, |best| best.1)
            };
            let pays = |&(_, price): &(PReg, f32)| {
                let extra = price - single_price - partner.weight;
                extra <= 0.0 || extra <= apart()
            };
            if let Some((reg, _)) = together.filter(pays) {
                self.decided[partner.web.index()] = true;
                self.give(web, PReg(reg.0 + u8::from(!partner.above)));
                return self.give(partner.web, PReg(reg.0 + u8::from(partner.above)));
            }
        }
        self.give(web, single);
    }

    fn give(&mut self, web: VReg, home: PReg) {
        let Plan { homes, webs, busy, used, .. } = &mut self.plan;
        (homes[web.index()], *used) = (home, *used | home.set());
        webs.ranges[web.index()]
            .iter()
            .for_each(|&(from, to)| busy.claim(from, to, Claims { homes: home.set(), ..Claims::default() }));
    }
}
