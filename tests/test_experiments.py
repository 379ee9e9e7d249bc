import runpy
import sys

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    ("script", "prints", "files"),
    [
        ("one_dozer", "evolved:", ["one-dozer-3/replay.gif"]),
        ("two_dozers", "mixed:", ["two-dozers-3/teams.png", "two-dozers-3/clones/champion.json"]),
        ("random_walk", "best of 20:", []),
    ],
)
def test_the_demos_run_on_a_tiny_budget(script, prints, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script, "3"])
    runpy.run_path(ROOT / "experiments" / f"{script}.py")
    assert prints in capsys.readouterr().out
    assert all((tmp_path / "runs" / file).stat().st_size for file in files)
