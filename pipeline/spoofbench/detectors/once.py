"""Scoring each clip once: a detector is handed only the clips that have no kept score."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Model
from spoofbench.detectors.score_shard import by_clip
from spoofbench.detectors.scorer import Scorer, ScoringJob
from spoofbench.detectors.shard import Shard
from spoofbench.store.kept_scores import KEY, KeptScores, claim

SECONDS_BETWEEN_SAVES = 120


@contextmanager
def saving(save: Callable[[], None]) -> Iterator[None]:
    """Call `save` now and then while the block runs, and once more if it fails."""
    ended = threading.Event()

    def try_to_save() -> None:
        # A partial output may be unreadable. That must not hide the block's own error.
        with suppress(SpoofbenchError, OSError):
            save()

    def save_now_and_then() -> None:
        while not ended.wait(SECONDS_BETWEEN_SAVES):
            try_to_save()

    with ExitStack() as on_failure:
        on_failure.callback(try_to_save)
        (saver := threading.Thread(target=save_now_and_then)).start()
        try:
            yield
        finally:
            ended.set()
            saver.join()
        on_failure.pop_all()


@dataclass
class ScoreKeeper:
    detector: Scorer
    stores: Mapping[Model, KeptScores]
    added: bool = False

    def keys(self, shard: Shard) -> Mapping[str, str]:
        """Each clip's key in the kept scores. It covers the id if the detector can see that."""
        if not self.detector.sees_ids:
            return shard.digests
        return {name: seeds.digest(name, digest) for name, digest in shard.digests.items()}

    def add(self, name: str, model: Model, shard: Shard, scores: pa.Table) -> None:
        keys = self.keys(shard)
        scored = [keys[clip] for clip in scores["id"].to_pylist()]
        self.stores[model].add(name, scored, scores.drop_columns("id"))
        self.added |= bool(scored)

    def lacking(self, keys: set[str]) -> dict[Model, set[str]]:
        """The keys that have no kept score, by model. A model that has them all is left out."""
        found = {model: store.find(keys)[KEY].to_pylist() for model, store in self.stores.items()}
        return {model: left for model in found if (left := keys.difference(found[model]))}

    def score_the_rest(self, shards: Sequence[Shard], job: ScoringJob) -> None:
        waiting = {key for shard in shards for key in self.keys(shard).values()}
        while waiting:
            # Claim the keys before the lookup, so that no other job can score them in between.
            with claim(self.detector.claim_name, list(waiting)) as own:
                if lacking := self.lacking(own):
                    parts = list(self._parts(shards, set().union(*lacking.values())))
                    self._score(parts, replace(job, models=list(lacking)))
            waiting -= own

    def _parts(self, shards: Sequence[Shard], keys: set[str]) -> Iterator[Shard]:
        """The shards, reduced to the first clip that has each of the keys."""
        for shard in shards:
            first = {key: name for name, key in reversed([*self.keys(shard).items()])}
            chosen = {name for key, name in first.items() if key in keys}
            keys = keys - first.keys()
            if chosen:
                yield replace(
                    shard, digests={n: d for n, d in shard.digests.items() if n in chosen}
                )

    def _score(self, shards: Sequence[Shard], job: ScoringJob) -> None:
        names = {shard.audio: secrets.token_hex(8) for shard in shards}

        def keep(model: Model, shard: Shard, scores: pa.Table) -> None:
            self.add(names[shard.audio], model, shard, scores)

        scored = self.detector.score(shards, replace(job, keep=keep))
        for shard, tables in zip(shards, scored, strict=True):
            for model, scores in zip(job.models, tables, strict=True):
                keep(model, shard, scores)

    def read(self, shards: Sequence[Shard]) -> Iterator[list[pa.Table]]:
        """The same tables as `Scorer.score` gives, read from the kept scores."""
        wanted = {key for shard in shards for key in self.keys(shard).values()}
        found = [store.find(wanted) for store in self.stores.values()]
        for shard in shards:
            yield [by_clip(table, KEY, self.keys(shard)) for table in found]
