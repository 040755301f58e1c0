"""How often the negotiator and the schedd look."""

from entrypoint.scheduling import pace


def test_a_pace_rises_at_once_and_falls_only_for_a_clear_difference():
    paced = pace.Pace("TEST", lambda: None, per_second=100, current=5)
    assert [paced.interval(size) for size in (0, 199, 250, 450, 500, 10**6)] == [1, 2, 5, 5, 6, 60]
