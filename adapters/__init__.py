"""One sub-package per harness. An adapter finds logs, parses them and reads settings."""

from clinic.adapters import claude_code, codex, dsh

ADAPTERS = {adapter.name: adapter for adapter in (dsh.ADAPTER, claude_code.ADAPTER, codex.ADAPTER)}
