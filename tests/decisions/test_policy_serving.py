"""What the cache's policy serves and reports, while its runners keep running."""

import math
from contextvars import Context
from types import SimpleNamespace

import pytest
from told_policy import (
    DOWN,
    JOB,
    MAIN,
    OTHER,
    TTL,
    Told,
    entry_of,
    holding,
    http_error,
    key_of,
    loaded,
    response_of,
    saved,
)

import judge_client as jc
from judge_client._cache.slots import Job, Loaded, Waiter
from support import AGENT, example

SAVED = entry_of(0, stale=True)
BAD = jc.InvalidResponseError("it is a draft")
GONE = http_error(404)


def pause_after_failure(told, name="a"):
    """How long it takes, in quarters of a second, until a `get` leads to a lookup again."""
    began = told.now
    for _ in range(300):
        told.get(name)
        if request := told.start():
            return request, told.now - began
        told.now += 0.25
    raise AssertionError("no lookup came")


# Age


def test_an_entry_is_fresh_then_stale_then_expired():
    told = holding(at=TTL - 0.01, max_stale=50)
    assert told.policy.fresh_entry(key_of("a"), told.now) == told.get() == entry_of(1)
    assert not told.policy.has_queued
    for told.now in TTL, 50:
        assert told.policy.fresh_entry(key_of("a"), told.now) is None
        assert told.policy.get(key_of("a"), JOB, MAIN, told.now) == entry_of(1, stale=True)
    assert told.policy.has_queued
    told.now = 50.01
    assert isinstance(told.get(), Waiter)
    assert told.policy.fresh_entry(key_of("unknown"), told.now) is None


def test_max_stale_cuts_a_longer_ttl_short():
    assert isinstance(holding(at=6, max_stale=5).get(), Waiter)


def test_the_status_describes_what_is_served():
    told = Told()
    told.now = 3
    told.look_up(loaded(7))
    told.now = 5
    version = jc.Version.of(entry_of(7).judge)
    assert told.status() == jc.CacheStatus("p", "a", "production", "server", 2, None, version)

    response = jc._api.parse_response(example({"judge.name": None}), strict=False)
    told.look_up(Loaded(jc.CacheEntry(response, False)), "b")
    assert told.status("b").broken == ("judge.name",)
    told.get("c")
    assert told.status("c") == jc.CacheStatus("p", "c", "production", None, None, None)


def test_a_lookup_is_made_for_the_latest_caller():
    told, job = holding(), Job(JOB.lookup, Context())
    told.get(job=job)
    request = told.start()
    assert (request.job, request.runner, request.started_at) == (job, MAIN, TTL)
    told.finish(request, loaded(2))
    assert list(told.policy.changes) == [(entry_of(1), entry_of(2), job)]


@pytest.mark.parametrize(("minor", "reports_changes"), [(1, True), (2, False)])
def test_a_change_is_queued_only_if_there_is_one_and_somebody_listens(minor, reports_changes):
    told = holding(reports_changes=reports_changes)
    told.look_up(loaded(minor))
    assert not told.policy.changes


def with_bundle(path, same_source_in=None):
    bundle = path and SimpleNamespace(path=path)
    return Loaded(entry_of(1, bundle=bundle), same_source_in=same_source_in)


def test_the_previous_bundle_is_held_until_the_source_moves_again():
    told = Told()
    previous = []
    for path in "one", "two", "two", None, "three":
        told.look_up(with_bundle(path))
        (slot,) = told.policy._slots
        previous.append(slot.previous_bundle and slot.previous_bundle.path)
        told.now += TTL
    assert previous == [None, "one", "one", "one", "one"]
    assert told.get().bundle.path == "three"
    told.policy.close()
    assert (told.status().age, told.status().served) == (TTL, None)


@pytest.mark.parametrize(
    ("new", "changes"),
    [(with_bundle("one"), 0), (with_bundle("two"), 1), (with_bundle("two", "one"), 0)],
)
def test_another_folder_is_a_change_unless_it_holds_the_same_source(new, changes):
    told = Told()
    told.look_up(with_bundle("one"))
    told.now += TTL
    told.look_up(new)
    assert len(told.policy.changes) == changes


# Outages


def test_an_outage_serves_the_old_entry_and_says_so():
    told = holding()
    told.look_up(DOWN)
    assert told.get() == entry_of(1, stale=True)
    assert (told.status().error, told.status().healthy) == (DOWN, False)
    assert told.warnings() == ["is stale, as it could not be refreshed: down"]


def test_with_nothing_to_serve_each_caller_tries_again():
    told = Told()
    assert told.look_up(DOWN) is DOWN
    assert told.look_up(loaded()) == entry_of(1)
    assert told.warnings() == []


def test_the_fallback_stands_in_only_for_a_missing_entry():
    told = Told()
    assert told.look_up(DOWN, stand_in=saved()) == SAVED
    assert (told.status().source, told.status().age) == ("fallback", None)
    told = holding()
    told.look_up(DOWN, stand_in=saved())
    assert told.get().response is response_of(1)


def test_the_pause_doubles_up_to_a_minute_and_a_success_resets_it():
    told = holding()
    pauses = []
    for result in [DOWN] * 8 + [loaded(), DOWN, DOWN]:
        request, pause = pause_after_failure(told)
        told.finish(request, result)
        pauses.append(pause)
    assert pauses == [0, 1, 2, 4, 8, 16, 32, 60, 60, TTL, 1]


def test_jitter_halves_the_pause_at_most():
    told = holding(jitter=lambda: 0)
    told.look_up(DOWN)
    assert pause_after_failure(told)[1] == 0.5


def test_a_long_outage_overflows_nothing():
    told = Told()
    for _ in range(1100):
        assert told.look_up(DOWN) is DOWN


@pytest.mark.parametrize(("asked", "kept"), [(20, 20), (10**6, 3600)])
def test_retry_after_holds_back_even_a_caller_with_nothing(asked, kept):
    told, limited = Told(), http_error(429, retry_after=asked)
    told.now = 100
    told.look_up(limited)
    told.now = 100 + kept - 0.01
    assert told.get() is limited
    told.now = 100 + kept
    assert isinstance(told.get(), Waiter)


def test_retry_after_holds_back_a_refresh():
    told = holding()
    told.look_up(http_error(429, retry_after=20))
    assert pause_after_failure(told)[1] == 20


# Refusals


@pytest.mark.parametrize("error", [GONE, jc.InvalidInputError("no")])
def test_a_refusal_drops_the_entry_and_is_raised_once_without_a_lookup(error):
    told = holding()
    told.look_up(error, stand_in=saved())
    assert told.warnings() == [f"was refused, so its entry is dropped: {error}"]
    assert (told.status().source, told.status().served) == (None, None)
    assert told.get() is error
    assert told.look_up(error) is error
    assert told.look_up(DOWN, stand_in=saved()) is DOWN
    assert told.warnings() == []
    assert told.look_up(loaded(2)) == told.get() == entry_of(2)


def test_the_fallback_never_stands_in_for_a_refused_judge():
    told = Told()
    assert told.look_up(GONE, stand_in=saved()) is GONE
    assert told.look_up(DOWN, stand_in=saved()) is DOWN
    (slot,) = told.policy._slots
    assert slot.loaded is None


def test_a_refusal_counts_as_an_outage_for_the_grace_and_no_longer():
    told = holding(refusal_grace=5)
    told.look_up(GONE)
    times = []
    while told.status().served and len(times) < 9:
        told.finish(pause_after_failure(told)[0], GONE)
        times.append(told.now - TTL)
    assert times == [1, 3, 5]


def test_any_200_starts_the_grace_again():
    told = holding(refusal_grace=5)
    for result in GONE, BAD, GONE:
        told.look_up(result)
        told.now += 100
    assert told.status().served


def test_within_the_grace_a_start_uses_the_fallback():
    assert Told(refusal_grace=5).look_up(GONE, stand_in=saved()) == SAVED


def test_after_the_grace_a_watched_judge_backs_off_as_usual():
    told = Told()
    for _ in range(3):
        told.look_up(GONE, watch=True)
        told.now += 1
    told.now = 5.9
    assert told.start() is None
    told.now = 6
    assert told.start()


@pytest.mark.parametrize(("error", "is_spared"), [(GONE, True), (DOWN, False), (KeyError(), False)])
def test_a_watched_judge_that_is_gone_is_left_alone_for_a_second(error, is_spared):
    told = Told()
    told.now = 5
    told.look_up(error, watch=True)
    told.now = 5.99
    assert (told.get() is error) == is_spared
    told.now = 6
    assert isinstance(told.get(), Waiter)


# Bad answers


def test_a_bad_answer_never_replaces_a_good_entry():
    told = holding()
    told.look_up(BAD)
    assert (told.get().response, told.status().error) == (response_of(1), BAD)
    assert not told.policy.changes
    assert Told().look_up(BAD, stand_in=saved()) == SAVED


def test_with_no_good_entry_a_bad_answer_is_raised():
    assert Told().look_up(BAD) is BAD


# Callers who stop waiting


def test_a_caller_times_out_alone():
    told = Told()
    first, second = told.get(deadline=2), told.get(deadline=3.5)
    request = told.start()
    told.run_for(2)
    assert [told.policy.seconds_to_wait(each, told.now) for each in (first, second)] == [0, 1.5]
    for _ in range(2):  # The second time, it has its answer already.
        told.policy.time_out(first, None, told.now)
    error = told.answer_to(first)
    assert type(error) is jc.JudgeTimeoutError
    assert str(error) == f"judge {AGENT} was not loaded within total_timeout"
    assert (told.status().error, told.answer_to(second)) == (error, None)
    told.finish(request, loaded())
    assert told.answer_to(second) == entry_of(1)


def test_a_timeout_names_its_cause_if_that_is_known():
    told = Told()
    waiter = told.get(deadline=0)
    told.policy.time_out(waiter, None, told.now, "the disk hangs")
    assert str(told.answer_to(waiter)).endswith("within total_timeout: the disk hangs")


def test_a_caller_who_times_out_gets_the_fallback_unless_the_entry_has_expired():
    for told, is_served in (Told(), True), (holding(at=99, max_stale=50), False):
        waiter, other = told.get(deadline=0), told.get()
        told.policy.time_out(waiter, saved(), told.now)
        assert (told.answer_to(waiter) == SAVED) == is_served
        assert (told.answer_to(other) is not None) == is_served


def test_the_lookup_of_a_caller_who_leaves_goes_on_in_the_background():
    told = Told()
    waiter = told.get(runner=OTHER)
    assert told.start() is None
    for _ in range(2):
        told.policy.leave(waiter)
    request = told.start()
    assert request.is_background
    told.finish(request, loaded())
    assert (told.answer_to(waiter), told.get()) == (None, entry_of(1))


# Watching


@pytest.mark.parametrize(("ttl", "interval"), [(10, 8), (0, 0.25)])
def test_a_watched_judge_is_refreshed_before_it_turns_stale(ttl, interval):
    told = Told(ttl=ttl)
    told.now = 4
    told.look_up(loaded(), watch=True)
    told.now += interval - 0.125
    assert told.policy.seconds_until_tick(told.now) == 0.125
    assert told.start() is None
    told.now += 0.125
    assert told.policy.seconds_until_tick(told.now + 1) == 0
    assert told.start()


def test_watching_a_loaded_judge_schedules_it_and_keeps_it():
    told = holding(at=1, max_entries=1)
    assert told.policy.seconds_until_tick(told.now) is None
    told.get(watch=True)
    assert told.policy.seconds_until_tick(told.now) == 1
    told.look_up(loaded(), "b")
    told.now = 8
    assert (told.start().slot.key, told.names()) == (key_of("a"), {"a", "b"})
    assert told.policy.seconds_until_tick(told.now) == 0.1


def test_a_watched_judge_that_fails_is_tried_again_after_the_pause():
    told = holding(at=8)
    told.get(watch=True)
    told.finish(told.start(), DOWN)
    told.now = 8.9
    assert told.start() is None
    told.now = 9
    assert told.start()


# Eviction


def test_the_least_recently_used_entry_goes_and_failures_evict_none():
    told = Told(max_entries=2)
    for name in "ab":
        told.look_up(loaded(), name)
    for name in "xy":
        told.look_up(http_error(429, retry_after=9), name)
    for name in "ax":
        told.get(name)
    told.look_up(loaded(), "c")
    told.look_up(DOWN, "z")
    assert told.names() == {"a", "c", "x", "z"}


def test_a_judge_that_is_waited_for_stays_until_its_caller_leaves():
    told = Told(max_entries=1)
    told.look_up(DOWN)
    waiter = told.get(runner=OTHER)
    told.look_up(DOWN, "b")
    assert told.names() == {"a", "b"}
    told.policy.leave(waiter)
    assert told.names() == {"a"}


def test_an_evicted_judge_loses_its_queued_lookup_and_its_result():
    told = holding(max_entries=1)
    told.get()
    told.look_up(loaded(), "b")
    assert told.start() is None

    told.now += TTL
    told.get("b")
    late = told.start()
    told.look_up(loaded(), "c")
    told.finish(late, loaded(2))
    assert (told.names(), list(told.policy.changes)) == ({"c"}, [])


# The end


def test_closing_answers_everyone_and_stops_all_work():
    told = holding()
    told.look_up(loaded(2), watch=True)
    waiter = told.get("b")
    request = told.start()
    told.get("c")
    told.policy.close()
    for error in told.answer_to(waiter), told.get():
        assert (type(error), str(error)) == (jc.JudgeError, "the cache has been closed")
    assert (told.abandoned(), list(told.policy.changes)) == ([request], [])
    assert told.policy.fresh_entry(key_of("a"), told.now) is None
    told.policy.freezes.lose(request, told.now)
    told.finish(request, loaded())
    assert told.status("b").served is None
    assert (told.policy.seconds_until_tick(math.inf), told.start()) == (None, None)


def test_a_forked_child_keeps_only_the_entries():
    told = holding(at=8, max_entries=1)
    told.get(watch=True)
    told.start()
    parents = [told.get(name) for name in "bc"]
    told.policy.time_out(told.get("b", deadline=0), None, told.now)
    told.policy.after_fork(told.now)
    assert told.policy.take_outbox().answers == []
    assert told.names() == {"a", "c"}
    assert told.start().slot.key == key_of("a")
    assert told.start() is None
    assert told.look_up(loaded(), "c") == entry_of(1)
    assert told.answer_to(parents[1]) is None
