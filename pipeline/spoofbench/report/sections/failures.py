"""What each detector gets wrong, and which class a condition moves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from spoofbench.base.schema import BONAFIDE, CLEAN, LABELS, SPOOF
from spoofbench.report.blocks import Block, Number, Record, Sounds, Table, Text, Unit, count
from spoofbench.report.results import BenchmarkResults, System
from spoofbench.report.sections.listening import sound
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.evaluate.failures import CONFIDENT, FLIPS
from spoofbench.scoring.read.figure_tables import Row, read_rows
from spoofbench.store import layout, storage

# The size limit of the embedded examples, for all benchmarks together, as in `listening`.
BUDGET_BYTES = 1_500_000
SECONDS = 2.0
CLASSES = {BONAFIDE: "Bona fide", SPOOF: "Spoof"}


def failures(results: BenchmarkResults, budget_bytes: float) -> Iterator[Block]:
    if not results.systems:
        return
    name = results.benchmark.name
    clips, shifts = (_by_model(read_rows(f(name))) for f in (layout.failures, layout.score_shifts))
    models = {(system.detector.name, system.trained_on): system for system in results.systems}
    explained = [model for model in models if model in clips or model in shifts]
    for model in explained:
        system = models[model]
        tables = [
            _most_wrong(system, clips[model]),
            _first_to_flip(system, clips[model]),
            _shifts(system, shifts[model]),
        ]
        yield from (replace(table, folded=model != explained[0]) for table in tables)
    yield from _sounds(results, {models[m].label: clips[m] for m in explained}, budget_bytes)


def _by_model(rows: Sequence[Row]) -> dict[tuple[str, str], list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row["detector"], row["trained_on"]].append(row)
    return found


def _described(row: Row) -> Record:
    return {"Clip": row["id"], **{key.title(): row[key] for key in ("label", "speaker", "attack")}}


def _threshold(rows: Sequence[Row]) -> str:
    return f"The threshold is about {rows[0]['threshold']:.6g}." if rows else ""


def _most_wrong(system: System, rows: Sequence[Row]) -> Table:
    rows = [row for row in rows if (row["kind"], row["condition"]) == (CONFIDENT, CLEAN)]
    return Table.of(
        ["confidently_wrong", system.label],
        f"The most confidently wrong clips: {system.label}",
        [{**_described(row), "Score": Number(row["score"], "cost")} for row in rows],
        f"Clean speech; failures.csv has every condition. {_threshold(rows)}",
    )


def _first_to_flip(system: System, rows: Sequence[Row]) -> Table:
    rows = [row for row in rows if row["kind"] == FLIPS]
    return Table.of(
        ["flips_first", system.label],
        f"The clips that flip first: {system.label}",
        [
            {
                **_described(row),
                "Condition": row["condition"],
                "Clean score": Number(row["clean_score"], "cost"),
                "Score": Number(row["score"], "cost"),
                "Wrong in": count(row["wrong_in"]),
            }
            for row in rows
        ],
        "Right on clean speech, and wrong in the mildest condition: that with the highest STOI, or "
        f"else SNR. The last column counts the conditions that flip the clip. {_threshold(rows)}",
    )


def _shifts(system: System, rows: Sequence[Row]) -> Table:
    found = {(row["condition"], row["label"], row["metric"]): row for row in rows}

    def number(condition: str, label: str, metric: str) -> Number:
        unit: Unit = "percent" if metric == "flipped" else "decimal"
        return Number.of(found.get((condition, label, metric), {}), unit)

    return Table.of(
        ["score_shifts", system.label],
        f"Which class's scores move: {system.label}",
        [
            {
                "Condition": name,
                **{f"{CLASSES[label]} shift": number(name, label, "shift") for label in LABELS},
                "Moves more": number(name, ALL, "shift_gap").side("spoof", "bona fide"),
                **{f"{CLASSES[c]} flipped (%)": number(name, c, "flipped") for c in LABELS},
            }
            for name in dict.fromkeys(row["condition"] for row in rows)
        ],
        "The mildest condition comes first. A shift is the mean change of a clip's score from "
        "clean speech, positive towards bona fide. Flipped: of the clips that were right, the "
        "share that became wrong. Brackets hold 95 % intervals.",
    )


def _sounds(
    results: BenchmarkResults, clips: dict[str, list[Row]], budget_bytes: float
) -> Iterator[Block]:
    # A report of merged bundles has no audio.
    if not (path := layout.failure_audio(results.benchmark.name)).exists():
        return
    table = storage.read_table(path)
    stored = {(row["condition"], row["id"]): row for row in table.to_pylist()}
    if not stored:
        return
    # The detectors take turns, so that a small budget leaves each of them something.
    turns = zip_longest(*(_cards(name, rows) for name, rows in clips.items()))
    cards = list(filter(None, chain.from_iterable(turns)))
    shown = {}
    for title, places in cards:
        sounds = [sound(stored[place], SECONDS, f", {place[0]}") for place in places]
        budget_bytes -= sum(len(each.flac) + len(each.spectrogram) for each in sounds)
        if budget_bytes < 0:
            break
        shown[title] = sounds
    text = f"The first clips of those lists, up to their first {SECONDS:g} s."
    if len(shown) < len(cards):
        text += f" To keep this file small, it holds {len(shown)} of {len(cards)} such examples."
    yield Text(text)
    if shown:
        yield Sounds(shown)


def _cards(name: str, rows: Sequence[Row]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Titles, each with the conditions and ids of its clips."""
    first = [row for row in rows if row["rank"] == 1]
    if wrong := [row for row in first if (row["kind"], row["condition"]) == (CONFIDENT, CLEAN)]:
        yield f"{name}: most confidently wrong", [(CLEAN, row["id"]) for row in wrong]
    for row in (row for row in first if row["kind"] == FLIPS):
        title = f"{name}: the first {CLASSES[row['label']].lower()} clip to flip"
        yield title, [(CLEAN, row["id"]), (row["condition"], row["id"])]
