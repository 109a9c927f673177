"""How often `clinic compare` is wrong when nothing changed, and right when cost fell.

    python benchmarks/comparison.py HOME

The sessions of HOME are dealt at random to two sides and judged on every metric, as the command
would judge them. Then the same is done with the cost of one side cut. Nothing is written.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

import click
from msgspec.structs import replace

from clinic.followup import measures
from clinic.followup.comparison import SessionSet
from clinic.followup.sessions import Split
from clinic.followup.verdicts import MIN_SESSIONS, judge_all
from clinic.pipeline.follow_up import read_session_set
from clinic.pipeline.options import Options
from clinic.report import Metric, Trend
from clinic.stores.history import Entry


@click.command(help=__doc__)
@click.argument("home", type=click.Path(exists=True, file_okay=False))
@click.option("--splits", type=click.IntRange(1), default=500, show_default=True)
@click.option("--side", type=click.IntRange(MIN_SESSIONS), default=30, show_default=True)
@click.option("--factor", type=click.FloatRange(0.01, 0.99), default=0.5, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(home: str, splits: int, side: int, factor: float, seed: int) -> None:
    known, _problems = read_session_set(Options(homes=(home,), isolated=True))
    if len(known.sessions) < 2 * side:
        raise click.UsageError(f"{home} has {len(known.sessions)} sessions; it takes {2 * side}.")
    random = Random(seed)
    click.echo(f"{len(known.sessions)} sessions, {splits} splits of {side} against {side}")

    false = [
        [metric.name for metric in metrics if metric.verdict in (Trend.BETTER, Trend.WORSE)]
        for metrics in _trials(known, random, splits, side, factor=1)
    ]
    click.echo(f"Nothing changed, yet some verdict is better or worse: {_rate(false)}")
    for name, count in Counter(name for names in false for name in names).most_common():
        click.echo(f"  {name}: {count}")

    costs = [metrics[0] for metrics in _trials(known, random, splits, side, factor)]
    found = [cost.verdict is Trend.BETTER for cost in costs]
    covered = [cost.effect and cost.effect.low <= factor - 1 <= cost.effect.high for cost in costs]
    click.echo(f"Cost times {factor}, and cost per request is better: {_rate(found)}")
    click.echo(f"  and its interval holds the true change: {_rate(covered)}")


def _trials(
    known: SessionSet, random: Random, splits: int, side: int, factor: float
) -> Iterator[list[Metric]]:
    main, rates = measures.main_measures(), measures.rates(known.indicators)
    for _split in range(splits):
        dealt = random.sample(known.sessions, 2 * side)
        after = [_scaled(session, factor) for session in dealt[side:]]
        yield judge_all(Split(dealt[:side], after), main, rates)


def _scaled(session: Entry, factor: float) -> Entry:
    rebuild_usd = session.rebuild_usd and session.rebuild_usd * factor
    return replace(session, cost_usd=session.cost_usd * factor, rebuild_usd=rebuild_usd)


def _rate(outcomes: Sequence[object]) -> str:
    hits = sum(map(bool, outcomes))
    return f"{hits} of {len(outcomes)} ({hits / len(outcomes):.1%})"


if __name__ == "__main__":
    main()
