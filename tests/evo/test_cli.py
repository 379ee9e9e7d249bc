import csv
import json
import tomllib
from pathlib import Path

import pytest
from PIL import Image

import evo
from tests.support import python
from worlds.botworld import Board, Tartarus

SMALL = ("--set", "search.generations=4", "--set", "search.population=20")


def test_from_a_run_to_its_score_table_replay_and_plot(cli):
    done = cli("run", "tartarus", "--seed", 3, *SMALL, "--json")
    report, folder = json.loads(done.stdout), Path("runs/tartarus-3")
    assert "generation 1" in done.stderr
    assert {"experiment.toml", "log.csv", "champion.json", "fitness.png"} <= {
        path.name for path in folder.iterdir()
    }
    assert json.loads(python("-m", "evo", "score", folder / "champion.json", "--json")) == report["score"]
    assert (report["score"]["cases"], "ci95" in report["score"]) == (297_040, False)

    Path("table.csv").write_text(cli("show", folder, "--table").stdout)
    Path("text.txt").write_text(cli("show", folder).stdout)
    for file in ("table.csv", "text.txt"):
        assert (
            json.loads(cli("score", file, "--task", "tartarus", "--exact", "--json").stdout)
            == report["score"]
        )
    sampled = json.loads(cli("score", folder, "--cases", 50, "--set", "task.width=9", "--json").stdout)
    assert sampled["ci95"][0] < sampled["mean"] < sampled["ci95"][1]
    assert (sampled["cases"], sampled["task"]) == (50, "tartarus[width=9]")
    assert cli("show", folder, "--dot").stdout.startswith("digraph")

    cli("resume", folder, "--set", "search.generations=7")
    with (folder / "log.csv").open() as file:
        assert [row["generation"] for row in csv.DictReader(file)] == list("1234567")
    cli("plot", folder, "--out", "curves.svg")
    assert "<svg" in Path("curves.svg").read_text()


@pytest.mark.parametrize("task", ["tartarus", "herbivore", "north-wall"])
def test_a_replay_ends_on_the_episodes_score(cli, task):
    replay = evo.replay("hand-written", {"name": task, "moves": 20}, seed=2)
    assert replay.frames[-1].caption.endswith(f"score {replay.score:g}")
    words = ("replay", "hand-written", "--task", task, "--set", "task.moves=20", "--seed", 2)
    assert cli(*words).stdout == f"{replay}\n"
    cli(*words, "--out", "new/one.gif")
    with Image.open("new/one.gif") as gif:
        assert gif.n_frames == len(replay.frames) == 21


def test_a_replay_can_start_from_a_given_board(cli):
    board = Board.tartarus(seed=4)
    Path("board.txt").write_text(str(board))
    assert cli("replay", "random-walk:forward=1", "--case", "board.txt").stdout.startswith(
        f"start, score 0\n{board}\n"
    )
    assert (
        "width = 6"
        in cli("replay", "hand-written", "--case", "board.txt", "--task", "herbivore", expect=2).stderr
    )


def test_an_experiment_file_as_people_save_it(cli):
    text = 'Seed = 1\n[Task]\nname = "North_Wall"\n'
    text += '[genome]\nname = "tree"\nmax-nodes = 9\n[search]\ngenerations = 1e1\n'
    Path("mine.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    cli("run", "mine.toml", "--out", "out", "--set", "search.name=generational", "--quiet")
    stored = tomllib.loads(Path("out/experiment.toml").read_text())
    assert (stored["seed"], stored["task"]["name"], stored["genome"]["max_nodes"]) == (1, "north-wall", 9)
    assert stored["search"] == evo.Generational(generations=10).to_table()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run tartarus --set search.populaton=50", "did you mean 'search.population'"),
        ("run tartarus --set population=50", "did you mean 'search.population'"),
        ("run tartarus --set serach.population=50", "did you mean 'search'"),
        ("run tartarus --set search.population=-1", "search.population = -1"),
        ("run tartarus --set search.population=lots", "search.population = 'lots'"),
        ("run tartarus --set task.boxes=37", "task.boxes = 37"),
        ("run tartarus --set task.boxes=13", "task.boxes = 13"),
        ("run tartarus --set genome.name=tre", "did you mean 'tree'"),
        ("run tartarus --set genome=tree", "genome should be a table"),
        ("run tartarus --set search.target=nan", "search.target"),
        ("run tartarus --set oops", "expected a setting and its value"),
        ("run tartarus --seed -1", "seed = -1"),
        ("run tartarus --workers 0", "workers = 0"),
        ("run tartarus --start nowhere", "no file or folder nowhere"),
        ("run tartaros", "did you mean 'tartarus'"),
        ("run missing.toml", "missing.toml: cannot read"),
        ("resume nowhere", "no such folder"),
        ("plot .", "not a run folder"),
        ("score hand-writen", "did you mean 'hand-written'"),
        ("score hand-written --exact --cases 5", "not both"),
        ("score hand-written --cases 0", "cases = 0"),
        ("score hand-written --part held-out", "task.holdout"),
        ("score hand-written --set search.population=4", "only the task's settings"),
        ("score random-walk:back=1", "unknown setting 'random-walk.back'"),
        ("score hand-written:left=1", "takes no options"),
        ("show random-walk --table", "cannot be written as a table"),
        ("replay hand-written --out one.mp4", ".gif or .txt"),
        ("run basic", "`simulate`"),
        ("run mine.py", "--code"),
        ("run .", "`resume`"),
        ("simulate tartarus", "`run`"),
        ("simulate basic --out a.gif", "give --gif"),
        ("run tartarus --code a.py --code b.py", "once"),
        ("run tartarus --set genome.primitives=gap", "should be a list"),
        (
            "score hand-written --set task.width=999 --set task.height=999 --set task.boxes=20000 --cases "
            "99999",
            "cases x",
        ),
        ("list tre", "did you mean 'tree'"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(cli, words, message):
    done = cli(*words.split(), expect=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n"), list(Path().iterdir())) == ("", 1, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[task\n", "line 1"),
        (b"", "task is missing"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
        (b"a = " + b"[" * 9999, "nested"),
    ],
    ids=range(4),
)
def test_a_bad_experiment_file_is_named(cli, content, message):
    Path("bad.toml").write_bytes(content)
    error = cli("run", "bad.toml", expect=2).stderr
    assert error.startswith("error: bad.toml: ")
    assert message in error


def test_list_describes_every_setting_without_loading_kernels(cli):
    groups = json.loads(cli("list", "--json").stdout)
    assert groups["tasks"]["tartarus"]["baselines"][:3] == ["random-walk", "hand-written", "record-12"]
    assert all(
        s["about"]
        for group in groups.values()
        for entry in group.values()
        for s in entry["settings"].values()
    )
    assert "boxes = 6" in cli("list", "tartarus").stdout
    script = (
        "import sys, evo.cli; evo.catalogue(); print({'numba', 'matplotlib', 'scipy'} & sys.modules.keys())"
    )
    assert python("-c", script) == "set()\n"


def test_help_needs_no_numpy_and_groups_can_be_listed(cli):
    assert python("-c", "import sys, evo.cli; print('numpy' in sys.modules)") == "False\n"
    assert json.loads(cli("list", "genomes", "--json").stdout).keys() == {"genomes"}
    assert "boids = 200" in cli("list", "flock").stdout and cli("--version").stdout[0].isdigit()


def test_no_result_overwrites_a_runs_own_files(cli):
    run = evo.evolve("tartarus", "tree", "lexicase", generations=1, population=4, out="run")
    for words in (
        "simplify run --out run/log.csv",
        "distil run --out run/champion.json",
        "compare run hand-written --out run/population.csv",
        "simulate basic --log run/log.csv",
    ):
        assert "belongs to the run" in cli(*words.split(), expect=2).stderr
    assert f"{evo.resume(run, generations=2).score:.2f}" == f"{float(evo.score('run')):.2f}"


def test_plots_show_the_logs_and_keep_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [evo.evolve(Tartarus(), generations=3, out=name) for name in ("_first", "$x_{$")]
    curves = [line.get_ydata().tolist() for line in runs[0].plot(baselines=()).axes[0].lines]
    assert curves == list(runs[0].logbook.select("best", "mean", "validation"))
    figure = evo.plot("_first", runs[1], baselines=(), out="both.png")
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == ["_first", "$x_{$"]
    assert figure.axes[0].lines[0].get_xdata().tolist() == runs[0].logbook.select("episodes")
