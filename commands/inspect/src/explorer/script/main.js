// Ties the controls, the list, the open event and the address together.

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY_MS = 300;
/** Marks an entry of the history whose previous entry is the list. */
const FROM_LIST = "from the list";

class Explorer {
  /** @param {Index} index */
  constructor(index) {
    this.index = index;
    this.stories = [...part("stories").children];
    this.finder = new Finder(index, (event) => this.read(event));
    this.controls = new Controls(this.finder, (change) => this.change(change));
    this.list = new EventList((event) => this.row(event), (event, enter) => this.choose(event, enter));
    this.query = this.finder.settle({});
    this.event = -1;
    this.addressTimer = 0;
  }

  start() {
    const on = (/** @type {string} */ id, /** @type {string} */ type, /** @type {() => void} */ act) =>
      part(id).addEventListener(type, act);
    on("repeat", "change", () => (this.drawStory(), this.keepAddress()));
    on("previous", "click", () => this.list.move(-1));
    on("next", "click", () => this.list.move(1));
    on("back", "click", () => this.leaveEvent());
    on("widen", "click", () => (this.change({ only: "all" }), part("list").focus()));
    on("clear", "click", () => (this.change(NO_FILTERS), part("list").focus()));
    on("copy", "click", () => this.copyCommand());
    part("event").addEventListener("keydown", (press) => press.key === "Escape" && this.leaveEvent());
    addEventListener("popstate", () => this.follow());
    part("app").hidden = false;
    this.refill(this.query, -1);
    this.follow();
  }

  get column() {
    return this.finder.columnOf(this.query);
  }

  /** Whether a narrow screen shows the open event, in place of the list. */
  get isReading() {
    return part("app").classList.contains("ex-reading-event");
  }

  set isReading(isReading) {
    part("app").classList.toggle("ex-reading-event", isReading);
  }

  /** @param {number} event @returns {Story} */
  read(event) {
    return JSON.parse(this.stories[event].textContent ?? "");
  }

  /** @param {number} event */
  row(event) {
    const [{ arm }, { column }] = [this.query, this];
    const broken = this.finder.breakOf(event, arm);
    const note = broken && (broken.grade ? `now ${broken.grade}` : breakWord(this.finder.lossesOf(arm)));
    return eventRow(this.index.events[event], column.cells[event] ?? {}, column, note);
  }

  /** @param {Partial<Query>} change */
  change(change) {
    const [before, { arm }] = [this.event, change];
    const wanted = arm === undefined ? { ...this.query, ...change } : this.finder.carried(this.query, arm);
    const query = this.finder.settle(wanted);
    const isKept = arm !== undefined && before >= 0;
    const isHeld = isKept && Boolean(this.finder.columnOf(query).cells[before]);
    this.refill(query, isHeld ? before : -1);
    if (isKept && !isHeld) this.warn(element("bdi", "", query.arm), " leaves out event ", element("bdi", "ex-id", this.index.events[before].id), ".");
    if (this.event < 0) this.isReading = false;
    this.keepAddress();
  }

  /** Lists the query's events, and opens `event`, or the first if that is -1.
   * @param {Query} query @param {number} event @param {?string} [repeat] */
  refill(query, event, repeat) {
    this.query = query;
    const events = this.finder.find(query);
    const all = this.column.cells.filter(Boolean).length;
    const wider = events.length ? 0 : this.finder.matching({ ...query, only: "all" }).length;
    this.event = event >= 0 ? event : (events[0] ?? -1);
    this.controls.show(query);
    const losses = this.finder.lossesOf(query.arm);
    part("losses").replaceChildren(group("span", "", lossesLine(losses, this.index.arms[0])));
    part("app").classList.toggle("ex-likeness", isLikeness(losses.broke_by));
    part("checks").hidden = !losses.failed_checks.length;
    part("failed").replaceChildren(...losses.failed_checks.map((check) => element("li", "", check)));
    part("count").textContent = (events.length === all ? "" : `${grouped(events.length)} of `) + counted(all, "event");
    part("widen").textContent = `Show the ${grouped(wider)} outside “${kindNames(losses)[query.only]}”`;
    part("widen").hidden = !wider;
    part("withheld").hidden = !this.column.withheld;
    part("none").hidden = events.length > 0;
    part("side").hidden = !events.length;
    part("event").hidden = this.event < 0;
    part("lost").hidden = true;
    this.list.fill(events);
    if (this.event >= 0) this.open(this.event, repeat);
  }

  /** @param {Child[]} words */
  warn(...words) {
    part("lost").replaceChildren(element("span", "", ...words));
    part("lost").hidden = false;
  }

  /** @param {number} event @param {boolean} enter */
  choose(event, enter) {
    this.open(event);
    if (enter && isNarrow()) {
      // The event covers the list, so it gets an entry of its own for Back to leave.
      this.writeAddress();
      history.pushState(FROM_LIST, "", this.fragment(true));
    } else {
      this.keepAddress();
    }
    if (enter) this.enterEvent();
    // A long event may have been read to its end, with the list still in view beside it.
    else if (part("event").getBoundingClientRect().top < 0) part("event").scrollIntoView();
  }

  enterEvent() {
    this.isReading = true;
    part("title").focus({ preventScroll: true });
    part(isNarrow() ? "app" : "event").scrollIntoView();
  }

  leaveEvent() {
    if (isNarrow() && history.state === FROM_LIST) return history.back();
    this.enterList();
    this.keepAddress();
  }

  enterList() {
    this.isReading = false;
    this.list.show(this.event);
    part(this.list.events.length ? "list" : "clear").focus();
    if (isNarrow()) this.list.reveal();
  }

  /** @param {number} event @param {?string} [repeat] */
  open(event, repeat) {
    const [entry, { arm }] = [this.index.events[event], this.query];
    this.event = event;
    this.story = this.read(event);
    this.list.show(event);
    const repeats = repeatsOf(this.story, this.column, this.index.arms[0]);
    const words = (/** @type {?number} */ reading) => (reading === null ? "" : ` (${(isLevel(this.column, this.index) ? figure : signed)(reading)})`);
    const isOffered = repeats.some(([number]) => String(number) === repeat);
    const wanted = isOffered ? repeat : tellingRepeat(this.story, repeats, this.query);
    offer("repeat", repeats.map(([number, reading]) => [String(number), number + words(reading)]), String(wanted));
    part("repeat-field").hidden = repeats.length < 2;
    part("title").replaceChildren(element("bdi", "", entry.id));
    const labels = entry.labels.map(([name, value]) => tag(`${name}=${value}`));
    part("about").replaceChildren(
      readingLine(this.column.cells[event] ?? {}, this.column, this.index.arms[0], repeats.length),
      group("p", "ex-tags", [...warnings(entry, arm), ...labels]),
    );
    const { place, events } = this.list;
    const didNotBreak = this.query.only === "broke" && !this.finder.breakOf(event, arm);
    part("unlisted").textContent = `This event is not in the list, since ${didNotBreak ? `it is not among those that ${breakWord(this.finder.lossesOf(arm))} in this arm` : "the filters leave it out"}.`;
    part("unlisted").hidden = place >= 0;
    part("previous").setAttribute("aria-disabled", String(place <= 0));
    part("next").setAttribute("aria-disabled", String(place === events.length - 1));
    this.drawStory();
  }

  drawStory() {
    if (!this.story) return;
    const [arm, repeat] = [this.query.arm, Number(menu("repeat").value)];
    const entry = this.index.events[this.event];
    const losses = this.finder.lossesOf(arm);
    const title = this.finder.breakOf(this.event, arm) ? `It ${breakWord(losses)}` : `It lost on ${measureName(losses.searched_on)}`;
    part("story").replaceChildren(group("div", "", storyParts(this.index, entry, this.story, arm, repeat, title)));
    part("command").textContent = showCommand(this.index, entry.id, arm, part("repeat-field").hidden ? null : repeat);
    part("copy").textContent = "Copy";
    part("link").setAttribute("href", this.fragment(true));
  }

  async copyCommand() {
    getSelection()?.selectAllChildren(part("command"));
    const copied = navigator.clipboard?.writeText(part("command").textContent ?? "");
    part("copy").textContent = (await copied?.then(() => "Copied", () => null)) ?? "Selected";
  }

  /** @param {boolean} withEvent */
  fragment(withEvent) {
    if (!withEvent || this.event < 0) return fragmentOf(this.query, null, null);
    return fragmentOf(this.query, this.index.events[this.event].id, part("repeat-field").hidden ? null : menu("repeat").value);
  }

  writeAddress() {
    clearTimeout(this.addressTimer);
    history.replaceState(history.state, "", this.fragment(this.isReading || !isNarrow()));
  }

  keepAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => this.writeAddress(), ADDRESS_DELAY_MS);
  }

  /** Shows what the address names. */
  follow() {
    clearTimeout(this.addressTimer);
    const [address, wasReading] = [addressOf(location.hash), this.isReading];
    this.isReading = false;
    if (!address) return;
    const event = this.index.events.findIndex((entry) => entry.id === address.event);
    const isHeld = this.index.columns.some((column) => column.cells[event]);
    const query = this.finder.settle(address.query, isHeld ? event : -1);
    if (isHeld) {
      this.refill(query, event, address.repeat);
      // The address is completed, so that the same short link can be followed again.
      this.enterEvent();
      return this.writeAddress();
    }
    // Back from an event leaves the list where the reader had got to.
    const isBack = wasReading && address.event === null;
    if (!isBack || fragmentOf(query, null, null) !== this.fragment(false)) this.refill(query, -1);
    if (isBack) return this.enterList();
    if (address.event !== null) this.warn("This page has no event ", element("bdi", "ex-id", address.event), ".");
    part(address.event === null ? "app" : "lost").scrollIntoView();
  }
}

/** @type {Index} */
const index = JSON.parse(part("index").textContent ?? "");
if (index.columns.length) new Explorer(index).start();
else part("app").replaceWith(element("p", "", "The run stopped before any event was scored."));
