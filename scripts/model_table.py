"""Writes the table of known models from LiteLLM's price list (MIT licence).

    pip download litellm --no-deps
    unzip -j litellm-*.whl litellm/model_prices_and_context_window_backup.json
    python3 scripts/model_table.py model_prices_and_context_window_backup.json > providers/src/models.json

Then change PRICES_DATE in providers/src/models.rs.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

MAKERS = ("anthropic", "openai", "gemini", "deepseek", "mistral", "xai", "moonshot")
# These are billed by more than their tokens of text, or are another maker's models.
LEFT_OUT = re.compile(r"audio|search|research|tts|omni|lyria|genie|robotics|voxtral|computer-use|container|glm|gemma")
# The release notes give these the terms of an earlier model.
SAME_AS = {"claude-opus-5-6": "claude-opus-5-5", "claude-sonnet-5-6": "claude-sonnet-5-5"}
DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")


def per_million(cost: float) -> float:
    return round(cost * 1e6, 6)


def price(entry: Row, regional: Row) -> Row:
    costs = {
        "input": entry["input_cost_per_token"],
        "output": entry["output_cost_per_token"],
        "cache_read": entry.get("cache_read_input_token_cost"),
        "cache_write": entry.get("cache_creation_input_token_cost"),
    }
    written: Row = {name: per_million(cost) for name, cost in costs.items() if cost}
    for key, cost in entry.items():
        if tier := re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key):
            written["long_context"] = {
                "above_tokens": int(tier[1]) * 1000,
                "input_factor": round(cost / costs["input"], 4),
                "output_factor": round(entry[key.replace("input", "output")] / costs["output"], 4),
            }
    own = entry.get("provider_specific_entry", {})
    in_region = regional.get("regional_endpoint_uplift_multiplier") if entry["litellm_provider"] == "gemini" else None
    in_region = in_region or regional.get("input_cost_per_token", 0) / costs["input"]
    factors = {
        "fast": own.get("fast", 1),
        "regional": own.get("us") or entry.get("regional_processing_uplift_multiplier_us") or in_region,
        "priority": entry.get("input_cost_per_token_priority", 0) / costs["input"],
    }
    if entry["litellm_provider"] != "openai":
        del factors["priority"]
    if dearer := {name: round(factor, 4) for name, factor in factors.items() if factor > 1.001}:
        written["factors"] = dearer
    return written


def efforts(entry: Row, usual: list[str]) -> list[str]:
    levels = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]
    listed: list[str] | None = entry.get("reasoning_effort_levels")
    return listed or [it for it in levels if entry.get(f"supports_{it}_reasoning_effort", it in usual)]


def claude_settings(name: str, entry: Row) -> Row:
    is_adaptive = entry.get("supports_adaptive_thinking", False)
    takes = {
        "adaptive": is_adaptive,
        "enabled": entry.get("supports_legacy_thinking", entry.get("supports_reasoning") and not is_adaptive),
        "disabled": not entry.get("thinking_always_on"),
        "between_tools": entry.get("supports_between_tools_thinking"),
    }
    levels = ["low", "medium", "high"] if entry.get("supports_output_config") else []
    is_recent = entry.get("supports_sampling_params") is False
    return {
        # From 4.7, the tokenizer gives about 30% more tokens.
        "chars_per_token": 2.7 if is_recent else 3.5,
        "sampling": "never" if is_recent else "always" if re.fullmatch(r"claude-(3.*|\w+-4)", name) else "one_of",
        "thinking": [kind for kind, is_taken in takes.items() if is_taken],
        "efforts": efforts(entry, levels + ["none"] * takes["disabled"]),
    }


def openai_settings(name: str, entry: Row) -> Row:
    if not entry.get("supports_reasoning"):
        return {"efforts": [], "refuses": ["verbosity"]}
    if "chat" in name:
        return {}
    return {
        "sampling": "unless_effort" if entry.get("default_reasoning_effort") == "none" else "if_no_effort",
        "efforts": efforts(entry, ["low", "medium", "high"]),
        "refuses": ["stop", "verbosity"] if name.startswith("o") else ["stop"],
    }


def row(name: str, entry: Row, regional: Row) -> Row:
    written = {
        "price": price(entry, regional),
        "context_tokens": entry["max_input_tokens"],
        "max_output_tokens": entry["max_output_tokens"],
        "chars_per_token": 4.0,
        "retired": entry.get("deprecation_date"),
        "refuses_forced_tools": entry.get("supports_forced_tool_use") is False,
        "refuses_images": entry.get("supports_vision") is False,
    }
    if name.startswith("claude-"):
        written |= claude_settings(name, entry)
    elif entry["litellm_provider"] == "openai":
        written |= openai_settings(name, entry)
    elif name.startswith("gemini-") and entry.get("supports_reasoning"):
        written["gemini_efforts"] = efforts(entry, ["low", "medium", "high"] + ["none"] * name.startswith("gemini-2"))
    return {key: value for key, value in written.items() if value is not None and value is not False}


def table(prices: dict[str, Row]) -> dict[str, Row]:
    needed = ("input_cost_per_token", "output_cost_per_token", "max_input_tokens", "max_output_tokens")
    usable = {key: it for key, it in prices.items() if it.get("mode") in ("chat", "responses")}
    usable = {key: it for key, it in usable.items() if all(map(it.get, needed)) and not LEFT_OUT.search(key)}
    own = {key.split("/")[-1]: it for key, it in usable.items() if it["litellm_provider"] in MAKERS}
    regional = {
        key.removeprefix("vertex_ai/"): it
        for key, it in usable.items()
        if key.startswith("vertex_ai/gemini-") and "regional_endpoint_uplift_multiplier" in it
    }
    # The clouds still list the Claude models that Anthropic has retired. The newest snapshot stands for each.
    for key, entry in sorted(usable.items(), key=lambda item: re.findall(r"20\d{6}", item[0]), reverse=True):
        if found := re.fullmatch(r"(us\.|)(?:anthropic\.|vertex_ai/)(claude-[\w-]+?)([-@]20\d{6})?(-v\d:0)?", key):
            if found[1]:
                regional[found[2]] = entry
            elif found[3]:
                own.setdefault(found[2], entry | {"deprecation_date": None})
    rows = {name: row(name, entry, regional.get(name, {})) for name, entry in own.items()}
    rows |= {name: rows[earlier] for name, earlier in SAME_AS.items() if name not in rows}

    def is_mere_snapshot(name: str) -> bool:
        model = rows.get(DATE.sub("", name))
        return model is not None and model is not rows[name] and model["price"]["input"] == rows[name]["price"]["input"]

    return {name: rows[name] for name in sorted(rows) if not is_mere_snapshot(name)}


if __name__ == "__main__":
    models = table(json.loads(Path(sys.argv[1]).read_text()))
    lines = (f"{json.dumps(name)}: {json.dumps(it)}" for name, it in models.items())
    print("{\n" + ",\n".join(lines) + "\n}")
