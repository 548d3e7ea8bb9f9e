"""One split of a benchmark, with what the stages need to plan its audio."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.registry import SPEECH, VOCODERS
from spoofbench.base.schema import CLEAN
from spoofbench.base.settings import Settings
from spoofbench.clips.rendering import Renderer
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition, locked_chain
from spoofbench.corpora.corpus import BankCorpus, Corpus, OwnFiles
from spoofbench.corpora.locations import forget_decoded, stated_seconds
from spoofbench.corpora.parquet.corpus import Parquet
from spoofbench.degrade.excerpt import Excerpt
from spoofbench.jobs.scan import SplitScan
from spoofbench.jobs.stage import Hashes
from spoofbench.shell.watched import hashes_for
from spoofbench.store import layout
from spoofbench.store.lock_format import without_private_text

# Steps hold several float copies of a clip, padded to a power of two for an FFT.
RENDER_MB, RENDER_BYTES_PER_SAMPLE = 1000, 80
SELECTING_KEYS = ("split_by_speaker", "split_by", "limit")


def resolved(value: Any) -> Any:
    """Settings as JSON, with every default and without the places where data is kept."""
    if isinstance(value, dict):
        return {key: resolved(each) for key, each in value.items()}
    if isinstance(value, Corpus):
        checksums = value.checksums()
        return {**value.identity(), **({"checksums": checksums} if checksums else {})}
    return value.as_json() if isinstance(value, Settings) else value


@dataclass
class Split:
    benchmark: Benchmark
    name: str
    scan: SplitScan
    seed: int

    @property
    def place(self) -> tuple[str, str]:
        return self.benchmark.name, self.name

    @property
    def corpus(self) -> Corpus:
        return self.benchmark.corpus_of(self.name)

    @property
    def conditions(self) -> list[Condition]:
        return self.benchmark.conditions_of(self.name)

    @property
    def rows(self) -> int:
        """About the most rows that its index or one of its manifests has."""
        hybrids = self.benchmark.hybrids
        return round(self.scan.clips * (1 + hybrids.per_clip if hybrids else 1))

    @property
    def stored_clips(self) -> int:
        """The clips per condition. Hybrids and their controls replace the corpus's clips."""
        hybrids = self.benchmark.hybrids
        per_clip = len(hybrids.controls) / 3 + hybrids.per_clip if hybrids else 1
        return round(self.scan.clips * per_clip)

    @property
    def sources(self) -> list[Path]:
        return [layout.sources(*self.place, shard) for shard in self.scan.shards]

    @property
    def stores(self) -> list[Path]:
        """What is rendered: the sources, or the hybrids that are spliced from them."""
        if not self.benchmark.hybrids:
            return self.sources
        return [layout.hybrids(*self.place, shard) for shard in self.scan.shards]

    @property
    def listing(self) -> list[Path]:
        return [layout.index(self.benchmark.name), layout.exclusions(self.benchmark.name)]

    @property
    def unscanned_index(self) -> list[Path]:
        """The index, or nothing for a user's corpus, whose labels have a fingerprint per split."""
        return [] if self.scan.audio else self.listing[:1]

    @cached_property
    def recording_seconds(self) -> float:
        """The mean length of a sample of a user's own clips. A published corpus states its own."""
        lengths = []
        for location in self.scan.sample_locations:
            # Reading a stretch may mean decoding hours of audio.
            if seconds := stated_seconds(location):
                lengths.append(seconds)
                continue
            with suppress(UnreadableAudio):
                recording = self.corpus.load(location, MAX_CLIP_SECONDS)
                lengths.append(len(recording.samples) / recording.sample_rate)
        forget_decoded()
        return sum(lengths) / len(lengths) if lengths else self.corpus.typical_seconds

    @property
    def excerpt_seconds(self) -> float | None:
        """The length that `prepare` cuts every recording to, if it does."""
        steps = self.benchmark.preparation
        return min((step.seconds for step in steps if isinstance(step, Excerpt)), default=None)

    @cached_property
    def _fixed_seconds(self) -> float | None:
        clip = self.benchmark.clip
        return clip.seconds if clip else self.excerpt_seconds

    @property
    def clip_seconds(self) -> float:
        """The mean length of the clips that a detector gets."""
        if self.benchmark.hybrids and not self.benchmark.clip:
            return sum(self.benchmark.hybrids.seconds) / 2
        return self._fixed_seconds or self.recording_seconds

    def audio_seconds(self, clips: float) -> float:
        """The rough total length of this many clips, found without reading a file."""
        return min(clips, self.scan.clips) * (self._fixed_seconds or self.corpus.typical_seconds)

    @property
    def shard_seconds(self) -> float:
        return self.audio_seconds(self.scan.clips / len(self.scan.shards))

    @property
    def memory(self) -> dict[str, int]:
        """The memory request of a job that holds the split's longest clip."""
        longest = (self._fixed_seconds or MAX_CLIP_SECONDS) * self.benchmark.sample_rate
        return {"mem_mb": RENDER_MB + int(longest * RENDER_BYTES_PER_SAMPLE / 1e6)}

    @cached_property
    def renderers(self) -> dict[str, Renderer]:
        """The renderer of each condition, by its name."""
        benchmark = self.benchmark
        return {
            condition.name: Renderer(
                benchmark=benchmark.name,
                split=self.name,
                # `splits` and `grade` are left out, since they do not change the samples.
                condition=Condition(name=condition.name, chain=condition.chain),
                seed=self.seed,
                sample_rate=benchmark.sample_rate,
                clip=benchmark.clip,
                spliced=benchmark.hybrids is not None,
                libraries=condition.libraries(),
                files=_merged(*(hashes_for(step, step.run) for step in condition.commands)),
            )
            for condition in self.conditions
        }

    def banks_of(self, condition: Condition) -> dict[str, BankCorpus]:
        return {name: self.benchmark.banks[name] for name in sorted(condition.needs - {"talkers"})}

    def drawn_from(self, condition: Condition) -> list[Path]:
        """The files that the condition's steps draw noise, rooms or talkers from."""
        banks = (layout.bank(self.benchmark.name, name) for name in self.banks_of(condition))
        talkers = [layout.donors(*self.place, "babble")] if "talkers" in condition.needs else []
        return [*layout.with_samples(*banks), *talkers]

    def files_for_excerpts(self, condition: Condition) -> list[Path]:
        """The files that `quality.excerpts` reads."""
        files = [layout.manifest(*self.place, CLEAN), *layout.with_samples(*self.stores)]
        if not condition.commands:
            return [*files, *self.drawn_from(condition)]
        audio = (layout.audio(*self.place, condition.name, shard) for shard in self.scan.shards)
        return [*files, layout.manifest(*self.place, condition.name), *audio]

    @cached_property
    def source_settings(self) -> dict[str, Any]:
        """The settings that decide the recordings, without file locations or unused options."""
        benchmark = self.benchmark
        is_dealt = self.corpus is benchmark.corpus
        settings = {
            "corpus": self.corpus,
            "sample_rate": benchmark.sample_rate,
            "resampler": benchmark.resampler,
            "split_by_speaker": is_dealt and benchmark.split_by_speaker,
            "split_by": is_dealt and benchmark.split_by,
            "limit": benchmark.sample_of(self.name),
            "vocoders": {name: VOCODERS.load(name).version for name in benchmark.vocoders},
            "generators": {each.name: each.identity() for each in benchmark.generators},
        }
        return resolved({key: value for key, value in settings.items() if value})

    @property
    def decoding(self) -> dict[str, Any]:
        """The settings that decide a shard's recordings, besides its fingerprint and copies."""
        # The fingerprint already covers which of a user's files a shard holds.
        scanned = ("corpus", *SELECTING_KEYS) if self.scan.audio else ()
        left_out = ("generators", "vocoders", *scanned)
        decoding = {k: v for k, v in self.source_settings.items() if k not in left_out}
        if isinstance(self.corpus, OwnFiles):
            decoding["channel"] = self.corpus.channel
        if isinstance(self.corpus, Parquet):
            # The fingerprint names the file. These settings choose a clip's column and row in it.
            decoding |= {k: v for k, v in self.corpus.columns.items() if k in ("audio", "id")}
        if decoding.keys() & SELECTING_KEYS:
            decoding["seed"] = self.seed
        return decoding | SPEECH.providers([self.corpus.kind])

    @cached_property
    def _generator_files(self) -> Hashes:
        return _merged(*(hashes_for(each, each.command) for each in self.benchmark.generators))

    def locked_settings(self, condition: Condition) -> dict[str, Any]:
        """The settings of this condition, in the form that its lock entry has."""
        benchmark = self.benchmark
        optional = {
            "classes": benchmark.hybrids and benchmark.classes,
            "hybrids": benchmark.hybrids,
            "clip": benchmark.clip,
            "prepare": locked_chain(benchmark.preparation),
            "command_files": _merged(
                self._generator_files,
                self.renderers[condition.name].files,
                *(step.source_digests() for step in (*benchmark.preparation, *condition.chain)),
            ),
            **self.banks_of(condition),
        }
        given = resolved({key: block for key, block in optional.items() if block})
        chain = locked_chain(condition.chain)
        settings = {"seed": self.seed, **self.source_settings, **given, "chain": chain}
        return without_private_text(settings)


def _merged(*hashes: Hashes) -> Hashes:
    return {name: digest for each in hashes for name, digest in each.items()}
