import json

import pytest

from support.prompts import speaker_file


@pytest.fixture
def speaker_path(release, tmp_path):
    (path := tmp_path / "speaker.json").write_text(json.dumps(speaker_file(release.name)))
    return path
