import pytest

from tests.adapters.pi.logs import NAME, header, read


@pytest.fixture
def session_of(tmp_path):
    """Parses rows under a header, so the first is on line 2."""
    return lambda *rows, **fields: read(tmp_path / NAME, header(**fields), *rows)
