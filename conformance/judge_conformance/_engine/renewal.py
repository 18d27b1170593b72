"""Works out what a run means for its accept file."""

from collections.abc import Collection, Mapping, Sequence

from attrs import Factory, evolve, frozen

from .accepted import FORMAT, Accepted, Entry
from .findings import LATEST_CAME, OLDER_CAME, OVERLAPPING_LOOKUPS, Scope
from .run import Run
from .verdicts import UNJUDGED, Verdict, decide


@frozen
class Renewal:
    kept: Collection[Entry] = ()
    added: Collection[Entry] = ()
    dropped: Mapping[Entry, Collection[Entry]] = Factory(dict)
    """Each with its heirs: the entries that describe its fault from now on."""

    @property
    def gone(self) -> list[Entry]:
        """The entries whose faults the run looked for, and did not find."""
        return [entry for entry, heirs in self.dropped.items() if not heirs]


def renewal_after(run: Run, verdicts: Sequence[Verdict]) -> Renewal:
    """Sort the file's entries out, and return them with those that the run's findings need."""
    accepted = run.settings.accepted
    # Any rule's requests may show a response rule's finding, so a partial run proves nothing.
    is_whole = not (run.stopped or run.settings.quick or run.settings.is_filtered)
    found = []
    # A quick run has fewer answers to compare, and so may find what a full one does not.
    for verdict in [*verdicts, *decide(run.quick_observations, run.settings)]:
        for finding, outcome in verdict.findings.items():
            if is_whole or outcome != "accepted":
                found.append(Entry.of(finding, run.settings.seed))

    outdated = _looked_for(found, run, verdicts) if is_whole else set()
    renewed = Accepted(accepted.entries - outdated)
    # An entry for production also covers the other versions, so it goes first.
    for entry in sorted(found, key=lambda each: (-each.scope.reach, each not in accepted.entries)):
        if not any(_stands_for(other, entry) for other in renewed.matching(entry)):
            renewed.add(entry)

    return Renewal(
        kept=accepted.entries & renewed.entries,
        added=renewed.entries - accepted.entries,
        dropped={old: renewed.heirs_of(old) for old in accepted.entries - renewed.entries},
    )


def _stands_for(entry: Entry, matched: Entry) -> bool:
    """Return whether an entry makes one that it matches needless.

    One judge's entry never does so for a general one, which must outlast that judge.
    """
    return entry.scope.judge == matched.scope.judge and set(matched.traits) <= set(entry.traits)


def _looked_for(found: Sequence[Entry], run: Run, verdicts: Sequence[Verdict]) -> set[Entry]:
    """Return the file's entries whose faults a whole run would have seen."""
    accepted = run.settings.accepted
    judged = {each.rule.name: each.judged for each in verdicts if each.outcome not in UNJUDGED}
    judges_of_the_run = {judge_id.lower() for judge_id in run.target.judge_ids}
    still_matching = {old for new in found for old in accepted.matching(new)}
    seen = Accepted(found)

    def was_looked_for(entry: Entry) -> bool:
        judge_id = entry.scope.judge
        if entry.seed not in (None, run.settings.seed):
            return False
        if _comes_and_goes(entry, seen):
            return False
        if entry in still_matching:
            return not judge_id or judge_id in {*judges_of_the_run, *judged.get(entry.rule, ())}
        if entry.rule not in judged:
            return False
        if judge_id:
            return judge_id in judged[entry.rule]
        return not entry.variant or run.reader.variants_seen.issuperset(entry.variant.split(", "))

    return set(filter(was_looked_for, accepted.entries))


def _comes_and_goes(entry: Entry, seen: Accepted) -> bool:
    """Return whether an entry's fault is still there, in a form that may change back.

    Chance decides which judges a race hits. A promotion decides whether a wrong version is the
    latest or an older one.
    """
    if entry.format != FORMAT:
        return False
    if entry.place == OVERLAPPING_LOOKUPS:
        return bool(seen.matching(entry._replace(scope=Scope())))
    if entry.scope.instead not in (LATEST_CAME, OLDER_CAME):
        return False
    other = OLDER_CAME if entry.scope.instead == LATEST_CAME else LATEST_CAME
    return bool(seen.matching(entry._replace(scope=entry.scope._replace(instead=other))))


def rules_left_without_answers(run: Run, renewal: Renewal, quick: bool) -> list[str]:
    """Return the rules that a quick or a full run could not test, with the renewed file."""
    settings = evolve(run.settings, accepted=Accepted([*renewal.kept, *renewal.added]))
    observations = run.quick_observations if quick else run.observations
    return [each.rule.name for each in decide(observations, settings) if each.outcome == "not run"]
