//! Rule bases: from the defaults, the first rule that holds and has not fired fires, again and again.

use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, value_of};
use situa_engine::program::Role;
use situa_engine::trace::Tell;
use situa_ir::{Float, Int};
use situa_model::{Executor, Instances, Kind, Member, MemberId, Process, Rule, Source};

fn rules_of(member: &Member) -> &[Rule] {
    match &member.kind {
        Kind::Rules(rules) | Kind::Process(Process { executor: Executor::Rules(rules), .. }) => rules,
        _ => &[],
    }
}

impl Lowering<'_> {
    /// A rule base that is always current runs only when it is read. For a trace, it is also looked at after each
    /// instant that may have changed it, and tells its rules if others fired than the last time.
    pub fn lower_rules(&self, id: MemberId) {
        let reads_continuous =
            || self.facts.leaves([value_of(id)]).into_iter().any(|leaf| self.facts.motions.is_continuous(leaf));
        if !self.options.trace || reads_continuous() {
            return;
        }
        let key = Key::of(&self.model[id], "told rules");
        let reactors = self.reactors(key, id, Role::Late);
        self.watch(reactors, |watch| watch.source(Source::Member(id, Instances::One(watch.instance))));
        let function = self.function(key, id, Signature::entry(), move |code| {
            let (b, words) = (code.b, code.fired_words());
            let told = code.at(code.all.records(Key::of(code.member, "told"), id, words, |_, _| {}), code.instance());
            code.begin_reading();
            // Looking must not stop a run that would have gone on unseen.
            let (failed, _) = b.attempt(code.rules_function(), values![code.instance(), b.int(false)], None);
            b.rarely(failed, || {
                code.help(&situa_engine::fault::SHELVE, &[]);
                b.leave(None);
            });
            let changes = (0..words)
                .fold(b.int(0), |changes, word| changes | (code.fired() + word).load() ^ (told + word).load());
            b.when(changes, || {
                (0..words).for_each(|word| (told + word).store((code.fired() + word).load()));
                code.apply_rules(b.int(true));
            });
        });
        self.bind(reactors, function, 0);
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// The present value of a conclusion of a rule base that is always current.
    pub fn conclusion(&self, member: MemberId, instance: Int<'b>) -> Float<'b> {
        let rules = self.model[member].parent.expect("it lies in its rule base");
        if !self.model.ancestry(self.id).any(|id| id == rules) {
            self.within(member, instance).conclude(false);
        }
        self.record_of(member, instance).load_float()
    }

    /// Brings this conclusion up to date, if its rule base is always current.
    pub fn conclude(&self, told: bool) {
        if let Some(rules) = self.member.parent.filter(|&id| matches!(self.model[id].kind, Kind::Rules(_))) {
            self.within(rules, self.instance_of(rules)).apply_rules(self.b.int(told));
        }
    }

    pub fn start_rules(&self, process: &Process) {
        if let Executor::Rules(_) = process.executor {
            self.apply_rules(self.b.int(true));
        }
    }

    /// Sets the conclusions of the rule base that this is the code of. A trace has the rules only if `told`.
    pub fn apply_rules(&self, told: Int<'b>) {
        self.begin_reading();
        self.b.call(self.rules_function(), values![self.instance(), told], None);
    }

    fn fired_words(&self) -> usize {
        rules_of(self.member).len().div_ceil(64)
    }

    /// The bits that say which rules have fired.
    fn fired(&self) -> Int<'b> {
        self.at(
            self.all.records(Key::of(self.member, "fired"), self.id, self.fired_words(), |_, _| {}),
            self.instance(),
        )
    }

    fn rules_function(&self) -> situa_ir::FunctionId {
        self.all.function(Key::of(self.member, "rules"), self.id, Signature::entry(), |code| code.chain_forward())
    }

    fn chain_forward(&self) {
        let (b, fired, told) = (self.b, self.fired(), self.b.parameter(1).int());
        let if_told = |tell: &dyn Fn()| b.when(told & self.is_traced(), tell);
        let if_explained = |tell: &dyn Fn()| _ = self.all.options.explain.then(|| b.when(told, tell));
        let conclude = |conclusion: &Self, value: Float<'b>, span| {
            conclusion.record().store_float(value);
            if_told(&|| self.tell_set(conclusion.id, conclusion.instance(), value, span));
        };
        // The conclusions of a clocked rule base change as it runs, so formulas that read them cannot be remembered.
        self.in_reading.set(matches!(self.member.kind, Kind::Rules(_)));
        (0..self.fired_words()).for_each(|word| (fired + word).store(0));
        if_explained(&|| self.tell(Tell::Act, self.member.span, &[]));
        for (id, member) in self.all.facts.children(self.id) {
            if let Kind::Conclusion(default) = &member.kind {
                self.for_descendant(id, |conclusion| conclude(conclusion, conclusion.finite(default), member.span));
            }
        }
        let again = b.label();
        b.place(again);
        let flag = |position: usize| (fired + position / 64, 1_u64 << (position % 64));
        for (position, rule) in rules_of(self.member).iter().enumerate() {
            let (word, bit) = flag(position);
            b.when(!(word.load() & bit), || {
                self.when(&rule.condition, || {
                    word.store(word.load() | bit);
                    if_explained(&|| self.tell_inputs(&rule.condition));
                    if_told(&|| self.tell(Tell::Rule, rule.span, &[]));
                    for (id, value) in &rule.conclusions {
                        if_explained(&|| self.tell_inputs(value));
                        conclude(&self.within(*id, self.instance()), self.finite(value), rule.span);
                    }
                    b.jump(again);
                });
            });
        }
        if_explained(&|| {
            for (position, rule) in rules_of(self.member).iter().enumerate() {
                let (word, bit) = flag(position);
                b.when(!(word.load() & bit), || {
                    self.tell_inputs(&rule.condition);
                    self.tell(Tell::Skip, rule.span, &[]);
                });
            }
        });
    }
}
