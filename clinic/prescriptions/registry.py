"""The remedies of each indicator, in the order in which they are offered."""

from clinic.prescriptions import (
    assets,
    caching,
    compaction,
    drafts,
    habits,
    models,
    permissions,
    results,
)
from clinic.prescriptions.base import Remedy

REMEDIES: dict[str, tuple[Remedy, ...]] = {
    "C1": (models.lower_effort,),
    "C2": (compaction.compact_sooner,),
    "C6": (assets.drop_tools,),
    "C8": (caching.keep_the_cache,),
    "C9": (compaction.compact_sooner,),
    "E3": (results.limit_results,),
    "N2": (permissions.ask_first,),
    "N3": (permissions.ask_less,),
    "A1": (assets.switch_off_servers,),
    "A2": (assets.switch_off_skills,),
    "A3": (drafts.write_skills,),
    "A4": (models.cheaper_subagents,),
    "A5": (models.fewer_side_requests,),
}
"""Each is asked once for every harness with a finding."""

GENERAL_REMEDIES: dict[str, Remedy] = {
    **habits.HABITS,
    "K3": drafts.keep_lessons,
    "N1": habits.repair_machine,
    "N4": habits.ride_out_errors,
}
"""Each is asked once, with the findings of all harnesses."""
