from clinic.records import Request
from tests.adapters.codex.rollouts import count, event, parse, said, settings, usage


def applied(**values):
    return event("thread_settings_applied", thread_settings=values)


def test_a_tier_holds_from_when_it_is_set_until_it_is_unset():
    session = parse(
        count(usage(100)),
        applied(service_tier="priority"),
        settings(effort="low"),
        count(usage(200)),
        applied(model_provider_id="ollama"),
        count(usage(300)),
        model_provider="openai",
    )
    assert [(r.tier, r.provider, r.effort) for r in session.own(Request)] == [
        ("", "openai", ""),
        ("priority", "openai", "low"),
        ("", "ollama", "low"),
    ]


def test_searches_are_billed_and_opened_pages_are_not():
    actions = [said("web_search_call", action={"type": t}) for t in ("search", "open_page")]
    session = parse(*actions, count(usage(100)), count(usage(200)))
    assert [request.searches for request in session.own(Request)] == [1, 0]
