"""JSON that is almost right: one part of a good value is dropped, or replaced with any other."""

from hypothesis import strategies as st

EDGES = [None, True, 0, -1, 10**400, 1e308, float("nan"), "", " ", "x", "\0", "\ud800", "../a", "(", [], {}, [[]], [{}]]
DROPPED = object()
odd_values = st.sampled_from([DROPPED, *EDGES])


def places_in(value):
    """The keys that lead to each of its parts."""
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (key,)
        yield from ((key, *rest) for rest in places_in(part))


def replaced(value, place, other):
    key, *rest = place
    copy = value.copy()
    copy[key] = replaced(value[key], rest, other) if rest else other
    if copy[key] is DROPPED:
        del copy[key]
    return copy


def mutations_of(value):
    return st.builds(replaced, st.just(value), st.sampled_from(list(places_in(value))), odd_values)
