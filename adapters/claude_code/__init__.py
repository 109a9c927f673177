"""Claude Code. Its `ADAPTER` is imported on first use, since the status line has no time for it."""


def __getattr__(name: str) -> object:
    if name != "ADAPTER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from clinic.adapters.claude_code.adapter import ADAPTER

    return ADAPTER
