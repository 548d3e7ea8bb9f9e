"""DEMAND: five minutes in each of 18 environments. An environment's 16 files are one recording."""

from typing import Self

from pydantic import Field, field_validator

from spoofbench.base.errors import suggest
from spoofbench.base.settings import Words
from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Column, Files, Frame, PublishedBank
from spoofbench.corpora.sources import Archive, zenodo

MD5 = {
    "DKITCHEN_16k": "7ffbf52d7f4699f96927846103dc8788",
    "DLIVING_16k": "46741384d9e434a0bd8b3ec1830b6052",
    "DWASHING_16k": "7e5ee9437ce9409c5f9a779b6212a240",
    "NFIELD_16k": "a740046c6f4e174e16f5d568aaec5024",
    "NPARK_16k": "80f1385a34d7f1705758926b57f138ce",
    "NRIVER_16k": "54264db61d3fe073fb81f2e40e0d19b5",
    "OHALLWAY_16k": "fe918bbb0e63e73d09ba7f4843ef33f1",
    "OMEETING_16k": "62f7cfe7fe6d30b7d8a215fe37c2dfd2",
    "OOFFICE_16k": "7b61cc2d182d5a654cb9c3101ddd4041",
    "PCAFETER_16k": "99927d148128254141a9417d051510bb",
    "PRESTO_16k": "b98d2e6854eeebb397f29a8ad7457092",
    "PSTATION_16k": "d7448009f6c2aeb6ba570375df1750a3",
    # SCAFE is not published at 16 kHz.
    "SCAFE_48k": "1a4ee387f1900f4b15ba219481c76556",
    "SPSQUARE_16k": "205d0e7b8fe74504a2f8d252fc414b9e",
    "STRAFFIC_16k": "2efa87262f272bbf9ba578088e81939c",
    "TBUS_16k": "706b11b0d8504f9f3b3f3211e91b3863",
    "TCAR_16k": "4d930012796bd298932245a26189f973",
    "TMETRO_16k": "95daf4df678e13b120e14211e6d89571",
}
ENVIRONMENTS = [name.partition("_")[0] for name in MD5]
# An environment's name starts with its category's first letter.
CATEGORIES = ("domestic", "nature", "office", "public", "street", "transportation")


class Demand(PublishedBank):
    about = About(
        "DEMAND",
        "CC BY-SA 3.0 by its text, CC BY 4.0 by its record",
        "Thiemann, Ito and Vincent, The Diverse Environments Multi-channel Acoustic Noise "
        "Database (DEMAND), Proceedings of Meetings on Acoustics 19, 2013",
    )
    undivided = True
    archives = tuple(
        Archive(
            f"{name}.zip",
            zenodo(1227121, f"{name}.zip"),
            f"md5:{md5}",
            95_000_000 if name.endswith("16k") else 285_000_000,
            holds=rf"(?:^|/){environment}/ch\d\d\.wav$",
        )
        for environment, (name, md5) in zip(ENVIRONMENTS, MD5.items(), strict=True)
    )
    typical_seconds = 300.0

    environments: Words = Field(
        [], description="Those to download and use, such as `TBUS`. Default: all 18."
    )
    channel: int = Field(0, ge=0, le=15, description="The one microphone to use, counted from 0.")

    @field_validator("environments")
    @classmethod
    def _check_environments(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name.upper() not in ENVIRONMENTS]:
            hint = suggest(unknown[0], map(str.lower, ENVIRONMENTS))
            raise ValueError(f"there is no environment '{unknown[0]}'. {hint}")
        return sorted({name.upper() for name in names})

    def needs(self, archive: Archive) -> bool:
        return archive.name.partition("_")[0] in (self.environments or ENVIRONMENTS)

    def narrowed_to(self, archive: Archive) -> Self:
        return self.model_copy(update={"environments": [archive.name.partition("_")[0]]})

    @staticmethod
    def rooms(ids: Column) -> Column:
        return ids.str.extract("^([^/]+)")[0]

    def read(self, members: Files) -> Frame:
        wanted = self.environments or ENVIRONMENTS
        key = f"(?:{'|'.join(wanted)})/ch{self.channel + 1:02d}"
        noise = members.without_protocol(rf"(?:^|/)(?P<key>{key})\.wav$")
        environment = self.rooms(noise["id"])
        self.compare_counts(members, environment, dict.fromkeys(wanted, 1))
        categories = {category[0].upper(): category for category in CATEGORIES}
        return noise.assign(category=environment.str[0].map(categories), group=environment)
