"""Make one generator's spoofs of one shard, into a PCM store that `ingest` takes them from."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spoofbench.audio.pcm import Pcm, quantise, to_float
from spoofbench.audio.recording import Recording, UnreadableAudio
from spoofbench.audio.resample import Resampler, resample
from spoofbench.base import lfs, seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.limits import MAX_CLIP_SECONDS
from spoofbench.base.progress import with_progress
from spoofbench.clips.fingerprints import check_unchanged, generator_fingerprint, note_content
from spoofbench.clips.ingestion import format_of, load_source
from spoofbench.clips.voice_language import VoiceLanguage
from spoofbench.config.corpora import SpeechCorpus
from spoofbench.config.generators import Generator
from spoofbench.corpora.locations import forget_decoded, in_decoding_order
from spoofbench.corpora.piper_voices import resource_of
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Hashes, OfShard
from spoofbench.jobs.study import Study
from spoofbench.shell import clip_command
from spoofbench.shell.watched import hash_of, hashes_for, stop_if_files_change
from spoofbench.stages.fetch_voice import check_downloaded
from spoofbench.store import layout, storage
from spoofbench.store.index import read_generated
from spoofbench.store.pcm_store import write_store
from spoofbench.vocoders import world

Row = Mapping[str, Any]
Made = tuple[dict[str, Any], Pcm]
PIPER = (
    "{python} -P -m spoofbench.vocoders.piper_speech "
    "{model} {manifest} {out} {threads} {speaker} {mem_mb}"
)
# A peak under -66 dBFS is dither at most.
SILENT_PEAK = 16


def _what_it_reads(generator: Generator) -> tuple[str | None, Hashes, list[Path]]:
    """The generator's Piper voice, the hashes of the user's files, and any download's receipt."""
    if not generator.piper:
        return None, hashes_for(generator, generator.command), []
    if not (model := generator.own_voice):
        resource = resource_of(generator.voice_name, generator.revision)
        downloaded = layout.RESOURCES / resource / f"{generator.voice_name}.onnx"
        return str(downloaded), {}, [layout.receipt(resource)]
    files = [str(model), f"{model}.json"]
    if missing := [file for file in files if not Path(file).is_file()]:
        raise SpoofbenchError(
            f"{generator.title}: there is no {missing[0]}. A Piper voice is an .onnx file with an "
            f".onnx.json beside it; a relative path starts from {Path.cwd()}."
        )
    return str(model), {file: hash_of(file) for file in files}, []


class Generate(OfShard):
    incidental = frozenset({"generator", "corpus", "skip"})

    generator: Generator
    corpus: SpeechCorpus
    sample_rate: int
    resampler: Resampler
    seed: int
    model: str | None
    """The file of a Piper voice."""
    files: Hashes
    skip: bool
    fingerprint: str | None

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            benchmark = split.benchmark
            voices: dict[str, str | None] = {}
            for generator in benchmark.generators:
                generator.check_installed()
                model, files, receipts = _what_it_reads(generator)
                if (other := voices.setdefault(generator.voice_name, model)) != model:
                    raise SpoofbenchError(
                        f"{generator.title}: the voices {other} and {model} have one name, and the "
                        "lock and the column 'voice' know a voice by its name. Rename one's files."
                    )
                for shard in split.scan.shards:
                    stage = cls(
                        benchmark=benchmark.name,
                        split=split.name,
                        shard=shard,
                        generator=generator,
                        corpus=split.corpus,
                        sample_rate=benchmark.sample_rate,
                        resampler=benchmark.resampler,
                        seed=split.seed,
                        model=model,
                        files=files,
                        skip=benchmark.on_error == "skip",
                        fingerprint=split.scan.generated.get((generator.name, shard)),
                        depends_on=[generator.identity(), split.decoding],
                    )
                    yield stage.job(
                        stage.spoofs_place,
                        layout.with_samples(layout.generated(*stage.spoofs_place)),
                        receipts,
                        [layout.index(benchmark.name), *split.corpus.member_tables()],
                        generator.resources.as_json(),
                        repeatable=False,
                    )

    @property
    def spoofs_place(self) -> tuple[str, str, str, str]:
        return self.benchmark, self.generator.name, self.split, self.shard

    def run(self, threads: int = 1) -> None:
        generator, generation = self.generator, Generation(self)
        generator.check_installed()
        output = layout.generated(*self.spoofs_place)
        rows, references = read_generated(*self.spoofs_place)
        voice_files = [self.model, f"{self.model}.json"] if self.model else []
        about = {
            "failures": generation.failures,
            "voice_files": {
                generator.voice_name + suffix: f"sha256:{hash_of(file)}"
                for suffix, file in zip((".onnx", ".onnx.json"), voice_files, strict=False)
            },
        }

        def recordings() -> Iterator[Made]:
            if generator.builtin:
                yield from with_progress(generation.converted(rows, references), len(rows), output)
            else:
                yield from generation.commanded(rows, threads)
            if generation.faults and not self.skip:
                raise self._failure(generation.faults)
            if self.fingerprint:
                found = generator_fingerprint(rows, references, note_content)
                check_unchanged(f"A clip of '{self.benchmark}'", self.fingerprint, found)

        write_store(output, recordings(), about)
        storage.remove_other_shardings(output)

    def _failure(self, faults: Mapping[str, str]) -> SpoofbenchError:
        named = examples((f"{clip_id} ({cause})" for clip_id, cause in faults.items()), 10)
        return SpoofbenchError(
            f"{self.generator.title} failed on {len(faults):,} clip(s): {named}. Mend the cause, "
            "or set 'on_error: skip' to leave them out on the record."
        )


class Generation:
    def __init__(self, settings: Generate) -> None:
        self.settings, self.generator = settings, settings.generator
        self.failures: dict[str, str] = {}
        """Why each spoof that is left out could not be made."""
        self.faults: dict[str, str] = {}
        """The failures that the generator caused, as opposed to an unreadable source clip."""

    def _load(self, row: Row) -> tuple[Pcm, dict[str, Any]]:
        settings, original = self.settings, {**row, "id": row["_original"]}
        return load_source(
            settings.corpus, original, settings.sample_rate, settings.resampler, MAX_CLIP_SECONDS
        )

    def _sources(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Pcm, dict[str, Any]]]:
        for row in self.settings.corpus.prefetch(in_decoding_order(rows)):
            try:
                yield row, *self._load(row)
            except UnreadableAudio as cause:
                self.failures[row["id"]] = str(cause)
        forget_decoded()

    def _blame(self, clip_id: str, cause: str) -> None:
        self.faults[clip_id] = cause
        self.failures[clip_id] = f"generator '{self.generator.name}': {cause}"

    def _voices(self, references: Iterable[Row]) -> dict[str, Any]:
        """Each reference's voice, or the error that it gave."""
        voices: dict[str, Any] = {}
        for row in self.settings.corpus.prefetch(in_decoding_order(references)):
            try:
                signal = to_float(self._load(row)[0])
                voices[row["id"]] = world.measure_voice(signal, self.settings.sample_rate)
            except (ValueError, UnreadableAudio) as cause:
                # Its traceback would keep the samples in memory.
                voices[row["id"]] = cause.with_traceback(None)
        return voices

    def converted(self, rows: Sequence[Row], references: Mapping[str, Row]) -> Iterator[Made]:
        rate, targets = self.settings.sample_rate, self._voices(references.values())
        for row, samples, described in self._sources(rows):
            signal, target = to_float(samples), targets[row["_reference"]]
            try:
                source = world.measure_voice(signal, rate)
            except ValueError as cause:
                self._blame(row["id"], f"its source {cause}")
                continue
            whose = f"its reference '{row['_reference']}'"
            if isinstance(target, UnreadableAudio):
                self.failures[row["id"]] = f"{whose} is unusable: {target}"
            elif isinstance(target, ValueError):
                self._blame(row["id"], f"{whose} {target}")
            else:
                made, gain = quantise(world.convert(signal, rate, source, target))
                yield {**described, "id": row["id"], "gain": gain * described["gain"]}, made

    def commanded(self, rows: Sequence[Row], threads: int) -> Iterator[Made]:
        settings, generator = self.settings, self.generator
        if settings.model:
            self._check_voice(rows, settings.model)
            if not any(each.isalnum() for row in rows for each in row["text"] or ""):
                # Piper would write nothing, which counts as a failure of the whole command.
                for spoof in rows:
                    self._blame(spoof["id"], "its 'text' holds no word")
                return
        handed = (
            clip_command.Row(row["id"], samples, settings.sample_rate, self._columns(row))
            for row, samples, _ in self._sources(rows)
        )
        job = "/".join(settings.spoofs_place)
        piper = {"python": sys.executable, "model": settings.model, "speaker": generator.speaker_id}
        piper["mem_mb"] = generator.resources.mem_mb
        with stop_if_files_change(generator, generator.command, settings.files):
            for row, made in clip_command.run_over_clips(
                generator,
                generator.command or PIPER,
                handed,
                job,
                layout.log(f"generators/{job}"),
                threads,
                values=piper if generator.piper else {},
                leave_out=self._blame if settings.skip else None,
            ):
                yield from self._stored(row.clip_id, made)

    def _check_voice(self, rows: Sequence[Row], model: str) -> None:
        if self.generator.downloads:
            check_downloaded(self.generator.voice_name, self.generator.revision)
        lfs.stop_if_pointer(Path(model))
        if self.generator.any_language:
            return
        voice = VoiceLanguage.of(model)
        causes = {
            row["id"]: cause
            for row in rows
            if (cause := voice.why_not(row.get("text") or "", row.get("language") or ""))
        }
        if causes:
            first, cause = next(iter(causes.items()))
            raise SpoofbenchError(
                f"{self.generator.title} cannot speak {len(causes):,} clip(s), such as '{first}': "
                f"{cause}. Choose a voice of that language, or keep only its clips, as in 'where: "
                f"{{language: {voice.code}}}' on the corpus. To have it read them all the same, "
                "set 'any_language: true' on the generator."
            )

    def _columns(self, row: Row) -> dict[str, object]:
        seed = int(seeds.generator(self.settings.seed, row["id"], "generator").integers(2**31))
        return {"speaker": row["speaker"], "text": row.get("text") or "", "seed": seed}

    def _stored(self, clip_id: str, made: Recording) -> Iterator[Made]:
        rate, resampler = self.settings.sample_rate, self.settings.resampler
        samples, gain = quantise(resample(made.samples, made.sample_rate, rate, resampler))
        if abs(to_float(samples)).max(initial=0) * 2**15 < SILENT_PEAK:
            self._blame(clip_id, "the audio that it wrote is silent")
        else:
            yield {"id": clip_id, "gain": gain, **format_of(made)}, samples
