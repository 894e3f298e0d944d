// Which events are listed, and in what order.

/**
 * @typedef {object} Query
 * @property {string} arm
 * @property {string} instrument
 * @property {string} order `worst`, `losses`, `gains` or `sample`.
 * @property {string} only `broke`, or a key of `KINDS`.
 * @property {?string} group The description of one of the arm's groups.
 * @property {?string} label
 * @property {string} value The label's value as JSON, which is `null` for events that lack it. Empty for any.
 * @property {string} words
 * @property {boolean} inAnswers
 */

const NO_FILTERS = { only: "all", group: null, label: null, value: "", words: "" };

const NO_LOSSES = {
  verdict: null, failed_checks: [], broke_by: null, searched_on: null, broken_answers: 0, compared: 0, broke: [], scored_lower: [], groups: [],
};

/** Whether its figures count towards the effect. @param {Cell} cell */
const isCounted = (cell) => cell.score !== undefined && cell.caveat !== "flagged";

/** @type {Object<string, (cell: Cell, entry: Entry, arm: string) => boolean>} */
const KINDS = {
  all: () => true,
  lower: (cell) => isCounted(cell) && (cell.change ?? 0) < 0,
  higher: (cell) => isCounted(cell) && (cell.change ?? 0) > 0,
  same: (cell) => isCounted(cell) && cell.change === 0,
  unscored: (cell) => cell.caveat === "unscored" || cell.caveat === "partial",
  flagged: (_, entry) => Boolean(entry.flagged),
  breaching: (_, entry, arm) => Boolean(entry.breaching?.includes(arm)),
};

/** Events with no counted score come last in either direction, and never among the zeros. */
const RANKS = { partial: 0, unscored: 1, flagged: 2, inapplicable: 3 };

/** @param {string} text */
const folded = (text) => text.normalize("NFC").toLowerCase();

/** @param {Entry} entry @param {string} name */
const labelOf = (entry, name) => entry.labels.find((label) => label[0] === name)?.[1] ?? null;

class Finder {
  /** @param {Index} index @param {(event: number) => Story} read */
  constructor(index, read) {
    this.index = index;
    this.read = read;
    this.labelNames = new Set(index.events.flatMap((entry) => entry.labels.map(([name]) => name)));
    /** Each event's id, labels and opening, once searched. @type {string[]} */
    this.headings = [];
    /** Each event's whole question and answers in `answersArm`, once searched. @type {string[]} */
    this.answers = [];
    this.answersArm = "";
    /** For each variant, the place of each event that lost, with those that broke first. */
    this.ranks = new Map(index.losses.map(({ arm, broke, scored_lower }) =>
      [arm, new Map([...broke, ...scored_lower].map(({ event }, at) => [event, at]))]));
  }

  /** @param {string} arm @returns {Losses} */
  lossesOf(arm) {
    return this.index.losses.find((losses) => losses.arm === arm) ?? { ...NO_LOSSES, arm };
  }

  /** @param {number} event @param {string} arm @returns {Break | undefined} */
  breakOf(event, arm) {
    return this.lossesOf(arm).broke[this.ranks.get(arm)?.get(event) ?? -1];
  }

  /** The arm's column of that instrument, or else the one that shows its losses.
   * @param {{arm: string, instrument?: string}} query */
  columnOf({ arm, instrument }) {
    const own = this.index.columns.filter((column) => column.arm === arm);
    const losers = own.filter((column) => column.finding === "worse").sort((a, b) => (a.effect ?? 0) - (b.effect ?? 0));
    const named = (/** @type {string | undefined} */ name) => own.find((column) => column.instrument === name);
    const { searched_on } = this.lossesOf(arm);
    return named(instrument) ?? (searched_on && named(searched_on.instrument ?? "correct_answers")) ?? losers[0] ?? own[0];
  }

  /** The arms that hold `event`, or all for -1, with the one that most needs reading first.
   * @param {number} event */
  armsByHarm(event) {
    const columns = this.index.columns.filter((column) => event < 0 || column.cells[event]);
    const holding = new Set(columns.map((column) => column.arm));
    const arms = [...this.index.losses.map(({ arm }) => arm), this.index.arms[0]].filter((arm) => holding.has(arm));
    const harm = (/** @type {string} */ arm) => (this.index.events[event]?.breaching?.includes(arm) ? 2 : this.breakOf(event, arm) ? 1 : 0);
    return arms.sort((a, b) => harm(b) - harm(a));
  }

  /** Fills in what is missing from a query, or is not in this page. The defaults list `event`.
   * @param {Partial<Query>} wanted @returns {Query} */
  settle(wanted, event = -1) {
    const arms = this.armsByHarm(event);
    const arm = arms.find((own) => own === wanted.arm) ?? arms[0];
    const { broke, groups } = this.lossesOf(arm);
    const [kinds, orders] = [Object.keys(KINDS), ["losses", "gains", "sample"]];
    if (this.ranks.get(arm)?.size) orders.unshift("worst");
    if (broke.length) kinds.splice(event < 0 || this.breakOf(event, arm) ? 0 : 1, 0, "broke");
    const label = [...this.labelNames].find((name) => name === wanted.label) ?? null;
    return {
      arm,
      instrument: this.columnOf({ arm, instrument: wanted.instrument }).instrument,
      order: orders.find((order) => order === wanted.order) ?? orders[0],
      only: kinds.find((kind) => kind === wanted.only) ?? kinds[0],
      group: groups.find(({ description }) => description === wanted.group)?.description ?? null,
      label,
      value: label === null ? "" : (wanted.value ?? ""),
      words: wanted.words ?? "",
      inAnswers: wanted.inAnswers ?? false,
    };
  }

  /** The query for another arm. What was left at this arm's default takes the other's.
   * @param {Query} query @param {string} arm @returns {Partial<Query>} */
  carried(query, arm) {
    const defaults = this.settle({ arm: query.arm });
    const isDefault = (/** @type {"instrument" | "only" | "order"} */ name) => query[name] === defaults[name];
    const [instrument, only, order] = /** @type {const} */ (["instrument", "only", "order"]).map((name) => (isDefault(name) ? undefined : query[name]));
    return { ...query, arm, instrument, only, order };
  }

  /** @param {Query} query @returns {(event: number) => boolean} */
  kindTest(query) {
    const [{ only, arm }, { cells }] = [query, this.columnOf(query)];
    const broke = new Set(this.lossesOf(arm).broke.map(({ event }) => event));
    if (only === "broke") return (event) => broke.has(event);
    return (event) => KINDS[only](cells[event] ?? {}, this.index.events[event], arm);
  }

  /** In the sample's order. @param {Query} query @returns {number[]} */
  matching(query) {
    const [{ label, value }, { cells }] = [query, this.columnOf(query)];
    const tests = [this.kindTest(query)];
    const chosen = this.lossesOf(query.arm).groups.find(({ description }) => description === query.group);
    const members = new Set(chosen?.events);
    if (chosen) tests.push((event) => members.has(event));
    const wanted = value ? JSON.parse(value) : null;
    if (label !== null && value) tests.push((event) => labelOf(this.index.events[event], label) === wanted);
    tests.push(...query.words.split(/\s+/).filter(Boolean).map((word) => this.test(word, query)));
    return [...cells.keys()].filter((event) => cells[event] && tests.every((test) => test(event)));
  }

  /** @param {Query} query @returns {number[]} */
  find(query) {
    const [found, column] = [this.matching(query), this.columnOf(query)];
    if (query.order === "sample") return found;
    const sign = query.order === "gains" ? -1 : 1;
    const ranks = column.cells.map((cell) => (cell?.caveat ? RANKS[cell.caveat] : 0));
    const values = column.cells.map((cell) => sign * (cell?.change ?? cell?.score ?? 0));
    const broke = query.order === "worst" ? this.ranks.get(query.arm) : undefined;
    const place = (/** @type {number} */ event) => broke?.get(event) ?? column.cells.length;
    return found.sort((a, b) => place(a) - place(b) || ranks[a] - ranks[b] || values[a] - values[b]);
  }

  /** @param {string} word @param {Query} query @returns {(event: number) => boolean} */
  test(word, query) {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(word) ?? [];
    if (this.labelNames.has(name)) return (event) => labelOf(this.index.events[event], name) === value;
    const wanted = folded(word);
    return (event) =>
      this.heading(event).includes(wanted) ||
      (query.inAnswers && this.answer(event, query.arm).includes(wanted));
  }

  /** @param {number} event */
  heading(event) {
    const { id, opening, labels } = this.index.events[event];
    return (this.headings[event] ??= folded([id, opening, ...labels.map((label) => label[1])].join("\n")));
  }

  /** @param {number} event @param {string} arm */
  answer(event, arm) {
    if (arm !== this.answersArm) [this.answers, this.answersArm] = [[], arm];
    if (this.answers[event] === undefined) {
      const { question, trials } = this.read(event);
      const shown = trials.filter((trial) => trial.arm === arm || trial.arm === this.index.arms[0]);
      const texts = [question, ...shown.map((trial) => trial.answer)];
      this.answers[event] = folded(texts.map((excerpt) => excerpt?.text ?? "").join("\n"));
    }
    return this.answers[event];
  }
}
