"""Delaying the render jobs, so that `keep_audio: false` bounds the audio on disk.

A turn is the batches that write some temporary files, with the batches that read them. On N cores,
N turns are under way at once: the writers of turn i wait for the readers of turn i - N.
"""

from dataclasses import dataclass, field

from spoofbench.engine.packing import Jobs, needs


@dataclass(eq=False)
class Turn:
    """Each batch is given by its position."""

    writers: set[int] = field(default_factory=set)
    readers: set[int] = field(default_factory=set)


def turns_of(batches: list[Jobs]) -> list[Turn]:
    """The turns that can wait. One that another turn needs, such as training data, is left out."""
    turns, before = _connected(batches), needs(batches)
    pending = [
        needed
        for turn in turns
        for reader in turn.readers
        for needed in before[reader] - turn.writers - turn.readers
    ]
    needed_by_others = set()
    while pending:
        if (at := pending.pop()) not in needed_by_others:
            needed_by_others.add(at)
            pending += before[at]
    return [turn for turn in turns if needed_by_others.isdisjoint(turn.writers)]


def _connected(batches: list[Jobs]) -> list[Turn]:
    writer = {file: at for at, jobs in enumerate(batches) for job in jobs for file in job.temporary}
    turn_of: dict[int, Turn] = {}
    for at, jobs in enumerate(batches):
        if sources := {writer.get(file, at) for job in jobs for file in job.reads} - {at}:
            turn = Turn(sources, {at})
            for other in {turn_of[each] for each in (at, *sources) if each in turn_of}:
                turn.writers |= other.writers
                turn.readers |= other.readers
            turn_of |= dict.fromkeys(turn.writers | turn.readers, turn)
    return sorted(set(turn_of.values()), key=lambda turn: min(turn.readers))
