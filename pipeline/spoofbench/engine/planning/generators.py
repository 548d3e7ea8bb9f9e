"""Jobs that fetch voices and make spoofs."""

from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.generators import Generator
from spoofbench.corpora.piper_voices import resource_of
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.scan import SplitScan
from spoofbench.shell.watched import hash_of, hashes_for
from spoofbench.stages.settings.sources import FetchVoiceSettings, GenerateSettings
from spoofbench.store import layout


def command_files(benchmark: Benchmark) -> dict[str, str]:
    """The hashes of the user's files that the benchmark's generators run."""
    hashes = (hashes_for(generator, generator.command) for generator in benchmark.generators)
    return {name: digest for each in hashes for name, digest in each.items()}


def _plan_voice(builder: Builder, generator: Generator) -> tuple[str, dict[str, str], list[Path]]:
    """The voice's model, the hashes of a user's own files, and the receipt of a download."""
    if model := generator.own_voice:
        files = [str(model), f"{model}.json"]
        for file in (file for file in files if not Path(file).is_file()):
            raise SpoofbenchError(
                f"{generator.title}: there is no {file}. A Piper voice is an .onnx file with an "
                f".onnx.json beside it; a relative path starts from {Path.cwd()}."
            )
        return str(model), {file: hash_of(file) for file in files}, []
    voice, revision = generator.voice_name, generator.revision
    resource = resource_of(voice, revision)
    receipt = layout.receipt(resource)
    builder.add(FetchVoiceSettings(resource=resource, voice=voice, revision=revision), [receipt])
    builder.want("download", receipt)
    return str(layout.RESOURCES / resource / f"{voice}.onnx"), {}, [receipt]


def plan_generator(
    builder: Builder,
    benchmark: Benchmark,
    generator: Generator,
    scans: dict[str, SplitScan],
    seed: int,
    decoding: dict[str, dict[str, Any]],
    after: list[Path],
) -> None:
    """`decoding` is what decides each split's bona fide recordings."""
    generator.check_installed()
    model, files = None, hashes_for(generator, generator.command)
    receipts: list[Path] = []
    if generator.piper:
        model, files, receipts = _plan_voice(builder, generator)
    for split, scan in scans.items():
        for shard in scan.shards:
            settings = GenerateSettings(
                benchmark=benchmark.name,
                split=split,
                shard=shard,
                generator=generator,
                corpus=benchmark.corpus_of(split),
                sample_rate=benchmark.sample_rate,
                resampler=benchmark.resampler,
                seed=seed,
                model=model,
                files=files,
                skip=benchmark.on_error == "skip",
                fingerprint=scan.generated.get((generator.name, shard)),
                depends_on=[generator.identity(), decoding[split]],
            )
            builder.add(
                settings,
                layout.with_samples(layout.generated(*settings.place)),
                receipts,
                after,
                resources=generator.resources.as_json(),
            )
