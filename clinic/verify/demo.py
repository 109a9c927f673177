"""A report on a synthetic month."""

import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from clinic.fixtures.month import write_month
from clinic.folders import cache_folder
from clinic.report import Report
from clinic.verify.trials import diagnose_synthetic


def demo_report(language: str = "en", *, titles: bool = False) -> Report:
    """The report on a made-up month. Its logs stay, so that `clinic show` can open its locators."""
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(cache_folder() / "demo.lock", mode=0o600):
            return _report(cache_folder() / "demo", language, titles)
    except OSError:  # the cache folder cannot be written
        return _report(Path(tempfile.mkdtemp(prefix="clinic-")) / "demo", language, titles)


def _report(home: Path, language: str, titles: bool) -> Report:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(mode=0o700)
    write_month(home)
    report = diagnose_synthetic(home, language, titles=titles)
    report.synthetic = True
    return report
