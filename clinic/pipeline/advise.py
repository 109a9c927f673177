"""Results and advice without a report, for the commands that act on them."""

from collections.abc import Sequence

from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.lessons import prevention
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import Recommendations, prescribe, read_dismissals
from clinic.pipeline.remember import remember
from clinic.pipeline.sources import Progress
from clinic.report import IndicatorResult


def judge(
    options: Options, ids: Sequence[str], progress: Progress | None = None
) -> tuple[Inputs, list[IndicatorResult], Recommendations]:
    inputs = read_inputs(options, progress)
    remember(inputs)
    conclusions = inputs.conclude(ids, read_dismissals(options)[0])
    ledger = prevention(inputs) if any(c.indicator.takes_lessons for c in conclusions) else []
    return inputs, [c.result for c in conclusions], prescribe(inputs, conclusions, ledger)
