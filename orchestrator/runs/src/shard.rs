//! Checks that a study can be divided into shards, and warns of what dividing changes.

use reenact_calls::Options;
use reenact_plan::{At, Error, Fresh, Plan, Shard};

pub fn admit(shard: Shard, plan: &Plan, options: &Options) -> Result<(), Error> {
    if options.fresh == Fresh::New {
        return Err(Error::bad_input(
            "shards cannot share a bare --fresh; give every shard the same --fresh=NAME",
        ));
    }
    if options.out.is_none() || plan.candidates.is_some() {
        return Err(Error::bad_input(
            "a shard is part of a replay, and needs a folder of its own; name one with --out",
        ));
    }
    if plan.study.stop_early.is_some() {
        let message = "a shard sees only part of the events, so it cannot stop early; set `stop_early = false`";
        return Err(plan
            .experiment
            .source
            .error(&At::top("stop_early"), message));
    }
    let (source, count) = (&plan.experiment.source, shard.count);
    let mut services = plan.trials.live.iter();
    if let Some(service) = services.find(|service| service.settings.allow_writes && count > 1) {
        let message = "every shard runs the pilot, so a tool that writes could be called once by each; run this without --shard";
        return Err(source.error(&service.at, message));
    }
    for provider in plan.models.iter().map(|model| &model.provider) {
        let rates = [
            ("requests_per_minute", provider.limits.requests_per_minute),
            ("tokens_per_minute", provider.limits.tokens_per_minute),
        ];
        let is_short = |limit: Option<u32>| limit.is_some_and(|limit| limit < count);
        if let Some((key, _)) = rates.into_iter().find(|(_, limit)| is_short(*limit)) {
            return Err(source.error(
                &At::top("providers").then(&provider.name).then(key),
                format!("`{key}` is too low to divide among {count} shards; use fewer shards"),
            ));
        }
    }
    Ok(())
}

pub fn notices(shard: Shard, plan: &Plan, options: &Options) -> Vec<String> {
    let count = shard.count;
    let budget = shard
        .share_of(plan.call_needs())
        .budget_usd
        .filter(|_| count > 1);
    let budget =
        budget.map(|usd| format!("Shard {shard} may spend ${usd:.4}, its part of `budget_usd`."));
    let mut notices = Vec::from_iter(budget);
    if options.batch && !options.batches_the_pilot() {
        let words = "The pilot is called directly, at the full price, so that the shards pay for it once. The rest is batched.";
        notices.push(words.to_owned());
    }
    let providers = plan
        .models
        .iter()
        .map(|provider| provider.provider.limits.concurrency);
    let services = plan.trials.live.iter().map(|service| service.concurrency());
    if let Some(lowest) = providers
        .chain(services)
        .min()
        .filter(|&limit| limit < count)
    {
        notices.push(format!(
                "A `concurrency` of {lowest} cannot be divided among {count} shards, so each makes one call \
                 at a time. To keep that limit, run at most {lowest} at once."
            ));
    }
    notices
}
