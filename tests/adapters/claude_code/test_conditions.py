import pytest

from clinic.records import CacheMiss, Request
from tests.adapters.claude_code.samples import assistant


def test_what_decides_the_price_is_gathered_from_all_rows_of_a_response(parse):
    early = {"service_tier": "standard", "inference_geo": "us"}
    late = {"speed": "fast", "server_tool_use": {"web_search_requests": 2}, "output_tokens": 90}
    rows = assistant("a", usage=early, stop=None), assistant("a", usage=late, effort="high")
    (made,) = parse(*rows).own(Request)
    assert (made.tier, made.region, made.searches, made.effort) == ("fast", "us", 2, "high")


@pytest.mark.parametrize(
    ("logged", "miss"),
    [
        ({"type": "tools_changed"}, CacheMiss.TOOLS),
        ({"type": "previous_message_not_found"}, None),  # says only that it could not compare
        (None, None),
    ],
)
def test_the_providers_reason_for_a_cache_miss(parse, logged, miss):
    row = assistant("a")
    row["message"]["diagnostics"] = {"cache_miss_reason": logged}
    assert parse(row).own(Request)[0].cache_miss is miss
