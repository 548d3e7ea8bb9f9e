"""Parse a published corpus's keys and protocols, so that a fault shows before audio is fetched."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.corpus import Corpus, Source
from spoofbench.corpora.members import Members
from spoofbench.corpora.published import Published
from spoofbench.corpora.sources import Archive
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import resolved
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage


def protocol_archives(corpus: Corpus) -> list[Source]:
    return [each for each in corpus.sources() if isinstance(each, Archive) and each.protocols]


def protocols_receipt(corpus: Corpus) -> Path:
    """The receipt's path. It has a digest of the corpus's settings, which decide what is parsed."""
    members = list(map(str, corpus.member_tables(protocol_archives(corpus))))
    return layout.receipt(f"{corpus.kind}/protocols.{seeds.digest(resolved(corpus), members)[:8]}")


class Protocols(Stage):
    incidental = frozenset({"corpus"})
    resources = {"mem_mb": 4000, "runtime": 30}

    corpus: dict[str, Any]
    members: list[Path]
    receipt: Path

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for corpus in (each for benchmark in study.config.benchmarks for each in benchmark.corpora):
            if members := corpus.member_tables(protocol_archives(corpus)):
                receipt = protocols_receipt(corpus)
                stage = cls(corpus=corpus.as_json(), members=members, receipt=receipt)
                yield stage.job([corpus.kind, receipt.stem], [receipt], members)

    def run(self, threads: int = 1) -> None:
        corpus: Published = parse_corpus(self.corpus)
        corpus.check_protocols(Members(corpus.kind, self.members))
        storage.write_json(self.receipt, {})
