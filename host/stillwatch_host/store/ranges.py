"""Sets of record numbers, kept as runs."""

from collections.abc import Iterable, Sequence

Ranges = tuple[tuple[int, int], ...]
"""The first and last number of each run, in order, with a gap between any two."""


def union(*sets: Iterable[Sequence[int]]) -> Ranges:
    """Takes runs in any order. One that ends before it begins is empty."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted((first, last) for runs in sets for first, last in runs if first <= last):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((first, last))
    return tuple(merged)


def difference(ranges: Ranges, removed: Ranges) -> Ranges:
    kept, index = [], 0
    for first, last in ranges:
        while index < len(removed) and removed[index][0] <= last:
            cut_first, cut_last = removed[index]
            if cut_first > first:
                kept.append((first, cut_first - 1))
            first = max(first, cut_last + 1)
            if cut_last > last:  # it reaches into the next run
                break
            index += 1
        if first <= last:
            kept.append((first, last))
    return tuple(kept)


def intersection(ranges: Ranges, others: Ranges) -> Ranges:
    return difference(ranges, difference(ranges, others))


def contains(ranges: Ranges, number: int) -> bool:
    return any(first <= number <= last for first, last in reversed(ranges))


def count(ranges: Iterable[Sequence[int]]) -> int:
    return sum(last - first + 1 for first, last in ranges)
