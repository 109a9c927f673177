"""The price list of genai-prices, without its imports.

Importing the package takes as long as reading 40 MB of logs, nearly all of it for pydantic and an
HTTP client. Its list is one generated module of plain constructor calls, which takes them from a
neighbour called `types`. Here that module is run beside a `types` of our own. A test holds the
result against the package's, for every model on the list.
"""

import re
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from clinic.money.price_list.types import ModelInfo, Provider

_PACKED_DATE = re.compile(r"-(20\d\d)(\d\d)(\d\d)(?![^-:])")


def find_model(name: str) -> ModelInfo | None:
    """By a name in lower case."""
    if (listed := providers()) is None:
        return _ask_the_package(name)
    maker = next((p for p in listed.values() if p.model_match and p.model_match(name)), None)
    if maker is None:
        return None
    sellers = [maker, *(listed[id_] for id_ in maker.fallback_model_providers if id_ in listed)]
    spellings = (name, _PACKED_DATE.sub(r"-\1-\2-\3", name))
    matches = (m for s in spellings for seller in sellers for m in seller.models if m.match(s))
    return next(matches, None)


@cache
def providers() -> dict[str, Provider] | None:
    """None if this release of the package has a list that `types` cannot build."""
    package = find_spec("genai_prices")
    path = Path((package and package.origin) or "").with_name("data.py")
    names: dict[str, Any] = {"__package__": __name__}
    try:
        exec(SourceFileLoader("data", str(path)).get_code("data") or "", names)
        return {provider.id: provider for provider in names["providers"]}
    except (OSError, ImportError, NameError, TypeError, KeyError):
        return None


def _ask_the_package(name: str) -> ModelInfo | None:
    from genai_prices import Usage, calc_price

    try:
        return cast(ModelInfo, calc_price(Usage(), name).model)  # alike in `get_prices`
    except LookupError:
        return None
