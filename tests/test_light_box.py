import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from aigenc_envs.light_box import LightBox


def light_up(box, light):
    """Follow the true wiring. Returns the last step's result."""
    for parent in box.wiring[light]:
        if not box._observe()[parent]:
            light_up(box, parent)
    return box.step(box.light_of.index(light))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"n_lights": 6}, {"n_lights": 50, "scrambled": True, "off_rate": 0.5}])
def test_it_passes_check_env(settings):
    check_env(gym.make("AIGenC/LightBox-v0", **settings).unwrapped)


def test_the_default_is_the_papers():
    box = gym.make("AIGenC/LightBox-v0").unwrapped
    assert (box.observation_space, box.action_space) == (gym.spaces.MultiBinary(20), gym.spaces.Discrete(20))
    assert [len(level) for level in box.levels] == [9, 6, 4, 1]
    assert box.light_of == [light for level in box.levels for light in level] == list(range(20))
    assert box.wiring == LightBox(wiring_seed=0).wiring != LightBox(wiring_seed=1).wiring


@pytest.mark.parametrize("n_lights", [6, 7, 20, 50, 200])
def test_lights_depend_on_the_level_below_and_the_top_ends_the_episode(n_lights):
    box = LightBox(n_lights, wiring_seed=n_lights, failure_rate=0, scrambled=True)
    assert sorted(light for level in box.levels for light in level) == list(range(n_lights))
    for below, level in zip([[], *box.levels], box.levels, strict=False):
        assert all(box.wiring[light].keys() <= set(below) for light in level)
        assert {len(box.wiring[light]) for light in level} == {min(4, len(below))}
    (top,) = box.levels[-1]
    box.reset(seed=0)
    lights, *rest = box.step(box.light_of.index(top))
    assert (lights.any(), *rest) == (False, 0, False, False, {})
    assert light_up(box, top)[1:4] == (1, True, False)


def test_without_a_goal_it_only_runs_out_of_time():
    box = LightBox(failure_rate=0, has_goal=False, max_steps=21)
    box.reset(seed=0)
    lights, *rest = light_up(box, 19)
    assert (lights[19], *rest[:2]) == (1, 0, False)
    assert any(box.step(0)[3] for _ in range(8))


def test_a_tenth_of_the_actions_fail():
    box = LightBox(max_steps=10_000)
    box.reset(seed=0)
    assert np.diff([box.step(0)[0][0] for _ in range(5_000)]).astype(bool).mean() == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize("mode", LightBox.metadata["render_modes"])
def test_each_light_shows(mode):
    box = LightBox(failure_rate=0, render_mode=mode)
    box.reset(seed=0)
    pictures = set()
    for light in range(20):
        light_up(box, light)
        pictures.add(np.asarray(box.render()).tobytes())
    assert len(pictures) == 20


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_lights", 5), ("n_lights", 10**9), ("wiring_seed", -1), ("failure_rate", 2), ("max_steps", 0)],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        LightBox(**{name: value})


@pytest.mark.parametrize("action", [-1, 20, 0.5])
def test_bad_actions_are_refused(action):
    with pytest.raises(ValueError, match="from 0 to 19"):
        LightBox().step(action)
