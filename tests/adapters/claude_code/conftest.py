import pytest

from tests.adapters.claude_code.samples import MAIN, sessions_in


@pytest.fixture
def parse(tmp_path):
    """The one session that some rows make."""

    def parse(*rows):
        (session,) = sessions_in(tmp_path, {f"{MAIN}.jsonl": rows})
        return session

    return parse
