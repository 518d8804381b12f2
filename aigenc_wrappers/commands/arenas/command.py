"""The steps of `aigenc score`."""

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from aigenc_envs.animal_ai import PlayerError
from aigenc_wrappers import sb3
from aigenc_wrappers.commands import env_args
from aigenc_wrappers.commands.arenas.playing import Examiner, Protocol
from aigenc_wrappers.commands.arenas.report import print_results, write_csv
from aigenc_wrappers.commands.arenas.results import Result, Scored, Unscored
from aigenc_wrappers.commands.score import use_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.sb3.runs import read_notes
from aigenc_wrappers.wrappers.vector import make_env

_FAILURES_IN_A_ROW = 3
_SET_BY_THE_FILES = {"arena", "max_episode_steps"}


def score_arenas(
    console: Console, run: Path, folder: Path, asked: dict[str, Any], protocol: Protocol, csv: Path | None, device: str
) -> bool:
    """`asked` holds the env's arguments that the user gave. Returns False if a file or the player was at fault."""
    use_device(device)
    files = _arena_files(folder)
    env_id, env_kwargs = _env_for(read_notes(run), asked)
    results: list[Result] = []
    # Gymnasium's checker breaks for good if an env's first reset raises, as it does for a refused file.
    with make_env(env_args.source(env_id, env_kwargs | {"disable_env_checker": True})) as env:
        examiner = Examiner(sb3.load(run, device=device), env, protocol)
        if csv is not None:
            write_csv(csv, env_id, results)  # a path that cannot be written must show now, not hours later
        try:
            _play_all(console, examiner, files, results)
        finally:  # whatever stopped it, Ctrl-C included
            if csv is not None:
                write_csv(csv, env_id, results)
            console.print(_heading(env_id, env.unwrapped, protocol))
            print_results(console, results)
    unscored = [result for result in results if isinstance(result, Unscored)]
    return len(unscored) < len(results) and all(result.item for result in unscored)


def _arena_files(folder: Path) -> dict[Path, Path]:
    """Each file's path by its name within the folder."""
    if folder.is_file():
        return {Path(folder.name): folder}
    if not folder.is_dir():
        raise AigencError(f"{folder} does not exist. Give a folder of Animal-AI arena files.")
    found = (path for path in folder.rglob("*") if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir())
    names = sorted(path.relative_to(folder) for path in found)
    if files := {name: folder / name for name in names if not any(part.startswith(".") for part in name.parts)}:
        return files
    raise AigencError(f"{folder} holds no .yaml or .yml file. Give a folder of Animal-AI arena files.")


def _env_for(notes: dict[str, Any], asked: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    for name in asked.keys() & _SET_BY_THE_FILES:
        raise AigencError(f"aigenc score takes arenas and their time limits from FOLDER. Leave out --env-arg {name}.")
    env_id = env_args.ANIMAL_AI if "player" in asked else env_args.RAY_ARENA
    if env_id == env_args.RAY_ARENA and notes.get("env_kwargs", {}).get("camera"):
        raise AigencError("This run sees through a camera, and RayArena has none. Give --player.")
    stored = env_args.carried_over(notes, env_id)
    return env_id, {name: value for name, value in stored.items() if name not in _SET_BY_THE_FILES} | asked


def _play_all(console: Console, examiner: Examiner, files: dict[Path, Path], results: list[Result]) -> None:
    failures = 0
    with Progress(BarColumn(24), MofNCompleteColumn(), "files", TimeElapsedColumn(), console=console) as progress:
        for name, path in progress.track(files.items()):
            for result in examiner.results(path, name):
                results.append(result)
                failures = 0 if isinstance(result, Scored) else failures + isinstance(result.error, PlayerError)
                if failures == _FAILURES_IN_A_ROW:
                    raise AigencError(
                        f"The player failed {failures} times in a row, so later files were not played. "
                        "Its errors are above."
                    )


def _heading(env_id: str, env: Any, protocol: Protocol) -> str:
    where = "Animal-AI" if env_id == env_args.ANIMAL_AI else "RayArena"
    rays = f", {env.rays_per_side} rays a side over {env.ray_max_degrees:g} degrees"
    episodes = f"{protocol.episodes} episode{'s' * (protocol.episodes > 1)} an arena"
    caveat = " These are not Animal-AI scores: for those, give --player." * (env_id == env_args.RAY_ARENA)
    return f"Played in {where}{rays * ('rays' in env.observation_space.spaces)}, {episodes}.{caveat}"
