"""Join scores that were made elsewhere to the clips of one split and condition."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.config.tasks import Task
from spoofbench.detectors import score_shard
from spoofbench.detectors.imports.by_condition import ConditionFile
from spoofbench.detectors.imports.one_file import OneFile
from spoofbench.detectors.kinds.score_files import ScoreFiles
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.scoring import scored_splits
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import LEAST_RESOURCES, Hashes, OfCondition
from spoofbench.jobs.study import Study
from spoofbench.scoring.read.returned import has_opaque_names
from spoofbench.scoring.read.returned_join import Part
from spoofbench.shell.watched import check_files, hash_of, hashes_for
from spoofbench.store import handed_out, layout, storage

ROW_BYTES = 1500
# Reading this many lines of a score file for an export takes about half a minute.
LINES_PER_MINUTE = 600_000


class ImportScores(OfCondition):
    version = 5
    incidental = frozenset({"detector", "conditions"})
    targets = ("scores",)

    detector: ScoreFiles
    task: Task
    allow_missing: bool = False
    files: Hashes = {}
    conditions: list[str] = []
    """All of the benchmark's conditions, to detect when a file's lines name another one."""
    may_be_absent: bool = False
    """Whether this file is missing, while the detector has other files for the benchmark."""
    exported: list[Part] = []
    """If the scores are for an export: every part that the export may have held."""
    scored: list[Part] = []
    """If the scores are for an export: every part of this benchmark that the detector takes."""

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for detector in (each for each in study.config.detectors if isinstance(each, ScoreFiles)):
            splits = list(scored_splits(study, detector))
            for benchmark in study.scored_by(detector):
                own = [split for split in splits if split.benchmark.name == benchmark.name]
                yield from cls._plan_benchmark(study, detector, own)

    @classmethod
    def _plan_benchmark(
        cls, study: Study, detector: ScoreFiles, splits: list[Split]
    ) -> Iterator[Job]:
        benchmark = splits[0].benchmark
        scored = [part for part in _parts(splits) if detector.takes(part[2])]
        exists = {part: detector.path(detector.scores, part).exists() for part in scored}
        is_answer = _answers_an_export(detector, scored)
        exported = _parts(study.every_split) if is_answer else []
        records = handed_out.blind_records(benchmark.name) if is_answer else []
        row_bytes = costs.LOCALISED_ROW_BYTES if detector.frames else ROW_BYTES
        group = f"import_scores {benchmark.name} {detector.name}"
        inputs = hashes_for(detector, None)
        # Each file is hashed once: an export's score file is large, and every job reads it.
        names = {name for part in scored for name in detector.paths(part)}
        hashes = {name: hash_of(name) for name in sorted(names)}
        study.detector_files[detector.name] |= inputs | hashes
        for part in scored:
            split = study.splits[benchmark.name][part[1]]
            stage = cls(
                benchmark=benchmark.name,
                split=split.name,
                condition=part[2],
                detector=detector,
                task=benchmark.all_tasks[detector.task],
                allow_missing=benchmark.on_error == "skip",
                files={name: hashes[name] for name in detector.paths(part)} | inputs,
                conditions=[each.name for each in benchmark.conditions],
                may_be_absent=not exists[part] and any(exists.values()),
                exported=exported,
                scored=scored if is_answer else [],
                depends_on=[detector.scoring_recipe(), [record.name for record in records]],
            )
            held = [study.splits[name][each] for name, each, _ in exported] or [split]
            minutes = LEAST_RESOURCES["runtime"] + sum(s.rows for s in held) // LINES_PER_MINUTE
            yield stage.job(
                stage.place,
                [layout.scores(*stage.place, layout.IMPORTED)],
                [layout.manifest(*each) for each in exported or [part]],
                resources={**costs.memory(held, row_bytes), "runtime": minutes},
                repeatable=False,
                together=group,
                one_call=group if is_answer else "",
                seconds=split.scan.clips * costs.ROW_SECONDS,
            )

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.benchmark, self.detector.name, self.split, self.condition

    @property
    def _file(self) -> ConditionFile:
        return ConditionFile(self.detector, self.task, self.part, self.conditions, self.files)

    def bind(self, clips: pa.Table) -> None:
        """Record which samples the scores belong to. Release 1 did not do so when it imported."""
        self._file.bind(clips)

    @classmethod
    def run_together(cls, jobs: Sequence["ImportScores"], threads: int) -> Iterator[None]:
        """An export's score file is read once for all its conditions."""
        first = jobs[0]
        answer = None
        if first.exported:
            answer = OneFile.read(first.detector, first.task, first.scored, first.exported)
        for job in jobs:
            job._import(answer)
            yield

    def _import(self, answer: OneFile | None) -> None:
        detector = self.detector
        clips = storage.read_table(layout.manifest(*self.part), ["id", "pcm_sha256"])
        check_files(self.files)
        scores: pa.Table | None = None
        about: dict[str, str] = {}
        if answer:
            scores, about = answer.scores_of(self.part, clips, self.allow_missing)
        elif self.may_be_absent:
            about = {"absent": f"{detector.path(detector.scores, self.part)} does not exist."}
        else:
            scores = self._file.read(clips, self.allow_missing)
        if "absent" in about:
            notify(
                f"Warning ({self.benchmark}, {detector.name}): no scores for "
                f"{self.split}/{self.condition}. {about['absent']}"
            )
        target = layout.scores(*self.place, layout.IMPORTED)
        tables = [] if scores is None else [scores]
        score_shard.write(target, detector, self.task, tables, clips, about)


def _parts(splits: list[Split]) -> list[Part]:
    return [(*split.place, each.name) for split in splits for each in split.conditions]


def _answers_an_export(detector: ScoreFiles, scored: list[Part]) -> bool:
    """Whether the file scores an export. Stops if one plain file is given to several conditions."""
    if not (scored and detector.is_one_path):
        return False
    # The file may not exist yet: the audio must be built before anyone can score it.
    if not (path := detector.path(detector.scores, scored[0])).exists():
        return False
    if has_opaque_names(path):
        return True
    conditions = list(dict.fromkeys(part[2] for part in scored))
    try:
        detector.check_path_per_condition(conditions, detector.title)
    except ValueError as error:
        raise SpoofbenchError(str(error)) from None
    return False
