"""The `evoworlds` command. Each subcommand is a few lines over a public function."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import evo
from evo.toml_files import parse_assignments
from evo.windows import NoDisplay
from genomes.errors import unknown

app = typer.Typer(
    help="Evolve agent controllers, then score, replay and plot them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Controller = Annotated[str, Argument(help="A run folder, a .json, .csv or .txt file, or a baseline's name.")]
Task = Annotated[str | None, Option(help="Another task than the controller's own, with default settings.")]
Set = Annotated[list[str] | None, Option("--set", metavar="SECTION.KEY=VALUE", help="Change a setting.")]
Workers = Annotated[int | None, Option(help="Threads that evaluate. [default: every CPU available]")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Layers = Annotated[list[str] | None, Option("--layer", help="Draw this too, as in sonar, vectors or names.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]


@app.command()
def run(
    experiment: Annotated[str, Argument(help="A task's name, or an experiment's TOML file.")],
    seed: Annotated[int | None, Option(help="Fixes the whole run. [default: a new one]")] = None,
    workers: Workers = None,
    out: Annotated[Path | None, Option(help="The run folder. [default: runs/TASK-SEED]")] = None,
    start: Annotated[str | None, Option(help="A run, population file or controller to begin from.")] = None,
    changes: Set = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Evolve controllers, and leave a champion, logs and a plot."""
    given = {key: value for key, value in {"seed": seed, "start": start}.items() if value is not None}
    settings = evo.Experiment.load(experiment, parse_assignments(changes or []) | given)
    if out is None:
        settings = settings.resolved()
        out = Path("runs", f"{settings.task.name}-{settings.seed}")
    _report(evo.run_experiment(settings, out, workers=workers, progress=not quiet), as_json)


@app.command()
def resume(
    folder: Annotated[Path, Argument(help="A run folder.")],
    changes: Set = None,
    workers: Workers = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Go on exactly where a run stopped."""
    _report(
        evo.resume(folder, parse_assignments(changes or []), workers=workers, progress=not quiet), as_json
    )


def _report(run: evo.Run, as_json: bool) -> None:
    if as_json:
        facts = {
            key: getattr(run, key) for key in ("seed", "generation", "episodes", "seconds", "stopped_by")
        }
        print(json.dumps({"folder": str(run.folder), **facts, "score": run.champion.score}))
    else:
        print(f"{run}\nstopped by {run.stopped_by}; saved in {run.folder}")
    if run.stopped_by == "interrupt":
        print(f"To go on: evoworlds resume {run.folder}", file=sys.stderr)
        raise typer.Exit(130)


def _task(name: str | None, assignments: list[str] | None) -> dict[str, Any]:
    changes = parse_assignments(assignments or [])
    for key in changes:
        if not key.startswith("task."):
            raise evo.InputError(f"{key}: only the task's settings apply here, as in --set task.moves=100")
    return ({"name": name} if name else {}) | {
        key.removeprefix("task."): value for key, value in changes.items()
    }


@app.command()
def score(
    controller: Controller,
    task: Task = None,
    exact: Annotated[bool, Option("--exact", help="Play every case. [default: where that is quick]")] = False,
    cases: Annotated[int | None, Option(help="Play this many fresh cases.")] = None,
    seed: Annotated[int, Option(help="Fixes the fresh cases.")] = 0,
    part: Annotated[
        str | None, Option(help="With task.holdout: held-out (the default), training or all.")
    ] = None,
    changes: Set = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Print a controller's mean score."""
    options: dict[str, Any] = {"exact": exact or None, "cases": cases, "seed": seed, "part": part}
    result = evo.score(controller, _task(task, changes), workers=workers, **options)
    print(json.dumps(result.to_json()) if as_json else f"mean {result}")


@app.command()
def show(
    controller: Controller,
    table: Annotated[bool, Option("--table", help="As the table CSV.")] = False,
    dot: Annotated[bool, Option("--dot", help="For Graphviz.")] = False,
    task: Task = None,
    changes: Set = None,
) -> None:
    """Print a controller as text, as a table or for Graphviz."""
    if table and dot:
        raise evo.InputError("give --table or --dot, not both")
    print(evo.show(controller, _task(task, changes), "table" if table else "dot" if dot else "text"))


@app.command()
def replay(
    controller: Controller,
    task: Task = None,
    out: Annotated[Path | None, Option(help="A .gif or .txt file.")] = None,
    watch: Annotated[
        bool | None,
        Option("--watch/--text", help="A window, or text. [default: a window, from a desktop's terminal]"),
    ] = None,
    seed: Annotated[int, Option(help="Picks the case.")] = 0,
    case: Annotated[Path | None, Option(help="A file with the board to start from.")] = None,
    layers: Layers = None,
    changes: Set = None,
) -> None:
    """Play one episode in a window, as text or into a GIF."""
    result = evo.replay(controller, _task(task, changes), seed=seed, case=case, layers=layers or (), out=out)
    if out:
        print(f"score {result.score:g}; saved in {out}")
    if watch or (watch is None and not out and sys.stdout.isatty()):
        try:
            return result.watch()
        except NoDisplay:
            if watch:
                raise
    if not out:
        print(result)


@app.command()
def simulate(
    scenario: Annotated[
        str, Argument(help="A scenario's name or TOML file, or a saved simulation to continue.")
    ],
    cycles: Annotated[
        int | None, Option(help="Run this many. [default: until the scenario's quitif]")
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes the whole simulation. [default: a new one]")] = None,
    changes: Set = None,
    code: Annotated[
        Path | None, Option(help="A Python file with the functions that the scenario names.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Show it in a window.")] = False,
    step: Annotated[bool, Option("--step", help="Pause for commands after each cycle.")] = False,
    layers: Layers = None,
    gif: Annotated[Path | None, Option(help="Write it as a GIF.")] = None,
    log: Annotated[Path | None, Option(help="A CSV file for the populations of every cycle.")] = None,
    out: Annotated[
        Path | None, Option(help="A folder for the records, lineage, plot and saved state.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a world without a search."""
    options: dict[str, Any] = {
        "cycles": cycles,
        "seed": seed,
        "code": code,
        "gif": gif,
        "log": log,
        "out": out,
    }
    done = evo.simulate(
        scenario, parse_assignments(changes or []), watch=watch, step=step, layers=layers or (), **options
    )
    if as_json:
        facts = {"cycles": done.cycle, "seed": done.seed, "alive": done.alive, "stopped": done.stopped}
        print(json.dumps(facts | {"statistics": done.statistics(), "balance": done.balance()}))
    elif done.scenario.output.lower() == "screen":
        print(done.report())
    if done.stopped == "interrupted":
        raise typer.Exit(130)


@app.command()
def plot(
    folders: Annotated[list[Path], Argument(help="Run folders.")],
    out: Annotated[Path | None, Option(help="A .png, .pdf or .svg file. [default: fitness.png]")] = None,
) -> None:
    """Draw the fitness curves of one run or several."""
    out = out or (folders[0] if len(folders) == 1 else Path()) / "fitness.png"
    evo.plot(*folders, out=out)
    print(f"saved in {out}")


@app.command("list")
def list_(
    name: Annotated[str | None, Argument(help="Only this task, genome or search.")] = None,
    as_json: Json = False,
) -> None:
    """List what is built in, with its settings."""
    groups = evo.catalogue()
    if name:
        if name not in (names := [known for entries in groups.values() for known in entries]):
            raise unknown("name", name, names)
        groups = {group: {name: entries[name]} for group, entries in groups.items() if name in entries}
    if as_json:
        print(json.dumps(groups))
        return
    for group, entries in groups.items():
        print(group.upper())
        for title, entry in entries.items():
            print(f"  {title}: {entry['about']}")
            for key, setting in entry["settings"].items():
                default = "none" if setting["default"] is None else json.dumps(setting["default"])
                print(f"    {f'{key} = {default}':<28} {setting['about']}")
            if entry.get("baselines"):
                print(f"    baselines: {', '.join(entry['baselines'])}")
            for section, table in entry.get("default_run", {}).items():
                print(
                    f"    default {section}: {', '.join(f'{key} = {value}' for key, value in table.items())}"
                )
            if entry["settings"]:
                print()


def main() -> None:
    try:
        app(prog_name="evoworlds")
    except evo.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(1)
