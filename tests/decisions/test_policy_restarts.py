"""Saved copies, remembered refusals, `refresh`, health, and a `validate` that uses the cache."""

import math

import pytest
from told_policy import DOWN, TTL, Told, entry_of, holding, http_error, key_of, loaded, saved

import judge_client as jc
from judge_client._cache.slots import Waiter

GONE = http_error(404)
SAVED = entry_of(0, stale=True)
STALE = entry_of(1, stale=True)

bad_keys = pytest.mark.parametrize("bad_key", [http_error(401), http_error(403)], ids=str)


def seconds_until_a_lookup(told):
    began = told.now
    for _ in range(40):
        if request := told.start():
            return request, told.now - began
        told.now += 0.25
    raise AssertionError("no lookup came")


# Saved copies


def test_a_backup_is_stale_however_young_and_expires_by_its_own_age():
    told = Told(max_stale=50)
    assert told.look_up(DOWN, stand_in=saved(fetched_at=-2)) == SAVED
    status = told.status()
    assert (status.source, status.age, status.healthy) == ("backup", 2, False)
    assert told.policy.fresh_entry(key_of("a"), told.now) is None
    told.now = 48
    assert told.get() == SAVED
    told.now = 48.01
    assert isinstance(told.get(), Waiter)


def test_saved_copies_evict_no_entry_of_the_servers():
    told = holding(at=1, max_entries=1)
    told.look_up(DOWN, "b", stand_in=saved(fetched_at=0))
    assert told.names() == {"a", "b"}


def test_a_caller_gets_a_saved_copy_only_at_its_deadline_and_the_lookup_goes_on():
    told = Told()
    told.now = 1
    waiter = told.get(deadline=90)
    request = told.start()
    assert told.policy.seconds_to_wait(waiter, told.now) == 89
    told.run_for(88.5)
    told.policy.time_out(waiter, saved(), told.now)
    assert (told.answer_to(waiter), told.status().source) == (None, None)
    told.run_for(0.5)
    told.policy.time_out(waiter, saved(), told.now)
    assert told.answer_to(waiter) == SAVED
    assert str(told.status().error).endswith("not loaded within total_timeout")
    told.finish(request, loaded())
    assert told.get() == entry_of(1)


def test_with_no_saved_copy_a_caller_waits_until_its_deadline():
    told = Told()
    waiter = told.get(deadline=90)
    told.run_for(4)
    told.policy.time_out(waiter, None, told.now)
    assert (told.answer_to(waiter), told.status().error) == (None, None)
    assert told.policy.seconds_to_wait(waiter, told.now) == 86


@pytest.mark.parametrize(
    ("copy", "text"),
    [
        (saved(), "the fallback (version 1.0, age unknown)"),
        (saved(fetched_at=2), "the backup (version 1.0, 40 s old)"),
    ],
)
def test_the_log_says_which_copy_is_served(copy, text):
    told = Told()
    told.now = 42
    told.look_up(DOWN, stand_in=copy)
    assert told.warnings() == [f"is stale, and is served from {text}: down"]


@pytest.mark.parametrize("has_entry", [True, False])
def test_eviction_does_not_forget_a_refusal(has_entry):
    told = holding(max_entries=1) if has_entry else Told(max_entries=1)
    told.look_up(GONE, stand_in=None if has_entry else saved())
    told.look_up(DOWN, "b")
    assert told.names() == {"b"}
    assert told.look_up(DOWN, stand_in=saved()) is DOWN

    told.look_up(loaded())
    told.look_up(loaded(), "c")
    assert told.look_up(DOWN, stand_in=saved()) == SAVED


def test_a_refusal_that_comes_after_its_eviction_counts_too():
    told = holding(max_entries=1)
    told.get()
    late = told.start()
    told.look_up(loaded(), "b")
    told.finish(late, GONE)
    assert told.look_up(DOWN, stand_in=saved()) is DOWN


def test_only_a_final_refusal_of_something_servable_is_remembered():
    told = Told()
    told.look_up(GONE, "made up")
    told.look_up(DOWN, stand_in=saved())
    assert told.policy._refused == set()

    told = holding(refusal_grace=5)
    told.look_up(GONE)
    (slot,) = told.policy._slots
    assert told.policy._refused == set()
    assert not told.policy.is_final_refusal(slot, GONE, TTL + 4.9)
    assert told.policy.is_final_refusal(slot, GONE, TTL + 5)


# A refused API key


@bad_keys
@pytest.mark.parametrize("grace", [0, 5])
def test_a_refused_key_leaves_the_servers_entry_until_max_stale(bad_key, grace):
    told = holding(at=1, max_stale=50, refusal_grace=grace)
    assert told.look_up(bad_key, refresh=True) == told.get() == STALE
    assert told.warnings() == [f"is stale, as it could not be refreshed: {bad_key}"]
    told.now = 50
    told.look_up(bad_key)
    status = told.status()
    assert (status.served, status.healthy, status.error) == ((1, 1), False, bad_key)
    told.now = 50.01
    assert told.look_up(bad_key, stand_in=saved()) is bad_key


@bad_keys
def test_with_any_grace_a_refused_key_brings_in_the_backup_until_max_stale(bad_key):
    told = Told(refusal_grace=0.5, max_stale=50)
    assert told.look_up(bad_key, stand_in=saved(fetched_at=0)) == SAVED
    told.now = 50
    assert told.look_up(bad_key, refresh=True) == SAVED
    told.now = 51
    assert told.look_up(bad_key) is bad_key


@pytest.mark.parametrize(
    ("grace", "copy", "is_wanted"),
    [(0, None, False), (5, None, True), (5, saved(), True), (5, saved(fetched_at=0), False)],
)
def test_a_refused_key_has_the_backup_read_only_if_it_would_be_served(grace, copy, is_wanted):
    told = Told(refusal_grace=grace)
    told.look_up(DOWN, stand_in=copy)
    (slot,) = told.policy._slots
    assert told.policy.needs_stand_in(slot, told.now, http_error(401)) == is_wanted


@bad_keys
@pytest.mark.parametrize(("grace", "copy"), [(0, saved()), (math.inf, saved()), (0, saved(0))])
def test_a_refused_key_brings_in_no_other_copy_and_bars_none(bad_key, grace, copy):
    told = Told(refusal_grace=grace)
    assert told.look_up(bad_key, stand_in=copy) is bad_key
    assert told.warnings() == []
    assert told.look_up(DOWN, stand_in=saved()) == SAVED


@bad_keys
def test_a_refused_key_drops_a_saved_copy_which_on_change_still_compares_with(bad_key):
    told = Told()
    told.look_up(DOWN, stand_in=saved(fetched_at=0))
    told.warnings()
    told.now = 1
    assert told.look_up(bad_key, refresh=True) is bad_key
    assert told.warnings() == [f"loses its saved copy, as the API key was refused: {bad_key}"]
    assert (told.status().source, told.status().served) == (None, None)
    told.now = 2
    assert told.look_up(loaded()) == entry_of(1)
    assert [change[:2] for change in told.policy.changes] == [(SAVED, entry_of(1))]


@bad_keys
def test_a_refused_key_neither_begins_the_grace_nor_ends_a_refusal(bad_key):
    told = holding(refusal_grace=5)
    for error, is_served in (bad_key, True), (GONE, True), (GONE, False), (bad_key, False):
        told.now += 100
        told.look_up(error, refresh=True)
        assert bool(told.status().served) == is_served


def test_a_gateways_401_is_an_outage():
    assert Told().look_up(jc.StatusError(401), stand_in=saved()) == SAVED


# refresh


def test_refresh_waits_for_a_lookup_that_begins_after_it_and_callers_share_that():
    told = holding()
    told.get()
    earlier = told.start()
    waiters = [told.get(refresh=True, deadline=90) for _ in range(3)]
    assert told.policy.seconds_to_wait(waiters[0], told.now) == 80
    told.finish(earlier, loaded(2))
    assert (told.answer_to(waiters[0]), told.get()) == (None, entry_of(2))
    request, seconds = seconds_until_a_lookup(told)
    assert seconds == 1
    told.finish(request, loaded(3))
    assert [told.answer_to(each) for each in waiters] == [entry_of(3)] * 3
    assert told.policy.seconds_until_tick(told.now) is None


@pytest.mark.parametrize("leaves", [False, True])
@pytest.mark.parametrize(("at", "seconds"), [(0.25, 0.75), (1, 0)])
def test_refresh_looks_a_judge_up_at_most_once_a_second(at, seconds, leaves):
    told = holding(at=at)
    waiter = told.get(refresh=True)
    if leaves:
        told.policy.leave(waiter)
    assert seconds_until_a_lookup(told)[1] == seconds


def test_a_young_entry_is_stale_from_a_failed_lookup_until_a_good_one():
    told = holding(at=2)
    assert told.look_up(DOWN, refresh=True) == told.get() == STALE
    assert told.policy.fresh_entry(key_of("a"), told.now) is None
    told.now = 3
    told.look_up(loaded())
    assert told.get() == entry_of(1)


def test_a_refresh_that_retry_after_holds_back_gives_a_young_entry_as_stale():
    told = holding(at=2)
    told.look_up(http_error(429, retry_after=5), refresh=True)
    assert (told.get(refresh=True), told.policy.has_queued) == (STALE, False)


def test_refresh_answers_as_get_would():
    told = holding(at=2)
    assert told.look_up(GONE, refresh=True) is GONE
    assert told.policy.fresh_entry(key_of("a"), told.now) is None
    told = holding(at=2)
    waiter = told.get(refresh=True, deadline=2)
    told.policy.time_out(waiter, None, told.now)
    assert told.answer_to(waiter) == STALE


@pytest.mark.parametrize("calls_first", [False, True])
@pytest.mark.parametrize("retry_after", [1, 1.25])
def test_refresh_obeys_retry_after_and_waits_out_only_a_short_one(calls_first, retry_after):
    told = holding()
    told.get()
    request = told.start()
    outcome = told.get(refresh=True) if calls_first else None
    told.run_for(0.5)
    told.finish(request, http_error(429, retry_after))
    outcome = outcome or told.get(refresh=True)
    answer = told.answer_to(outcome) if isinstance(outcome, Waiter) else outcome
    if retry_after == 1:
        assert (answer, seconds_until_a_lookup(told)[1]) == (None, 1)
    else:
        assert (answer, told.policy.has_queued) == (entry_of(1, stale=True), False)


def test_closing_answers_a_refresh():
    told = holding(at=1)
    waiter = told.get(refresh=True)
    told.policy.close()
    assert "closed" in str(told.answer_to(waiter))


# Health


def test_a_closed_cache_is_not_healthy():
    told = holding(at=1)
    told.policy.close()
    assert (told.status().healthy, str(told.status().error)) == (False, "the cache has been closed")


@pytest.mark.parametrize(("max_stale", "limit"), [(math.inf, TTL + 3), (TTL + 1, TTL + 1)])
def test_a_watched_judge_whose_refreshes_do_not_end_is_not_healthy(max_stale, limit):
    told = Told(max_stale=max_stale)
    told.now = 5
    told.look_up(loaded(), watch=True)
    told.now += limit
    assert told.status().healthy
    told.now += 0.01
    assert type(told.status().error) is jc.JudgeTimeoutError
    assert "overdue" in str(told.status().error)


def test_an_unwatched_judge_is_healthy_until_a_refresh_is_stuck():
    told = holding(at=1000)
    assert told.status().healthy
    told.get()
    told.start()
    told.run_for(60)
    assert told.status().healthy
    told.run_for(0.01)
    assert not told.status().healthy


# A validate that uses the cache


def test_a_lookup_that_validate_waits_for_needs_no_free_place():
    told = Told()
    for number in range(13):
        told.get(str(number))
    running = list(iter(told.start, None))
    assert len(running) == 12
    told.get("other", validating=running[0].slot)
    assert [request.slot.key for request in iter(told.start, None)] == [key_of("other")]


def test_a_validate_that_would_wait_for_itself_gets_an_error_or_the_old_entry():
    told = holding(at=1)
    slots = [told.get(name).slot for name in "xyz"]
    assert isinstance(told.get("y", validating=slots[0]), Waiter)
    assert isinstance(told.get("z", validating=slots[1]), Waiter)
    for name in "xyz":
        error = told.get(name, validating=slots[2])
        assert type(error) is jc.JudgeError
        assert "is waiting for that validate" in str(error)
    assert told.get(refresh=True, validating=told.policy._slots.use(key_of("a"))) == STALE
