// The menus, the search box and the groups, which together hold a query.

/** The most values of one label that its menu offers. A search for `name=value` reaches the rest. */
const MAX_VALUES = 500;

/** @param {Losses} losses @returns {Object<string, string>} */
const kindNames = (losses) => ({
  broke: capitalised(breakWord(losses)), all: "All", lower: "Lower", higher: "Higher", same: "Unchanged",
  unscored: "Unscored", flagged: "Flagged", breaching: "Broke a rule",
});

/** @param {string} id */
const menu = (id) => /** @type {HTMLSelectElement} */ (part(id));
/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (part(id));

/** @param {string} id @param {string[][]} options Values and their words. @param {string} wanted */
function offer(id, options, wanted) {
  menu(id).replaceChildren(...options.map(([value, words]) => new Option(plain(words), value)));
  if (options.some(([value]) => value === wanted)) menu(id).value = wanted;
}

/** Whether the column holds the first arm's own scores, and so shows no change.
 * @param {Column} column @param {Index} index */
const isLevel = (column, index) => column.kind === "score" && column.arm === index.arms[0];

/** Each count is of the events that would be listed if that one choice were made. */
class Controls {
  /** @param {Finder} finder @param {(change: Partial<Query>) => void} change */
  constructor(finder, change) {
    this.finder = finder;
    this.change = change;
    /** The arm whose groups have buttons. They are kept between queries, so that focus stays on them. */
    this.groupsArm = "";
    for (const id of ["arm", "instrument", "order", "only", "value"]) {
      part(id).addEventListener("change", () => change({ [id]: menu(id).value }));
    }
    part("label").addEventListener("change", () => change({ label: JSON.parse(menu("label").value), value: "" }));
    part("more").addEventListener("click", () => (part("more").ariaExpanded = String(part("more").ariaExpanded === "false")));
    part("search").addEventListener("input", () => change({ words: input("search").value }));
    part("answers").addEventListener("change", () => change({ inAnswers: input("answers").checked }));
  }

  /** @param {Query} query */
  show(query) {
    const { index } = this.finder;
    const noted = (/** @type {string} */ name, /** @type {?string} */ note) => [name, note ? `${name} (${note})` : name];
    const arms = new Set(index.columns.map((column) => column.arm));
    offer("arm", [...arms].map((arm) => noted(arm, this.finder.lossesOf(arm).verdict)), query.arm);
    const columns = index.columns.filter((column) => column.arm === query.arm);
    offer("instrument", columns.map((column) => noted(column.instrument, column.finding)), query.instrument);
    const [least, most] = isLevel(this.finder.columnOf(query), index) ? ["Lowest score", "Highest score"] : ["Biggest loss", "Biggest gain"];
    const worst = this.finder.ranks.get(query.arm)?.size ? [["worst", "Worst first"]] : [];
    offer("order", [...worst, ["losses", least], ["gains", most], ["sample", "Sample order"]], query.order);
    // Assigning the same words would move the caret.
    if (input("search").value !== query.words) input("search").value = query.words;
    input("answers").checked = query.inAnswers;
    // A narrow screen folds these away, and must not hide a filter that is in force.
    if (query.words || query.value) part("more").ariaExpanded = "true";
    this.showKinds(query);
    this.showLabels(query);
    this.showGroups(query);
  }

  /** @param {Query} query */
  showKinds(query) {
    const others = this.finder.matching({ ...query, only: "all" });
    const all = this.finder.matching({ ...query, ...NO_FILTERS });
    offer("only", Object.entries(kindNames(this.finder.lossesOf(query.arm))).flatMap(([only, name]) => {
      const isKind = this.finder.kindTest({ ...query, only });
      return only === query.only || all.some(isKind) ? [[only, `${name} (${grouped(others.filter(isKind).length)})`]] : [];
    }), query.only);
  }

  /** @param {Query} query */
  showLabels(query) {
    const { label, value } = query;
    const names = [...this.finder.labelNames].sort();
    offer("label", [null, ...names].map((name) => [JSON.stringify(name), name ?? "Any"]), JSON.stringify(label));
    part("label-field").hidden = !names.length;
    part("value-field").hidden = label === null;
    if (label === null) return;
    const counts = new Map(value ? [[value, 0]] : []);
    const others = this.finder.matching({ ...query, value: "" });
    for (const event of others) {
      const own = JSON.stringify(labelOf(this.finder.index.events[event], label));
      counts.set(own, (counts.get(own) ?? 0) + 1);
    }
    const commonest = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
    const offered = commonest.filter(([own], at) => at < MAX_VALUES || own === value);
    const options = offered.map(([own, count]) => [own, `${JSON.parse(own) ?? "not set"} (${grouped(count)})`]);
    const any = counts.size > MAX_VALUES ? `Any (${MAX_VALUES} commonest listed)` : `Any (${grouped(others.length)})`;
    offer("value", [["", any], ...options], value);
  }

  /** @param {Query} query */
  showGroups(query) {
    const { groups, searched_on } = this.finder.lossesOf(query.arm);
    part("groups-title").textContent = plain(`Groups that ${standsOut(searched_on)}, by ${measureName(searched_on)}`);
    part("groups").hidden = !groups.length;
    if (this.groupsArm !== query.arm) part("group-buttons").replaceChildren(...groups.map((group) => this.groupButton(group)));
    this.groupsArm = query.arm;
    const others = new Set(this.finder.matching({ ...query, group: null }));
    [...part("group-buttons").children].forEach((button, at) => {
      const count = groups[at].events.filter((event) => others.has(event)).length;
      button.setAttribute("aria-pressed", String(groups[at].description === query.group));
      button.querySelector(".ex-group-count")?.replaceChildren(`(${grouped(count)})`);
    });
  }

  /** @param {Group} found */
  groupButton({ description, events, effect, low, high, rest }) {
    const interval = low === null || high === null ? "" : ` (${signed(low)} to ${signed(high)})`;
    const figures = `${signed(effect)}${interval} on its ${counted(events.length, "event")}${rest === null ? "" : `, ${signed(rest)} on the rest`}`;
    const name = element("span", "", element("bdi", "", description), " ", element("span", "ex-group-count"));
    const button = element("button", "ex-group", name, element("span", "ex-note", figures));
    button.addEventListener("click", () => this.change({ group: button.ariaPressed === "true" ? null : description }));
    return button;
  }
}
