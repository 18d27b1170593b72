"""How many lookups run at once, and in what order."""

from told_policy import OTHER, TTL, Told, key_of, loaded

from judge_client._cache.lanes import Timetable


def start_all(told):
    return list(iter(told.start, None))


def test_six_places_are_kept_for_callers_who_wait():
    told = Told()
    for number in range(8):
        told.look_up(loaded(), f"stale {number}")
    told.now = TTL
    for number in range(8):
        told.get(f"stale {number}")
    background = start_all(told)
    assert [request.slot.key[1] for request in background] == [f"stale {n}" for n in range(6)]

    for number in range(8):
        told.get(f"new {number}")
    assert [request.slot.key[1] for request in start_all(told)] == [f"new {n}" for n in range(6)]
    told.finish(background[0], loaded())
    assert [request.slot.key[1] for request in start_all(told)] == ["new 6"]


def test_callers_share_a_lookup():
    told = Told()
    waiters = [told.get(), told.get()]
    request = told.start()
    waiters.append(told.get())
    assert told.start() is None
    told.finish(request, loaded())
    assert len({id(told.answer_to(waiter)) for waiter in waiters}) == 1
    assert told.policy.seconds_until_tick(told.now) is None


def test_a_queued_refresh_becomes_the_job_of_the_loop_that_waits_for_it():
    told = Told()
    told.policy.leave(told.get())
    told.get(runner=OTHER)
    assert told.start() is None
    assert told.start(OTHER).slot.key == key_of("a")


def test_a_lookup_that_its_caller_has_left_is_queued_only_once():
    told = Told()
    told.policy.leave(told.get())
    lanes = told.policy._lanes
    assert (len(lanes.urgent), len(lanes.background)) == (0, 1)


def test_a_new_time_replaces_the_old_one():
    timetable = Timetable(ttl=10)
    first, second = object(), object()
    for slot, due_at in (first, 1), (second, 2), (first, 2):
        timetable.set(slot, due_at)
    assert timetable.pop_due(1.9) == []
    assert timetable.pop_due(2) == [second, first]
    assert timetable.pop_due(99) == []
