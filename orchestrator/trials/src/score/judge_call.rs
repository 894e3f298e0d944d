//! One call to a judge or to the extractor, asked again if its reply cannot be read.

use reenact_analysis::PROMPT_CUT;
use reenact_cache::Draw;
use reenact_calls::{CacheOutlook, CallError, ModelCall, ReplySource};
use reenact_judges::{
    FactSet, Reading, Span, Unreadable, extractor_request, read_spans, with_media,
};
use reenact_plan::Model;
use reenact_runfolder::{Label, Purpose};
use reenact_wire::{Media, Reply, Request, check_request};

use crate::event_run::{EventRun, Stopped};
use crate::server_faults::is_prompt_cut;

/// A reply that cannot be read is asked for once more.
const ATTEMPTS: u32 = 2;
const NO_MEDIA: &str = "the judge cannot take the event's images or files";

/// An instrument's result, or why it has none.
pub type Measured<T> = Result<T, String>;

/// The served models and the cost of an instrument's calls.
pub struct Receipt {
    pub served_models: Vec<String>,
    /// Their price when they were first made.
    pub cost_usd: Option<f64>,
}

impl Receipt {
    pub fn empty() -> Self {
        Self {
            served_models: Vec::new(),
            cost_usd: Some(0.0),
        }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.charge(other.cost_usd);
        self.served_models.extend(other.served_models);
        self.served_models.sort();
        self.served_models.dedup();
        self
    }

    fn charge(&mut self, usd: Option<f64>) {
        self.cost_usd = self.cost_usd.zip(usd).map(|(sum, usd)| sum + usd);
    }
}

impl EventRun<'_> {
    /// The reference's facts, from the facts file, or else the extractor, or else the built-in rules.
    pub(crate) async fn facts(
        &self,
        reference: &Reading<'_>,
        question: &Reading<'_>,
    ) -> Result<Measured<FactSet>, Stopped> {
        let of_spans = |spans: &[Span]| {
            FactSet::new(&self.plan.reader, spans, reference.text(), question.text())
        };
        if let Some(spans) = self.plan.given_facts.get(&self.event.id) {
            return Ok(Ok(of_spans(spans)));
        }
        let extractor = self.plan.extractor.as_ref();
        let Some(model) = extractor.filter(|_| !reference.text().is_empty()) else {
            return Ok(Ok(FactSet::of_reading(reference, question)));
        };
        let request = extractor_request(reference.text(), model.structured);
        let label = self.label(None, 0, Purpose::Extract);
        let (spans, _) =
            ask_instrument(self.replies, model, request, &[], label, read_spans).await?;
        Ok(spans
            .map(|spans| of_spans(&spans))
            .map_err(|why| format!("extractor: {why}")))
    }
}

/// A judge's data ends with the answers, so all before them is the same for an event's calls. Quotes
/// inside a JSON string are escaped, so logged text cannot be taken for one of these keys.
fn bytes_before_answers(request: &Request) -> Option<usize> {
    let data = request.messages.last()?.texts().next()?;
    (data.rfind(r#","answer_a":"#)).or_else(|| data.rfind(r#","answer":"#))
}

pub async fn ask_instrument<T>(
    replies: &dyn ReplySource,
    model: &Model,
    request: Request,
    media: &[Media],
    label: Label<'_>,
    read: fn(&Reply) -> Result<T, Unreadable>,
) -> Result<(Measured<T>, Receipt), Stopped> {
    let request = Request {
        model: model.id.clone(),
        params: model.instrument_params(),
        ..with_media(request, media)
    };
    let cannot_take_media = || {
        model.known.is_some_and(|known| known.refuses_images)
            || check_request(&request, model.provider.api).is_err()
    };
    if !media.is_empty() && cannot_take_media() {
        return Ok((Err(NO_MEDIA.to_owned()), Receipt::empty()));
    }
    let outlook = CacheOutlook {
        shared_bytes: bytes_before_answers(&request),
        ..CacheOutlook::default()
    };
    let (mut attempt, mut receipt) = (0, Receipt::empty());
    loop {
        let draw = Draw::Instrument {
            repeat: label.repeat,
            attempt,
        };
        let call = ModelCall {
            model,
            request: &request,
            draw,
            label: label.clone(),
            outlook,
        };
        let reply = match replies.call(call).await {
            Ok(answer) => answer.reply,
            Err(CallError::Failed(reason)) => return Ok((Err(reason.into_owned()), receipt)),
            Err(CallError::Stopped) => return Err(Stopped),
        };
        attempt += 1;
        let priced = model.price.as_ref().zip(reply.usage);
        receipt.charge(priced.map(|(price, usage)| price.cost(&usage)));
        if is_prompt_cut(&request, &reply) {
            return Ok((Err(PROMPT_CUT.to_owned()), receipt));
        }
        let reading = read(&reply);
        if reading.is_ok() || attempt == ATTEMPTS {
            receipt.served_models.extend(reply.model);
            return Ok((reading.map_err(|why| why.to_string()), receipt));
        }
    }
}
