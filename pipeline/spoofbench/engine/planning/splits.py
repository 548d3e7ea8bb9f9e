"""Jobs from decoded recordings to audio shards, features, manifests and the lock."""

from pathlib import Path
from typing import Any

from spoofbench.base.registry import FEATURES, VOCODERS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.scan import SplitScan
from spoofbench.engine.planning.sources import corpus_settings, source_settings
from spoofbench.store import layout


class SplitPlanner:
    def __init__(
        self, builder: Builder, benchmark: Benchmark, split: str, scan: SplitScan, seed: int
    ) -> None:
        self.builder, self.benchmark, self.split = builder, benchmark, split
        self.scan, self.seed = scan, seed
        self.name = benchmark.name
        self.key = {"benchmark": self.name, "split": split}
        self.sources = [layout.sources(self.name, split, shard) for shard in scan.shards]
        store = layout.hybrids if benchmark.hybrids else layout.sources
        self.stores = {shard: store(self.name, split, shard) for shard in scan.shards}
        self.listed = [layout.index(self.name), layout.exclusions(self.name)]

    def plan(self) -> list[Path]:
        """Returns the manifests."""
        if self.benchmark.hybrids:
            self._plan_hybrids()
        manifests = []
        for condition in self.benchmark.conditions_of(self.split):
            self._plan_audio(condition)
            self._plan_features(condition)
            manifests.append(self._plan_manifest(condition))
        return manifests

    def _plan_hybrids(self) -> None:
        settings = {
            "hybrids": self.benchmark.hybrids,
            "sample_rate": self.benchmark.sample_rate,
            "seed": self.seed,
        }
        for shard, table in self.stores.items():
            key = {**self.key, "shard": shard}
            self.builder.add(
                "splice",
                key,
                {**key, **settings, "shards": self.scan.shards},
                layout.with_samples(table),
                inputs=layout.with_samples(*self.sources),
                after=self.listed,
                depends_on=[settings, shard, self.benchmark.classes, self.scan.table],
            )

    def renderer(self, condition: Condition) -> dict[str, Any]:
        return {
            **self.key,
            "condition": {"name": condition.name, "chain": condition.as_json()["chain"]},
            "seed": self.seed,
            "sample_rate": self.benchmark.sample_rate,
            "clip": self.benchmark.clip and self.benchmark.clip.as_json(),
            "spliced": self.benchmark.hybrids is not None,
        }

    def resources_of(self, condition: Condition) -> list[Path]:
        banks = [layout.bank(self.name, bank) for bank in sorted(condition.needs - {"talkers"})]
        talkers = [*self.sources, *self.stores.values()] if "talkers" in condition.needs else []
        return layout.with_samples(*banks, *talkers)

    def _plan_audio(self, condition: Condition) -> None:
        renderer, resources = self.renderer(condition), self.resources_of(condition)
        speakers = self.scan.speakers if "talkers" in condition.needs else None
        for shard, store in self.stores.items():
            place = (self.name, self.split, condition.name, shard)
            if condition.chain and not self.builder.plan.keep_audio:
                self.builder.temporary.add(layout.audio(*place))
            self.builder.add(
                "render",
                {**self.key, "condition": condition.name, "shard": shard},
                {"renderer": renderer, "shard": shard},
                [layout.audio(*place), layout.records(*place)],
                inputs=dict.fromkeys([*layout.with_samples(store), *resources]),
                after=self.listed,
                depends_on=[renderer, speakers],
            )
            self.builder.want("splits", layout.audio(*place))

    def _plan_features(self, condition: Condition) -> None:
        for feature_set in self.benchmark.features:
            version = FEATURES.load(feature_set.preset).version
            settings = feature_set.as_json()
            for shard in self.scan.shards:
                key = {**self.key, "condition": condition.name, "shard": shard}
                audio = layout.audio(**key)
                output = layout.features(feature=feature_set.name, **key)
                if audio in self.builder.temporary:
                    self.builder.temporary.add(output)
                self.builder.add(
                    "features",
                    {**key, "feature": feature_set.name},
                    {**key, "feature_set": settings},
                    [output],
                    inputs=[audio],
                    depends_on=[settings, version],
                )
                self.builder.want("features", output)

    def _plan_manifest(self, condition: Condition) -> Path:
        benchmark = self.benchmark
        banks = {bank: benchmark.banks[bank] for bank in sorted(condition.needs - {"talkers"})}
        corpora = [benchmark.corpus_of(self.split), *banks.values()]
        vocoders = [VOCODERS.load(name) for name in benchmark.vocoders]
        optional = {
            "classes": benchmark.hybrids and benchmark.classes,
            "hybrids": benchmark.hybrids,
            "clip": benchmark.clip,
        }
        key = {**self.key, "condition": condition.name}
        settings = {
            **key,
            "shards": self.scan.shards,
            "settings": {
                "seed": self.seed,
                **source_settings(benchmark, self.split),
                **{name: block for name, block in optional.items() if block},
                **{str(name): corpus_settings(bank) for name, bank in banks.items()},
                "chain": condition.as_json()["chain"],
            },
            "sources": {
                name: sum_ for corpus in corpora for name, sum_ in corpus.checksums().items()
            },
            "portable": all(part.portable for part in (*corpora, *vocoders, *condition.chain)),
            "keeps_timing": all(step.keeps_timing for step in condition.chain),
        }
        self.builder.add(
            "manifest",
            key,
            settings,
            [layout.manifest(**key)],
            inputs=[layout.records(**key, shard=shard) for shard in self.scan.shards],
            after=self.listed,
            depends_on=[settings, benchmark.classes, self.scan.table],
        )
        return layout.manifest(**key)


def plan_lock(
    builder: Builder, benchmark: str, manifests: list[Path], plugins: dict[str, str]
) -> None:
    builder.add(
        "lock",
        {"benchmark": benchmark},
        {"benchmark": benchmark, "manifests": manifests, "plugins": plugins},
        [layout.lock_checked(benchmark)],
        inputs=[*manifests, layout.exclusions(benchmark)],
        watched=[layout.lock(benchmark)],
    )
    builder.want("splits", *manifests, layout.lock_checked(benchmark))
