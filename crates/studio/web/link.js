// The connection to the server, and the lanes of work that go over it.

const RETRY_MS = 700;
/** While a slider is dragged, a job is given this long to show something before the next takes its place. */
const GRACE_MS = 100;
/** A worker is then replaced, so that nothing can pile up in it. */
const MOST_JOBS = 200;

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";

/**
 * The address of the page for a model, or with an empty path that of the start page.
 * @param {string} model
 * @param {number} [line]
 */
export function addressOf(model, line) {
  return `/?${new URLSearchParams({ token: TOKEN, model })}${line ? `#${line}` : ""}`;
}

export class Link {
  constructor() {
    /** @type {((news: News) => void)[]} */
    this.onNews = [];
    /** @type {(() => void)[]} */
    this.onOpen = [];
    /** @type {(() => void)[]} */
    this.onLost = [];
    this.socket = this.connect();
  }

  get isOpen() {
    return this.socket.readyState === WebSocket.OPEN;
  }

  connect() {
    const socket = new WebSocket(`ws://${location.host}/${TOKEN}/socket`);
    socket.addEventListener("open", () => this.onOpen.forEach((listener) => listener()));
    socket.addEventListener("message", ({ data }) => {
      const news = JSON.parse(data);
      this.onNews.forEach((listener) => listener(news));
    });
    socket.addEventListener("close", () => {
      this.onLost.forEach((listener) => listener());
      setTimeout(() => (this.socket = this.connect()), RETRY_MS);
    });
    return socket;
  }

  /**
   * Gives whether it could be sent.
   * @param {object} order
   */
  send(order) {
    // Half of a surrogate pair is no text to the server.
    const whole = (/** @type {string} */ _, /** @type {unknown} */ value) =>
      typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
    if (this.isOpen) this.socket.send(JSON.stringify(order, whole));
    return this.isOpen;
  }
}

/**
 * @typedef {(said: Said) => boolean | void} Hear gives true once the job has shown something
 * @typedef {{task: object, hear: Hear, end: (errors: Remark[] | null) => void}} Job
 */

/** @param {string} message */
export function plainError(message) {
  return /** @type {Remark} */ ({
    severity: "error",
    message,
    file: null,
    line: null,
    column: null,
    notes: [],
    hints: [],
  });
}

/** The jobs of one worker. Each gives its errors at its end, or null if it was cancelled. */
export class Lane {
  /**
   * @param {Link} link
   * @param {LaneName} name
   */
  constructor(link, name) {
    this.link = link;
    this.name = name;
    this.id = 0;
    this.jobsOfWorker = 0;
    /** @type {(Job & {began: number, hasShown: boolean, isOutdated: boolean}) | null} */
    this.running = null;
    /** @type {Job[]} */
    this.waiting = [];
    link.onNews.push((news) => "lane" in news && news.lane === name && this.hear(news));
    link.onLost.push(() => this.cancel());
  }

  /** How long the job under way has taken. */
  get age() {
    return this.running ? performance.now() - this.running.began : 0;
  }

  /**
   * After the jobs that are there, and by the same worker.
   * @param {object} task
   * @param {Hear} hear
   * @returns {Promise<Remark[] | null>}
   */
  ask(task, hear) {
    return new Promise((end) => {
      this.waiting.push({ task, hear, end });
      this.proceed();
    });
  }

  /**
   * In place of the jobs that are there.
   * @param {object} task
   * @param {Hear} hear
   */
  replace(task, hear) {
    this.waiting.splice(0).forEach((job) => job.end(null));
    if (this.running) {
      this.running.isOutdated = true;
      setTimeout(() => this.proceed(), GRACE_MS - this.age + 1);
    } else this.clear();
    return this.ask(task, hear);
  }

  /** Ends the jobs that are there. A worker that is idle may stay, but nothing that it keeps is needed. */
  clear() {
    if (this.running || this.jobsOfWorker > MOST_JOBS) this.cancel();
  }

  /** Ends the worker and all its jobs at once. */
  cancel() {
    const jobs = [this.running, ...this.waiting.splice(0)];
    this.running = null;
    this.jobsOfWorker = 0;
    this.link.send({ do: "end", lane: this.name });
    jobs.forEach((job) => job?.end(null));
  }

  /** Asks the job under way to end with what it has. */
  stop() {
    if (this.running) this.link.send({ do: "work", lane: this.name, afresh: false, job: "stop" });
  }

  proceed() {
    const { running } = this;
    if (running && !(running.isOutdated && (running.hasShown || this.age >= GRACE_MS))) return;
    const job = this.waiting.shift();
    if (!job) return;
    running?.end(null);
    this.jobsOfWorker = running ? 1 : this.jobsOfWorker + 1;
    this.running = { ...job, began: performance.now(), hasShown: false, isOutdated: false };
    const order = { do: "work", lane: this.name, afresh: Boolean(running), job: { id: ++this.id, ...job.task } };
    if (!this.link.send(order)) this.cancel();
  }

  /** @param {Extract<News, {lane: LaneName}>} news */
  hear(news) {
    const { running } = this;
    if (!running || (news.type === "said" && news.said.id !== this.id)) return;
    const errors = news.type === "ended" ? [plainError(`the work could not go on: ${news.why}`)] : news.said.done;
    if (errors) {
      this.running = null;
      running.end(running.isOutdated ? null : errors);
    } else if (news.type === "said" && running.hear(news.said)) running.hasShown = true;
    this.proceed();
  }
}
