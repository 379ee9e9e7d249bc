"""The examples in the docs run."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = sorted({path.stem for path in (ROOT / "docs").glob("*.md")} - {"architecture", "performance"})


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_examples(page, cli, monkeypatch):
    # Runs are cut short, and studies stay in this process, where that holds.
    monkeypatch.setattr(
        "evo.Search.rule_met", lambda _, best, done, *spent: "generations" if done >= 3 else None
    )
    monkeypatch.setattr("evo.studies.running.count_workers", lambda workers: 1)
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
        if language == "xml":
            Path("world.xml").write_text(code)
        elif language == "python" and (named := re.match(r"# (\S+\.py)\n", code)):
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            name = (re.match(r"# (\S+\.toml)\n", code) or [0, "example.toml"])[
                1
            ]  # a named file is used later
            Path(name).write_text(code)
            verb = "study" if "replicates" in code else "simulate" if "quitif" in code else "run"
            commands = [[verb, name]] if name == "example.toml" else []
        for words in commands:
            assert cli(*words).stdout
        ran += len(commands) + (language == "python")
    assert ran >= 2
