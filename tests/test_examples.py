import runpy
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent.parent / "examples" / "one_utterance.py"


@pytest.mark.parametrize("backbone", ["transformer", "retnet"])
def test_one_utterance_is_learned_at_all_eight_levels(
    backbone, encodec, tmp_path, monkeypatch, capsys
):
    arguments = [tmp_path, "--backbone", backbone, "--codec", encodec.folder]
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, *map(str, arguments)])
    assert runpy.run_path(str(EXAMPLE))["main"]() == 0
    assert capsys.readouterr().out.count("100.0%") == 8
