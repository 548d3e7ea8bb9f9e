"""What a benchmark holds: its splits, classes, conditions, noise and excluded clips."""

from collections.abc import Iterator, Sequence

from spoofbench.audit.findings import BANK_NAMES
from spoofbench.base.schema import BONAFIDE, LABELS, SPOOF
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.origins import arena_set, caveats
from spoofbench.report.blocks import Block, Cell, Number, Record, Table, Text, count, counted
from spoofbench.report.results import Audit, BenchmarkResults
from spoofbench.report.sections.methods import balanced_sample, describe_condition

WARNING = "Warning: "


def _split_row(split: str, found: Audit) -> Record:
    labels = found["balance"].get("label")
    return {
        "Split": split,
        "Clips": count(found["clips"]),
        "Bona fide": count(labels.get(BONAFIDE, 0) if labels else None),
        "Spoof": count(labels.get(SPOOF, 0) if labels else None),
        "Speakers": count(found["speakers"] or None),
        "Hours": Number(found["seconds"] / 3600, "decimal"),
        "Median length (s)": Number(found["median_seconds"], "decimal"),
    }


def splits_table(every: Sequence[BenchmarkResults], most_rows: int | None = None) -> Table:
    """The splits of all benchmarks. It stands in for the results where there are none."""
    rows = [
        {"Benchmark": results.benchmark.name, **_split_row(split, found)}
        for results in every
        for split, found in results.audit["splits"].items()
    ]
    shown = rows[:most_rows]
    caption = f"The first {len(shown)} of {len(rows)}." if len(shown) < len(rows) else ""
    return Table.of(["splits"], "Splits", shown, caption)


def introduction(benchmark: Benchmark, audit: Audit) -> Text:
    sizes = ", ".join(f"{found['clips']:,} {split}" for split, found in audit["splits"].items())
    conditions = counted(len(benchmark.conditions), "condition")
    text = f"{benchmark.corpus.credit.title}: {sizes} clips; {conditions}."
    statements = [balanced_sample(benchmark, audit), _against_arena(benchmark, audit)]
    return Text(" ".join(filter(None, [text, *statements, *caveats(benchmark.corpus)])))


def _against_arena(benchmark: Benchmark, audit: Audit) -> str:
    arena = arena_set(benchmark.corpus)
    if not arena or "test" not in audit["splits"]:
        return ""
    labels = audit["splits"]["test"]["balance"].get("label") or {}
    bonafide, spoof = (labels.get(label, 0) for label in LABELS)
    counts = f"{arena.bonafide:,} bona fide and {arena.spoof:,} spoof clips"
    if (bonafide, spoof) == (arena.bonafide, arena.spoof) and not benchmark.hybrids:
        return f"Like Speech DF Arena's '{arena.name}', the test split has {counts}."
    return (
        f"The test split differs from Speech DF Arena's selection '{arena.name}', which has "
        f"{counts}; here are {bonafide:,} and {spoof:,}. Its figures do not compare with that "
        "leaderboard's."
    )


def data_sheet(benchmark: Benchmark, audit: Audit) -> Iterator[Block]:
    caption = "Each condition of a split holds these clips. n/a: the corpus does not say."
    sizes = [_split_row(split, found) for split, found in audit["splits"].items()]
    yield Table.of(["splits"], "Splits", sizes, caption)
    yield from _balance(audit)
    rows = [
        [each.name, ", ".join(splits), describe_condition(each)]
        for each in benchmark.conditions
        if (splits := [split for split in each.splits if split in audit["splits"]])
    ]
    yield Table(["conditions"], "Conditions", ["Condition", "Splits", "Processing"], rows)
    for name, bank in audit["banks"].items():
        pools = ", ".join(f"{n:,} {pool}" for pool, n in bank["pools"].items() if n)
        text = f"Recordings by pool: {pools}. Categories: {', '.join(bank['categories'][:50])}."
        yield Text(text, about=f"{BANK_NAMES[name].capitalize()} bank")
        if benchmark.banks[name].about.synthetic:
            yield Text(f"The '{name}' bank is synthetic, not recorded.", "info")
        yield from _remarks(bank["notes"])
    yield from _remarks(audit["notes"])


def _remarks(notes: list[str]) -> Iterator[Text]:
    """The warnings among the notes stand with the run's other warnings."""
    return (Text(note, "info") for note in notes if WARNING not in note)


def _balance(audit: Audit) -> Iterator[Table]:
    balances = {split: found["balance"] for split, found in audit["splits"].items()}
    for column in dict.fromkeys(column for balance in balances.values() for column in balance):
        counts = [balance.get(column) for balance in balances.values()]
        values = sorted({value for split in counts for value in split or ()})
        rows: list[list[Cell]] = [
            [value, *(count(split.get(value, 0) if split else None) for split in counts)]
            for value in values
        ]
        if column != "label" and len(values) > 1:
            yield Table(
                ["clips_by", column],
                f"Clips by {column}",
                [column, *balances],
                rows,
                folded=len(rows) > 15,
            )
