"""Replays a statement's trace on any number of cores. It is a simulation: it knows only CPU time and dependencies."""

from __future__ import annotations

import heapq
import json
from collections import Counter
from typing import NamedTuple


class Strand(NamedTuple):
    nanoseconds: int
    label: str
    after: list[int]


def parse_trace(line: str) -> list[Strand]:
    """A line of `osmia.trace.file`, with the strands numbered from 0."""
    return [Strand(time, label, [number - 1 for number in after]) for time, label, after in json.loads(line)]


def replay(strands: list[Strand], cores: int) -> int:
    """The nanoseconds until the last strand ends, if a free core always takes the ready one that was recorded first."""
    awaited = [len(strand.after) for strand in strands]
    followers: list[list[int]] = [[] for _ in strands]
    for number, strand in enumerate(strands):
        for earlier in strand.after:
            followers[earlier].append(number)

    ready = [number for number, count in enumerate(awaited) if count == 0]
    running: list[tuple[int, int]] = []
    now = 0
    while ready or running:
        while ready and len(running) < cores:
            number = heapq.heappop(ready)
            heapq.heappush(running, (now + strands[number].nanoseconds, number))
        now, ended = heapq.heappop(running)
        for follower in followers[ended]:
            awaited[follower] -= 1
            if awaited[follower] == 0:
                heapq.heappush(ready, follower)
    return now


def critical_path(strands: list[Strand]) -> Counter[str]:
    """The nanoseconds of the longest chain, by label."""
    ends: list[int] = []
    for strand in strands:
        ends.append(max((ends[earlier] for earlier in strand.after), default=0) + strand.nanoseconds)
    by_label: Counter[str] = Counter()
    chain = list(range(len(strands)))
    while chain:
        strand = strands[max(chain, key=ends.__getitem__)]
        by_label[strand.label] += strand.nanoseconds
        chain = strand.after
    return by_label
