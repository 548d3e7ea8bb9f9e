"""Parse a published corpus's keys and protocols, so that a fault shows before audio is fetched."""

from spoofbench.config.corpora import parse_corpus
from spoofbench.corpora.members import Members
from spoofbench.corpora.published import Published
from spoofbench.stages.settings.sources import ProtocolsSettings
from spoofbench.store import layout, storage


def run(settings: ProtocolsSettings) -> None:
    corpus: Published = parse_corpus(settings.corpus)
    corpus.check_protocols(Members(corpus.kind, settings.members))
    storage.write_json(layout.receipt(settings.resource), {})
