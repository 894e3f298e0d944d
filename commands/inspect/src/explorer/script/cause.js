// What broke: in an arm, and in one answer.

/** Likeness shows that an answer changed, and not that it is wrong. @param {?Measure} measure */
const isLikeness = (measure) => measure?.basis === "likeness";

/** @param {Losses} losses */
const breakWord = ({ broke_by }) => (broke_by?.instrument === "changed_answers" ? "changed" : isLikeness(broke_by) ? "fell" : "broke");

/** @param {string} words */
const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

/** @param {?Measure} measure */
const measureName = (measure) => measure?.instrument ?? "grades";

/** @param {?Measure} measure */
const standsOut = (measure) => (isLikeness(measure) ? "changed more than the rest" : "did worse than the rest");

/** What stands above an arm's list. @param {Losses} losses @param {string} firstArm @returns {Child[]} */
function lossesLine(losses, firstArm) {
  const { arm, verdict, broke_by, searched_on, broken_answers, compared, broke, scored_lower, groups } = losses;
  const lead = (/** @type {string} */ before, after = ".") => element("strong", "", before, element("bdi", "", arm), after);
  if (arm === firstArm) return [lead("The other arms are compared with "), " Its own scores are listed."];
  const standing = verdict ? ` Its verdict is “${verdict}”.` : " It has no verdict.";
  if (!broke_by) return [lead("No answer of ", " could be compared."), standing];
  const word = breakWord(losses);
  const events = broken_answers > broke.length ? `, in ${counted(broke.length, "event")}` : "";
  return [
    lead(broke.length ? `${grouped(broken_answers)} of ${counted(compared, "answer")} ${word} in ` : `No answer ${word} in `, `${events}.`),
    broke_by.instrument !== null && ` That is by ${broke_by.instrument}${isLikeness(broke_by) ? ", which cannot tell which answer is right" : ""}.`,
    standing,
    scored_lower.length > 0 && ` It rests on ${measureName(searched_on)}, on which ${counted(scored_lower.length, "other event")} lost.`,
    broke.length + scored_lower.length > 0 && !groups.length && ` No group of events ${standsOut(searched_on)}, beyond chance.`,
  ];
}

/** The most causes of one kind that are listed. The answers mark them all. */
const MAX_LISTED_CAUSES = 12;

/** @param {string} text @param {string} [className] */
const quoted = (text, className = "") => element("mark", className, element("bdi", "", text));

/** The title that causes of one kind share, and what this one adds under it.
 * @param {Cause} cause @returns {[string, ...Child[]]} */
function causeWords(cause) {
  switch (cause.kind) {
    case "refused": return ["It declined to answer."];
    case "cut_off": return ["It was cut off at a token limit."];
    case "tool_loop": return ["It was still calling tools at the limit of steps."];
    case "empty": return ["It is empty."];
    case "broken_rule": return ["Broke a rule:", quoted(cause.gate)];
    case "not_json": return ["It is not JSON."];
    case "off_schema": return ["It breaks its schema."];
    case "wrong_field": {
      const { field, given, control } = cause;
      return [`In the field ${field}:`, group("span", "", [quoted(given ?? "no match", "ex-wrong"), control !== null && " in place of ", control !== null && quoted(control, "ex-lost")])];
    }
    case "lost_fact": return ["Lost:", quoted(cause.fact, "ex-lost")];
    case "other_fact": return ["States instead:", quoted(cause.fact, "ex-wrong")];
    case "unsupported_fact": return ["Stated with no source in its prompt:", quoted(cause.fact, "ex-wrong")];
    case "unsupported_claim": return ["A judge found no support for:", quoted(cause.claim, "ex-wrong")];
    case "lost_document": return ["No longer retrieved:", quoted(cause.id, "ex-lost")];
    case "lower_score": return ["Fell on:", quoted(`${cause.instrument}, from ${figure(cause.before)} to ${figure(cause.after)}`)];
    case "vanished_line": {
      const lines = cause.lines?.map(({ text, more }) => (more ? `${text}…` : text)) ?? [cause.line];
      return [`Vanished from the ${cause.place}:`, ...lines.map((line) => element("del", "ex-vanished", element("bdi", "", line)))];
    }
    case "tool_call": {
      const { tool, fault, argument, logged, made } = cause;
      if (fault === "missing") return ["Did not call:", quoted(`${tool}(${logged ?? ""})`, "ex-lost")];
      if (fault === "extra") return ["Called, unlike the log:", quoted(`${tool}(${made ?? ""})`, "ex-wrong")];
      return [`Passed to ${argument === null ? tool : `${tool}.${argument}`}:`, element("span", "", quoted(made ?? "nothing", "ex-wrong"), " where the log has ", quoted(logged ?? "nothing"))];
    }
  }
}

/** @param {Diagnosis} diagnosis @param {string} title @param {string} arm */
function diagnosisBox({ grades, causes, reason }, title, arm) {
  /** @type {Map<string, Child[]>} */
  const rows = new Map();
  for (const [opening, ...items] of causes.map(causeWords)) {
    if (!rows.has(opening)) rows.set(opening, []);
    rows.get(opening)?.push(...items);
  }
  const lines = [...rows].map(([opening, items]) => {
    const rest = items.length - MAX_LISTED_CAUSES;
    return group("p", "ex-tags", [element("span", "", opening), ...items.slice(0, MAX_LISTED_CAUSES), rest > 0 && `and ${grouped(rest)} more`]);
  });
  const seat = reason?.shown === "first" ? ` (${arm} is A)` : reason?.shown === "second" ? ` (${arm} is B)` : "";
  return group("div", "ex-cause", [
    element("p", "", element("strong", "", title, grades && `, from ${grades.before} to ${grades.after}`)),
    ...lines,
    reason && element("p", "", element("bdi", "ex-note", `${reason.judge}${seat}:`), " ", element("bdi", "", reason.text.text), Boolean(reason.text.more) && "…"),
  ]);
}

/** A letter or digit of a script that puts spaces between its words. */
const WORD_PART = /[\p{N}\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u;

/** Whether `at` is inside a word or a number, so that 42 is not marked in 1420 or 42.5.
 * @param {string} text @param {number} at */
function isInsideWord(text, at) {
  const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at, at + 2)];
  return (WORD_PART.test(before.slice(-1)) && WORD_PART.test(after.slice(0, 1)))
    || (/\d$/.test(before) && /^[.,]\d/.test(after))
    || (/\d[.,]$/.test(before) && /^\d/.test(after));
}

/** Where the causes show in one of the two answers.
 * @param {?Excerpt} answer @param {?Diagnosis} diagnosis @param {"in_control" | "in_answer"} side @returns {CauseMark[]} */
function causeMarks(answer, diagnosis, side) {
  const text = answer?.text ?? "";
  return (diagnosis?.causes ?? []).flatMap((cause) => cause[side].filter(Boolean).flatMap((words) => {
    const className = side === "in_control" ? "ex-lost" : cause.kind.startsWith("unsupported") ? "ex-wrong ex-unsupported" : "ex-wrong";
    /** @type {CauseMark[]} */
    const marks = [];
    for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + words.length)) marks.push([at, at + words.length, className]);
    const whole = marks.filter(([start, end]) => !isInsideWord(text, start) && !isInsideWord(text, end));
    // A cut answer may state the fact only after its cut.
    return whole.length || answer?.more ? whole : marks;
  }));
}
