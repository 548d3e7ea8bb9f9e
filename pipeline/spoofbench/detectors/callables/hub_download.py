"""A checkpoint from the hub: one commit's files, each verified by the hub's own hash."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.download.hub_listing import COMMIT, MODEL_REMEDY, model_files
from spoofbench.detectors.callables.checkpoint import needed_files
from spoofbench.store import layout, storage
from spoofbench.store.contents import sha256_of
from spoofbench.store.text_files import read_text

PIN_HEADER = (
    "# Written by spoofbench. Commit it, so that the config means these weights anywhere.\n"
)


@dataclass(frozen=True)
class HubRepository:
    name: str
    revision: str
    trusted: bool
    """Whether its code is fetched too."""

    @property
    def _stem(self) -> str:
        branch = "" if self.revision == "main" else f".{seeds.digest(self.revision)[:8]}"
        return self.name.replace("/", "--") + branch

    @property
    def resource(self) -> str:
        return f"models/{self._stem}{'.with_code' if self.trusted else ''}"

    @property
    def receipt(self) -> Path:
        return layout.receipt(self.resource)

    @property
    def pin(self) -> Path | None:
        """The file that pins the commit, in config/ for git. None if `revision` is a commit."""
        return None if COMMIT.fullmatch(self.revision) else Path("config", f"{self._stem}.pin.yaml")

    def pinned_commit(self) -> str | None:
        if not self.pin:
            return self.revision
        if not self.pin.exists():
            return None
        found = set(COMMIT.findall(re.sub(r"#[^\r\n]*", "", read_text(self.pin).lower())))
        if len(found) == 1:
            return found.pop()
        raise SpoofbenchError(f"{self.pin} must name one commit. Edit or delete it to pin anew.")

    def used_commit(self) -> str | None:
        """The commit in the receipt or, since downloads may be deleted after use, in the pin."""
        return self.fetched()[0].name if self.receipt.exists() else self.pinned_commit()

    def folder_of(self, commit: str) -> Path:
        return layout.RESOURCES / "models" / self.name.replace("/", "--") / commit

    def fetched(self) -> tuple[Path, dict[str, str]]:
        """The folder, and the SHA-256 of each file in it that is used."""
        receipt = storage.read_json(self.receipt)
        return self.folder_of(receipt["commit"]), receipt["files"]

    def fetch(self, check: Callable[[Path, list[str]], None]) -> None:
        """`check` gets the folder and the names of the weights, before those are fetched."""
        pinned = self.pinned_commit()
        commit, sources = model_files(self.name, pinned or self.revision)
        folder, (small, weights) = self.folder_of(commit), needed_files(sources, self.trusted)
        for name in small:
            fetch(sources[name], folder / name, remedy=MODEL_REMEDY)
        check(folder, weights)
        for name in weights:
            fetch(sources[name], folder / name, remedy=MODEL_REMEDY)
        if self.pin and not pinned:
            pin = {"hf": self.name, "revision": commit}
            storage.write_state(self.pin, PIN_HEADER + yaml.safe_dump(pin))
            notify(f"{self.name} is pinned to commit {commit}, in {self.pin}.")
        files = {name: sha256_of(folder / name) for name in (*small, *weights)}
        storage.write_json(self.receipt, {"source": self.name, "commit": commit, "files": files})

    def sources(self) -> list[Source]:
        """The files that `fetch` would download. It asks the hub."""
        _, sources = model_files(self.name, self.pinned_commit() or self.revision)
        return [sources[name] for names in needed_files(sources, self.trusted) for name in names]
