"""The remedies of each indicator, by its id."""

from typing import Any

from clinic.indicators.assets.auxiliary_requests import AuxiliaryRequests
from clinic.indicators.assets.idle_server import IdleServer
from clinic.indicators.assets.idle_skill import IdleSkill
from clinic.indicators.assets.manual_sequence import ManualSequence
from clinic.indicators.assets.subagent_overhead import SubagentOverhead
from clinic.indicators.base import Facts, Indicator
from clinic.indicators.cost.cache_rebuilds import CacheRebuilds
from clinic.indicators.cost.context_bloat import ContextBloat
from clinic.indicators.cost.heavy_context import HeavyContext
from clinic.indicators.cost.plan_only import PlanOnlyRequests
from clinic.indicators.cost.polling import Polling
from clinic.indicators.cost.recurring_job import RecurringJob
from clinic.indicators.cost.startup_load import StartupLoad
from clinic.indicators.cost.token_burn import TokenBurn
from clinic.indicators.cost.tool_surface import LargeToolSurface
from clinic.indicators.environment.api_retries import ApiRetries
from clinic.indicators.environment.approval_friction import ApprovalFriction
from clinic.indicators.environment.failing_commands import FailingCommands
from clinic.indicators.environment.risky_command import RiskyCommand
from clinic.indicators.environment.usage_limit import UsageLimit
from clinic.indicators.execution.big_files import BigFiles
from clinic.indicators.execution.oversized_results import OversizedResults
from clinic.indicators.knowledge.recurring_failure import RecurringFailure
from clinic.indicators.knowledge.stale_instructions import StaleInstructions
from clinic.prescriptions import (
    assets,
    big_files,
    caching,
    compaction,
    corrections,
    drafts,
    habits,
    jobs,
    models,
    permissions,
    planning,
    polling,
    results,
    risky_commands,
    startup,
)
from clinic.prescriptions.base import Remedy


def _remedy(
    indicator: type[Indicator[Any, Facts]], remedy: Remedy[Facts]
) -> dict[str, Remedy[Any]]:
    """An entry of a table. mypy checks here that the remedy reads its indicator's facts."""
    return {indicator.id: remedy}


REMEDIES = {
    **_remedy(TokenBurn, models.lower_effort),
    **_remedy(ContextBloat, compaction.compact_sooner),
    **_remedy(LargeToolSurface, assets.drop_tools),
    **_remedy(CacheRebuilds, caching.keep_the_cache),
    **_remedy(HeavyContext, compaction.compact_sooner),
    **_remedy(Polling, polling.wait_longer),
    **_remedy(PlanOnlyRequests, planning.plan_less),
    **_remedy(StartupLoad, startup.start_lighter),
    **_remedy(OversizedResults, results.limit_results),
    **_remedy(BigFiles, big_files.name_big_files),
    **_remedy(RiskyCommand, risky_commands.ask_first),
    **_remedy(ApprovalFriction, permissions.ask_less),
    **_remedy(RecurringJob, jobs.trim_jobs),
    **_remedy(IdleServer, assets.switch_off_servers),
    **_remedy(IdleSkill, assets.switch_off_skills),
    **_remedy(ManualSequence, drafts.write_skills),
    **_remedy(SubagentOverhead, models.cheaper_subagents),
    **_remedy(AuxiliaryRequests, models.fewer_side_requests),
}
"""The remedies that are asked once for every harness with a finding."""

GENERAL_REMEDIES: dict[str, Remedy[Any]] = {
    **habits.HABITS,
    **_remedy(StaleInstructions, corrections.correct_instructions),
    **_remedy(RecurringFailure, drafts.keep_lessons),
    **_remedy(FailingCommands, habits.repair_machine),
    **_remedy(UsageLimit, jobs.spare_the_plan),
    **_remedy(ApiRetries, habits.ride_out_errors),
}
"""The remedies that are asked once, with the findings of all harnesses."""
