"""Conditions: how the short forms in a config become named chains of steps."""

from collections.abc import Iterable
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, SerializationInfo, ValidationError

from spoofbench.base.errors import examples, suggest
from spoofbench.base.limits import MAX_CONDITIONS
from spoofbench.base.registry import STEPS, SUITES
from spoofbench.base.schema import CLEAN
from spoofbench.base.settings import FOR_RECIPE, Name, Settings, Splits
from spoofbench.config.messages import explain
from spoofbench.degrade.command import Command
from spoofbench.degrade.step import Resource, Step
from spoofbench.degrade.suites.suite import Probe, Probes

CONDITION_KEYS = ("name", "splits", "chain", "grade")
SUITE = "suite"


def _step_parts(written: Any) -> tuple[type[Step], dict[str, Any]]:
    if isinstance(written, str):
        written = {written: {}}
    if not isinstance(written, dict) or len(written) != 1:
        raise ValueError(
            f"a step is one name with its settings, as in 'noise: {{snr_db: 10}}', not {written}. "
            "Put several steps in a 'chain' list, and indent settings under their step."
        )
    ((key, settings),) = written.items()
    if not isinstance(settings, dict | None):
        raise ValueError(f"'{key}' takes named settings, as in '{key}: {{setting: value}}'.")
    return STEPS.load(str(key)), settings or {}


def parse_step(written: Any) -> Step:
    """Parse a step such as `{noise: {snr_db: 10}}`, or a bare name, which takes the defaults."""
    if isinstance(written, Step):
        return written
    step_type, settings = _step_parts(written)
    try:
        return step_type.model_validate(settings)
    except ValidationError as error:
        raise ValueError(f"{step_type.key}: {'; '.join(explain(error))}") from None


def _write_step(step: Step, info: SerializationInfo) -> dict[str, Any]:
    unused = set(step.incidental) if info.context == FOR_RECIPE else None
    written = step.model_dump(mode="json", exclude=unused, exclude_defaults=info.exclude_defaults)
    return {step.key: written}


def locked_chain(chain: Iterable[Step]) -> list[dict[str, Any]]:
    """The steps in the form that a lock stores."""
    return [
        {step.key: step.model_dump(mode="json", exclude=set(step.incidental))} for step in chain
    ]


AnyStep = Annotated[Step, BeforeValidator(parse_step), PlainSerializer(_write_step)]


class Grade(Settings):
    """A condition's place in a suite. Severity 1 is the mildest."""

    suite: str
    kind: str
    severity: int


class Condition(Settings):
    name: Name
    chain: list[AnyStep] = Field([])
    splits: Splits = Field(["test"], min_length=1)
    grade: Grade | None = None

    @property
    def probe(self) -> Probe | None:
        """The probe, if this condition examines the detector and models no real channel."""
        if not self.grade or self.grade.suite not in SUITES:
            return None
        suite = SUITES.load(self.grade.suite)
        return suite.kinds.get(self.grade.kind) if isinstance(suite, Probes) else None

    @property
    def needs(self) -> frozenset[Resource]:
        return frozenset().union(*(step.needs for step in self.chain))

    @property
    def keeps_timing(self) -> bool:
        return all(step.keeps_timing for step in self.chain)

    @property
    def commands(self) -> list[Command]:
        return [step for step in self.chain if isinstance(step, Command)]

    @property
    def is_audited(self) -> bool:
        """Whether its sample is searched for leaks. A probe examines the detector, not the data."""
        return bool(self.chain) and not self.probe

    @property
    def is_always_kept(self) -> bool:
        """Whether `keep_audio: false` keeps its audio. A command may not be reproducible."""
        return not self.chain or bool(self.commands)

    def libraries(self) -> dict[str, str]:
        return {name: version for step in self.chain for name, version in step.libraries().items()}

    def check(self, sample_rate: int) -> None:
        if not self.grade or self.grade.suite not in SUITES:
            return
        if sample_rate != (rate := SUITES.load(self.grade.suite).sample_rate):
            fitting = [name for name in SUITES if SUITES.load(name).sample_rate == sample_rate]
            raise ValueError(
                f"the suite '{self.grade.suite}' is defined at {rate} Hz, and its figures would "
                f"not compare at {sample_rate} Hz. Set the benchmark's 'sample_rate' to {rate}"
                + (f", or use a suite for its rate: {', '.join(fitting)}." if fitting else ".")
            )


def _sweep(written: Any) -> list[tuple[Step, str]]:
    """One step, with its name, for each combination of the values that are given as lists."""
    step_type, settings = _step_parts(written)
    swept = {key: settings[key] for key in step_type.sweeps if isinstance(settings.get(key), list)}
    for key in step_type.sweeps_of_lists:
        if isinstance(given := settings.get(key), list) and list in map(type, given):
            swept[key] = given
    if empty := [key for key, values in swept.items() if not values]:
        raise ValueError(f"{step_type.key}: the list for '{empty[0]}' is empty. Give it a value.")
    steps = []
    for values in product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        for variant, words in step_type.variants({**settings, **chosen}):
            step = parse_step({step_type.key: variant})
            steps.append((step, "_".join([step.default_name(), *words])))
            _check_count(len(steps))
    return steps


def _check_count(count: int) -> None:
    if count > MAX_CONDITIONS:
        raise ValueError(
            f"more than the limit of {MAX_CONDITIONS} conditions. "
            "Shorten the lists, or divide them between benchmarks."
        )


def _expand(written: Any) -> list[dict[str, Any]]:
    entry = {written: None} if isinstance(written, str) else written
    if not isinstance(entry, dict):
        raise ValueError(f"{written} is no condition. Write 'clean' or a step with its settings.")
    if CLEAN in entry or (entry.get("name") == CLEAN and entry.get("chain") == []):
        if entry.get(CLEAN) or (CLEAN in entry and len(entry) > 1):
            raise ValueError("'clean' takes no settings: it is built for every split.")
        return []
    if SUITE in entry:
        return _expand_suite(entry)
    for key in entry:
        if key not in CONDITION_KEYS and key not in STEPS:
            known = [*STEPS, *CONDITION_KEYS, CLEAN, SUITE]
            if key in SUITES:
                raise ValueError(f"'{key}' is a suite. Write '- suite: {key}'.")
            raise ValueError(f"unknown step or key '{key}'. {suggest(str(key), known)}")
    step = {key: value for key, value in entry.items() if key not in CONDITION_KEYS}
    chain = entry.get("chain", [step])
    if not chain or not isinstance(chain, list) or chain == [{}] or ("chain" in entry and step):
        raise ValueError(f"{entry} needs either one step, or a 'chain' that lists steps.")
    sweeps = [_sweep(written_step) for written_step in chain]
    shared = {"splits": entry.get("splits", ["test"]), "grade": entry.get("grade")}
    conditions = []
    for named in product(*sweeps):
        steps, names = zip(*named, strict=True)
        varying = [name for name, sweep in zip(names, sweeps, strict=True) if len(sweep) > 1]
        parts = [str(entry["name"]), *varying] if "name" in entry else names
        conditions.append({**shared, "name": "_".join(parts), "chain": list(steps)})
        _check_count(len(conditions))
    return conditions


def _expand_suite(entry: dict[str, Any]) -> list[dict[str, Any]]:
    if others := entry.keys() - {SUITE, "splits"}:
        raise ValueError(
            f"a suite is fixed, and takes only 'splits'. Remove {examples(others)}, or give it a "
            "'- ' line of its own."
        )
    if not isinstance(entry[SUITE], str):
        raise ValueError(f"'suite' takes one name, as in 'suite: {next(iter(SUITES))}'.")
    name = entry[SUITE].lower()
    return [
        {
            "name": condition,
            "chain": chain,
            "splits": entry.get("splits", ["test"]),
            "grade": {"suite": name, "kind": kind, "severity": severity},
        }
        for condition, kind, severity, chain in SUITES.load(name).conditions()
    ]


def expand_conditions(written: Any) -> list[dict[str, Any]]:
    """Every condition of a benchmark, `clean` first whether or not it is listed."""
    if not isinstance(written, list | None):
        raise ValueError("write a list, with one '- ' line per condition.")
    conditions: list[dict[str, Any]] = [
        {"name": CLEAN, "chain": [], "splits": ["train", "dev", "test"]}
    ]
    for entry in written or []:
        conditions += _expand(entry)
        _check_count(len(conditions))
    check_distinct([condition["name"] for condition in conditions], "conditions")
    return conditions


def check_distinct(names: list[str], what: str) -> None:
    # Names become folders, and some file systems ignore case.
    folded = [name.lower() for name in names]
    if repeated := sorted({name for name in folded if folded.count(name) > 1}):
        raise ValueError(f"two {what} are named {examples(repeated)}. Give one its own 'name'.")
