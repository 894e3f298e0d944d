// A query and its open event, as the fragment of a URL.

/** @typedef {{query: Partial<Query>, event: ?string, repeat: ?string}} Address */

/** @param {Query} query @param {?string} event @param {?string} repeat */
function fragmentOf(query, event, repeat) {
  const { arm, instrument, only, order, group, label, value, words, inAnswers } = query;
  const fields = { event, arm, instrument, repeat, show: only, sort: order, group, label, value: value || null, search: words || null, answers: inAnswers ? "1" : null };
  const given = Object.entries(fields).flatMap(([name, text]) => (text === null ? [] : [[name, text]]));
  return `#${new URLSearchParams(given)}`;
}

/** Null if the fragment names another part of the page. @param {string} fragment @returns {?Address} */
function addressOf(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  if (!["event", "arm", "show", "group"].some((name) => fields.has(name))) return null;
  const given = (/** @type {string} */ name) => fields.get(name) ?? undefined;
  const query = {
    arm: given("arm"), instrument: given("instrument"), only: given("show"), order: given("sort"),
    group: given("group"), label: given("label"), value: labelValue(given("value")), words: given("search"), inAnswers: fields.has("answers"),
  };
  return { query, event: fields.get("event"), repeat: fields.get("repeat") };
}

/** A label's value as JSON. One that was typed into the address may lack its quotes.
 * @param {string} [text] */
function labelValue(text) {
  if (!text || text === "null") return text;
  try {
    const value = JSON.parse(text);
    return JSON.stringify(typeof value === "string" ? value : text);
  } catch {
    return JSON.stringify(text);
  }
}
