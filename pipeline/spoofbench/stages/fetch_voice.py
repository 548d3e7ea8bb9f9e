"""Download a Piper voice, and write its receipt."""

from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.piper_voices import hub_sources
from spoofbench.stages.settings.sources import FetchVoiceSettings
from spoofbench.store import layout, storage

REMEDY = (
    "Check the voice's name, and run again to resume. Or fetch its .onnx and .onnx.json files "
    "yourself, and name their folder as the generator's 'voices'."
)


def run(settings: FetchVoiceSettings) -> None:
    folder = layout.RESOURCES / settings.resource
    checksums = {
        source.name: fetch(source, folder / source.name, remedy=REMEDY)
        for source in hub_sources(settings.voice, settings.revision)
    }
    storage.write_json(layout.receipt(settings.resource), {"checksums": checksums})
