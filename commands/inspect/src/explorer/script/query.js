// Which events are listed, and in what order.

/**
 * @typedef {object} Query
 * @property {Column} column
 * @property {string} order `losses`, `gains` or `sample`.
 * @property {string} only A key of `KINDS`.
 * @property {?[string, ?string]} label A name, and a value or null for events that lack the label.
 * @property {string} words
 * @property {boolean} inAnswers
 */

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
  }

  /** @param {Query} query @returns {number[]} */
  find(query) {
    const { column, label } = query;
    const tests = query.words.split(/\s+/).filter(Boolean).map((word) => this.test(word, query));
    const found = [];
    for (const [event, cell] of column.cells.entries()) {
      const entry = this.index.events[event];
      if (!cell || !KINDS[query.only](cell, entry, column.arm)) continue;
      if (label && labelOf(entry, label[0]) !== label[1]) continue;
      if (tests.every((test) => test(event))) found.push(event);
    }
    if (query.order === "sample") return found;
    const sign = query.order === "gains" ? -1 : 1;
    const ranks = column.cells.map((cell) => (cell?.caveat ? RANKS[cell.caveat] : 0));
    const values = column.cells.map((cell) => sign * (cell?.change ?? cell?.score ?? 0));
    return found.sort((a, b) => ranks[a] - ranks[b] || values[a] - values[b]);
  }

  /** @param {string} word @param {Query} query @returns {(event: number) => boolean} */
  test(word, query) {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(word) ?? [];
    if (this.labelNames.has(name)) return (event) => labelOf(this.index.events[event], name) === value;
    const wanted = folded(word);
    return (event) =>
      this.heading(event).includes(wanted) ||
      (query.inAnswers && this.answer(event, query.column.arm).includes(wanted));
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
