"""Giving each teammate its lead as a parent. Its log names only the team."""

from collections.abc import Sequence

from msgspec.structs import replace

from clinic.pipeline.analysis import SessionAnalysis, SourceAnalysis
from clinic.records import Role
from clinic.report import SessionSummary

_Leads = dict[tuple[str, str, str], list[SessionSummary]]


def with_leads(analyses: Sequence[SourceAnalysis]) -> list[SourceAnalysis]:
    leads: _Leads = {}
    for session in (session for analysis in analyses for session in analysis.sessions):
        if (summary := session.summary).role is Role.MAIN:
            for team in session.teams:
                leads.setdefault((summary.home, summary.harness, team), []).append(summary)
    return [
        replace(analysis, sessions=[_with_lead(session, leads) for session in analysis.sessions])
        if leads
        else analysis
        for analysis in analyses
    ]


def _with_lead(session: SessionAnalysis, leads: _Leads) -> SessionAnalysis:
    own = session.summary
    if own.role is Role.MAIN or own.parent:
        return session
    candidates = [
        lead for team in session.teams for lead in leads.get((own.home, own.harness, team), ())
    ]
    lead = min(candidates, key=lambda lead: _distance(lead, own), default=None)
    return replace(session, summary=replace(own, parent=lead.id)) if lead else session


def _distance(lead: SessionSummary, teammate: SessionSummary) -> tuple[float, bool, float]:
    """How ill a lead fits. Teams' names get used again, so it must have been at work then."""
    start, end, joined = (
        moment.timestamp() if moment else 0
        for moment in (lead.started, lead.ended, teammate.started)
    )
    return max(start - joined, joined - end, 0), lead.project != teammate.project, joined - start
