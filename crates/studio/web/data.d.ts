// What the server and its workers say. A missing number is null. The report's own shapes are in page/web/data.d.ts.

type LaneName = "editor" | "figures" | "trends" | "play" | "study";
type Bytes = { start: number; end: number };

type News =
  | ({ type: "folder" } & FolderNews)
  | { type: "taken"; path: string }
  | { type: "refused"; message: string }
  | { type: "document"; view: TextView }
  | { type: "edited"; is_taken: boolean; error: string | null; view: TextView | null }
  | { type: "inputs"; has_changed: boolean; unsaved: string[] }
  | { type: "written"; error: string | null }
  | { type: "said"; lane: LaneName; said: Said }
  | { type: "ended"; lane: LaneName; why: string };

interface FolderNews {
  path: string;
  first_model: string | null;
  models: string[];
  examples: { name: string; summary: string }[];
}

interface TextView {
  text: string;
  stamp: number;
  exists: boolean;
  is_saved: boolean;
  on_disk: { text: string; stamp: number } | null;
}

/** A new text for another model than the open one, with the stamp of the text that it replaces. */
interface Rewrite {
  path: string;
  text: string;
  over: number;
}

/** A line of a worker has its job's id and one other field. */
interface Said {
  id: number;
  done?: Remark[];
  progress?: { done: number; total: number };
  inputs?: string[];
  knobs?: Knob[];
  sketch?: Sketch;
  figures?: Figures;
  trends?: Trends;
  gap?: number | null;
  frame?: Frame;
  has_arrived?: boolean;
  look?: Look;
  explanation?: string;
  command?: string;
  searched?: string;
  answer?: { text: string; warnings: Remark[]; has_workbook: boolean };
  report?: string;
  workbook?: { base64: string; warnings: Remark[] };
  reply?: unknown;
}

/** As `check --json` lists it. */
interface Remark {
  severity: "error" | "warning";
  message: string;
  file: string | null;
  line: number | null;
  column: number | null;
  notes: string[];
  hints: string[];
}

interface Subject {
  path: string;
  text: string;
  turned: Turn[];
  /** Of the other files that it reads. */
  revision: number;
  replications?: number | null;
  replication?: number;
}

interface Turn {
  name: string;
  value: string;
  written: string;
  is_choice: boolean;
}

interface Knob {
  name: string;
  written: string;
  is_choice: boolean;
  options: string[];
  unit: string | null;
  value: number | null;
  range: Pair | null;
  is_whole: boolean;
  places: Bytes[];
}

interface Sketch {
  diagram: Diagram;
  clock: Clock;
  left_out: string[];
  gauges: Gauge[];
  files: string[];
  until: number | null;
}

/** A member whose values a part shows. */
interface Gauge {
  part: number;
  name: string;
  /** Of its first instance. */
  path: string;
  /** Whether it is the part itself. */
  is_own: boolean;
  holds_entities: boolean;
  unit: string | null;
  names: string[];
  count: number;
}

interface Figures {
  count: number;
  is_random: boolean;
  is_final: boolean;
  measures: Figure[];
  more: number;
  warnings?: Remark[];
  certainty?: string;
}

interface Figure {
  name: string;
  unit: string | null;
  is_probability: boolean;
  value: string;
  text: string;
  confidence: string;
  flatness: string | null;
  missing: number;
  mean: number | null;
  interval: Pair | null;
  spread: Pair | null;
  goals: string[];
  requirements: [text: string, verdict: "met" | "undecided" | "broken" | null][];
  difference: { text: string; mean: number; is_clear: boolean; pairs: number } | null;
  /** In base units, of the replications since the last figures. */
  new_values: (number | null)[];
}

interface Trends {
  end: number;
  replications: number;
  is_random: boolean;
  charts: Trend[];
}

/** Each list has a value for each of as many equal stretches of the run. */
interface Trend {
  name: string;
  unit: string | null;
  names: string[];
  low: (number | null)[];
  middle: (number | null)[];
  high: (number | null)[];
}

interface Frame {
  time: number;
  is_done: boolean;
  /** How many changes the user has made to the run. */
  changes: number;
  /** For each gauge, a value for each instance. */
  values: (number | null)[][];
  capacities: (number | null)[][];
  log: [time: number, text: string][];
  moves: Move[];
}

interface Move {
  from: number;
  to: number;
  kind: "entity" | "amount" | "hold" | "signal" | "act";
  entity: number | null;
}

interface Look {
  values: { name: string; text: string; most: string | null; is_settable: boolean; options: string[] }[];
  signal: { name: string; arguments: string[] } | null;
  entities: { heads: string[]; rows: { place: string; cells: (number | string | null)[] }[]; count: number } | null;
  firings: { rows: Firing[]; count: number } | null;
}

interface Firing {
  number: number;
  transition: string;
  started: number;
  since: number;
  text: string;
  file: number;
  line: number;
  entities: number[];
}

// The answers of the crate `ide`.

interface IdePlace {
  path: string;
  range: Bytes;
  is_std: boolean;
}

interface IdeEdit {
  path: string;
  range: Bytes;
  text: string;
}

interface IdeProblem {
  severity: "error" | "warning";
  message: string;
  place: IdePlace;
  labels: { place: IdePlace; text: string }[];
  notes: string[];
  hints: string[];
  fixes: { title: string; edits: IdeEdit[] }[];
}

interface IdeSymbol {
  name: string;
  kind: string;
  name_range: Bytes;
  children: IdeSymbol[];
}

/** A place with its first line, and the text from there on if it is in a file that cannot be opened. */
interface IdeTarget extends IdePlace {
  line: number;
  quote: string;
}

interface IdeReplies {
  analysis: {
    problems: IdeProblem[];
    tokens: { range: Bytes; kind: string; is_declaration: boolean }[];
    outline: IdeSymbol[];
  };
  hover: { range: Bytes; code: string; facts: string; documentation: string } | null;
  completions: {
    range: Bytes;
    items: {
      label: string;
      kind: string;
      detail: string;
      documentation: string;
      insert: string;
      is_snippet: boolean;
    }[];
  };
  signature: { label: string; parameters: Bytes[]; active: number | null; documentation: string } | null;
  definition: IdeTarget | null;
  references: IdeTarget[];
  renamable: { Ok: Bytes } | { Err: string };
  rename: { Ok: { edits: IdeEdit[]; others: Rewrite[]; warning: string | null } } | { Err: string };
  format: { Ok: string } | { Err: IdeProblem[] };
}
