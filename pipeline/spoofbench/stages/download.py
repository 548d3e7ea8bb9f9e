"""Fetch one source of a published corpus, or find it at `path`, and write its receipt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.lfs import stop_if_pointer
from spoofbench.base.registry import BANKS, SPEECH
from spoofbench.base.settings import path_of
from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.corpus import BankCorpus, Corpus, Source
from spoofbench.corpora.download.checksums import checksum_of
from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.download.git_tree import fetch_tree
from spoofbench.corpora.download.hub_listing import fetch_dataset
from spoofbench.corpora.download.local_copy import find_archive, stored_path, unpacked_files
from spoofbench.corpora.parquet.corpus import Parquet
from spoofbench.corpora.published import Published
from spoofbench.corpora.sources import Archive, GitTree
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.stages.protocols import Protocols, protocol_archives, protocols_receipt
from spoofbench.store import layout, storage

# By resource, the corpora with `download_missing` that use it.
Completing = dict[str, list[Published]]
# These keys do not change which files a corpus needs.
NOT_CHOOSING = {"where", "mirror", "downloads", "categories", "divide"}
# Raise it when we choose other files from a data set's card. Files on disk are not fetched again.
CARD_RULES = 2


class Download(Stage):
    incidental = frozenset({"corpus", "bank", "source", "completing"})
    resources = {"mem_mb": 500, "runtime": 1440, "downloads": 1}
    targets: ClassVar[tuple[str, ...]] = ("download",)

    resource: str
    corpus: dict[str, Any]
    bank: bool
    source: str
    completing: list[dict[str, Any]] = []
    """Every corpus that wants this source fetched if its unpacked copy lacks any of it."""

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        """Audio is fetched once the benchmark's protocols are parsed."""
        completing = _completing(study)
        for benchmark in study.config.benchmarks:
            for corpus in benchmark.corpora:
                yield from cls.jobs_of(corpus, protocol_archives(corpus), [], completing)
        for benchmark in study.config.benchmarks:
            parsed = [
                protocols_receipt(each) for each in benchmark.corpora if protocol_archives(each)
            ]
            for corpus in (*benchmark.corpora, *benchmark.banks.values()):
                yield from cls.jobs_of(corpus, corpus.sources(), parsed, completing)

    @classmethod
    def jobs_of(
        cls, corpus: Corpus, sources: Sequence[Source], after: list[Path], completing: Completing
    ) -> Iterator[Job]:
        for source in sources:
            resource, is_bank = corpus.resource(source), isinstance(corpus, BankCorpus)
            wanting = completing.get(resource, [])
            chosen = [each.model_dump(mode="json", exclude=NOT_CHOOSING) for each in wanting]
            stage = cls(
                resource=resource,
                corpus=corpus.as_json(),
                bank=is_bank,
                source=source.name,
                completing=[each.as_json() for each in wanting],
                depends_on=CARD_RULES if isinstance(corpus, Parquet) else chosen or None,
            )
            tables = [table for each in wanting for table in _protocol_tables(each, source)]
            # Looking for what a copy lacks takes as much memory as listing it.
            memory = Protocols.resources["mem_mb"] if wanting else cls.resources["mem_mb"]
            yield stage.job(
                [resource], [layout.receipt(resource)], [], [*after, *tables], {"mem_mb": memory}
            )

    def parsed_corpus(self, settings: dict[str, Any] | None = None) -> Any:
        return parse_corpus(settings or self.corpus, BANKS if self.bank else SPEECH)

    def run(self, threads: int = 1) -> None:
        corpus: Published | Parquet = self.parsed_corpus()
        source = corpus.source(self.source)
        if isinstance(corpus, Parquet):
            receipt = _download_parquet(corpus, source)
        else:
            completing = list(map(self.parsed_corpus, self.completing))
            receipt = _find(corpus, source, completing) or _download(corpus, source)
        storage.write_json(
            layout.receipt(corpus.resource(source)), {"source": source.name, **receipt}
        )


def _completing(study: Study) -> Completing:
    found: Completing = {}
    for benchmark in study.config.benchmarks:
        for corpus in (*benchmark.corpora, *benchmark.banks.values()):
            if isinstance(corpus, Published) and corpus.path and corpus.download_missing:
                for source in filter(lambda each: each.urls, corpus.sources()):
                    found.setdefault(corpus.resource(source), []).append(corpus)
    return found


def _protocol_tables(corpus: Published, source: Source) -> list[Path]:
    """The labels that say which clips a source of audio must give."""
    archives = protocol_archives(corpus)
    return [] if source in archives else corpus.member_tables(archives)


def _download_parquet(corpus: Parquet, source: Any) -> dict[str, Any]:
    folder = layout.RESOURCES / corpus.resource(source)
    files: dict[str, str] = {}
    for name, path in fetch_dataset(source, folder, partial(corpus.files_of, source.split)):
        if not files:
            corpus.check_file(name, path)
        files[name] = str(path)
    return {"files": files}


def _find(corpus: Published, source: Archive, completing: list[Published]) -> dict[str, Any] | None:
    if (copy := corpus.copy_of(source)) is None:
        return None
    path = path_of(copy)
    if not path.exists():
        raise SpoofbenchError(
            f"{corpus.kind}: the path {path} does not exist. A relative one starts from "
            f"{Path.cwd()}."
        )
    if isinstance(source, GitTree) and path.is_file():
        raise SpoofbenchError(f"{corpus.kind}: {path} is a file. Unpack it, and name the folder.")
    folder = path if path.is_dir() else path.parent
    is_the_only_file = path.is_file() and len(corpus.archives) == 1
    if file := path if is_the_only_file else find_archive(folder, source):
        stop_if_pointer(file)
        found = checksum_of(file, source.checksum)
        if source.checksum not in (found, None) and not source.unstable:
            raise SpoofbenchError(
                f"{file} has checksum {found}, not {source.checksum}. It is cut off, damaged or "
                f"another release. Replace it or, if you trust it, set that 'checksum' under "
                f"'downloads: {source.name}'."
            )
        return _archive_receipt(source, file, found)
    if next(unpacked_files(folder, source.holds), None):
        for each in completing:
            if each.copy_lacks(source, str(folder), _protocol_tables(each, source)):
                notify(f"{source.name}: {folder} lacks files that it may hold, so it is fetched.")
                return None
        is_checked = isinstance(source, GitTree) and source.is_checked_when_read
        caveat = "" if is_checked else ", which no checksum covers"
        notify(f"{source.name}: using the unpacked copy in {folder}{caveat}.")
        return {"folder": stored_path(folder)}
    if completing:
        return None
    download = ", or set 'download_missing: true'" if source.urls else ""
    raise SpoofbenchError(
        f"{corpus.kind}: {folder} holds neither {source.name} nor its unpacked files (names like "
        f"{source.holds}). Put them or a link to them there{download}."
    )


def required_size(corpus: Corpus, source: Source) -> int:
    """The size on record, or 0 if the user gives a checksum. That may be of another file."""
    given = corpus.downloads.get(source.name) if isinstance(corpus, Published) else None
    return 0 if given and given.checksum else source.size_bytes


def _download(corpus: Published, source: Archive) -> dict[str, Any]:
    folder = layout.RESOURCES / corpus.resource(source)
    if isinstance(source, GitTree):
        return {"files": {name: str(path) for name, path in fetch_tree(source, folder)}}
    if source.of_split_zip:
        from spoofbench.corpora.archives.split_zips import load_libarchive

        # A missing library must stop the run before hundreds of gigabytes are fetched.
        load_libarchive(str(Path(source.name).with_suffix(".zip")))
    target = folder / source.name
    if source.checksum and not target.exists():
        # Pinning a checksum later renames the folder, so look for a copy under an earlier name.
        for earlier in sorted(folder.parent.glob(f"{source.name}.*/{source.name}")):
            if checksum_of(earlier, source.checksum) == source.checksum:
                return _archive_receipt(source, earlier, source.checksum)
    checksum = None if source.unstable else source.checksum
    required = replace(source, checksum=checksum, size_bytes=required_size(corpus, source))
    found = fetch(required, target, rejected=folder.with_name(f"{source.name}.rejected"))
    return _archive_receipt(source, target, found)


def _archive_receipt(source: Archive, file: Path, checksum: str) -> dict[str, Any]:
    return {
        "archive": stored_path(file),
        "size_bytes": file.stat().st_size,
        "checksum": checksum,
        "as_expected": checksum == source.checksum,
    }
