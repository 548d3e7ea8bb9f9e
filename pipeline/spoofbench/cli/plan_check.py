"""`spoofbench plan --check`: ask each address for its size, before anything is downloaded."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.root import Config
from spoofbench.corpora.corpus import Corpus, Source
from spoofbench.corpora.download import git_tree
from spoofbench.corpora.download.local_copy import has_copy
from spoofbench.corpora.download.transfer import SLACK_BYTES, Unavailable, most_bytes, probe, shown
from spoofbench.corpora.parquet.corpus import Parquet
from spoofbench.corpora.published import Published
from spoofbench.corpora.sources import GitTree
from spoofbench.detectors.onnx.weights import is_downloaded
from spoofbench.launch.estimates.estimate import hub_checkpoints
from spoofbench.stages.download import required_size
from spoofbench.store import layout

REQUESTS_AT_ONCE = 4
# Sizes on record are often rounded.
SIZE_TOLERANCE, LEAST_SHARE = 0.25, 0.1


def check_addresses(config: Config) -> None:
    """Stop if some file has no address that answers."""
    models = [d.download for d in config.detectors if d.download and not is_downloaded(d.download)]
    generators = (each for benchmark in config.benchmarks for each in benchmark.generators)
    voices = [source for each in generators if not each.is_downloaded for source in each.downloads]
    unfetched = (each for each in hub_checkpoints(config) if not each.receipt.exists())
    checkpoints = [source for each in unfetched for source in each.sources()]
    corpora = [c for each in config.benchmarks for c in (*each.corpora, *each.banks.values())]
    sizes = {s: required_size(corpus, s) for corpus in corpora for s in _to_fetch(corpus)}
    wanted = [*sizes, *models, *voices, *checkpoints]
    sources = list(dict.fromkeys(part for source in wanted for part in _parts(source)))
    print("\nAddresses:" if sources else "\nThere is nothing to download, so no address to check.")
    lacking, required = [], [sizes.get(source, source.size_bytes) for source in sources]
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        for source, answers in zip(sources, pool.map(_ask, sources, required), strict=True):
            print(f"  {source.name}", *(f"    {line}" for _, line in answers), sep="\n", flush=True)
            if not any(works for works, _ in answers):
                lacking.append(source)
    if lacking:
        listings = [git_tree.listing_of(each) for each in wanted if type(each) is GitTree]
        remedies = {
            git_tree.LISTING_REMEDY: listings,
            "For a Piper voice, check its name, or set the generator's 'voices'.": voices,
            "For a checkpoint, set HF_TOKEN if it is gated, or name a copy in 'hf'.": checkpoints,
            "For a model, set the detector's 'url' or 'file'.": models,
        }
        more = "".join(f"\n{text}" for text, files in remedies.items() if {*files} & {*lacking})
        raise SpoofbenchError(
            f"No address gives {examples((source.name for source in lacking), 30)}. Try a busy one "
            "later. Otherwise give another under the corpus's 'downloads' or 'mirror', or fetch "
            f"the file yourself, logging in if it is gated, and set 'path'.{more}"
        )


def _to_fetch(corpus: Corpus) -> Iterator[Source]:
    if isinstance(corpus, Parquet):
        yield from (s for s in corpus.sources() if not layout.receipt(corpus.resource(s)).exists())
    if not isinstance(corpus, Published) or (corpus.path and not corpus.download_missing):
        return
    for archive in (corpus.source(source.name) for source in corpus.sources()):
        is_here = layout.receipt(corpus.resource(archive)).exists()
        if not (is_here or (corpus.path and has_copy(corpus.path, archive))):
            yield archive


def _parts(source: Source) -> list[Source]:
    if isinstance(source, GitTree):
        return [git_tree.listing_of(source), git_tree.file_of(source, source.known_file)]
    return [source]


def _ask(source: Source, required_bytes: int) -> list[tuple[bool, str]]:
    """For each address, whether it works, and a line about it."""
    # A much smaller file cannot have the checksum.
    least = required_bytes * LEAST_SHARE - SLACK_BYTES if source.checksum else 0
    answers = []
    for url in source.urls:
        try:
            size = probe(url)
        except Unavailable as reason:
            answers.append((False, f"{shown(url)}  {reason}"))
            continue
        told = f"{size:,} bytes" if size else "size not given"
        if size and source.size_bytes and abs(size / source.size_bytes - 1) > SIZE_TOLERANCE:
            told += f", where about {source.size_bytes:,} are on record"
        works = not size or least <= size <= most_bytes(required_bytes)
        answers.append((works, f"{shown(url)}  {'ok' if works else 'another file'}: {told}"))
    return answers
