import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import slots as benchmark
import torch
from gymnasium.utils.env_checker import check_env
from PIL import Image
from test_cli import contents

from aigenc_wrappers import AigencError, Memory, wrap
from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.matching.affinity import node_affinity
from aigenc_wrappers.perception.pixels.slots.canvas import shrink
from aigenc_wrappers.perception.pixels.slots.stored import steps_behind
from aigenc_wrappers.perception.pixels.slots.tracking import DETAIL_WIDTH, FEATURE_WIDTH, SECTION, SlotTracker
from aigenc_wrappers.pretraining import pretrain
from aigenc_wrappers.sb3.runs import read_notes

SPRITES = benchmark.ENV
TINY = {"steps": 16, "updates": 2, "n_envs": 2, "device": "cpu"}
RED, BLUE = (230, 50, 50), (60, 130, 240)


@pytest.fixture(scope="module")
def memory():
    return pretrain(SPRITES, steps=640, n_envs=64, updates=120, device="cpu")


@pytest.fixture
def tracker(memory):
    return SlotTracker(memory.fitted(SECTION))


def squares(*things):
    frame = np.full((64, 64, 3), 60, np.uint8)
    for colour, x, y in things:
        frame[y - 5 : y + 5, x - 5 : x + 5] = colour
    return frame


def showing(change, shape=(64, 64, 3), dtype=np.uint8, high=255):
    """Makes Sprites with other observations."""
    return lambda: gym.wrappers.TransformObservation(gym.make(SPRITES), change, gym.spaces.Box(0, high, shape, dtype))


def test_the_env_follows_the_api_and_its_masks_match_its_picture():
    check_env(gym.make(SPRITES).unwrapped)
    for frame, masks in benchmark.play(0):
        assert all(len(np.unique(frame[masks == sprite], axis=0)) == 1 for sprite in np.unique(masks))


def test_ari_ignores_names_and_the_background():
    truth = np.array([0, 0, 1, 1, 2, 2])
    assert benchmark.foreground_ari(truth, np.array([1, 2, 5, 5, 3, 3])) == 1
    assert benchmark.foreground_ari(truth, np.array([0, 0, 1, 1, 1, 1])) == 0
    # Of 6 pairs, 2 are together in truth, 1 in the guess and 1 in both: (1 - 2/6) / (3/2 - 2/6).
    assert benchmark.foreground_ari(truth, np.array([0, 0, 1, 1, 2, 3])) == pytest.approx(4 / 7)


def test_training_finds_the_sprites_of_unseen_episodes(memory):
    frames = [next(benchmark.play(seed)) for seed in range(1000, 1040)]
    untrained = pretrain(SPRITES, steps=64, n_envs=64, updates=0)
    before, after = (benchmark.score(benchmark.by_slots(each), frames)["ari"] for each in (untrained, memory))
    assert before < 0.9 < after


def test_shrinking_keeps_a_small_thing_in_its_own_colour():
    for x in range(20, 26):
        frame = np.full((210, 160, 3), 80, np.uint8)
        frame[100, x] = RED
        assert np.unique(shrink(frame).reshape(3, -1).T, axis=0).tolist() == [[80] * 3, list(RED)]


def test_things_keep_their_ids_and_looks_and_effects_are_differences(tracker):
    first = tracker.see(squares((RED, 10, 10), (RED, 50, 10), (BLUE, 30, 50)))
    second = tracker.see(squares((RED, 18, 10), (RED, 50, 10), (BLUE, 30, 45)))
    assert (first.features.shape, first.details.shape) == ((3, FEATURE_WIDTH), (3, DETAIL_WIDTH))
    assert second.ids == first.ids
    left, blue, right = np.argsort(first.details[:, 0])
    moves = (second.details - first.details)[[left, blue, right], :2] * 32
    np.testing.assert_allclose(moves, [(8, 0), (0, -5), (0, 0)], atol=0.1)
    before, after = (np.hstack([graph.features, graph.details[:, :4]]) for graph in (first, second))
    np.testing.assert_allclose(second.details[:, 4:-1], after - before, atol=1e-6)
    assert (first.details[:, -1].tolist(), second.details[:, -1].tolist()) == ([1] * 3, [0] * 3)
    affinity = node_affinity(first, second)
    assert affinity[left, right] > 0.9 > 0.1 > affinity[left, blue]


def test_a_hidden_thing_keeps_its_id_for_a_while_and_a_newcomer_does_not_take_it(tracker):
    (red,) = tracker.see(squares((RED, 20, 20))).ids
    assert tracker.see(squares((BLUE, 20, 20))).ids != (red,)
    assert tracker.see(squares((RED, 24, 20))).ids == (red,)
    for _ in range(12):
        assert tracker.see(squares()).details.shape == (0, DETAIL_WIDTH)
    assert tracker.see(squares((RED, 24, 20))).ids != (red,)


def test_a_saved_model_sees_the_same_at_any_size(memory, tracker, tmp_path):
    memory.save(tmp_path / "memory")
    loaded = Memory.load(tmp_path / "memory").fitted(SECTION)
    assert steps_behind(loaded) == 640
    frame, _ = next(benchmark.play(1000))
    assert SlotTracker(loaded).see(frame.repeat(3, axis=0).repeat(2, axis=1)) == tracker.see(frame)
    noise = np.random.default_rng(0).integers(256, size=(17, 300, 3), dtype=np.uint8)
    assert len(tracker.see(noise)) <= 8
    with pytest.raises(AigencError, match="uint8"):
        tracker.see(frame / 255)


def test_a_seed_gives_one_model_in_any_layout_and_leaves_torchs_random_state():
    state = torch.get_rng_state()
    plain = pretrain(SPRITES, **TINY).digest()
    with torch.no_grad():
        floats = showing(lambda frame: frame.transpose(2, 0, 1) / np.float32(255), (3, 64, 64), np.float32, 1)
        assert pretrain(floats, **TINY).digest() == plain
    assert pretrain(SPRITES, seed=1, **TINY).digest() != plain
    assert torch.equal(torch.get_rng_state(), state)


def test_the_stored_count_is_the_steps_taken():
    steps = []
    env = gym.wrappers.TransformReward(gym.make(SPRITES), steps.append)
    assert steps_behind(pretrain(env, steps=70, updates=0).fitted(SECTION)) == len(steps) == 70


@pytest.mark.parametrize(
    ("env", "settings", "named"),
    [
        ("CartPole-v1", {}, "no image"),
        (lambda: None, {}, "one Gymnasium env"),
        (lambda: wrap(gym.make(SPRITES)), {}, "already wrapped"),
        (showing(lambda frame: frame * np.nan, dtype=np.float32), {}, "NaN"),
        (showing(lambda frame: frame[1:]), {}, "63, 64, 3"),
        (showing(lambda frame: frame, (16, 4096, 3)), {}, "limit"),
        (showing(lambda frame: frame * 0), {}, "did not change"),
        (SPRITES, {"slots": 0}, "slots"),
        (SPRITES, {"slots": 13}, "1 to 12"),
        (SPRITES, {"steps": 10**9}, "steps"),
        (SPRITES, {"device": "abacus"}, "device"),
        (SPRITES, {"picture": f"{__file__}/masks.png"}, "Cannot write"),
        (SPRITES, {"picture": "."}, "folder"),
    ],
)
def test_a_mistake_is_named_before_training_and_leaves_the_memory(env, settings, named):
    memory, stages = Memory(), set()
    with pytest.raises(AigencError, match=named):
        pretrain(env, memory, progress=lambda stage, *_: stages.add(stage), **TINY | settings)
    assert "training" not in stages
    assert memory.digest() == Memory().digest()


def test_a_model_is_never_replaced_and_a_damaged_one_is_named(memory):
    for refused, named in [(memory, "already has a slot model"), (Memory().frozen(), "frozen"), ("a.npz", "load")]:
        with pytest.raises(AigencError, match=named):
            pretrain(SPRITES, refused, **TINY)
    arrays = memory.fitted(SECTION).arrays
    for change in ({"slots": np.array(10**9)}, {"lots": np.zeros(3)}, {"lots": arrays["lots"] * np.nan}):
        with pytest.raises(AigencError, match="damaged"):
            SlotTracker(Fitted(arrays | change))


def test_the_command_line_pretrains_and_train_counts_those_steps(aigenc, tmp_path):
    small = ("--steps", 300, "--updates", 2, "--out", "slots")
    assert aigenc("pretrain", "CartPole-v1", *small)[0] == 1
    assert not list(tmp_path.iterdir())
    code, printed = aigenc("pretrain", SPRITES, *small)
    assert (code, "2/2 updates" in printed, "300 primitive steps" in printed) == (0, True, True)
    assert Image.open("slots/masks.png").size == (1038, 258)
    before = contents(tmp_path / "slots")
    assert "already holds" in aigenc("pretrain", SPRITES, *small)[1]
    assert "already has a slot model" in aigenc("pretrain", SPRITES, "--memory", "slots")[1]

    arguments = ("--memory", "slots", "--steps", 60, "--n-envs", 1, "--episodes", 1, "--out", "run")
    code, printed = aigenc("train", SPRITES, *arguments)
    assert (code, "360/360 primitive steps" in printed) == (0, True)
    assert read_notes("run")["episodes"][0][0] > 300
    assert Memory.load("run/memory.npz").fitted(SECTION).id == Memory.load("slots/memory.npz").fitted(SECTION).id
    assert contents(tmp_path / "slots") == before


def test_the_tracker_is_imported_without_torch():
    code = "import sys, aigenc_wrappers.perception.pixels.slots.tracking; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
