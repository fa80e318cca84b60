// The data of a page, as the crate writes it. A missing number is null.

type Pair = [number, number];
type Values = (number | null)[];
type Tone = "plain" | "good" | "open" | "bad";
/** A file's position, and a first and last line. */
type Lines = [number, number, number];

interface Page {
  title: string;
  kind: string;
  facts: string[];
  sections: { title: string; blocks: Block[] }[];
  story: Story | null;
  sweep: Sweep | null;
}

type Block =
  | { type: "answer"; text: string; details: string[]; tone: Tone }
  | { type: "text"; text: string }
  | { type: "prose"; text: string }
  | { type: "remark"; text: string; notes: string[]; rendered: string | null; tone: Tone }
  | ({ type: "shares" } & Shares)
  | { type: "controls" }
  | ({ type: "swept" } & Swept)
  | { type: "list"; caption: string | null; items: string[] }
  | { type: "code"; caption: string | null; text: string }
  | { type: "cards"; cards: Card[] }
  | ({ type: "table" } & Table)
  | ({ type: "intervals" } & Intervals)
  | ({ type: "plot" } & Plot)
  | { type: "grid"; blocks: Block[] }
  | ({ type: "model" } & Diagram)
  | ({ type: "sankey" } & Sankey)
  | ({ type: "witness" } & Witness)
  | { type: "charts"; charts: ChartPlan[]; is_open: boolean }
  | { type: "timeline" }
  | { type: "sources"; files: (SourceFile | null)[] };

interface Card {
  name: string;
  value: string;
  unit: string | null;
  lines: [string, string][];
  badges: Cell[];
  histogram: Histogram | null;
}

interface Histogram {
  from: number;
  width: number;
  counts: number[];
  names: string[];
  mean: number;
  interval: Pair | null;
  limits: number[];
}

interface Table {
  caption: string;
  heads: string[];
  rows: Cell[][];
}

interface Cell {
  text: string;
  tone?: Tone;
  share?: number;
}

interface Intervals {
  caption: string;
  axis: string;
  rows: {
    label: string;
    text: string;
    mean: number | null;
    interval: Pair | null;
    spread: Pair | null;
    colour: number;
    verdict: Cell | null;
  }[];
  marks: Mark[];
  key?: string | null;
}

interface Mark {
  at: number;
  label: string;
}

interface Plot {
  caption: string;
  x: Axis;
  y: Axis;
  series: Series[];
  marks: Mark[];
  /** A point to draw a ring around. */
  ring?: Pair;
  key?: string;
}

interface Axis {
  label: string;
  names: string[];
  clock: Clock | null;
}

interface Series {
  name: string;
  line: boolean;
  dots: boolean;
  x: number[];
  y: (number | null)[];
  low: (number | null)[];
  high: (number | null)[];
  /** An interval along the x axis for each point. */
  across?: (Pair | null)[];
  labels?: string[];
  tone?: Tone;
  /** The position of its colour, if not its own. */
  colour?: number;
  /** Whether its intervals are a band, however few they are. */
  isBand?: boolean;
}

interface Shares {
  caption: string;
  parts: string[];
  rows: { label: string; shares: number[] }[];
  key: string;
}

interface Sweep {
  controls: { name: string; label: string; values: string[]; numbers: number[] }[];
  measures: { name: string; label: string; unit: string | null; marks: Mark[] }[];
  points: SweepPoint[];
  first: number;
}

interface SweepPoint {
  name: string;
  at: number[];
  verdict: Cell | null;
  figures: ({ text: string; mean: number | null; interval: Pair | null; lines?: [string, string][] } | null)[];
}

type Swept =
  | { view: "figures"; measures: number[] }
  | { view: "curve"; measure: number }
  | { view: "against"; y: number; x: number };

interface ChartPlan {
  track: number;
  readings: { name: string; times: number[]; values: Values } | null;
  cycle?: "hours" | "weekdays" | null;
}

/** The median and the band are a lower and an upper line. A cycle is the mean and the two percentiles. */
interface Band {
  median: Values[] | null;
  outer: Values[] | null;
  hours: Values[] | null;
  weekdays: Values[] | null;
}

interface SourceFile {
  name: string;
  text: string;
}

interface Diagram {
  parts: Part[];
  links: Link[];
  bottleneck: number | null;
}

interface Part {
  id: number;
  parent: number | null;
  kind: string;
  name: string;
  path: string;
  copies: number;
  lines: Lines | null;
}

interface Link {
  from: number;
  to: number;
  kind: "flow" | "hold" | "signal" | "control" | "influence";
  weight: number;
}

interface Sankey {
  caption: string;
  unit: string | null;
  nodes: { name: string; kind: "store" | "junction" | "outside" | "spill" | "change" }[];
  ribbons: { from: number; to: number; name: string; value: number }[];
}

interface Witness {
  diagram: Diagram;
  initial: Pair[];
  steps: { part: number; text: string; lines: Lines | null; tokens: Pair[] }[];
  faulty: number[];
}

interface Clock {
  unit: string | null;
  seconds: number;
  date: string | null;
  changes?: Pair[];
}

interface Story {
  clock: Clock;
  subject: string;
  replication: number;
  origin: number;
  start: number;
  warmup: number;
  end: number;
  tracks: Track[];
  charts: number[];
  bands: { name: string; replications: number; times: number[]; charts: (Band | null)[] }[];
  band: Pair;
  entities: [shown: number, all: number];
  lanes: Lane[];
  labels: [name: string, kind: string][];
  log: { time: number; text: string; reason: string | null; lines: Lines }[];
}

/** Values at rising times. */
interface Line {
  times: number[];
  values: (number | null)[];
  stepped: boolean;
}

interface Track extends Line {
  path: string;
  unit: string | null;
  part: number | null;
  kind: string;
  names: string[];
  exact_until: number | null;
  stretch?: number;
  is_resource?: boolean;
}

type Span = [start: number, end: number, label: number, entity: number];

interface Lane {
  group: string;
  name: string;
  until: number | null;
  spans: Span[];
}
