//! The keywords: where each starts a line, what it declares, its snippet and its documentation.

use crate::Kind;

/// What the lines between a pair of braces are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Members,
    Actions,
    Flow,
    Scenario,
    Step,
    Choice,
    Process,
    Rules,
    Experiment,
    Report,
    /// Each item declares a name, of that kind and with that noun.
    Names(Kind, &'static str),
    /// Each item gives a value to an attribute or a quality.
    Values,
}

pub struct Keyword {
    pub word: &'static str,
    /// Where it starts a line. The others stand within a line.
    pub starts: Option<Body>,
    /// The kind and the noun of the name that follows it.
    pub declares: Option<(Kind, &'static str)>,
    /// What its braces hold.
    pub body: Body,
    pub snippet: &'static str,
    /// Markdown.
    pub summary: &'static str,
}

type Text = &'static str;

const fn line(starts: Body, word: Text, snippet: Text, summary: Text) -> Keyword {
    Keyword { word, starts: Some(starts), declares: None, body: Body::Actions, snippet, summary }
}

const fn clause(word: Text, summary: Text) -> Keyword {
    Keyword { word, starts: None, declares: None, body: Body::Actions, snippet: "", summary }
}

impl Keyword {
    const fn names(self, kind: Kind, noun: Text) -> Keyword {
        Keyword { declares: Some((kind, noun)), ..self }
    }

    const fn holds(self, body: Body) -> Keyword {
        Keyword { body, ..self }
    }

    /// The meaning of a word at the start of a line in those braces, or within a line.
    pub fn find(word: &str, starts: Option<Body>) -> Option<&'static Keyword> {
        KEYWORDS.iter().find(|keyword| keyword.word == word && keyword.starts == starts)
    }
}

/// Every keyword, and whether it can start a line.
pub fn keywords() -> impl Iterator<Item = (&'static str, bool)> {
    KEYWORDS.iter().map(|keyword| (keyword.word, keyword.starts.is_some()))
}

/// A snippet with its first values in the places to fill in.
pub fn example(snippet: &str) -> String {
    let mut pieces = snippet.split("${");
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        text += &piece.split_once(':').map_or(piece, |(_, rest)| rest).replacen('}', "", 1);
    }
    text.replace("\n\t$0", "").replace("$0", "").replace("{\n}", "{}").replace("{  }", "{}").replace('\t', "  ")
}

#[rustfmt::skip]
pub const KEYWORDS: &[Keyword] = {
    use {Body::*, Kind as K};
    const FIELDS: Body = Names(K::Attribute, "a field");
    &[
        line(Members, "param", "param ${1:name} = ${2:1}", "A value that is constant during a run, and that `--set` and studies can change. A random one is drawn once for each replication.").names(K::Param, "a param"),
        line(Members, "state", "state ${1:name} = ${2:0}", "A variable, with its first value. Actions and a `rate` change it.").names(K::Variable, "a state"),
        line(Members, "let", "let ${1:name} = ${2:value}", "A formula, which always has its present value.").names(K::Variable, "a formula"),
        line(Members, "place", "place ${1:queue}: ${2:Job}", "Holds entities (`place queue: Job`), an amount (`place coal = 40 t`) or a pool (`place staff size on_duty`).").names(K::Place, "a place").holds(Values),
        line(Members, "transition", "transition ${1:serve} {\n\ttake ${2:job} from ${3:queue}\n\tdelay ${4:duration}\n\t$0\n}", "Work that starts when its first claim is granted, and may wait on its way.").names(K::Activity, "a transition"),
        line(Members, "entity", "entity ${1:Job} { ${2:size} = ${3:1} }", "A type of thing that moves between places, with its attributes. Each also has `id`, `born` and `entered`.").names(K::Type, "a type of entity").holds(Names(K::Attribute, "an attribute")),
        line(Members, "measure", "measure ${1:name} = ${2:value}", "A result, worked out at the end of each replication.").names(K::Variable, "a measure"),
        line(Members, "experiment", "experiment { until ${1:end}; replications ${2:100} }", "How long and how often the model runs, and what a study aims at.").holds(Experiment),
        line(Members, "time", "time in ${1:h}", "The unit of time. With `from` and a date, the model has a calendar."),
        line(Members, "use", "use ${1:std}", "Brings in the units, enums, entities, materials, functions, actions and components of a file, or the standard components."),
        line(Members, "unit", "unit ${1:USD}", "A new dimension (`unit USD`), or a multiple of a unit (`unit shift = 8 h`).").names(K::Unit, "a unit"),
        line(Members, "enum", "enum ${1:Kind} { ${2:small}, ${3:large} }", "Named values, ordered as written, or read from a file's column.").names(K::Enum, "an enum").holds(Names(K::EnumValue, "a value of an enum")),
        line(Members, "material", "material ${1:Water} { ${2:salt} = ${3:0 mg/L} }", "What an amount is made of: qualities that mix in places and travel with flows.").names(K::Type, "a material").holds(Names(K::Attribute, "a quality")),
        line(Members, "correlate", "correlate ${1:a}, ${2:b} = ${3:0.5}", "Makes random params go together."),
        line(Members, "fn", "fn ${1:name}(${2:x}) = ${3:value}", "A function without side effects or recursion.").names(K::Function, "a function"),
        line(Members, "extern", "extern fn ${1:name}(${2:x: kg}): ${3:kg}", "A function that the Python or Rust program supplies.").names(K::Function, "a function"),
        line(Members, "action", "action ${1:name}(${2:job}) {\n\t$0\n}", "Names some lines, which are then called as a line of their own.").names(K::Action, "an action"),
        line(Members, "invariant", "invariant ${1:condition}", "A condition that must hold whenever an instant is over. Otherwise the run stops with an error."),
        line(Members, "series", "series ${1:rain} in ${2:mm/day} = read(\"${3:rain.csv}\") approx ${4:hold}", "Values over time, from points or from a file.").names(K::Data, "a series"),
        line(Members, "curve", "curve ${1:name} = [${2:0}: ${3:0}, ${4:1}: ${5:1}]", "A function through points, which is called like `pump(head)`.").names(K::Data, "a curve"),
        line(Members, "table", "table ${1:name}[${2:1..2}] = [${3:1, 2}]", "Constants by index, or the rows of a file (`table log: Visit = read(\"log.csv\")`).").names(K::Data, "a table"),
        line(Members, "process", "process ${1:name} every ${2:step} {\n\t${3:x} = ${4:prev(x)}  init ${5:0}\n}", "Difference equations, which are solved together at each step.").names(K::Activity, "a process").holds(Process),
        line(Members, "rules", "rules ${1:advice} {\n\tdefault ${2:act} = ${3:false}\n\tif ${4:condition} then ${2:act} = ${5:true}\n}", "A rule base: defaults, and rules that conclude other values.").names(K::Activity, "a rule base").holds(Rules),
        line(Members, "rate", "rate ${1:level} = ${2:change}", "A differential equation: how fast a state or an amount changes."),
        line(Members, "flow", "flow ${1:pump} { from ${2:source}; into ${3:target}; at ${4:rate} }", "Moves an amount continuously between places, as far as there is any.").names(K::Activity, "a flow").holds(Flow),
        line(Members, "when", "when ${1:condition} { $0 }", "Acts each time that the condition becomes true, and at the start if it is true."),
        line(Members, "whenever", "whenever ${1:condition} { $0 }", "Acts over and over while the condition is true, so the actions must make it false."),
        line(Members, "every", "every ${1:interval} { $0 }", "Acts after each interval, but not at the start. The interval may be random, `month` or `year`."),
        line(Members, "at", "at ${1:moment} { $0 }", "Acts once, at that time or date."),
        line(Members, "input", "input ${1:name}(${2:value}) { $0 }", "A signal that an object receives, with the actions that follow.").names(K::Signal, "an input signal"),
        line(Members, "control", "control ${1:name}(${2:value}) { $0 }", "As `input`, but delivered first.").names(K::Signal, "an input signal"),
        line(Members, "output", "output ${1:name}(${2:value})", "A signal that an object gives out with `emit`.").names(K::Signal, "an output signal"),
        line(Members, "connect", "connect ${1:a.done} -> ${2:b.start}", "Wires an output to an input or a control, perhaps `after` a delay."),
        line(Members, "object", "object ${1:name} {\n\t$0\n}", "A group of members, written out or made from a component.").names(K::Object, "an object").holds(Members),
        line(Members, "component", "component ${1:Name}(${2:inbox: place}) {\n\t$0\n}", "A pattern for objects, with parameters.").names(K::Component, "a component").holds(Members),
        line(Members, "choice", "choice ${1:name} {\n\toption ${2:first} {}\n\toption ${3:second} {}\n}", "Alternatives, of which one is on. `situa compare` ranks them, and the director can switch between them.").names(K::Object, "a choice").holds(Choice),
        line(Members, "scenario", "scenario ${1:plan} {\n\tstep ${2:first} initial\n\tstep ${3:last} final\n\tfrom ${2:first} to ${3:last} when ${4:condition}\n}", "Steps that are marked in turn, and the moves between them.").names(K::Activity, "a scenario").holds(Scenario),
        line(Members, "criterion", "criterion ${1:name} { ${2:term}: ${3:value} near ${4:nominal} within ${5:tolerance} }", "How far some values are from their nominal ones, each counted in its tolerance.").names(K::Variable, "a criterion").holds(Names(K::Variable, "a term of a criterion")),
        line(Members, "director", "director {\n\t$0\n}", "Holds the timers and handlers that may `switch`, `enable`, `disable`, `goto` and `decide`.").holds(Members),
        line(Members, "period", "period ${1:annual} every ${2:year} { ${3:total} = ${4:integral(x)} }", "A row of figures for each interval. Its statistics cover that interval alone.").names(K::Variable, "an observation").holds(FIELDS),
        line(Members, "report", "report \"${1:Title}\" {\n\tshow ${2:measure}\n}", "What the model's page shows.").holds(Report),

        line(Actions, "take", "take ${1:job} from ${2:queue}", "Waits for an entity (`take job from queue`) or an amount (`take 80 t of ore`), and removes it. Adjacent `take`, `hold` and `when` lines are granted together.").names(K::Local, "a local"),
        line(Actions, "hold", "hold ${1:1} of ${2:crew}", "As `take`, but gives it back at the closing brace of the block.").names(K::Local, "a local"),
        line(Actions, "delay", "delay ${1:duration}", "Waits for a time, or for some work `at` a speed."),
        line(Actions, "put", "put ${1:job} into ${2:queue}", "Adds an entity or an amount to a place.").holds(Values),
        line(Actions, "observe", "observe ${1:name} = ${2:value}", "Records a value, or a row of fields, for statistics such as `mean`.").names(K::Variable, "an observation").holds(FIELDS),
        line(Actions, "let", "let ${1:name} = ${2:value}", "Names a value until the closing brace.").names(K::Local, "a local"),
        line(Actions, "if", "if ${1:condition} { $0 }", "Acts only if the condition holds now."),
        line(Actions, "for", "for ${1:i} in ${2:1..n} { $0 }", "Acts for each of a range, an enum, a place or a batch."),
        line(Actions, "while", "while ${1:condition} { $0 }", "Repeats its actions while the condition holds."),
        line(Actions, "when", "when ${1:condition}", "Waits until the condition holds."),
        line(Actions, "servers", "servers ${1:1}", "At the top of a transition: how many firings may be under way at once."),
        line(Actions, "priority", "priority ${1:1}", "Of a transition, or of the claim before it: the higher goes first."),
        line(Actions, "release", "release ${1:crew}", "Gives back what is held, before the end of its block."),
        line(Actions, "emit", "emit ${1:signal}(${2:value})", "Gives an output to every receiver that it is connected to."),
        line(Actions, "send", "send ${1:receiver}(${2:value})", "Gives a signal straight to one receiver, perhaps `after` a delay."),
        line(Actions, "note", "note \"${1:text}\"", "Writes a line to the log, with the values in its braces."),
        line(Actions, "exit", "exit", "Ends this firing or handler."),
        line(Actions, "halt", "halt", "Ends the replication, once the present instant is over."),
        line(Actions, "switch", "switch ${1:choice} to ${2:option}", "In the director: turns an option on."),
        line(Actions, "enable", "enable ${1:transition}", "In the director: allows new work in a transition, a process or a named move."),
        line(Actions, "disable", "disable ${1:transition}", "In the director: stops new work in a transition, a process or a named move."),
        line(Actions, "goto", "goto ${1:plan.step}", "In the director: leaves all marked steps of a scenario, and enters these."),
        line(Actions, "decide", "decide ${1:choice} minimize ${2:cost} over ${3:horizon}", "In the director: looks ahead, and switches to the best option."),

        line(Flow, "from", "from ${1:source}", "The flow's source. With none, it comes from outside."),
        line(Flow, "into", "into ${1:target}", "A target of the flow. With none, it leaves the model. What does not fit spills.").holds(Values),
        line(Flow, "at", "at ${1:rate}", "The rate that the flow wants."),
        line(Flow, "priority", "priority ${1:1}", "The higher goes first when a source runs short. The default is 0."),
        line(Flow, "leaves", "leaves ${1:salt}", "The flow takes none of that quality."),
        line(Flow, "delay", "delay ${1:duration}", "What the flow takes arrives later, in order and unmixed."),

        line(Scenario, "step", "step ${1:name}", "A stage of a scenario. Its name is true while it is marked.").names(K::Activity, "a step").holds(Step),
        line(Scenario, "from", "from ${1:first} to ${2:next} when ${3:condition}", "A move, which leaves some steps and marks others."),
        line(Scenario, "move", "move ${1:name} from ${2:first} to ${3:next}", "A move with a name, which the director can disable.").names(K::Activity, "a move"),
        line(Step, "runs", "runs ${1:transition}", "These start work only while a step that runs them is marked."),
        line(Step, "entry", "entry { $0 }", "Actions on marking the step."),
        line(Step, "exit", "exit { $0 }", "Actions on leaving the step."),
        line(Step, "when", "when ${1:condition} { $0 }", "While the step is marked: acts each time that the condition becomes true."),
        line(Step, "whenever", "whenever ${1:condition} { $0 }", "While the step is marked: acts over and over while the condition is true."),
        line(Step, "scenario", "scenario ${1:name} {\n\tstep ${2:first} initial final\n}", "An inner scenario, which starts on entry. The step cannot be left until all its marked steps are final.").names(K::Activity, "a scenario").holds(Scenario),
        line(Choice, "option", "option ${1:name} { $0 }", "An alternative. Its members work only while it is on.").names(K::EnumValue, "an option").holds(Members),
        line(Process, "observe", "observe ${1:name} = ${2:value}", "Records a value at each step.").names(K::Variable, "an observation").holds(FIELDS),
        line(Rules, "default", "default ${1:name} = ${2:false}", "A conclusion, with the value that it has if no rule gives it another.").names(K::Variable, "a conclusion of rules"),
        line(Rules, "if", "if ${1:condition} then ${2:name} = ${3:true}", "A rule, with its conclusions after `then`."),

        line(Experiment, "until", "until ${1:end}", "The end of a run, as a time or a date."),
        line(Experiment, "warmup", "warmup ${1:duration}", "When the statistics start."),
        line(Experiment, "replications", "replications ${1:100}", "How often the model is run."),
        line(Experiment, "seed", "seed ${1:1}", "Picks the random numbers."),
        line(Experiment, "sampling", "sampling latin", "Spreads the random params evenly, in Latin hypercubes."),
        line(Experiment, "tolerance", "tolerance ${1:1e-8}", "The error that the solver of continuous state allows itself."),
        line(Experiment, "probe", "probe ${1:interval}", "The longest time between two looks at a condition on continuous state."),
        line(Experiment, "minimize", "minimize ${1:cost}", "An objective, by which alternatives are ranked."),
        line(Experiment, "maximize", "maximize ${1:profit}", "An objective, by which alternatives are ranked."),
        line(Experiment, "require", "require ${1:measure} <= ${2:bound}", "A limit on the mean of a measure, or on a quantile of it."),
        line(Experiment, "fit", "fit ${1:value} to ${2:series}", "What calibration matches, at the points of the series."),

        line(Report, "text", "text \"${1:A paragraph.}\"", "A paragraph of the page."),
        line(Report, "show", "show ${1:measure}", "The measures whose figures the page shows."),
        line(Report, "chart", "chart ${1:value}", "A chart of some values, perhaps `by hour` or `by weekday`; of one `with` a series; or of one measure `against` another."),
        line(Report, "percentiles", "percentiles ${1:10%, 50%, 90%}", "The percentiles that the charts show."),
        line(Report, "hide", "hide ${1:source}", "Leaves out the page's `source`, `diagram`, `timeline` or `statistics`."),

        clause("if", "`if c then a else b` is a value. Only the chosen branch is evaluated."),
        clause("then", "The value, or the conclusions, if the condition holds."),
        clause("else", "What happens otherwise, or when a claim gives up."),
        clause("and", "True if both are."),
        clause("or", "True if either is. Between places: the second supplies only what the first cannot."),
        clause("not", "True if its operand is false."),
        clause("for", "Runs over a range, an enum, a place, a batch or rows: `sum(j.work for j in queue)`."),
        clause("in", "What an index runs over, the unit of a member, or the whole numbers that a param may take."),
        clause("true", "A condition that holds."),
        clause("false", "A condition that does not hold."),
        clause("now", "The time since the start of the run."),
        clause("of", "The place that an amount is claimed from, or what some entities or an amount are."),
        clause("from", "The place of an entity, the steps that a move leaves, or the start of the calendar or of a year."),
        clause("into", "The place that receives it."),
        clause("to", "The steps that a move marks, the option that is switched on, a level, or the series that is fitted."),
        clause("at", "`delay work at speed` ends when the speed has added up to the work. `at random` draws among the entities."),
        clause("random", "`at random` draws evenly among the entities with which the claim can be granted."),
        clause("while", "The delay counts only the time in which the condition holds."),
        clause("until", "Ends the delay, or gives up the claim, as soon as the condition holds."),
        clause("within", "The time after which a claim gives up, or the tolerance of a term."),
        clause("where", "Only those for which the condition holds."),
        clause("by", "The order in which entities are taken, least first; the key of an observation; or the cycle of a chart."),
        clause("after", "Only once this time has passed."),
        clause("when", "Only while, or as soon as, the condition holds."),
        clause("on", "The move is made when this `input` or `control` arrives."),
        clause("all", "As many as there are."),
        clause("preempt", "The hold may take what a firing of a lower priority holds."),
        clause("interrupted", "The actions for when the firing is preempted during this delay."),
        clause("capacity", "The most that the place can hold."),
        clause("size", "Makes the place a pool, which follows this formula and can only be held."),
        clause("strict", "No claim on this place passes one that stands before it."),
        clause("between", "The range of a param, for studies."),
        clause("every", "The step: a time, `month` or `year`."),
        clause("month", "A month of the calendar."),
        clause("year", "A year of the calendar."),
        clause("zone", "The time zone of the calendar, such as \"Europe/Berlin\"."),
        clause("approx", "What lies between two points or steps: `hold`, `linear` or `spline N`."),
        clause("hold", "`approx hold` keeps the last value."),
        clause("linear", "`approx linear` is a straight line between values."),
        clause("spline", "`approx spline N` is a smooth curve of the degree 1 to 5."),
        clause("ahead", "The process works one step ahead, so that its readers can interpolate."),
        clause("extend", "Beyond its data, the series keeps the end value."),
        clause("repeat", "Beyond its data, the series starts again: after a period, or `daily`."),
        clause("resample", "Every year of the run is a random year of the file."),
        clause("default", "The value for a combination of indices that has no row."),
        clause("init", "The value at the start, and then those of the steps before it."),
        clause("initial", "The step is marked when the scenario starts."),
        clause("final", "The step is a proper end of the scenario."),
        clause("near", "The nominal value of a term."),
        clause("minimize", "Prefers the option with the least value."),
        clause("maximize", "Prefers the option with the greatest value."),
        clause("over", "How far the director looks ahead."),
        clause("samples", "How many futures are tried for each option."),
        clause("knowing", "What the director knows in advance."),
        clause("share", "The part of the flow that goes to this target."),
        clause("up", "`up to` is the highest level, or the limit of a quality."),
        clause("down", "`down to` is the level below which the flow takes nothing."),
        clause("per", "Divides a unit: `4 per h`."),
        clause("place", "The parameter takes a place, or the attribute is one."),
        clause("draw", "The parameter takes an expression that may be random, and is drawn at each use."),
        clause("fn", "A function that the Python or Rust program supplies."),
        clause("std", "The standard components."),
        clause("latin", "Spreads the random params evenly, in Latin hypercubes."),
        clause("with", "Charts a value together with a series of readings."),
        clause("against", "Charts one measure against another."),
        clause("hour", "Charts the averages for each hour of the day."),
        clause("weekday", "Charts the averages for each day of the week."),
        clause("source", "The model's text on the page."),
        clause("diagram", "The diagram of the model on the page."),
        clause("timeline", "The timeline on the page."),
        clause("statistics", "The statistics on the page."),
    ]
};

/// The names that the language gives a meaning, but for its functions: those that stand alone, and those after a dot.
pub const VALUES: &[(&str, &str)] = &[
    ("elapsed", "The time since the start; for a measure, since the warm-up."),
    ("dt", "In a process, the length of a step."),
    ("it", "In the claim of a batch, each entity that is considered."),
];

pub const PARTS: &[(&str, &str)] = &[
    ("id", "A number that no other entity of the run has."),
    ("born", "When the entity was made."),
    ("entered", "When the entity came into its latest place."),
    ("running", "How many firings are under way."),
    ("done", "How many firings have ended."),
    ("busy", "How much of the place is held."),
    ("waiting", "How many wait for the place."),
    ("spill", "The rate at which the place overflows."),
    ("lack", "The rate that is wanted beyond what there is."),
    ("content", "All that the flow has taken within its delay."),
    ("settled", "How much of the quality has settled out above its limit."),
    ("time", "When the row was observed."),
    ("start", "When the row's interval began."),
];

/// The arguments of `read` that have a name.
pub const READ_OPTIONS: &[(&str, &str)] = &[
    ("column", "The column of the values."),
    ("time", "The column of a series' times."),
    ("argument", "The column of a curve's argument."),
    ("argument_unit", "The unit of that column, such as `1 m`."),
    ("blanks", "What a blank value of a series means: `0` or `\"skip\"`."),
    ("sheet", "The sheet of a workbook."),
    ("dates", "The order of a date: `\"dmy\"` or `\"mdy\"`."),
    ("decimal", "The decimal mark: `\",\"` or `\".\"`."),
    ("encoding", "The encoding of the text, such as `\"windows-1252\"`."),
];
