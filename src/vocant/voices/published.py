"""The voices that come with OuteTTS's library, which are downloaded when first asked for."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from vocant.files import cache_folder, downloaded, read_json
from vocant.text.languages import language_code

ADDRESS = "https://raw.githubusercontent.com/edwko/OuteTTS"
OLDER = "8eb0fa369df6f3c062f7084ddc33d10bc28992be/outetts/version"
NEWER = "f5eac6e70d792844c6a6959d900a47af2c061a5b/outetts/version"


@dataclass(frozen=True)
class PublishedVoice:
    name: str
    path: str
    checksum: str

    @property
    def language(self) -> str:
        return language_code(self.name[:2])

    @property
    def place(self) -> Path:
        return cache_folder() / "speakers" / PurePosixPath(self.path).name

    def file(self) -> Path:
        what = f"the voice {self.name}"
        return downloaded(what, f"{ADDRESS}/{self.path}", self.checksum, self.place)

    def contents(self) -> Any:
        if (file := self.file()).suffix == ".json":
            return read_json(file)
        from arro3.io import read_parquet

        rows = (row for batch in read_parquet(file) for row in batch.to_struct_array().to_pylist())
        return next(row for row in rows if row["speaker"] == self.name)


_FILES = {
    "en_male_1": "a93862737121fb9a00cab28e23cd7a52cc879bc6fd32ac90946127774e3e58a4",
    "en_female_1": "635da77bcb78d8ce8aaf559558778be731ae7006d879a0dd7ffa3b747afb7344",
    "en_female_2": "35810eadbddce2407bf0dabd2f26d1570f9dda027237dd97da03b56c570e48b4",
    "en_male_2": "01a41d28d704a19792939cc7dcfe55aeabc51cb1e6e80c2d0b45d9331aa5f0cd",
    "en_male_3": "4d8afe0aaef9d9b749db1f122a0746ce1a1b62e8bc2e00658264e705e9bd13a6",
    "en_male_4": "eb544f85ba73a1fd28b28a6eecec1f905417ea299ea82a77c0af72f2508a362d",
    "ja_female_1": "0f0b5600d8adaaac2d28cc4252ea703be73bc64593af48d3dff2e176fbf1571b",
    "ja_female_2": "e6360f79f6991af371b7453278a1819508846a9ec62ca713e98f995b3ca847f9",
    "ja_female_3": "261175f523c69ddf1cc8b6107e4421e2cfb2957da58eeaee7a7aaf0441fb0c7d",
    "ja_male_1": "2352a270d01f65724fe01084b37d55df1c3c91523e5062c6acdbab65cbe49552",
    "ko_female_1": "ecf0465c3a45990b30ef79e143ad94f590ab2bd7697de50e8bdab3966dadde51",
    "ko_female_2": "12ab1d64afd9fd0cffc66647c47623caca405b36c09b8696d01daa325c8d86a0",
    "ko_male_1": "a81e38cfc9b040fe04b5e8219b393dc3559d633330b76cb5b28c3d52aec44651",
    "ko_male_2": "44180b4d126a08960cba01eae33a7c9699c1ccd2f92a86aff8bd0f6871cac405",
    "zh_female_1": "25a9c53a6f7c49a3bad3daa6dc634de6115c377773d76c8424d70f60d6781b13",
    "zh_male_1": "8b1d08eca410fc1b188c525d2b28dec5b84426e999ae47fc6950f315ee7762a8",
}
_TABLE = (
    f"{OLDER}/v2/default_speakers/parquet/speakers.parquet",
    "44ebe731881cd413c571072c6d078e3ca6141136aa410e8d2416f77c3bbaeaf6",
)
_ROWS = {"en_male": 3, "en_female": 1, "de_male": 2, "fr_female": 2, "fr_male": 2}
_ROWS |= {"jp_female": 2, "jp_male": 1, "ko_female": 1, "zh_female": 2, "zh_male": 2}

# For each dialect, with its default first.
PUBLISHED = {
    "0.2": [
        PublishedVoice(name, f"{OLDER}/v1/default_speakers/{name}.json", checksum)
        for name, checksum in _FILES.items()
    ],
    "0.3": [
        PublishedVoice(f"{kind}_{number + 1}", *_TABLE)
        for kind, count in _ROWS.items()
        for number in range(count)
    ],
    "1.0": [
        PublishedVoice(
            "en-female-1-neutral",
            f"{NEWER}/v3/default_speakers/json/en-female-1-neutral.json",
            "6bb6bacca60c9759741d849c2baf2af3f6263a51b759d67826ef39e1efc4436c",
        )
    ],
}
