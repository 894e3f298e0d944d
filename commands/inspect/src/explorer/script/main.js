// The controls, and the URL fragment that records them.

/** The most values of one label that its menu offers. A search for `name=value` reaches the rest. */
const MAX_VALUES = 500;
/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY_MS = 300;

/** @param {string} id */
const menu = (id) => /** @type {HTMLSelectElement} */ (part(id));
/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (part(id));

/** Keeps the menu's choice if it is still on offer.
 * @param {string} id @param {[string, string][]} options Values and their words. */
function offer(id, options, wanted = menu(id).value) {
  menu(id).replaceChildren(...options.map(([value, words]) => new Option(plain(words), value)));
  if (options.some(([value]) => value === wanted)) menu(id).value = wanted;
}

class Explorer {
  constructor() {
    /** @type {Index} */
    this.index = JSON.parse(part("index").textContent ?? "");
    this.stories = [...part("stories").children];
    this.finder = new Finder(this.index, (event) => this.read(event));
    this.list = new EventList(
      (event) => eventRow(this.index.events[event], this.column.cells[event] ?? {}, this.column),
      (event, enter) => this.choose(event, enter),
    );
    const losers = this.index.columns.filter((column) => column.finding === "worse");
    losers.sort((a, b) => (a.effect ?? 0) - (b.effect ?? 0));
    const { arms, columns } = this.index;
    this.column = losers[0] ?? columns.find((column) => column.arm !== arms[0]) ?? columns[0];
    this.event = -1;
    this.addressTimer = 0;
  }

  start() {
    if (!this.column) return part("app").replaceWith(element("p", "", "The run stopped before any event was scored."));
    part("app").hidden = false;
    const arms = new Set(this.index.columns.map((column) => column.arm));
    offer("arm", [...arms].map((arm) => [arm, arm]));
    const names = [...this.finder.labelNames].sort();
    offer("label", [["", "Any"], ...names.map((name) => /** @type {[string, string]} */ ([`=${name}`, name]))]);
    part("label-field").hidden = !names.length;
    this.listen();
    this.setColumn(this.column.arm, this.column.instrument);
    this.refill();
    this.follow();
  }

  listen() {
    const on = (/** @type {string} */ id, /** @type {string} */ type, /** @type {() => void} */ act) =>
      part(id).addEventListener(type, act);
    const recolumn = () => this.setColumn(menu("arm").value, menu("instrument").value);
    for (const id of ["arm", "instrument"]) on(id, "change", recolumn);
    on("label", "change", () => this.offerValues());
    on("controls", "change", () => this.refillIfChanged());
    on("search", "input", () => this.refillIfChanged());
    on("repeat", "change", () => (this.drawStory(), this.keepAddress()));
    on("previous", "click", () => this.list.move(-1));
    on("next", "click", () => this.list.move(1));
    on("clear", "click", () => (this.clearFilters(), this.refill(), part("list").focus()));
    on("copy", "click", () => this.copyCommand());
    part("event").addEventListener("keydown", (press) => press.key === "Escape" && part("list").focus());
    addEventListener("hashchange", () => this.follow());
  }

  /** Whether the column holds the first arm's own scores, and so shows no change. */
  get isLevel() {
    return this.column.kind === "score" && this.column.arm === this.index.arms[0];
  }

  /** @param {number} event @returns {Story} */
  read(event) {
    return JSON.parse(this.stories[event].textContent ?? "");
  }

  /** @param {string} arm @param {?string} instrument */
  setColumn(arm, instrument) {
    const own = this.index.columns.filter((column) => column.arm === arm);
    this.column = own.find((column) => column.instrument === instrument) ?? own[0];
    menu("arm").value = arm;
    const words = (/** @type {Column} */ column) => column.instrument + (column.finding ? ` (${column.finding})` : "");
    offer("instrument", own.map((column) => [column.instrument, words(column)]), this.column.instrument);
    const [least, most] = this.isLevel ? ["Lowest score", "Highest score"] : ["Biggest loss", "Biggest gain"];
    offer("order", [["losses", least], ["gains", most], ["sample", "Sample order"]]);
    const kinds = { all: "All", lower: "Lower", higher: "Higher", same: "Unchanged", unscored: "Unscored", flagged: "Flagged", breaching: "Broke a rule" };
    offer("only", Object.entries(kinds).flatMap(([kind, name]) => {
      const count = this.column.cells.filter((cell, at) => cell && KINDS[kind](cell, this.index.events[at], arm)).length;
      return count || kind === menu("only").value ? [[kind, `${name} (${count.toLocaleString("en")})`]] : [];
    }));
    this.offerValues();
    part("withheld").hidden = !this.column.withheld;
  }

  offerValues() {
    const name = menu("label").value.slice(1);
    /** @type {Map<?string, number>} */
    const counts = new Map();
    part("value-field").hidden = !menu("label").value;
    this.index.events.forEach((entry, at) => {
      const value = labelOf(entry, name);
      if (this.column.cells[at]) counts.set(value, (counts.get(value) ?? 0) + 1);
    });
    const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_VALUES);
    /** @type {[string, string][]} */
    const options = commonest.map(([value, count]) => [JSON.stringify(value), `${value ?? "not set"} (${count.toLocaleString("en")})`]);
    const any = counts.size > MAX_VALUES ? `Any (${MAX_VALUES} commonest listed)` : "Any";
    offer("value", [["", any], ...(menu("label").value ? options : [])]);
  }

  /** @returns {Query} */
  query() {
    const value = menu("value").value;
    return {
      column: this.column,
      order: menu("order").value,
      only: menu("only").value,
      label: value ? [menu("label").value.slice(1), JSON.parse(value)] : null,
      words: input("search").value,
      inAnswers: input("answers").checked,
    };
  }

  /** What the list was last filled for. */
  signature() {
    return JSON.stringify({ ...this.query(), column: [this.column.arm, this.column.instrument] });
  }

  /** Leaving the search box also counts as a change, and must not move the list under a click. */
  refillIfChanged() {
    if (this.signature() === this.filledFor) return;
    this.refill();
    this.keepAddress();
  }

  clearFilters() {
    [menu("only").value, menu("label").value, input("search").value] = ["all", "", ""];
    this.offerValues();
  }

  refill() {
    const events = this.finder.find(this.query());
    this.filledFor = this.signature();
    this.list.fill(events);
    const all = this.column.cells.filter(Boolean).length;
    const share = events.length === all ? "" : `${events.length.toLocaleString("en")} of `;
    part("count").textContent = share + counted(all, "event");
    part("none").hidden = events.length > 0;
    part("panes").hidden = !events.length;
    part("lost").hidden = true;
    this.event = -1;
    if (events.length) this.open(events[0]);
  }

  /** @param {number} event @param {boolean} enter */
  choose(event, enter) {
    this.open(event);
    this.keepAddress();
    if (enter) part("title").focus({ preventScroll: true });
    // A long event may have been read to its end, with the list still in view beside it.
    if (enter || part("event").getBoundingClientRect().top < 0) part("event").scrollIntoView();
  }

  /** Without a `repeat`, it opens on the one that lost most, or gained most if gains come first.
   * @param {number} event @param {?string} [repeat] */
  open(event, repeat) {
    const entry = this.index.events[event];
    this.event = event;
    this.story = this.read(event);
    this.list.show(event);
    const repeats = repeatsOf(this.story, this.column, this.index.arms[0]);
    const sign = menu("order").value === "gains" ? -1 : 1;
    const rank = (/** @type {?number} */ reading) => (reading === null ? 2 : sign * reading);
    const [telling] = repeats.reduce((best, next) => (rank(next[1]) < rank(best[1]) ? next : best));
    const words = (/** @type {?number} */ reading) => (reading === null ? "" : ` (${(this.isLevel ? figure : signed)(reading)})`);
    offer("repeat", repeats.map(([number, reading]) => [String(number), number + words(reading)]), repeat ?? String(telling));
    part("repeat-field").hidden = repeats.length < 2;
    part("title").replaceChildren(element("bdi", "", entry.id));
    const labels = entry.labels.map(([name, value]) => tag(`${name}=${value}`));
    part("about").replaceChildren(
      readingLine(this.column.cells[event] ?? {}, this.column, this.index.arms[0], repeats.length),
      group("p", "ex-tags", [...warnings(entry, this.column.arm), ...labels]),
    );
    part("previous").setAttribute("aria-disabled", String(this.list.place === 0));
    part("next").setAttribute("aria-disabled", String(this.list.place === this.list.events.length - 1));
    this.drawStory();
  }

  drawStory() {
    if (!this.story) return;
    const [arm, repeat] = [this.column.arm, Number(menu("repeat").value)];
    const entry = this.index.events[this.event];
    part("story").replaceChildren(group("div", "", storyParts(this.index, entry, this.story, arm, repeat)));
    part("command").textContent = showCommand(this.index, entry.id, arm, part("repeat-field").hidden ? null : repeat);
    part("copy").textContent = "Copy";
    part("link").setAttribute("href", this.fragment());
  }

  async copyCommand() {
    getSelection()?.selectAllChildren(part("command"));
    const copied = navigator.clipboard?.writeText(part("command").textContent ?? "");
    part("copy").textContent = (await copied?.then(() => "Copied", () => null)) ?? "Selected";
  }

  fragment() {
    if (this.event < 0) return "#explorer";
    const { arm, instrument } = this.column;
    const fields = new URLSearchParams({ event: this.index.events[this.event].id, arm, instrument });
    if (!part("repeat-field").hidden) fields.set("repeat", menu("repeat").value);
    return `#${fields}`;
  }

  keepAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => history.replaceState(null, "", this.fragment()), ADDRESS_DELAY_MS);
  }

  /** Opens the event that the address names, in an arm that has it. */
  follow() {
    clearTimeout(this.addressTimer);
    const fields = new URLSearchParams(location.hash.slice(1));
    if (!fields.has("event")) return;
    const event = this.index.events.findIndex((entry) => entry.id === fields.get("event"));
    const holding = this.index.columns.filter((column) => column.cells[event]);
    const inArm = (/** @type {?string} */ arm) => holding.find((column) => column.arm === arm);
    const column = inArm(fields.get("arm")) ?? inArm(this.column.arm) ?? holding[0];
    if (!column) {
      part("lost").replaceChildren(element("span", "", "This page has no event ", element("bdi", "ex-id", fields.get("event")), "."));
      part("lost").hidden = false;
      return part("lost").scrollIntoView();
    }
    this.setColumn(column.arm, fields.get("instrument") ?? this.column.instrument);
    if (!this.finder.find(this.query()).includes(event)) this.clearFilters();
    this.refill();
    this.open(event, fields.get("repeat"));
    part("title").focus({ preventScroll: true });
    part("event").scrollIntoView();
  }
}

new Explorer().start();
