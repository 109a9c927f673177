"""What a model's id says beyond the model: who sells it, how fast it runs, whether it is free."""

import re
from functools import cache

_DECORATION = re.compile(r"\[\w+\]$|@[\w-]+$|:(nitro|floor|online|exacto)$")
_FAST = re.compile(r"(.*\b(?:claude|gpt)-.+)-fast")  # elsewhere it is part of a model's name
_BEDROCK = re.compile(r"(?:([a-z-]+)\.)?[a-z]+\.([a-z].*)")
_FREE = re.compile(r"[:-]free$")
_ON_THIS_MACHINE = re.compile(r":(latest|(\d+x|e)?[\d.]+[bm]\b.*)$|\.gguf$")  # as Ollama tags them
_LOCAL_SERVERS = re.compile(r"(ollama|lm[-_ ]?studio|llama[-_.]?cpp|oss)(?![a-z])")


def plain(model: str) -> str:
    """The id without `[1m]`, Vertex's `@date` or OpenRouter's routing, which change no price."""
    return _DECORATION.sub("", model.lower())


def without_speed(model: str) -> tuple[str, str]:
    """The id, and the tier that its ending asks for."""
    return (found[1], "fast") if (found := _FAST.fullmatch(model)) else (model, "")


def is_free(model: str, provider: str) -> bool:
    if is_ollama_cloud(model, provider):
        return False
    is_local = _ON_THIS_MACHINE.search(model) or any(map(_LOCAL_SERVERS.match, (provider, model)))
    return bool(is_local or _FREE.search(model))


def is_ollama_cloud(model: str, provider: str) -> bool:
    """Whether it has a local model's kind of name, but is sold by a plan with no token prices."""
    return model.endswith((":cloud", "-cloud")) or provider == "ollama-cloud"


@cache
def cache_lifetime(model: str) -> int | None:
    """The seconds for which its maker keeps an idle cache. None where each write sets its own."""
    if gpt := re.search(r"gpt-(\d+)(?:\.(\d+))?", model.lower()):
        return 1800 if (int(gpt[1]), int(gpt[2] or 0)) >= (5, 5) else 600
    return 3 * 3600 if "deepseek" in model.lower() else None  # "a few hours to a few days"


def listings(model: str, provider: str) -> list[tuple[str, str | None]]:
    """The names to look up, each with its seller, best first. No seller means the model's maker."""
    if model.startswith("openrouter/") and model.count("/") > 1:
        provider, model = model.split("/", 1)
    name = model.rpartition("/")[2]  # gateways and ARNs put a path in front
    named: list[tuple[str, str | None]] = [(model, provider)] if provider else []
    if bedrock := _BEDROCK.fullmatch(name):
        # Only a global endpoint is known to cost what the maker asks.
        return [(name, "aws"), *([(bedrock[2], None)] if bedrock[1] == "global" else [])]
    return [*named, (name, None), *([(model, "openrouter")] if "/" in model else [])]
