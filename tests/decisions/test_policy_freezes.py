"""What the cache's policy does when a runner pauses, freezes or ends."""

import pytest
from told_policy import DOWN, MAIN, OTHER, TTL, Told, entry_of, holding, http_error, loaded, saved

import judge_client as jc
from judge_client._cache.slots import Waiter
from support import AGENT

STALE = entry_of(1, stale=True)
CUT_SHORT = "freezes or ending event loops cut its refreshes short"


def refreshing(runner=MAIN, **options):
    """A policy with a stale entry, and the background request that is refreshing it."""
    told = holding(**options)
    told.get(runner=runner)
    return told, told.start(runner)


def after_a_missed_refresh(**options):
    told, _ = refreshing(OTHER, **options)
    told.policy.freezes.retire(OTHER, told.now)
    return told


@pytest.mark.parametrize(("pause", "is_freeze"), [(1, False), (1.5, False), (1.51, True)])
def test_only_a_long_silence_makes_the_next_caller_wait(pause, is_freeze):
    told, _ = refreshing()
    told.now += pause
    assert isinstance(told.get(), Waiter) == is_freeze
    assert told.abandoned() == []


def test_a_freeze_with_no_work_in_hand_costs_nothing():
    told = holding(at=1000)
    assert told.get() == told.get() == STALE
    told.start()
    assert told.get() == STALE


def test_a_freeze_also_holds_up_a_refresh_that_is_only_queued():
    told = holding()
    told.get()
    told.now += 5
    assert isinstance(told.get(), Waiter)


def test_two_freezes_in_a_row_are_both_noticed():
    told, _ = refreshing()
    told.look_up(loaded(), "b")
    told.now += 50
    assert told.get("b") == STALE
    told.now += 50
    assert isinstance(told.get("b"), Waiter)


def test_a_frozen_callers_own_request_is_seen_through():
    told = Told()
    waiter = told.get()
    request = told.start()
    told.now += 50
    assert told.start() is None
    told.finish(request, loaded())
    assert told.answer_to(waiter) == told.get() == entry_of(1)


def test_an_answer_from_before_a_freeze_is_as_old_as_its_request():
    told, request = refreshing()
    told.now += 4
    told.finish(request, loaded(2))
    assert (told.get(), told.status().age) == (entry_of(2), 4)


def test_an_answer_that_a_freeze_has_made_stale_is_kept_but_not_relied_on():
    told, request = refreshing()
    told.now += TTL
    waiter = told.get()
    told.finish(request, loaded(2))
    assert (told.status().served.minor, told.answer_to(waiter)) == (2, None)
    told.finish(told.start(), loaded(3))
    assert told.answer_to(waiter) == entry_of(3)


def test_such_an_answer_counts_towards_max_entries():
    told = Told(max_entries=1)
    told.policy.leave(told.get())
    request = told.start()
    told.look_up(loaded(), "b")
    told.now += TTL
    told.finish(request, loaded())
    assert told.names() == {"a"}


def test_an_http_error_counts_whatever_the_pause():
    told, request = refreshing()
    told.now += 50
    told.finish(request, limited := http_error(429, retry_after=20))
    assert (told.get(), told.status().error, told.start()) == (STALE, limited, None)


def test_a_broken_connection_after_a_freeze_is_not_blamed_on_the_server_the_first_time():
    told, request = refreshing()
    told.now += 50
    told.finish(request, DOWN)
    assert (told.status().healthy, told.warnings(), told.start()) == (True, [], None)
    assert told.look_up(loaded(2)) == entry_of(2)


@pytest.mark.parametrize(("ttl", "is_healthy"), [(TTL, False), (1000, True)])
def test_from_the_second_lost_refresh_a_stale_judge_is_unhealthy(ttl, is_healthy):
    told = Told(ttl=ttl)
    told.look_up(loaded(), watch=True)
    told.now = 0.9 * ttl
    for _ in range(2):
        assert told.status().healthy
        request = told.start()
        told.now += 2
        told.finish(request, DOWN)
    assert told.status().healthy == is_healthy
    if not is_healthy:
        error = told.status().error
        assert (type(error), str(error)) == (jc.JudgeTimeoutError, CUT_SHORT)
        assert told.warnings() == [f"is stale, as {CUT_SHORT}"]


def test_a_good_answer_starts_the_count_of_lost_refreshes_again():
    told = after_a_missed_refresh()
    told.look_up(loaded())
    told.now += TTL
    assert told.get(runner=OTHER) == STALE
    told.policy.freezes.lose(told.start(OTHER), told.now)
    assert told.status().healthy


def test_lost_refreshes_do_not_hide_the_servers_own_error():
    told = holding()
    told.look_up(DOWN)
    told.now += 1
    told.get()
    for _ in range(2):
        told.policy.freezes.lose(told.start(), told.now)
        told.get()
    assert told.status().error is DOWN


# Catching up


def test_the_wait_for_a_missed_refresh_is_short_and_then_grows():
    told, waits = holding(), []
    for _ in range(5):
        told.get(runner=OTHER)
        told.policy.freezes.retire(OTHER, told.now)
        waiter = told.get()
        told.run_for(0.5)
        later = told.get()
        waits.append(0.5 + told.policy.seconds_to_wait(later, told.now))
        told.policy.time_out(waiter, None, told.now)
        assert told.answer_to(waiter) == told.answer_to(later) == told.get() == STALE
        told.now += 100
    assert waits == [2, 4, 8, 16, 16]
    error = f"judge {AGENT} was not loaded within the time that a caller waits"
    assert str(told.status().error) == error


def test_a_download_gets_the_longest_wait_within_total_timeout():
    told = after_a_missed_refresh()
    patient, hurried = told.get(), told.get(deadline=told.now + 5)
    told.policy.begin_download(told.start(), told.now)
    assert [told.policy.seconds_to_wait(each, told.now) for each in (patient, hurried)] == [16, 5]


def test_a_forked_child_waits_briefly_for_a_stale_entry_and_only_once():
    told = holding()
    told.policy.after_fork(told.now)
    waiter = told.get()
    assert told.policy.seconds_to_wait(waiter, told.now) == 2
    told.finish(told.start(), loaded(2))
    assert told.answer_to(waiter) == entry_of(2)
    told.now += TTL
    assert told.get() == entry_of(2, stale=True)


@pytest.mark.parametrize("hangs", [False, True])
def test_a_child_waits_for_no_second_judge_of_a_server_that_hangs(hangs):
    told = holding(at=0)
    told.look_up(loaded(), "b")
    told.now = TTL
    told.policy.after_fork(told.now)
    waiter, request = told.get(), told.start()
    if hangs:
        told.run_for(2)
        told.policy.time_out(waiter, None, told.now)
    else:
        told.finish(request, loaded())
    assert (told.get("b") == STALE) == hangs


def test_an_entry_that_has_expired_gives_way_to_a_later_backup():
    told = holding(at=50, max_stale=100)
    later = saved(fetched_at=40)._replace(sent_at=40)
    assert told.look_up(DOWN, stand_in=later) == STALE
    told.now = 120
    assert told.look_up(DOWN, stand_in=later._replace(sent_at=0)) is DOWN
    assert told.look_up(DOWN, stand_in=later) == entry_of(0, stale=True)


def test_a_child_does_not_wait_for_a_server_that_has_failed_its_parent():
    told = holding()
    told.look_up(DOWN)
    told.now = 1000
    told.policy.after_fork(told.now)
    assert told.get() == STALE


def test_a_child_that_began_with_a_fresh_entry_never_waits_for_it():
    told = holding(at=1)
    told.policy.after_fork(told.now)
    told.now = 1000
    assert told.get() == STALE


# Several loops


def test_an_ended_loop_gives_up_its_requests_and_no_others():
    told, request = refreshing(OTHER)
    told.get("b")
    own = told.start()
    told.policy.freezes.retire(OTHER, told.now)
    assert (told.abandoned(), told.start()) == ([request], None)
    told.finish(request, loaded(2))
    told.finish(own, loaded(3))
    assert [told.status(name).served.minor for name in "ab"] == [1, 3]


def test_a_loop_that_never_ran_loses_nothing_by_ending():
    told = holding()
    told.get()
    told.policy.freezes.retire(OTHER, told.now)
    assert told.get() == STALE


def test_another_loops_caller_gets_a_lookup_when_the_loop_ends():
    told = Told()
    told.get(runner=OTHER)
    told.start(OTHER)
    waiter = told.get()
    told.policy.freezes.retire(OTHER, told.now)
    told.finish(told.start(), loaded())
    assert told.answer_to(waiter) == entry_of(1)


def test_a_frozen_loops_request_is_abandoned_by_one_that_runs():
    told, request = refreshing(OTHER)
    told.get("b")
    told.start()
    told.run_for(2)
    assert told.abandoned() == [request]
    assert isinstance(told.get(), Waiter)


def test_a_frozen_loop_is_noticed_behind_one_that_runs():
    told, _ = refreshing()
    told.policy.leave(told.get("b", OTHER))
    request = told.start(OTHER)
    told.run_for(2)
    assert told.abandoned() == [request]


def test_the_requests_of_two_ended_loops_are_all_cancelled():
    told, first = refreshing()
    told.get("b", OTHER)
    second = told.start(OTHER)
    for runner in MAIN, OTHER:
        told.policy.freezes.retire(runner, told.now)
    assert told.abandoned() == [first, second]


def test_a_cache_that_was_never_used_survives_a_fork_and_the_end_of_a_loop():
    told = Told()
    told.policy.after_fork(told.now)
    told.policy.freezes.retire(MAIN, told.now)
    assert told.look_up(loaded()) == entry_of(1)


def test_a_queued_refresh_that_was_missed_is_left_to_the_next_caller():
    told, _ = refreshing(OTHER)
    told.policy.leave(told.get("b", OTHER))
    told.policy.freezes.retire(OTHER, told.now)
    assert told.start() is None


def test_a_caller_does_not_rely_on_a_loop_that_is_known_to_be_frozen():
    told = Told()
    told.get(runner=OTHER)
    frozen = told.start(OTHER)
    told.run_for(2)
    told.get()
    assert told.start().slot is frozen.slot


def test_an_answer_makes_a_queued_second_lookup_needless():
    told = Told()
    told.get(runner=OTHER)
    first = told.start(OTHER)
    told.get()
    told.now = 0.31
    told.policy.tick(MAIN, told.now)
    assert told.policy.has_queued
    told.finish(first, loaded())
    assert not told.policy.has_queued


def overtaken():
    """Two requests for one key: a silent loop's, and then that of a caller who would not wait."""
    told = Told()
    told.get("unrelated", OTHER)
    told.start(OTHER)
    told.get(runner=OTHER)
    first = told.start(OTHER)
    told.get()
    told.now = 0.3
    assert told.start() is None
    told.now = 0.31
    second = told.start()
    assert (first.slot, told.start()) == (second.slot, None)
    return told, first, second


def test_a_late_result_never_replaces_a_later_requests():
    told, first, second = overtaken()
    told.finish(second, loaded(2))
    told.finish(first, loaded(1))
    assert told.get() == entry_of(2)


def test_an_overtaken_request_still_counts_if_it_ends_first():
    told, first, second = overtaken()
    told.finish(first, loaded(1))
    assert (told.get(), told.status().age) == (entry_of(1), 0.31)
    told.finish(second, loaded(2))
    assert told.get() == entry_of(2)


def test_losing_an_overtaken_request_is_no_missed_refresh():
    told, first, second = overtaken()
    told.finish(second, loaded(2))
    told.finish(first, DOWN)
    told.now += TTL
    assert told.get() == entry_of(2, stale=True)


def test_a_caller_does_not_rely_on_its_own_interrupted_request():
    told, interrupted = refreshing()
    told.now += 5
    told.get()
    assert told.start().slot is interrupted.slot


def test_a_failure_never_shortens_the_pause_that_the_server_asked_for():
    told, first, second = overtaken()
    told.get(watch=True)
    told.finish(first, http_error(429, retry_after=50))
    told.finish(second, http_error(400, retry_after=5))
    told.now = 50
    assert told.start() is None
