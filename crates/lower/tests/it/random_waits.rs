//! Small random models in which many wait, each for an instance, a threshold or a moment of its own.

use situa_numerics::random::Stream;

const HEAD: &str = "
entity Job { to = uniform_int(1, 6); next = uniform_int(1, 6); size = uniform_int(1, 4); rank = uniform_int(0, 2)
  due = now + uniform_int(0, 5); late = now + uniform(0, 4); mark = 0 }
entity Part { key = uniform_int(1, 6); lost = if chance(30%) then mean(never) else uniform_int(1, 3) }
place orders: Job = 12 of Job
place finished: Job
place parts: Part = 3 of Part
place kits[1..6]: Part
place tools[m in 1..6]: Part = 1 + mod(m, 2) of Part
place people: Part = 7 of Part
place buffer[1..6]: Job capacity 1
place machine[m in 1..6] = 1 + mod(m, 2)
place booth[1..6] = 2
place pool[m in 1..6] size mod(m + turn, 3)
place bay[1..6, 1..2] = 1
place crew = 3
place gang = 3
place stock = 2.5
place tank[1..6] = 0 capacity 4.5
param need[i in 1..6] = 1 + mod(2 * i, 3)
state turn = 0
state open = true
state level[1..6] = 0
state up[1..6] = true
state target[i in 1..6] = i
state total = 0
let slack[m in 1..6] = machine[m] + level[m] - turn
every 1 { put uniform_int(0, 3) of Job into orders; turn = mod(turn + 1, 7) }
every 1.5 { put 2.3 into stock; put Part into parts; put Part into kits[uniform_int(1, 6)]; open = chance(60%) }
every 0.5 { level[uniform_int(1, 6)] = uniform_int(0, 4); up[uniform_int(1, 6)] = chance(60%) }
every 2 { target[uniform_int(1, 6)] = uniform_int(1, 6); if turn > 9 { observe never = 1 } }
transition clear[m in 1..6] { servers 1; take job from buffer[m]; delay 2 }
transition drain[m in 1..6] { servers 1; take 1.5 of tank[m]; delay 1 }
measure signature = total
measure mean_stay = mean(stay)
";

/// `#` stands for a job.
const CONDITIONS: &[&str] = &[
    "turn == #.to",
    "#.size <= turn",
    "turn < #.size",
    "turn != #.rank",
    "not (turn > #.to)",
    "count(orders) > #.size",
    "count(kits[#.to]) >= #.rank",
    "2 * stock - turn >= #.size",
    "stock + 0.1 * #.size >= 3.3",
    "#.size - turn > 1",
    "not (4 - #.rank < #.size + level[#.to])",
    "#.size + sum(other.size for other in orders) <= 20",
    "level[#.to] >= #.size",
    "level[#.to] == #.rank",
    "#.size > level[#.next]",
    "level[#.to] > turn",
    "level[#.to] + level[#.next] > 4",
    "level[target[#.to]] > 2",
    "slack[#.to] >= #.rank",
    "up[#.to]",
    "not up[#.next]",
    "(up[#.to] or turn == #.size)",
    "(up[#.to] and open or level[#.next] > 3)",
    "(if #.rank > 0 then level[#.rank] > 1 else open)",
    "(turn > 0 and 6 / turn >= #.size)",
    "machine[#.to].busy < 1",
    "machine[#.next].waiting < #.size",
    "clear[#.to].done > #.rank",
    "mod(turn * #.size, 3) == 0",
    "#.size > 1",
    "open",
    "now >= #.due",
    "#.late < now",
    "now - #.born > #.size",
    "now >= #.due + level[#.to]",
    "(now >= #.late or turn == #.to)",
    "mod(now, 4) < 3",
];

/// `@` stands for a new name.
const LINES: &[&str] = &[
    "hold 1 of machine[#.to]",
    "hold 1 of machine[#.to]",
    "hold 1 of machine[#.next] or machine[#.to]",
    "hold 1 of machine[#.next] or crew",
    "hold 1 of machine[target[#.to]]",
    "hold 1 of bay[#.to, 1 + mod(#.size, 2)]",
    "hold 1 of pool[#.to]",
    "hold min(#.size, 2) of booth[#.to]",
    "hold 1 of booth[#.to] preempt",
    "hold 2 of booth[#.next] preempt if open",
    "hold #.rank of crew",
    "hold #.rank of gang preempt",
    "hold 1 of gang preempt if open",
    "hold 1 of crew",
    "take #.size * 0.7 of stock",
    "hold @ from tools[#.to]",
    "hold @ from tools[#.to] or tools[#.next] by @.key",
    "hold 2 of tools[#.next]",
    "hold @ from people where @.key <= #.to preempt",
    "hold 2 of people preempt",
    "take @ from kits[#.to]",
    "take @ from kits[#.to] where @.key > 2",
    "take @ from parts where @.key == #.to",
    "take @ from parts where @.key == #.next and open",
    "take @ from parts where @.lost == #.size",
];

/// Those of an instance `i`.
const OWN_CONDITIONS: &[&str] = &[
    "turn == i",
    "turn != i",
    "turn + i < 7",
    "count(orders) > i",
    "stock < need[i]",
    "turn == target[i]",
    "level[target[i]] > 1",
    "not up[target[i]]",
    "(turn == i or stock > 2 * i)",
    "open",
    "up[i]",
];

pub struct Author {
    stream: Stream,
    names: u32,
}

impl Author {
    pub fn model(seed: u64) -> String {
        let mut author = Author { stream: Stream::new(seed, 1, 0), names: 0 };
        let members: Vec<_> = (0..1 + author.below(3)).map(|_| author.member()).collect();
        let last = "transition end { take job from finished; observe stay = now - job.born }";
        format!("{HEAD}{}\n{last}\nexperiment {{ until 24 }}\n", members.join("\n"))
    }

    fn below(&mut self, count: usize) -> usize {
        self.stream.below(count as u64) as usize
    }

    fn one_of(&mut self, texts: &[&str]) -> String {
        self.names += 1;
        texts[self.below(texts.len())].replace('#', "job").replace('@', &format!("e{}", self.names))
    }

    fn condition(&mut self, parts: &[&str]) -> String {
        (0..1 + self.below(2)).map(|_| self.one_of(parts)).collect::<Vec<_>>().join(" and ")
    }

    fn time(&mut self) -> String {
        self.one_of(&["1", "1", "2", "0.5", "uniform_int(1, 3)", "exponential(1.5)"])
    }

    fn lines(&mut self) -> String {
        let line = |author: &mut Self| match author.below(3) {
            0 => format!("when {}", author.condition(CONDITIONS)),
            _ => author.one_of(LINES),
        };
        (0..1 + self.below(4) / 2).map(|_| line(self)).collect::<Vec<_>>().join("; ")
    }

    fn delay(&mut self) -> String {
        let (time, condition) = (self.time(), self.condition(CONDITIONS));
        match self.below(8) {
            0 => format!("delay {time} while {condition}"),
            1 => format!("delay 3 * {time} until {condition}"),
            2 => format!("delay {time} at 1 + level[job.to]"),
            3 => format!("delay {time} while up[job.to] until {condition}"),
            _ => format!("delay {time}"),
        }
    }

    fn stretch(&mut self) -> String {
        if self.below(6) == 0 {
            return self.one_of(&["put Job into buffer[#.to]", "put 0.8 * #.size into tank[#.next]"]);
        }
        let giving_up = match self.below(7) {
            0 => format!(" within {} else {{ exit }}", self.time()),
            1 => format!(" until {} else {{ total += 1 }}", self.condition(CONDITIONS)),
            2 => format!(" within 3 until {} else {{ total += 2 }}", self.condition(CONDITIONS)),
            _ => String::new(),
        };
        let priority = self.one_of(&["", "", "", "; priority #.rank", "; priority 1", "; priority level[#.to]"]);
        let inner = if self.below(3) == 0 { self.stretch() } else { "delay 0".into() };
        let sign = "total = mod(31 * total + job.id, 1000003)";
        format!("{{ {}{giving_up}{priority}; {sign}; {}; {inner} }}", self.lines(), self.delay())
    }

    fn member(&mut self) -> String {
        let (name, own) = (self.one_of(&["@"]), self.condition(OWN_CONDITIONS));
        let sign = "total = mod(37 * total + i, 1000003)";
        match self.below(10) {
            0 => format!("object {name}[i in 1..6] {{ when {own} {{ {sign} }} }}"),
            1 => {
                let line = self.one_of(&["take need[i] of stock", "hold 1 of machine[target[i]]", "hold 1 of crew"]);
                format!(
                    "transition {name}[i in 1..6] {{ servers 1; when {own}; {line}; {sign}; delay {} }}",
                    self.time()
                )
            }
            2 => format!(
                "transition {name}[i in 1..6] {{ delay {}; {{ when {own}; {sign} }}
                   let m = uniform_int(1, 6); hold 1 of machine[m]; delay 1 }}",
                self.time()
            ),
            3 => format!(
                "transition {name} {{ servers 2; delay 1; take job from orders; {}; delay {}; put job into finished }}",
                self.lines(),
                self.time()
            ),
            _ => self.transition(&name),
        }
    }

    fn transition(&mut self, name: &str) -> String {
        let (indices, filter) = match self.below(3) {
            0 => {
                let filters = [
                    " where #.to == i",
                    " where i == #.to and #.size > 1",
                    " where #.size == need[i] and #.next == i",
                    " where mod(#.id, 6) + 1 == i",
                    " where #.to == i and #.size <= turn",
                ];
                ("[i in 1..6]", self.one_of(&filters))
            }
            _ => ("", self.one_of(&["", "", "", " where #.size > 1", " where #.size <= turn"])),
        };
        let order = self.one_of(&["", "", "", " by #.due", " by -#.size, #.rank", " after 1", " at random"]);
        let mut lines = vec![self.one_of(&["servers all", "servers all", "servers 2"])];
        lines.push(format!("take job from orders{filter}{order}"));
        if self.below(2) == 0 {
            lines.push(self.lines());
        }
        lines.push(self.one_of(&[
            "priority 0",
            "priority 1",
            if order == " at random" { "priority 2" } else { "priority #.rank" },
        ]));
        lines.push(self.one_of(&["delay 0", "delay 0", "delay 1"]));
        lines.extend((0..self.below(3)).map(|_| self.stretch()));
        lines.push(self.one_of(&["put job into finished", "observe stay = now - job.born"]));
        format!("transition {name}{indices} {{\n  {}\n}}", lines.join("\n  "))
    }
}
