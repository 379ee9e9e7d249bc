"""The examples in the docs run."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = ("runs", "controllers", "botworld", "simworld", "scenarios", "viewer")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_examples(page, cli, monkeypatch):
    monkeypatch.setattr("evo.run.Run.rule_met", lambda run: "generations" if run.generation >= 3 else None)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    names, ran = {}, 0
    for language, code in blocks:
        commands = [
            shlex.split(line, comments=True)[1:]
            for line in code.splitlines()
            if line.startswith("evoworlds ")
        ]
        if language == "text":
            continue
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("example.toml").write_text(code)
            commands = [["simulate" if "quitif" in code else "run", "example.toml"]]
        for words in commands:
            assert cli(*words).stdout
        ran += len(commands) + (language == "python")
    assert ran >= 2
