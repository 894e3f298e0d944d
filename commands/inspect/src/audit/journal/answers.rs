//! Answers a trial's calls from the journal, and checks that each line is of the call that was planned.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use reenact_analysis::{Ending, RunFacts};
use reenact_cache::{Draw, Entry, Key};
use reenact_calls::{
    Answer, CallError, Keyed, LiveCall, ModelCall, Pending, ReplySource, read_result,
};
use reenact_providers::live::LiveResult;
use reenact_runfolder::{JOURNAL, Label, Purpose, Record, Shown, stored_unconfirmed};
use reenact_wire::{Api, Hints, PromptCache, Usage, write_request};
use serde_json::json;

use super::{Journal, State, place};
use crate::audit::faults::{Fault, Strings};
use crate::audit::gaps::Replies;

/// A call as the plan has it.
struct Planned<'a> {
    key: Key,
    label: &'a Label<'a>,
    model: &'a str,
    api: Option<Api>,
    endpoint: &'a str,
    draw: &'a Draw,
    /// Says whether these bytes could be the call's request.
    is_request: &'a dyn Fn(&[u8]) -> bool,
}

struct StoredCall {
    entry: Entry,
    usage: Option<Usage>,
    /// The line's place, if this is its first use and its usage is still to be checked.
    unchecked: Option<Fault>,
}

impl ReplySource for Journal<'_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> Pending<'a, Answer> {
        Box::pin(async move { self.answer(&call) })
    }

    fn call_live<'a>(&'a self, call: LiveCall<'a>) -> Pending<'a, LiveResult> {
        Box::pin(async move { self.live_result(call) })
    }
}

impl Journal<'_> {
    fn answer(&self, call: &ModelCall) -> Result<Answer, CallError> {
        let (plain, key) = call.keyed(self.fresh.as_deref());
        let hinted = |hints| write_request(call.request, &call.model.dialect, hints);
        let found = self.find(&Planned {
            key,
            label: &call.label,
            model: &call.model.name,
            api: Some(call.model.provider.api),
            endpoint: &call.model.provider.endpoint,
            draw: &call.draw,
            is_request: &|body| body == plain || all_hints(call).any(|hints| body == hinted(hints)),
        })?;
        let answer = call.read(key, &found.entry);
        let usage = answer.as_ref().ok().and_then(|answer| answer.reply.usage);
        if let Some(place) = found.unchecked.filter(|_| usage != found.usage) {
            self.folder.faults.compare(
                &place.in_field("reply.usage"),
                "the usage differs from that in the reply",
                [&json!(found.usage), &json!(usage)],
                Strings::Withheld,
            );
        }
        answer
    }

    fn live_result(&self, call: LiveCall) -> Result<LiveResult, CallError> {
        let call = Keyed::new(call, self.fresh.as_deref());
        let found = self.find(&Planned {
            key: call.key,
            label: &call.request.label,
            model: call.request.tool,
            api: None,
            endpoint: &call.endpoint,
            draw: &call.draw,
            is_request: &|body| body == call.body.as_bytes(),
        })?;
        read_result(&found.entry)
    }

    pub fn facts(&self, ending: Ending) -> RunFacts {
        self.ledger
            .facts(ending, stored_unconfirmed(self.folder.path).ok())
    }
}

/// Answers from the journal for an event that may have been cut off, so a missing call is not a
/// fault.
pub struct JournalProbe<'a, 'j> {
    journal: &'a Journal<'j>,
    has_asked: AtomicBool,
}

impl<'a, 'j> JournalProbe<'a, 'j> {
    pub fn new(journal: &'a Journal<'j>) -> Self {
        Self {
            journal,
            has_asked: AtomicBool::new(false),
        }
    }

    /// Which replies the event needed. It is only meaningful once the event was scored to its end.
    pub fn replies(&self) -> Replies {
        match self.has_asked.load(Ordering::Relaxed) {
            true => Replies::All,
            false => Replies::NotNeeded,
        }
    }

    fn needs(&self, key: &Key) -> Result<(), CallError> {
        self.has_asked.store(true, Ordering::Relaxed);
        let state = self.journal.state.lock();
        match state.as_ref().and_then(|state| state.index.calls.get(key)) {
            Some((_, note)) if note.has_reply => Ok(()),
            _ => Err(CallError::Stopped),
        }
    }
}

impl ReplySource for JournalProbe<'_, '_> {
    fn call<'a>(&'a self, call: ModelCall<'a>) -> Pending<'a, Answer> {
        Box::pin(async move {
            self.needs(&call.keyed(self.journal.fresh.as_deref()).1)?;
            self.journal.answer(&call)
        })
    }

    fn call_live<'a>(&'a self, call: LiveCall<'a>) -> Pending<'a, LiveResult> {
        Box::pin(async move {
            let call = Keyed::new(call, self.journal.fresh.as_deref());
            self.needs(&call.key)?;
            self.journal.live_result(call.request)
        })
    }
}

impl Journal<'_> {
    fn find(&self, planned: &Planned) -> Result<StoredCall, CallError> {
        let mut state = self.state.lock();
        let state = state.as_mut().ok_or(CallError::Stopped)?;
        self.read_line(state, planned).unwrap_or_else(|error| {
            state.error.get_or_insert(error);
            Err(CallError::Stopped)
        })
    }

    fn read_line(
        &self,
        state: &mut State,
        planned: &Planned,
    ) -> io::Result<Result<StoredCall, CallError>> {
        let Some((extent, note)) = state.index.calls.get_mut(&planned.key) else {
            return Ok(Err(self.lacks(planned)));
        };
        let bytes = extent.read(&state.index.file)?;
        let record: Record = serde_json::from_slice(&bytes)?;
        note.is_claimed |= record.call == *planned.label && record.model == planned.model;
        let is_first_use = !std::mem::replace(&mut note.is_used, true);
        let unchecked = is_first_use.then(|| place(&record, note.line));
        if let Some(place) = &unchecked {
            let request = state.index.request(&record)?;
            let is_request = request.is_some_and(|body| (planned.is_request)(body.as_bytes()));
            let fields = [
                ("request", is_request),
                ("api", record.api == planned.api),
                ("endpoint", record.endpoint == planned.endpoint),
                ("draw", *record.draw == *planned.draw),
            ];
            for (field, _) in fields.into_iter().filter(|(_, is_equal)| !is_equal) {
                let problem = "this field differs from the planned call";
                self.folder.fault(place.clone().in_field(field), problem);
            }
        }
        Ok(match (record.reply, record.reason) {
            (Some(reply), _) => Ok(StoredCall {
                entry: reply.entry(),
                usage: reply.usage,
                unchecked,
            }),
            (None, Some(reason)) => Err(CallError::Failed(reason.into_owned().into())),
            (None, None) => Err(self.lacks(planned)),
        })
    }

    fn lacks(&self, Planned { key, label, .. }: &Planned) -> CallError {
        let call = match &label.purpose {
            Purpose::Replay { step } => format!("step {step} of this trial"),
            Purpose::Judge { name, shown } => {
                format!(
                    "a verdict of `{name}` on this trial{}",
                    position_words(*shown)
                )
            }
            Purpose::Probe { name, shown } => {
                format!("the probe of `{name}`{}", position_words(*shown))
            }
            Purpose::Write => "the writing of repairs".to_owned(),
            Purpose::Extract => "the extraction of facts".to_owned(),
            Purpose::Live => "a live tool call of this trial".to_owned(),
        };
        let place = Fault {
            event: Some(label.event.to_string()),
            arm: label.arm.as_deref().map(String::from),
            key: Some(key.to_string()),
            ..Fault::of(JOURNAL)
        };
        let repeat = match label.repeat {
            0 => String::new(),
            repeat => format!(", in repeat {repeat}"),
        };
        let problem = format!(
            "no line answers {call}{repeat}: the line is gone, or the event, the plan or an earlier reply was altered"
        );
        self.folder.fault(place, problem);
        CallError::Stopped
    }
}

fn position_words(shown: Shown) -> &'static str {
    match shown {
        Shown::First => ", shown first",
        Shown::Second => ", shown second",
        Shown::Alone => "",
        Shown::FaultyAlone => ", with its planted fault",
    }
}

fn all_hints(call: &ModelCall) -> impl Iterator<Item = Hints> + use<> {
    let model = call.model;
    let caches = [
        PromptCache::Conversation,
        PromptCache::Prefix,
        PromptCache::Off,
        (call.outlook.shared_bytes).map_or(PromptCache::Off, PromptCache::Opening),
    ];
    let caps = [None, model.output_limit(), model.budget_cap()];
    let ways = caps.into_iter().flat_map(|cap| [(cap, false), (cap, true)]);
    ways.flat_map(move |(cap, stream)| {
        caches.map(|prompt_cache| Hints {
            stream,
            prompt_cache,
            cap,
        })
    })
}
