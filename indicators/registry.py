"""Every indicator, in the order of the report."""

from typing import Any

from clinic.indicators.assets.auxiliary_requests import AuxiliaryRequests
from clinic.indicators.assets.idle_server import IdleServer
from clinic.indicators.assets.idle_skill import IdleSkill
from clinic.indicators.assets.manual_sequence import ManualSequence
from clinic.indicators.assets.subagent_overhead import SubagentOverhead
from clinic.indicators.base import Indicator
from clinic.indicators.cost.cache_rebuilds import CacheRebuilds
from clinic.indicators.cost.compaction import FrequentCompaction
from clinic.indicators.cost.context_bloat import ContextBloat
from clinic.indicators.cost.heavy_context import HeavyContext
from clinic.indicators.cost.injected_context import InjectedContext
from clinic.indicators.cost.long_session import LongSession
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
from clinic.indicators.execution.abandoned_plan import AbandonedPlan
from clinic.indicators.execution.big_files import BigFiles
from clinic.indicators.execution.guard_friction import GuardFriction
from clinic.indicators.execution.loop import Loop
from clinic.indicators.execution.oversized_results import OversizedResults
from clinic.indicators.execution.redundant_calls import RedundantCalls
from clinic.indicators.execution.repeated_failure import RepeatedFailure
from clinic.indicators.knowledge.amnesia import Amnesia
from clinic.indicators.knowledge.recurring_failure import RecurringFailure
from clinic.indicators.knowledge.reopened import Reopened
from clinic.indicators.knowledge.stale_instructions import StaleInstructions

INDICATORS: dict[str, type[Indicator[Any]]] = {
    indicator.id: indicator
    for indicator in (
        TokenBurn,
        ContextBloat,
        LongSession,
        FrequentCompaction,
        LargeToolSurface,
        InjectedContext,
        CacheRebuilds,
        HeavyContext,
        Polling,
        PlanOnlyRequests,
        StartupLoad,
        RecurringJob,
        Loop,
        RepeatedFailure,
        OversizedResults,
        AbandonedPlan,
        RedundantCalls,
        GuardFriction,
        BigFiles,
        Amnesia,
        Reopened,
        RecurringFailure,
        StaleInstructions,
        FailingCommands,
        RiskyCommand,
        ApprovalFriction,
        ApiRetries,
        UsageLimit,
        IdleServer,
        IdleSkill,
        ManualSequence,
        SubagentOverhead,
        AuxiliaryRequests,
    )
}
