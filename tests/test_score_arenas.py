"""`aigenc score` without a player. test_animal_ai.py runs it with one."""

import csv
import os
from pathlib import Path

import pytest
from arena_texts import arena, item, write

from aigenc_envs.arenas.env import RayArena
from aigenc_wrappers import cli, sb3
from aigenc_wrappers.commands.arenas.playing import Examiner
from aigenc_wrappers.commands.arenas.results import category_of

# No agent can change these outcomes: each episode lasts t steps and returns -1.
PASSES, FAILS = arena(t=4, pass_mark=-1.5), arena(t=6, pass_mark=0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    file = write(folder / "food.yaml", arena(item("GoodGoal"), t=20))
    given = f"arena={file}", "rays_per_side=4", "ray_max_degrees=45", "max_episode_steps=5"
    settings = [word for setting in given for word in ("--env-arg", setting)]
    quick = ["--steps", "100", "--n-envs", "1", "--episodes", "1", "--out", str(folder / "run")]
    cli.app(["train", "AIGenC/RayArena-v0", *settings, *quick], standalone_mode=False)
    return folder / "run"


def table(printed):
    return [line.split() for line in printed.splitlines()]


def rows(path="scores.csv"):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_every_arena_is_scored_by_its_own_pass_mark_and_the_run_is_unchanged(aigenc, run, tmp_path):
    write(tmp_path / "exam/01-01-01.yaml", PASSES, FAILS, FAILS)
    write(tmp_path / "exam/deep/er/08-02-03.YML", PASSES)
    write(tmp_path / "exam/mazes/one.yaml", arena(t=5, mergeNextArena="true"), arena(passMark=3), FAILS)
    write(tmp_path / "exam/.backup/one.yaml", FAILS)
    before = (run / "model.zip").read_bytes()
    code, printed = aigenc("score", run, "exam", "--episodes", 2, "--csv", "scores.csv")
    assert code == 0
    assert "4 rays a side over 45 degrees, 2 episodes an arena. These are not Animal-AI scores" in printed
    assert table(printed)[-4:] == [
        ["01", "food", "3", "0", "33%", "-1.000"],
        ["08", "object", "permanence", "1", "0", "100%", "-1.000"],
        ["mazes", "2", "0", "0%", "-1.000"],
        ["all", "6", "0", "33%", "-1.000"],
    ]
    assert [[row[key] for key in ("file", "arena", "pass_mark", "passes", "mean_steps")] for row in rows()] == [
        ["01-01-01.yaml", "0", "-1.5", "2", "4.0"],
        ["01-01-01.yaml", "1", "0.0", "0", "6.0"],
        ["01-01-01.yaml", "2", "0.0", "0", "6.0"],
        ["deep/er/08-02-03.YML", "0", "-1.5", "2", "4.0"],
        ["mazes/one.yaml", "0", "3.0", "0", "5.0"],
        ["mazes/one.yaml", "2", "0.0", "0", "6.0"],
    ]
    assert (run / "model.zip").read_bytes() == before


def test_a_score_is_the_runs_own_on_the_same_seeds(aigenc, run, tmp_path):
    file = write(tmp_path / "random.yaml", arena("!Item {name: GoodGoal}", t=100))
    aigenc("score", run, file, "--episodes", 4, "--seed", 3, "--csv", "scores.csv")
    expected = sb3.evaluate(sb3.load(run), RayArena(file, 4, 45), 4, seed=3)
    assert float(rows()[0]["mean_return"]) == pytest.approx(expected.mean_return, abs=1e-5)


def test_refused_files_are_listed_by_item_and_a_bad_file_costs_only_itself(aigenc, run, tmp_path):
    write(tmp_path / "exam/03-01-01.yaml", arena(item("Ramp")))
    write(tmp_path / "exam/03-01-02.yaml", arena(item("CylinderTunnel")))
    write(tmp_path / "exam/03-01-03.yaml", arena(item("Ramp")))
    assert aigenc("score", run, "exam")[0] == 1  # nothing was scored
    raised = write(tmp_path / "raised.yaml", arena(item("Wall").replace("y: 0", "y: 3")))
    assert "Refused for Wall as it is set up: raised.yaml" in aigenc("score", run, raised)[1]
    write(tmp_path / "exam/03-01-05.yaml", PASSES)
    code, printed = aigenc("score", run, "exam")
    assert code == 0
    assert "Refused for CylinderTunnel: 03-01-02.yaml\nRefused for Ramp: 03-01-01.yaml, 03-01-03.yaml" in printed

    write(tmp_path / "exam/03-01-04.yaml", arena(item("Wal")))
    code, printed = aigenc("score", run, "exam", "--csv", "scores.csv")
    assert (code, "line 6: Animal-AI has no item 'Wal'" in printed) == (1, True)
    assert ["03", "obstacles", "1", "4", "100%", "-1.000"] in table(printed)
    assert [row["refused_item"] for row in rows()] == ["Ramp", "CylinderTunnel", "Ramp", "", ""]


def test_ctrl_c_keeps_the_scores_so_far(aigenc, run, tmp_path, monkeypatch):
    def interrupted(examiner, name, course, score=Examiner._score):
        if name.stem == "b":
            raise KeyboardInterrupt
        return score(examiner, name, course)

    monkeypatch.setattr(Examiner, "_score", interrupted)
    for name in "abc":
        write(tmp_path / f"exam/{name}.yaml", PASSES)
    code, printed = aigenc("score", run, "exam", "--csv", "scores.csv")
    assert (code, [row["file"] for row in rows()]) == (130, ["a.yaml"])
    assert ["all", "1", "0", "100%", "-1.000"] in table(printed)


def test_an_episode_with_no_time_limit_is_stopped_and_fails(aigenc, run, tmp_path):
    aigenc("score", run, write(tmp_path / "endless.yaml", arena()), "--max-steps", 9, "--csv", "scores.csv")
    assert [(row["passes"], row["mean_steps"]) for row in rows()] == [("0", "9.0")]


def test_file_names_stay_text(aigenc, run, tmp_path):
    write(tmp_path / "exam/=1+1.yaml", PASSES)
    write(tmp_path / "exam/[bold]/:smile:[/].yaml", arena(item("Ramp")))
    write(tmp_path / "exam" / os.fsdecode(b"caf\xe9\x1b.yaml"), arena(item("Wal")))
    printed = aigenc("score", run, "exam", "--csv", "scores.csv")[1]
    assert ["[bold]", "0", "1", "-", "-"] in table(printed)
    assert "Ramp: [bold]/:smile:[/].yaml" in printed
    assert [row["file"] for row in rows()] == ["'=1+1.yaml", "[bold]/:smile:[/].yaml", r"caf\udce9\x1b.yaml"]


@pytest.mark.parametrize(
    ("name", "category"),
    [
        ("03-13-02.yaml", "03 obstacles"),
        ("old/10-1-1.yml", "10 causal reasoning"),
        ("11-01-01.yaml", "other"),
        ("00-01-01.yaml", "other"),
        ("mine/deep/3-walls.yaml", "mine"),
    ],
)
def test_categories(name, category):
    assert category_of(Path(name)) == category


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["nowhere"], "does not exist"),
        (["empty"], "holds no .yaml"),
        (["exam", "--csv", "empty"], "is a folder"),
        (["exam", "--env-arg", "arena=exam"], "from FOLDER"),
        (["exam", "--env-arg", "timeout=5"], "'timeout'"),
        (["exam", "--player", "nowhere"], "animalai download"),
        (["exam", "--episodes", "0"], "--episodes"),
    ],
)
def test_a_mistake_is_named_before_anything_is_played(aigenc, run, tmp_path, arguments, named):
    write(tmp_path / "exam/a.yaml", PASSES)
    (tmp_path / "empty").mkdir()
    code, printed = aigenc("score", run, *arguments)
    assert (code != 0, named in printed, "pass rate" in printed) == (True, True, False)


def test_a_run_from_another_kind_of_env_is_refused(aigenc, trained, tmp_path):
    sb3.save(trained, "grid.zip")
    code, printed = aigenc("score", "grid.zip", write(tmp_path / "a.yaml", PASSES))
    assert (code, "trained on" in printed, "pass rate" in printed) == (1, True, False)
