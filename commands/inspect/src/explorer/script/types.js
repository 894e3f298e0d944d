/**
 * @typedef {object} Index All that the list needs. An event's text is in an element of its own.
 * @property {string} run The run folder, as `reenact show` takes it.
 * @property {string[]} arms The first is what the others are compared with.
 * @property {Entry[]} events
 * @property {Column[]} columns
 * @property {Losses[]} losses For each variant, with the one that most needs reading first.
 *
 * @typedef {object} Losses What `reenact explain` says of an arm.
 * @property {string} arm
 * @property {?string} verdict
 * @property {string[]} failed_checks
 * @property {?Measure} broke_by Null if nothing was scored.
 * @property {?Measure} searched_on What the groups did worse on.
 * @property {number} broken_answers
 * @property {number} compared
 * @property {Break[]} broke Worst first.
 * @property {Break[]} scored_lower The other events that lost on `searched_on`.
 * @property {Group[]} groups
 *
 * @typedef {{instrument: ?string, basis: string}} Measure With no instrument, it is the grades.
 * @typedef {{event: number, grade?: string}} Break
 * @typedef {{description: string, events: number[], effect: number, low: ?number, high: ?number, rest: ?number}} Group
 *
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} opening The start of the question.
 * @property {[string, string][]} labels
 * @property {boolean} [flagged]
 * @property {string[]} [breaching] The arms in which it broke a rule.
 *
 * @typedef {object} Column One instrument's readings of one arm.
 * @property {string} arm
 * @property {string} instrument
 * @property {"score" | "first_arm" | "log"} kind An answer's own score, or whom it was judged against.
 * @property {?string} finding
 * @property {?number} effect
 * @property {boolean} withheld
 * @property {(?Cell)[]} cells For each event; null if the arm leaves it out.
 *
 * @typedef {object} Cell
 * @property {number} [score]
 * @property {number} [change]
 * @property {"partial" | "flagged" | "unscored" | "inapplicable"} [caveat]
 * @property {string} [why]
 *
 * @typedef {object} Excerpt
 * @property {string} text
 * @property {number} [more] The characters that were cut from its end.
 * @property {[number, number, number][]} [marks] Start, end and fact, in the order of the text.
 *
 * @typedef {object} Story An event's text.
 * @property {Excerpt} question
 * @property {number} earlier Turns before the question.
 * @property {?Excerpt} expected
 * @property {?Excerpt} logged
 * @property {Call[]} logged_calls
 * @property {?{type: string, text: string}[]} facts Null if they cannot be marked as they were scored.
 * @property {Excerpt[]} results Tool results, which the arms share.
 * @property {Trial[]} trials
 *
 * @typedef {{name: string, arguments: Excerpt, result: ?number, failed: boolean}} Call
 * @typedef {{value: number} | {unscored: string} | "not_applicable"} Score
 *
 * @typedef {object} Trial
 * @property {string} arm
 * @property {number} repeat From 0.
 * @property {string} model
 * @property {?string} mishap How it ended, unless with a whole answer.
 * @property {?Excerpt} answer
 * @property {number[]} missed Places in the story's facts.
 * @property {string[]} stages Where those were lost.
 * @property {Object<string, Score>} scores
 * @property {Call[]} calls
 * @property {?Ranking} retrieved
 * @property {Verdict[]} verdicts
 * @property {string[]} breaches
 * @property {Diagnosis} [diagnosis] Why it lost, if it is its event's worst repeat.
 *
 * @typedef {object} Diagnosis
 * @property {?{before: string, after: string}} grades
 * @property {Cause[]} causes
 * @property {?{judge: string, shown: string, text: Excerpt}} reason
 *
 * @typedef {{in_control: string[], in_answer: string[]} & (
 *   {kind: "refused" | "cut_off" | "tool_loop" | "empty" | "not_json" | "off_schema"}
 *   | {kind: "wrong_field", field: string, given: ?string, control: ?string}
 *   | {kind: "broken_rule", gate: string}
 *   | {kind: "lost_fact" | "other_fact" | "unsupported_fact", fact: string}
 *   | {kind: "unsupported_claim", claim: string}
 *   | {kind: "lost_document", id: string}
 *   | {kind: "lower_score", instrument: string, before: number, after: number}
 *   | {kind: "vanished_line", line: string, place: string, lines?: Excerpt[]}
 *   | {kind: "tool_call", tool: string, fault: string, argument: ?string, logged: ?string, made: ?string}
 * )} Cause
 *
 * @typedef {[number, number, string]} CauseMark Start, end and class.
 *
 * @typedef {object} Ranking
 * @property {{id: string, labels?: Object<string, string>, relevant?: boolean}[]} top
 * @property {number} total
 * @property {string[]} lacking Relevant ids that are nowhere in it.
 * @property {number} total_lacking
 *
 * @typedef {object} Verdict
 * @property {string} judge
 * @property {"first" | "second" | "alone"} shown Where this trial's answer stood.
 * @property {Score} score
 * @property {?Excerpt} explanation
 * @property {[Excerpt, boolean][]} claims Each with whether the evidence supports it.
 */
