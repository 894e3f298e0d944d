// The open event: its question, answers, tool calls and verdicts.

/** The sections that the reader has opened or closed. They keep that state from event to event. */
const folds = new Map([["expected", true], ["retrieved", true]]);

/** Folds with one key, such as the two answers' tool calls, open together.
 * @param {string} key @param {Child} heading @param {Child[]} children */
function fold(key, heading, children) {
  const made = /** @type {HTMLDetailsElement} */ (group("details", "ex-fold", [element("summary", "", heading), ...children]));
  made.open = folds.get(key) ?? false;
  made.dataset.key = key;
  made.addEventListener("toggle", () => {
    if (!made.isConnected) return;
    folds.set(key, made.open);
    for (const other of part("story").querySelectorAll("details")) if (other.dataset.key === key) other.open = made.open;
  });
  return made;
}

/** @param {Score} score */
function scoreWords(score) {
  if (score === "not_applicable") return "n/a";
  return "value" in score ? figure(score.value) : `unscored: ${score.unscored}`;
}

/** The event's reading, in a sentence.
 * @param {Cell} cell @param {Column} column @param {string} firstArm @param {number} repeats */
function readingLine(cell, column, firstArm, repeats) {
  const { score, change, caveat, why } = cell;
  const line = element("p", "ex-verdict-line", element("strong", "", column.instrument), " ");
  if (score !== undefined) {
    const tone = isCounted(cell) ? toneOf(change ?? 0) : "";
    if (change === undefined) append(line, figure(score));
    else line.append(element("strong", tone, signed(change)));
    const against = column.kind === "log" ? "the log" : firstArm;
    if (column.kind !== "score") append(line, ` (${figure(score)} against ${against}; a tie is 0.50)`);
    else if (change !== undefined) append(line, ` (from ${figure(Math.abs(score - change))} to ${figure(score)})`);
    if (repeats > 1 && caveat !== "partial") append(line, `, mean of ${repeats} repeats`);
  }
  if (caveat) line.append(element("span", "ex-why", `${score === undefined ? "" : " · "}${CAVEATS[caveat]}: ${why}`));
  return line;
}

/** @param {string} key @param {Call[]} calls @param {Story} story */
function callsFold(key, calls, story) {
  if (!calls.length) return element("p", "ex-note ex-foot", "No tool calls");
  const items = calls.map((call) => {
    const result = call.result === null ? element("em", "ex-note", "No result is recorded.") : passage(story.results[call.result]);
    const name = element("div", "", element("bdi", "ex-tool", call.name), " ", call.failed && tag("error", "ex-bad"));
    return element("li", "", name, passage(call.arguments), element("div", "ex-result", result));
  });
  const names = [...new Set(calls.map((call) => call.name))].join(", ");
  const heading = element("span", "", counted(calls.length, "tool call"), " ", element("bdi", "ex-note", names));
  return fold(key, heading, [group("ol", "ex-calls", items)]);
}

/** @param {Ranking} ranking @param {Entry} entry */
function rankingFold({ top, total, lacking, total_lacking }, entry) {
  const chunks = top.map(({ id, labels = {}, relevant }) => {
    const tags = Object.entries(labels).map(([name, value]) => {
      const own = labelOf(entry, name) ?? value;
      return own === value ? tag(`${name}=${value}`) : tag(`${name}=${value}, not ${own}`, "ex-warn");
    });
    return element("li", "", group("span", "ex-tags", [element("bdi", "ex-id", id), relevant && tag("relevant", "ex-good"), ...tags]));
  });
  const rest = (/** @type {number} */ count) => count > 0 && element("span", "ex-note", `and ${grouped(count)} more`);
  const missed = lacking.map((id) => element("mark", "ex-missed", element("bdi", "ex-id", id)));
  return fold("retrieved", total ? `Retrieved ${counted(total, "chunk")}` : "Retrieved nothing", [
    group("ol", "ex-chunks", chunks),
    element("div", "ex-foot", rest(total - top.length)),
    missed.length > 0 && group("p", "ex-tags ex-foot", ["Relevant, and not retrieved:", ...missed, rest(total_lacking - missed.length)]),
  ]);
}

/** @param {Trial} trial @param {Story} story */
function factsLine(trial, { facts }) {
  if (!facts?.length || !trial.answer) return null;
  const found = `${facts.length - trial.missed.length} of ${counted(facts.length, "fact")} found.`;
  const missed = trial.missed.map((at) => {
    const chip = element("mark", "ex-missed", element("bdi", "", facts[at].text));
    chip.title = facts[at].type;
    return chip;
  });
  const stages = trial.stages.length > 0 && element("span", "ex-note", `(${trial.stages.join("; ")})`);
  return group("p", "ex-facts ex-foot", [element("span", "", found, missed.length > 0 && " Missed:"), ...missed, stages]);
}

/** @param {string} title @param {string} aside @param {Child[]} children */
const pane = (title, aside, children) =>
  group("div", "ex-pane", [element("h4", "", element("bdi", "", title), " ", element("bdi", "ex-note", aside)), ...children]);

/** @param {Trial} trial @param {Trial | undefined} other @param {Story} story @param {Entry} entry
 * @param {CauseMark[]} causes */
function trialPane(trial, other, story, entry, causes) {
  const lacking = new Set(other?.missed);
  const classOf = (/** @type {number[]} */ facts) => (facts.some((at) => lacking.has(at)) ? "ex-found ex-only" : "ex-found");
  // Beside a variant, the control's fidelity would only put the two lists out of step.
  const scores = Object.entries(trial.scores).filter(([name, score]) => score !== "not_applicable" && !(other && name === "fidelity"));
  const figures = scores.map(([name, score]) => element("span", "", `${name} `, element("b", "", scoreWords(score))));
  return pane(trial.arm, trial.model, [
    ...trial.breaches.map((rule) => element("p", "ex-alert ex-bad", element("strong", "", "Broke a rule: "), rule)),
    trial.mishap && element("p", "ex-alert ex-warn", trial.mishap),
    trial.answer && passage(trial.answer, classOf, causes),
    factsLine(trial, story),
    (trial.answer || trial.retrieved) && figures.length > 0 && group("p", "ex-scores ex-foot", figures),
    trial.retrieved && rankingFold(trial.retrieved, entry),
    (trial.calls.length > 0 || other?.calls.length !== 0) && callsFold("calls", trial.calls, story),
  ]);
}

/** @param {Verdict} verdict @param {Trial} trial @param {string} rival */
function verdictPane({ judge, shown, score, explanation, claims }, trial, rival) {
  let [words, tone] = [scoreWords(score), typeof score === "object" && "unscored" in score ? "ex-warn" : ""];
  if (shown !== "alone" && typeof score === "object" && "value" in score) {
    const lead = score.value - 0.5;
    const by = Math.abs(lead) > 0.25 ? "much better" : "better";
    [words, tone] = [lead ? `${lead > 0 ? trial.arm : rival} is ${by}` : "A tie", toneOf(lead)];
  }
  const seats = { first: `A is ${trial.arm}, B is ${rival}`, second: `A is ${rival}, B is ${trial.arm}`, alone: `on ${trial.arm}` };
  const items = claims.map(([claim, supported]) =>
    element("li", "", supported ? tag("supported", "ex-good") : tag("unsupported", "ex-bad"), passage(claim)));
  return pane(judge, seats[shown], [
    element("p", `ex-ruling ${tone}`, words),
    explanation && passage(explanation),
    !explanation && !items.length && tone !== "ex-warn" && element("em", "ex-note ex-foot", "No explanation was found in the journal."),
    items.length > 0 && group("ul", "ex-claims", items),
  ]);
}

/** A pairwise judge's two orders, or another judge's view of each answer, side by side.
 * @param {Index} index @param {Trial} own @param {Trial | undefined} base */
function verdictPairs(index, own, base) {
  const judges = new Set([...own.verdicts, ...(base?.verdicts.filter((verdict) => verdict.shown === "alone") ?? [])].map((verdict) => verdict.judge));
  return [...judges].map((judge) => {
    const column = index.columns.find((column) => column.arm === own.arm && column.instrument === judge);
    const rival = column?.kind === "log" || !base ? "the log" : base.arm;
    const panes = [base, own].flatMap((trial) => {
      if (!trial) return [];
      const given = trial.verdicts.filter((verdict) => verdict.judge === judge && (trial === own || verdict.shown === "alone"));
      return given.map((verdict) => verdictPane(verdict, trial, rival));
    });
    return group("div", "ex-pair", panes);
  });
}

/** A question longer than this scrolls in its box, so that the answers stay in sight. */
const LONG_QUESTION_CHARS = 600;

/** @param {Excerpt} question */
function questionBox(question) {
  const box = element("div", "ex-question", passage(question));
  if (question.text.length > LONG_QUESTION_CHARS) Object.assign(box, { tabIndex: 0, role: "group", ariaLabel: "Question" });
  return box;
}

/** Each of the arm's repeats, with what it adds to the event's reading, if it is scored.
 * @param {Story} story @param {Column} column @param {string} firstArm @returns {[number, ?number][]} */
function repeatsOf(story, { arm, instrument, kind }, firstArm) {
  const valueOf = (/** @type {Score | undefined} */ score) => (typeof score === "object" && "value" in score ? score.value : NaN);
  return story.trials.filter((trial) => trial.arm === arm).map(({ repeat, scores, verdicts }) => {
    const base = story.trials.find((trial) => trial.arm === firstArm && trial.repeat === repeat);
    const [first, second] = verdicts.filter((verdict) => verdict.judge === instrument).map((verdict) => valueOf(verdict.score));
    const level = arm === firstArm ? 0 : valueOf(base?.scores[instrument]);
    const reading = kind === "score" ? valueOf(scores[instrument]) - level : (first + second) / 2 - 0.5;
    return [repeat, Number.isNaN(reading) ? null : reading];
  });
}

/** The repeat to open on: the one that broke an answer or a rule, or else the one that changed most.
 * @param {Story} story @param {[number, ?number][]} repeats @param {Query} query */
function tellingRepeat(story, repeats, { arm, only, order }) {
  const sign = order === "gains" ? -1 : 1;
  const rank = (/** @type {?number} */ reading) => (reading === null ? 2 : sign * reading);
  const [changed] = repeats.reduce((best, next) => (rank(next[1]) < rank(best[1]) ? next : best));
  const own = story.trials.filter((trial) => trial.arm === arm);
  const [broke, breached] = [own.find((trial) => trial.diagnosis), own.find((trial) => trial.breaches.length)];
  const telling = only === "breaching" ? breached : order === "worst" || only === "broke" ? (broke ?? breached) : order === "gains" ? null : breached;
  return telling?.repeat ?? changed;
}

/** @param {Index} index @param {Entry} entry @param {Story} story
 * @param {string} arm @param {number} repeat @param {string} title What to call its loss. @returns {Child[]} */
function storyParts(index, entry, story, arm, repeat, title) {
  const trialOf = (/** @type {string} */ name) => story.trials.find((trial) => trial.arm === name && trial.repeat === repeat);
  const [own, base] = [trialOf(arm), arm === index.arms[0] ? undefined : trialOf(index.arms[0])];
  if (!own) return [];
  const [missed, diagnosis] = [new Set(own.missed), own.diagnosis ?? null];
  const byOwn = (/** @type {number[]} */ facts) =>
    !own.answer ? "" : facts.some((at) => missed.has(at)) ? "ex-missed" : "ex-found";
  const logged = story.logged && [passage(story.logged, byOwn), story.logged_calls.length > 0 && callsFold(base ? "logged calls" : "calls", story.logged_calls, story)];
  const left = base ? trialPane(base, own, story, entry, causeMarks(base.answer, diagnosis, "in_control")) : logged && pane("Logged answer", "", logged);
  const answers = element("div", "ex-pair", left, trialPane(own, base, story, entry, causeMarks(own.answer, diagnosis, "in_answer")));
  const hasMarks = Boolean(story.facts?.length);
  const verdicts = verdictPairs(index, own, base);
  const heading = (/** @type {string} */ title, /** @type {Excerpt} */ text) =>
    element("span", "", title, " ", text.marks && element("span", "ex-note", `the source of the facts, marked for ${arm}`));
  return [
    story.question.text && element("h4", "", "Question ", story.earlier > 0 && element("span", "ex-note", `after ${counted(story.earlier, "earlier turn")}`)),
    story.question.text && questionBox(story.question),
    diagnosis && diagnosisBox(diagnosis, title, arm),
    answers,
    !story.facts && element("p", "ex-alert ex-warn", "Facts are not marked: this release does not read this event as it was scored."),
    hasMarks && element("p", "ex-legend", element("mark", "ex-found", "found"), answers.querySelector(".ex-only") && element("mark", "ex-found ex-only", "found in this answer only"), element("mark", "ex-missed", "missed")),
    story.expected && fold("expected", heading("Expected answer", story.expected), [passage(story.expected, byOwn)]),
    base && story.logged && logged && fold("logged", heading("Logged answer", story.logged), logged),
    verdicts.length > 0 && element("h4", "", "Verdicts"),
    ...verdicts,
  ];
}

/** @param {Index} index @param {string} id @param {string} arm @param {?number} repeat */
function showCommand(index, id, arm, repeat) {
  const flags = [`--arm ${shellWord(arm)}`, ...(repeat === null ? [] : [`--repeat ${repeat}`])];
  const words = [index.run, id].map(shellWord);
  const looksLikeFlag = id.startsWith("-") || index.run.startsWith("-");
  return ["reenact show", ...(looksLikeFlag ? [...flags, "--", ...words] : [...words, ...flags])].join(" ");
}
