//! The `generationConfig` that `extra_body` gives. The API reads each field in snake case too.

use crate::Params;
use crate::json::take_object;

pub(super) const CONFIG: &str = "generationConfig";
pub(super) const THINKING: &str = "thinkingConfig";

/// Takes it out under both spellings, with its own fields and those for thinking in camel case.
pub(super) fn take_config(settings: &mut Params) -> Params {
    let (mut config, mut thinking) = (Params::new(), Params::new());
    for key in ["generation_config", CONFIG] {
        let mut given = in_camel_case(take_object(settings, key));
        thinking.extend(in_camel_case(take_object(&mut given, THINKING)));
        config.extend(given);
    }
    if !thinking.is_empty() {
        config.insert(THINKING.into(), thinking.into());
    }
    config
}

fn in_camel_case(fields: Params) -> Params {
    let respell = |key: &str| {
        let mut words = key.split('_');
        let mut name = words.next().unwrap_or_default().to_owned();
        for mut letters in words.map(str::chars) {
            name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            name.extend(letters);
        }
        name
    };
    (fields.into_iter())
        .map(|(key, value)| (respell(&key), value))
        .collect()
}
