"""`spoofbench export`: write built splits in another tool's layout."""

import argparse
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from spoofbench.api.split import open_split
from spoofbench.audit.leaks import weakest_leak
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.registry import FORMATS
from spoofbench.base.schema import CLEAN
from spoofbench.base.settings import path_of
from spoofbench.cli.export_parts import choose_parts
from spoofbench.cli.export_scoring import SCORING, export_scoring
from spoofbench.config.exports import Export
from spoofbench.config.messages import explain
from spoofbench.export.blind import write_blind
from spoofbench.export.columns import withheld_columns
from spoofbench.export.folder import MARKER
from spoofbench.export.write import check_export, write_export
from spoofbench.runs.last_run import LastRun
from spoofbench.scoring.read.returned_join import Part
from spoofbench.store import layout, storage

# The audit's other warnings are all about something that a detector could exploit.
NOT_LEAKS = ("excluded", "snr", "balance", "copies", "narrow_noise", "unnamed")
SWITCHES = {
    "--private-use": "You keep it to yourself, so it may hold audio that may not be shared.",
    "--all-copies": "With --blind: every condition and spoofed copy of each recording.",
    "--allow-leaks": "With --blind: go on although the audit found a leak.",
    "--allow-unaudited": "With --blind: go on although there is no current audit.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "format",
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}; or {SCORING}, for a model on another machine.",
    )
    add_list = partial(parser.add_argument, action="extend", nargs="+", metavar="NAME")
    add_list("--benchmark", help="One or more. Default: all.")
    add_list("--split", help=f"One or more. Default: test; for {SCORING}, dev too.")
    add_list("--condition", help="One or more. Default: all.")
    parser.add_argument(
        "--audio", metavar="wav|flac", help="For csv, kaldi and scoring. Default: wav."
    )
    parser.add_argument(
        "--out",
        type=path_of,
        help="Gets a folder <split>/<condition> for each, or is that folder if you name a single "
        "condition and split. Default: results/<benchmark>/exports/<format>.",
    )
    parser.add_argument(
        "--blind",
        type=path_of,
        metavar="KEY.csv",
        help="Mix all clips in one folder under opaque ids, and write their private key here.",
    )
    add_list(
        "--after",
        type=path_of,
        metavar="PATH",
        help=f"With {SCORING}: leave out the clips of these earlier exports or score files.",
    )
    add_list("--columns", help="Further columns of your own corpus to include. Default: none.")
    for switch, meaning in SWITCHES.items():
        parser.add_argument(switch, action="store_true", help=meaning)
    parser.add_argument(
        "--directory", "-d", type=path_of, default=Path(), help="Where the workflow ran."
    )


def _names(given: list[str] | None) -> list[str] | None:
    """The names, each once. They may be separated by spaces or commas."""
    names = [name.strip() for word in given or [] for name in word.split(",") if name.strip()]
    return list(dict.fromkeys(names)) or None


def _read_export(arguments: argparse.Namespace) -> Export:
    is_scoring = arguments.format.lower() == SCORING
    try:
        export = Export(
            # A scoring export takes the options of `csv`, but a config cannot ask for one.
            format="csv" if is_scoring else arguments.format,
            audio=arguments.audio,
            benchmarks=_names(arguments.benchmark),
            splits=_names(arguments.split) or ["test"],
            conditions=_names(arguments.condition),
            columns=_names(arguments.columns) or [],
            private_use=arguments.private_use,
        )
    except ValidationError as error:
        raise SpoofbenchError(" ".join(explain(error))) from None
    if is_scoring:
        return export.model_copy(update={"format": SCORING, "audio": export.audio_type})
    return export


def _place(
    part: Part, export: Export, directory: Path, out: Path | None
) -> tuple[Path, Path | None]:
    """The part's folder, and the root that it shares with other parts."""
    benchmark, split, condition = part
    if out is None:
        destination = directory / layout.export(benchmark, export.folder_name, split, condition)
        return destination, destination.parents[1]
    if len(export.splits) == len(export.conditions or []) == 1:
        return out, None
    if (out / MARKER).exists():
        raise SpoofbenchError(f"{out} is the export of a single condition. Name another folder.")
    return out / split / condition, out


def _write_each(parts: list[Part], export: Export, directory: Path, out: Path | None) -> None:
    places = {part: _place(part, export, directory, out) for part in parts}
    # Everything is checked first, so that hours of writing do not end in an error.
    for part, place in places.items():
        check_export(export, *place)
        withheld_columns(open_split(*part, directory).manifest_path, export)
    for part, (destination, root) in places.items():
        clips = open_split(*part, directory)
        write_export(clips, export, destination, root)
        print(f"{destination}: {len(clips):,} clips")


def _check_audit(parts: list[Part], arguments: argparse.Namespace) -> list[str]:
    """Stop unless the set is fit to hand out. Returns the faults that the user has allowed."""
    benchmark, splits = parts[0][0], {split for _, split, _ in parts}
    file, planned = layout.audit(benchmark), LastRun.of(benchmark, arguments.directory)
    path = arguments.directory / file
    if not (path.is_file() and planned.has(file)) or planned.why_outdated(file):
        if arguments.allow_unaudited:
            return ["not audited"]
        raise SpoofbenchError(
            f"{path} is absent or out of date, so nothing shows whether the clips give their "
            "labels away. Build it with 'spoofbench run report', or add --allow-unaudited."
        )
    audit = storage.read_json(path)
    leaks = [
        finding["text"]
        for finding in audit["findings"]
        if finding["kind"] == "warning"
        and finding["topic"] not in NOT_LEAKS
        and finding.get("split") in (None, *splits)
    ]
    if leaks and not arguments.allow_leaks:
        raise SpoofbenchError(
            "\n  ".join([f"The audit found leaks in '{benchmark}' ({path}):", *leaks])
            + "\nMend them and run again. To hand the set out as it is, add --allow-leaks."
        )
    allowed = ["with the leaks that the audit found"] if leaks else []
    for _, split, condition in parts:
        found = audit["splits"][split]
        if not weakest_leak(found["shortcuts"]):
            remark = "too few to audit"
            fault = (
                f"The {split} split of '{benchmark}' has too few clips or speakers of a class for "
                f"the audit to show a leak ({path}). Add some"
            )
        elif condition not in (CLEAN, *(each["condition"] for each in found["conditions"])):
            remark = "not audited in every condition"
            fault = (
                f"The audit has not searched '{condition}' for leaks, since it leaves out probes. "
                "Choose other conditions with --condition"
            )
        else:
            continue
        if arguments.allow_unaudited:
            return [*allowed, remark]
        raise SpoofbenchError(f"{fault}, or add --allow-unaudited.")
    return allowed


def _write_blind(parts: list[Part], export: Export, arguments: argparse.Namespace) -> None:
    benchmark, key, directory = parts[0][0], arguments.blind, arguments.directory
    remarks = _check_audit(parts, arguments)
    exports = directory / layout.RESULTS / benchmark / "exports"
    out = arguments.out or exports / f"blind_{export.folder_name}"
    splits = [open_split(*part, directory) for part in parts]
    count = write_blind(splits, export, out, key, arguments.all_copies)
    if arguments.all_copies:
        remarks.append("whose copies can be paired")
    if export.private_use:
        remarks.append("for your own use")
    drawn = "" if arguments.all_copies else f" of {sum(map(len, splits)):,} (one per recording)"
    print(f"{out}: {count:,} clips{drawn}, {', '.join(remarks) or 'to hand out'}")
    print(f"{key}: their key, to keep private")


def run(arguments: argparse.Namespace) -> None:
    export, directory, out = _read_export(arguments), arguments.directory, arguments.out
    if not arguments.blind and (
        arguments.all_copies or arguments.allow_leaks or arguments.allow_unaudited
    ):
        raise SpoofbenchError(
            "--all-copies, --allow-leaks and --allow-unaudited need --blind. Add it."
        )
    if export.format == SCORING:
        export_scoring(export, arguments)
        return
    if arguments.after:
        raise SpoofbenchError(f"--after is only for 'spoofbench export {SCORING}'. Remove it.")
    parts = choose_parts(export, directory.resolve())
    benchmarks = sorted({part[0] for part in parts})
    if (out or arguments.blind) and len(benchmarks) > 1:
        raise SpoofbenchError(
            f"{'--out' if out else '--blind'} takes one benchmark. "
            f"Add --benchmark with one of {examples(benchmarks, 30)}."
        )
    if arguments.blind:
        _write_blind(parts, export, arguments)
    else:
        _write_each(parts, export, directory, out)
