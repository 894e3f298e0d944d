//! The fields that only one cloud's requests have.

pub(super) const GEMINI: &[&str] = &[
    "cachedContent",
    "cached_content",
    "generationConfig",
    "generation_config",
    "modelArmorConfig",
    "model_armor_config",
    "safetySettings",
    "safety_settings",
    "systemInstruction",
    "system_instruction",
];

pub(super) const CONVERSE: &[&str] = &[
    "additionalModelRequestFields",
    "additionalModelResponseFieldPaths",
    "guardrailConfig",
    "inferenceConfig",
    "outputConfig",
    "performanceConfig",
    "projectIdentifier",
    "promptVariables",
    "requestMetadata",
];
