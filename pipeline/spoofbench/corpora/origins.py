"""Whose copy of a corpus a config names, and what Speech DF Arena takes from that corpus."""

from spoofbench.base.registry import SPEECH
from spoofbench.corpora.corpus import ArenaSet, Corpus
from spoofbench.corpora.parquet.corpus import Parquet
from spoofbench.corpora.parquet.leaderboard import repacked


def original_kind(corpus: Corpus) -> str:
    """The corpus's kind or, for a known repacked copy, the kind that reads the original."""
    known = repacked(corpus.repo) if isinstance(corpus, Parquet) else None
    return (known and known.kind) or corpus.kind


def arena_set(corpus: Corpus) -> ArenaSet | None:
    kind = original_kind(corpus)
    return corpus.arena if kind == corpus.kind else SPEECH.load(kind).arena


def caveats(corpus: Corpus) -> list[str]:
    """Warnings that the audio may differ from the publisher's or the Arena's, at equal counts."""
    found = corpus.caveats()
    if (arena := arena_set(corpus)) and arena.converts_to_wav:
        found.append("Speech DF Arena scores its own conversions to WAV of some of these files.")
    return found
