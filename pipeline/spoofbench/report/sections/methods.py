"""A methods paragraph, written from the settings."""

from collections.abc import Iterator, Sequence

from spoofbench import __version__
from spoofbench.base.registry import VOCODERS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.conditions import Condition
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.published import Published
from spoofbench.report.blocks import Block, Text, listed
from spoofbench.report.results import Audit, BenchmarkResults
from spoofbench.report.sections.scoring_methods import scoring_methods
from spoofbench.scoring.evaluate.sweeps import snr_sweeps
from spoofbench.store.bank import SHARED_POOL

CROPS = {
    "speech": "longer recordings were cropped to a seeded window on speech",
    "start": "longer recordings were cropped to their start",
    "error": "no recording was longer",
}
PADS = {
    "repeat": "repeated",
    "zeros": "followed by zeros",
    "zeros_random": "placed among zeros at a seeded offset",
}


def describe_condition(condition: Condition) -> str:
    return ", then ".join(step.describe() for step in condition.chain) or "none"


def stand_ins(benchmark: Benchmark) -> str:
    """A statement, if vocoded copies play the part of cloned or generated speech."""
    classes = benchmark.classes
    roles = {"cloned": classes.cloned, "generated": classes.generated} if classes else {}
    parts = [
        f"{listed(vocoders)} for {role} speech"
        for role, values in roles.items()
        if (vocoders := [name for name in benchmark.vocoders if name in values])
    ]
    if not parts:
        return ""
    return (
        f"Vocoders stand in for real attacks: {listed(parts)}. These are copies of human "
        "recordings, not the output of voice cloning or text-to-speech systems."
    )


def balanced_sample(benchmark: Benchmark, audit: Audit) -> str:
    """A statement, if `limit` has changed the classes' proportions."""
    sizes = [f"{n:,} in {s}" for s in audit["splits"] if (n := benchmark.per_class_of(s))]
    if not sizes:
        return ""
    text = (
        "A seeded sample of each class was used, spread over attacks and speakers: at most "
        f"{listed(sizes)}."
    )
    if benchmark.per_class_of([*audit["splits"]][-1]):
        text += " Accuracy and F1 refer to this balanced sample, not to the corpus's proportions."
    return text


def methods(config: Config, every: Sequence[BenchmarkResults]) -> Iterator[Block]:
    for results in every:
        benchmark, audit = results.benchmark, results.audit
        sentences = [
            *_speech(benchmark, audit),
            *_classes(benchmark),
            *_conditions(benchmark, audit),
            *_features(benchmark),
            f"The splits were built with spoofbench {__version__} and seed {config.seed}.",
        ]
        yield Text(" ".join(filter(None, sentences)), about=benchmark.name)
    if any(results.systems for results in every):
        yield Text(" ".join(scoring_methods(config, every)), about="Scoring")


def _credited(corpus: Corpus) -> str:
    """Its title, with the credit that the config gives, and the settings that choose its clips."""
    ours, given = corpus.about, corpus.credit
    notes = [given.citation] if given.citation != ours.citation else []
    if given.licence != ours.licence:
        notes.append(f"licence: {given.licence}")
    keys = set(corpus.identity()) if isinstance(corpus, Published) else {"categories", "subset"}
    chosen = corpus.model_dump(mode="json", include=keys - {"kind", "where"}, exclude_defaults=True)
    for key, value in (*chosen.items(), *corpus.where.items()):
        notes.append(f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}")
    return f"'{given.title}'" + (f" ({'; '.join(notes)})" if notes else "")


def _preparation(benchmark: Benchmark, audit: Audit) -> Iterator[str]:
    if not (prepare := benchmark.prepare) or not benchmark.preparation:
        return
    steps = listed([step.describe() for step in benchmark.preparation], "; ")
    recipe = (
        f" (the recipe '{prepare.recipe}', version {prepare.version})" if prepare.recipe else ""
    )
    yield f"Every recording, whatever its label, was first prepared{recipe} by {steps}."
    if short := sum(audit["excluded"]["too_short"].values()):
        yield f"{short:,} recording(s) were too short for that, and were left out."


def _speech(benchmark: Benchmark, audit: Audit) -> Iterator[str]:
    sizes = listed([f"{found['clips']:,} {split}" for split, found in audit["splits"].items()])
    training = benchmark.train_corpus
    source = f" (training split: {_credited(training)})" if training else ""
    khz = benchmark.sample_rate / 1000
    yield f"The speech was taken from {_credited(benchmark.corpus)}{source}, at {khz:g} kHz."
    if any(corpus.about.synthetic for corpus in benchmark.corpora):
        yield "It is synthetic: no person was recorded."
    if getattr(benchmark.corpus, "cut", None):
        yield "Clips were cut from longer recordings, at the times that the corpus's table gives."
    if (channel := getattr(benchmark.corpus, "channel", None)) is not None:
        yield f"Channel {channel} of each recording was used."
    if shares := benchmark.split_shares:
        total = sum(shares.values())
        parts = [f"{100 * share / total:.0f} % {split}" for split, share in shares.items()]
        column = benchmark.split_column
        what = "Speakers" if column == "speaker" else f"The values of '{column}'"
        yield f"{what} were divided into {listed(parts)}."
    if sampled := [each for each in audit["splits"] if isinstance(benchmark.sample_of(each), int)]:
        yield f"A seeded sample, stratified by attack, was used for {listed(sampled)}."
    yield balanced_sample(benchmark, audit)
    if benchmark.vocoders:
        vocoders = [VOCODERS.load(name).description for name in benchmark.vocoders]
        yield f"Each bona fide clip was also vocoded into a spoof, by {listed(vocoders, '; ')}."
    if benchmark.generators:
        made = listed([generator.describe() for generator in benchmark.generators], "; ")
        yield f"A spoof of each bona fide clip was made, in the same split, by each of: {made}."
    yield from _preparation(benchmark, audit)
    yield f"The benchmark has {sizes} clips."
    if excluded := audit["excluded"]["count"] - sum(audit["excluded"]["too_short"].values()):
        yield f"{excluded:,} unusable clip(s) were excluded."
    if clip := benchmark.clip:
        yield (
            f"Every clip lasts {clip.seconds:g} s: {CROPS[clip.crop]}, and shorter ones were "
            f"{PADS[clip.pad]}."
        )
    elif not benchmark.hybrids and not benchmark.preparation:
        yield "Utterances were kept whole."


def _classes(benchmark: Benchmark) -> Iterator[str]:
    if classes := benchmark.classes:
        roles = {"cloned": classes.cloned, "generated": classes.generated, "hybrid": classes.hybrid}
        parts = [f"{listed(values)} as {role}" for role, values in roles.items() if values]
        yield f"Bona fide clips count as human and, by {classes.column}, {'; '.join(parts)}."
        yield stand_ins(benchmark)
    if classes and (hybrids := benchmark.hybrids):
        controls = listed([name for name in hybrids.controls if name in classes.declared])
        shortest, longest = hybrids.seconds
        patterns = listed([pattern.pattern for pattern in hybrids.patterns])
        how = "spliced in the same way within its class"
        if not hybrids.splice_controls:
            how = "cut to the same lengths, with no join"
        yield (
            f"Hybrids of {shortest:g} to {longest:g} s were spliced as {patterns}, with "
            f"{hybrids.fade_ms:g} ms cross-fades and each segment's active level at "
            f"{hybrids.level_dbfs:g} dBFS. As a control, {controls} speech was {how}."
        )
        if hybrids.splice_controls and hybrids.control_speakers == "matched":
            yield "Controls changed speaker wherever a hybrid in their place would have."
        if hybrids.ends == "speech":
            yield "A spliced clip starts and ends in speech where its sources allow it."
        if hybrids.whole_level:
            yield f"Each was then centred and scaled to an RMS of {hybrids.level_dbfs:g} dBFS."


def _conditions(benchmark: Benchmark, audit: Audit) -> Iterator[str]:
    for split in audit["splits"]:
        conditions = {each.name: each for each in benchmark.conditions_of(split) if each.chain}
        phrases = []
        for sweep in snr_sweeps(list(conditions.values())).values():
            highest, *others = reversed(sweep)
            levels = listed([f"{snr_db:g}" for snr_db, _ in others])
            phrases.append(
                f"{describe_condition(conditions[highest[1]])}, and likewise at {levels} dB"
            )
            conditions = {
                n: each for n, each in conditions.items() if n not in dict(sweep).values()
            }
        phrases += map(describe_condition, conditions.values())
        if phrases:
            yield f"The {split} split was also rendered with {listed(phrases, '; ')}."
    for name, bank in audit["banks"].items():
        apart = not bank["pools"][SHARED_POOL] and not bank["in_both_pools"]
        pools = "disjoint" if apart else "shared"
        title = _credited(benchmark.banks[name])
        kind = name.replace("_", " ").capitalize()
        if apart or "train" in audit["splits"]:
            yield f"{kind} came from {title}, with {pools} test and training recordings."
        else:
            yield f"{kind} came from {title}; none was set aside for training."


def _features(benchmark: Benchmark) -> Iterator[str]:
    for each in benchmark.features:
        feature = each.feature(benchmark.sample_rate)
        size = f"{feature.bins} bins, {feature.frames_per_second:g} frames per second"
        what = f"'{each.preset}' features ({size})"
        if each.preset == "logmel":
            what = (
                f"log-Mel spectrograms of {each.bins} bins from {each.range_hz[0]:g} to "
                f"{each.range_hz[1]:g} Hz, with a {each.window_ms:g} ms "
                f"{each.window_shape.capitalize()} window and a hop of {each.hop_ms:g} ms"
            )
        yield f"The feature set '{each.name}' holds {what}, as {each.dtype}."
