//! Small random models in which many instances of a transition claim the same thing.

use situa_numerics::random::Stream;

const HEAD: &str = "
entity Job { size = uniform_int(1, 4); rank = uniform_int(0, 2) }
place orders: Job = 5 of Job
place inbox[1..33]: Job
place people: Job = 3 of Job
place machine[1..33] = 1
place power[1..33] = 2
place crew = 3
place staff size mod(turn, 4)
place stock = 2.5
param skill[i in 1..33] = mod(5 * i, 3)
state turn = 0
state open = true
state up[1..33] = true
state level[1..33] = 0
state total = 0
every 1 { put uniform_int(0, 4) of Job into orders; turn = mod(turn + 1, 7); put 2.3 into stock; open = chance(70%) }
every 0.5 {
  for k in 1..4 { put Job into inbox[uniform_int(1, 33)]; up[uniform_int(1, 33)] = chance(60%) }
  level[uniform_int(1, 33)] = uniform_int(0, 3)
}
transition service { delay 0.5; let m = uniform_int(1, 33); hold 1 of machine[m]; delay 3 }
transition outage { servers 4; delay 0.5; let m = uniform_int(1, 12); hold 2 of power[m] preempt; priority 5; delay 1 }
transition rival { servers 1; take job from orders; hold 1 of crew; delay 1 }
measure signature = total
experiment { until 14 }
";

const COMMON: &[&str] = &[
    "hold 1 of crew",
    "hold 1 of crew",
    "hold 2 of crew or staff",
    "hold 1 of staff; when open",
    "take 0.7 of stock",
    "hold helper from people by helper.size",
    "take order from orders",
    "take order from orders where order.size > 1 by -order.rank",
    "take orders_taken[2..3] from orders",
    "when turn > 3",
];

const OWN: &[&str] = &[
    "when true",
    "when up[i]",
    "when stock > 1 and machine[i] > level[i]",
    "hold 1 of machine[i]",
    "take job from inbox[i]",
    "take job from inbox[i]; hold 1 of machine[i]",
    "take job from inbox[i] where job.size > 1 by job.rank",
    "take job from inbox[i] by job.size * level[i]",
];

const PRIORITIES: &[&str] = &["0", "0", "1", "skill[i]", "level[i]", "turn - 3"];
const TIMES: &[&str] = &["1", "0.5", "uniform_int(1, 3)", "exponential(1.5)"];

fn one_of(stream: &mut Stream, texts: &[&'static str]) -> &'static str {
    texts[stream.below(texts.len() as u64) as usize]
}

fn transition(stream: &mut Stream, name: &str) -> String {
    let [common, own, mut priority, before, time] =
        [COMMON, OWN, PRIORITIES, TIMES, TIMES].map(|it| one_of(stream, it));
    if own.starts_with("take job") && stream.below(3) == 0 {
        priority = "job.rank";
    }
    let lines = if stream.below(2) == 0 { format!("{own}; {common}") } else { format!("{common}; {own}") };
    let work = format!("priority {priority}; total = mod(37 * total + i, 1000003); delay {time}");
    if stream.below(2) == 0 {
        let servers = one_of(stream, &["1", "2", "skill[i]"]);
        return format!("transition {name}[i in 1..33] {{ servers {servers}; {lines}; {work} }}");
    }
    let giving_up = one_of(stream, &["", "", " within 2 else { exit }", " until level[i] > 1 else { exit }"]);
    let powered = one_of(stream, &["delay 0", "hold 1 of power[i]"]);
    format!(
        "transition {name}[i in 1..33] {{ servers 2; delay 0; {powered}; delay {before}; {lines}{giving_up}; {work} }}"
    )
}

pub fn model(seed: u64) -> String {
    let mut stream = Stream::new(seed, 1, 0);
    format!("{HEAD}{}\n{}\n", transition(&mut stream, "one"), transition(&mut stream, "other"))
}
