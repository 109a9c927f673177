from pathlib import Path
from tempfile import mkdtemp

import pytest

from clinic.fixtures import HARNESSES


@pytest.fixture(params=HARNESSES)
def harness(request):
    return request.param


@pytest.fixture
def new_home(tmp_path):
    """Hypothesis runs a test many times with one `tmp_path`."""
    return lambda: Path(mkdtemp(dir=tmp_path))
