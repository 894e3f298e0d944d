// Logged text reaches the page through these functions alone, and always as text nodes.

/** @typedef {Node | string | null | undefined | false} Child */

/** The characters that cannot be seen. A test checks them against the list in `reenact-document`. */
const UNSEEN =
  /([\u{0}-\u{8}\u{b}-\u{c}\u{e}-\u{1f}\u{7f}-\u{9f}\u{ad}-\u{ad}\u{34f}-\u{34f}\u{61c}-\u{61c}\u{115f}-\u{1160}\u{180e}-\u{180e}\u{200b}-\u{200b}\u{200e}-\u{200f}\u{2028}-\u{202e}\u{2060}-\u{206f}\u{3164}-\u{3164}\u{feff}-\u{feff}\u{ffa0}-\u{ffa0}\u{fff9}-\u{fffb}\u{fffe}-\u{ffff}\u{e0000}-\u{e007f}])/u;

/** @param {string} character */
const hexOf = (character) => (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");

/** For places that take no elements, such as an option. @param {string} text */
const plain = (text) =>
  text.split(UNSEEN).map((part, at) => (at % 2 ? `<U+${hexOf(part)}>` : part)).join("");

/** @param {string} tag @param {string} className @param {Child[]} children @returns {HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) append(made, child);
  return made;
}

/** @param {HTMLElement} parent @param {Child} child */
function append(parent, child) {
  if (!child) return;
  if (typeof child !== "string") return parent.append(child);
  child.split(UNSEEN).forEach((part, at) => {
    parent.append(at % 2 ? element("span", "ex-unseen", `U+${hexOf(part)}`) : part);
  });
}

/** As `element`, for more children than a call may have arguments.
 * @param {string} tag @param {string} className @param {Child[]} children */
function group(tag, className, children) {
  const made = element(tag, className);
  for (const child of children) append(made, child);
  return made;
}

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(`ex-${id}`));

/** @param {number} count */
const grouped = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Two decimals, or as many as it takes not to read as 0. @param {number} value */
const figure = (value) => (value && value < 0.005 ? value.toPrecision(1) : value.toFixed(2));

/** @param {number} change */
const signed = (change) => (change < 0 ? "−" : change > 0 ? "+" : "") + figure(Math.abs(change));

/** @param {number} change */
const toneOf = (change) => (change < 0 ? "ex-bad" : change > 0 ? "ex-good" : "");

/** @param {string} text @param {string} [tone] */
const tag = (text, tone = "") => element("span", `ex-tag ${tone}`, element("bdi", "", text));

/**
 * @param {Excerpt} excerpt
 * @param {(facts: number[]) => string} [classOf] The class of words that state these facts.
 * @param {CauseMark[]} [causes] They take the place of the marks of facts that they overlap.
 */
function passage(excerpt, classOf = () => "ex-found", causes = []) {
  const { text, more } = excerpt;
  const marks = [...(excerpt.marks ?? []), ...causes].sort((a, b) => a[0] - b[0]);
  const made = element("div", "ex-text");
  made.dir = "auto";
  let done = 0;
  for (let at = 0; at < marks.length; ) {
    let [start, end] = marks[at];
    /** @type {number[]} */
    const facts = [];
    let causeClass = "";
    // Marks overlap where the same words state several facts, as a range does.
    do {
      const [, ownEnd, what] = marks[at++];
      end = Math.max(end, ownEnd);
      if (typeof what === "string") causeClass = what;
      else facts.push(what);
    } while (at < marks.length && marks[at][0] < end);
    append(made, text.slice(done, start));
    made.append(element("mark", causeClass || classOf(facts), text.slice(start, end)));
    done = end;
  }
  append(made, text.slice(done));
  if (!text) made.append(element("em", "ex-note", "Empty."));
  if (more) made.append(element("em", "ex-cut", `Cut here: ${counted(more, "more character")}.`));
  return made;
}

/** One word of a POSIX shell's command. @param {string} word */
function shellWord(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (!UNSEEN.test(word) && !/[\t\n\r]/.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const unsafe = new RegExp(`${UNSEEN.source}|[\\t\\n\\r'\\\\]`, "gu");
  /** @param {string} hex */
  const escaped = (hex) => (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex}`);
  return `$'${word.replace(unsafe, (character) => escaped(hexOf(character)))}'`;
}
