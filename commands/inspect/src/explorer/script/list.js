// A list box that draws only the rows in view.

/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 4;

class EventList {
  /**
   * @param {(event: number) => HTMLElement} drawRow
   * @param {(event: number, enter: boolean) => void} choose `enter` asks to go on to its text.
   */
  constructor(drawRow, choose) {
    this.box = part("list");
    this.sheet = part("rows");
    this.drawRow = drawRow;
    this.choose = choose;
    /** @type {number[]} */
    this.events = [];
    /** The chosen event's index in `events`, or -1. */
    this.place = -1;
    /** @type {Map<number, HTMLElement>} */
    this.drawn = new Map();
    this.box.addEventListener("scroll", () => this.draw(), { passive: true });
    this.box.addEventListener("keydown", (press) => this.press(press));
    new ResizeObserver(() => this.draw()).observe(this.box);
  }

  /** In pixels, at the reader's own font size. */
  get rowHeight() {
    const rems = parseFloat(getComputedStyle(this.box).getPropertyValue("--row"));
    return rems * parseFloat(getComputedStyle(document.documentElement).fontSize);
  }

  /** @param {number[]} events */
  fill(events) {
    [this.events, this.place] = [events, -1];
    this.drawn.clear();
    this.sheet.replaceChildren();
    this.sheet.style.height = `calc(${events.length} * var(--row))`;
    this.box.scrollTop = 0;
    this.draw();
  }

  /** Marks an event as chosen, and scrolls the list to it. @param {number} event */
  show(event) {
    this.place = this.events.indexOf(event);
    const [box, height] = [this.box, this.rowHeight];
    const top = this.place * height;
    if (this.place >= 0) box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
    this.draw();
  }

  /** Scrolls the page to the chosen row, since the list may reach below the window. */
  reveal() {
    this.drawn.get(this.place)?.scrollIntoView({ block: "nearest" });
  }

  draw() {
    const [box, height] = [this.box, this.rowHeight];
    const first = Math.max(0, Math.floor(box.scrollTop / height) - SPARE_ROWS);
    const end = Math.ceil((box.scrollTop + box.clientHeight) / height) + SPARE_ROWS;
    const wanted = new Set(this.events.slice(first, end).map((_, at) => first + at));
    // The chosen row stays, since the box names it to screen readers.
    if (this.place >= 0) wanted.add(this.place);
    for (const [place, row] of this.drawn) {
      if (wanted.has(place)) continue;
      row.remove();
      this.drawn.delete(place);
    }
    /** @type {?HTMLElement} */
    let before = null;
    for (const place of [...wanted].sort((a, b) => b - a)) {
      /** @type {HTMLElement} */
      const row = this.drawn.get(place) ?? this.sheet.insertBefore(this.row(place), before);
      row.setAttribute("aria-selected", String(place === this.place));
      this.drawn.set(place, row);
      before = row;
    }
    if (this.place < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", `ex-row-${this.place}`);
  }

  /** @param {number} place */
  row(place) {
    const row = this.drawRow(this.events[place]);
    row.id = `ex-row-${place}`;
    row.style.top = `calc(${place} * var(--row))`;
    row.setAttribute("role", "option");
    row.setAttribute("aria-posinset", String(place + 1));
    row.setAttribute("aria-setsize", String(this.events.length));
    row.addEventListener("click", () => this.choose(this.events[place], isNarrow()));
    return row;
  }

  /** @param {number} rows */
  move(rows) {
    const place = Math.max(0, Math.min(this.events.length - 1, this.place + rows));
    if (this.events.length && place !== this.place) this.choose(this.events[place], false);
  }

  /** @param {KeyboardEvent} press */
  press(press) {
    if (press.altKey || press.ctrlKey || press.metaKey) return;
    const page = Math.max(1, Math.floor(this.box.clientHeight / this.rowHeight) - 1);
    /** @type {Object<string, number>} */
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (press.key in moves) {
      this.move(moves[press.key]);
      this.reveal();
    } else if (press.key === "Enter" && this.place >= 0) {
      this.choose(this.events[this.place], true);
    } else {
      return;
    }
    press.preventDefault();
  }
}

/** Whether the list and the open event take turns, as on a phone. The style sheet has the same width. */
const isNarrow = () => matchMedia("(max-width: 52rem)").matches;

const CAVEATS = { partial: "partly scored", flagged: "not counted", unscored: "unscored", inapplicable: "n/a" };

/** @param {Entry} entry @param {string} arm */
const warnings = (entry, arm) => [
  entry.breaching?.includes(arm) && tag("broke a rule", "ex-bad"),
  entry.flagged && tag("flagged", "ex-warn"),
];

/** @param {Entry} entry @param {Cell} cell @param {Column} column @param {string} [loss] What became of its answer. */
function eventRow(entry, cell, column, loss) {
  const { score, change, caveat } = cell;
  const reading = element("span", "ex-reading");
  if (score === undefined) {
    reading.append(element("span", caveat === "unscored" ? "ex-warn" : "ex-note", CAVEATS[caveat ?? "inapplicable"]));
  } else {
    const tone = isCounted(cell) ? toneOf(change ?? 0) : "ex-note";
    const bar = element("span", `ex-bar ${tone}`);
    const range = column.kind === "score" ? 1 : 0.5;
    bar.style.setProperty("--share", String(Math.abs(change ?? score) / range));
    reading.append(element("span", tone, change === undefined ? figure(score) : signed(change)), bar);
  }
  const isNoted = caveat === "partial" || caveat === "flagged";
  const top = element("span", "ex-line", element("bdi", "ex-id", entry.id), loss && tag(loss, "ex-bad"), ...warnings(entry, column.arm), isNoted && tag(CAVEATS[caveat]));
  const words = element("bdi", "ex-opening", caveat === "unscored" ? cell.why : entry.opening);
  return element("div", "ex-row", reading, element("span", "ex-gist", top, words));
}
