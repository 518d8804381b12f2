"""Tiled pictures: the rule that claims them, the codes that they get, and learning from them."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from helpers import DOOR_KEY, KEY_CORRIDOR, LEFT, play
from hypothesis import given, settings
from hypothesis import strategies as st
from minigrid.core.constants import COLOR_NAMES
from minigrid.core.world_object import Ball, Goal, Key
from minigrid.wrappers import (
    FullyObsWrapper,
    ImgObsWrapper,
    RGBImgObsWrapper,
    RGBImgPartialObsWrapper,
    ViewSizeWrapper,
)

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception import GridPerceiver, TilePerceiver
from aigenc_wrappers.perception.grid import cells
from aigenc_wrappers.perception.pixels.tiles.appearance import Appearance
from aigenc_wrappers.perception.pixels.tiles.codebook import MAX_SHAPES, Codebook

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)
ACTIONS = gym.spaces.Discrete(7)


def pixels(task=DOOR_KEY, tile_size=8):
    return RGBImgPartialObsWrapper(gym.make(task), tile_size)


def picture_only(task=DOOR_KEY, tile_size=8):
    return ImgObsWrapper(pixels(task, tile_size))


def recast(env, change, space):
    return wrappers.TransformObservation(env, change, space)


class Redrawn(gym.ObservationWrapper):
    """Draws cell codes in a random tile set that has nothing of MiniGrid's but a wedge for the agent."""

    def __init__(self, env, seed, size):
        super().__init__(env)
        rng = np.random.default_rng(seed)
        self.ground = rng.integers(10, 50, 3)
        self.inks = rng.permutation([(4, 0, 0), (0, 4, 1), (1, 1, 4), (4, 2, 0), (0, 4, 4), (3, 0, 4), (4, 4, 4)]) * 50
        self.glyphs = rng.random((11, 3, size, size, 1)) < 0.5
        self.glyphs[:2] = False
        y, x = np.indices((size, size))[..., None]
        self.wedge = (abs(x - (size - 1) / 2) <= 0.4 * y) & (y < size - 1)
        side = size * env.observation_space["image"].shape[0]
        image = gym.spaces.Box(0, 255, (side, side, 3), np.uint8)
        self.observation_space = gym.spaces.Dict({**env.observation_space.spaces, "image": image})

    def observation(self, observation):
        types, colours, states = observation["image"].T
        tiles = self.ground + self.glyphs[types, states] * self.inks[colours][:, :, None, None]
        tiles[types == 0] = 0
        own = -1, len(tiles) // 2
        tiles[own] = np.where(self.wedge, self.ground + self.inks[-1], tiles[own])
        image = tiles.swapaxes(1, 2).reshape(self.observation_space["image"].shape)
        return observation | {"image": image.astype(np.uint8)}


def claims(perceiver, observation, space=None):
    space = space or gym.spaces.Box(0, 255, observation.shape, np.uint8)
    return perceiver.graph_space(space, ACTIONS) is not None and perceiver.recognises(lambda: observation)


def attached(env):
    eyes = TilePerceiver()
    assert eyes.graph_space(env.observation_space, env.action_space)
    return eyes


def code_pairs(drawn, coded, seed, steps=80):
    """Every (true cell, cell read from the picture) in the same random steps of two envs."""
    eyes, pairs = attached(drawn), set()
    picture, truth = drawn.reset(seed=seed)[0], coded.reset(seed=seed)[0]
    eyes.reset(picture, Experience())
    for action in np.random.default_rng(seed).integers(7, size=steps):
        true_cells = cells.read(truth, truth["image"].shape)[0]
        pairs |= set(zip(true_cells.ravel().tolist(), eyes._read(picture)[0].ravel().tolist(), strict=True))
        (picture, _, ended, *_), truth = drawn.step(action), coded.step(action)[0]
        if ended:
            break
    return pairs


def one_to_one(pairs):
    return len(set(pairs)) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def assert_same_structure(pairs):
    assert one_to_one(pairs)
    assert all((true == cells.UNSEEN) == (read == cells.UNSEEN) for true, read in pairs)
    things = [(true, read) for true, read in pairs if cells.type_of(true) not in (0, 1, cells.AGENT_TYPE)]
    assert one_to_one([(cells.sort_of(true), cells.sort_of(read)) for true, read in things])
    assert one_to_one([(cells.colour_of(true), cells.colour_of(read)) for true, read in things])


@seeded
@given(
    task=st.sampled_from([KEY_CORRIDOR, "BabyAI-PickupLoc-v0", "MiniGrid-ObstructedMaze-1Dlhb-v0"]),
    tile_size=st.sampled_from([6, 8, 12]),
    view=st.sampled_from([3, 5, 7, 9]),
    seed=st.integers(0, 1999),
)
def test_shapes_and_colours_mirror_the_true_codes(task, tile_size, view, seed):
    coded, other = (gym.make(task, agent_view_size=view, max_steps=500) for _ in range(2))
    assert_same_structure(code_pairs(RGBImgPartialObsWrapper(other, tile_size), coded, seed))


@seeded
@given(task=st.sampled_from([KEY_CORRIDOR, DOOR_KEY, "MiniGrid-LavaGapS5-v0"]), seed=st.integers(0, 1999))
def test_a_whole_grid_reads_the_same_in_light_and_shade(task, seed):
    assert_same_structure(code_pairs(RGBImgObsWrapper(gym.make(task)), FullyObsWrapper(gym.make(task)), seed, 40))


@seeded
@given(tile_size=st.integers(8, 32), seed=st.integers(0, 1999))
def test_any_tile_set_is_read(tile_size, seed):
    coded, other = (SealedMiniGrid(KEY_CORRIDOR, seed) for _ in range(2))
    assert_same_structure(code_pairs(Redrawn(other, seed, tile_size), coded, seed, 40))


@pytest.mark.parametrize("tile_size", [6, 8])
def test_what_is_carried_is_read_from_under_the_marker(tile_size):
    env = pixels("MiniGrid-Empty-5x5-v0", tile_size)
    eyes, world = attached(env), env.unwrapped
    for thing in (kind(colour) for kind in (Key, Ball) for colour in COLOR_NAMES):
        env.reset(seed=0)
        world.grid.set(*world.front_pos, thing)
        eyes.reset(env.observation(world.gen_obs()), Experience())
        faced = eyes.ahead
        eyes.step(3, *env.step(3)[:4])
        assert eyes.held == faced


def test_the_agent_is_followed_onto_its_own_colour():
    env = RGBImgObsWrapper(gym.make("MiniGrid-Empty-5x5-v0"))
    eyes, first = attached(env), env.reset(seed=0)[0]
    env.unwrapped.grid.set(*env.unwrapped.front_pos, Goal("red"))
    eyes.reset(first, Experience())
    x, y, heading = eyes.map.pose
    eyes.step(2, *env.step(2)[:4])
    assert eyes.map.pose == (x + 1, y, heading)


def as_floats(env):
    return recast(env, lambda image: (image / 255).astype(np.float32), gym.spaces.Box(0, 1, (56, 56, 3)))


def channels_first(env):
    return recast(env, lambda image: image.transpose(2, 0, 1), gym.spaces.Box(0, 255, (3, 56, 56), np.uint8))


FORMS = {
    "dict": pixels,
    "large tiles": lambda: pixels(tile_size=16),
    "small view": lambda: RGBImgPartialObsWrapper(ViewSizeWrapper(gym.make(DOOR_KEY), 5), 6),
    "floats": lambda: as_floats(picture_only()),
    "channels first": lambda: channels_first(picture_only()),
    "stacked": lambda: wrappers.FrameStackObservation(picture_only(), 4),
    "stacked dict": lambda: wrappers.FrameStackObservation(Redrawn(SealedMiniGrid(DOOR_KEY, nonsense=True), 0, 8), 2),
    "grey": lambda: wrappers.GrayscaleObservation(picture_only()),
    "three grey frames": lambda: wrappers.FrameStackObservation(wrappers.GrayscaleObservation(picture_only()), 3),
    "whole grid": lambda: RGBImgObsWrapper(gym.make(DOOR_KEY)),
    "sealed": lambda: Redrawn(SealedMiniGrid(DOOR_KEY, code_seed=3), seed=3, size=9),
}


@pytest.mark.parametrize("form", FORMS)
def test_door_key_is_learned_from_any_form_of_picture(form):
    env = aigenc.wrap(FORMS[form]())
    assert type(env.agent.perceiver) is TilePerceiver
    assert min([play(env, seed)[1] for seed in range(6)][-3:]) > 0.85


def test_a_door_stays_the_same_thing_when_it_opens():
    env, ids = aigenc.wrap(pixels()), set()
    for seed in range(4):
        play(env, seed)
    env.reset(seed=4)
    while not env.step(0)[2]:
        ids |= {thing.id for thing in env.agent.perceiver.map.things}
    assert len(ids) == 3  # the key, the door and the goal


def test_colour_words_are_learned():
    env = aigenc.wrap(pixels("BabyAI-GoToLocalS5N2-v0"))
    for seed in range(60):
        play(env, seed)
    assert [len(mention.attributes) for mention in env.agent.perceiver.agenda.mentions] == [2]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_check_env_passes():
    # The close check rebuilds an env from its spec, which MiniGrid's own wrappers do not allow.
    check_env(aigenc.wrap(picture_only()), skip_render_check=True, skip_close_check=True)


def test_copies_of_a_memory_agree(tmp_path):
    memory = aigenc.Memory()
    for seed in range(3):
        play(aigenc.wrap(pixels(), memory), seed)
    memory.save(tmp_path / "memory")
    digest, things = memory.digest(), []
    for same in (memory, memory.frozen(), aigenc.Memory.load(tmp_path / "memory"), pickle.loads(pickle.dumps(memory))):
        env = aigenc.wrap(pixels(), same)
        env.reset(seed=5)
        env.step(0)
        things.append(env.agent.perceiver.map.things)
    assert things[0]
    assert things == things[:1] * 4
    assert memory.digest() == digest


@seeded
@given(st.lists(st.lists(st.integers(0, 39), max_size=20), min_size=2, max_size=6))
def test_episodes_that_ran_at_once_come_to_agree(shapes_seen):
    memory = aigenc.Memory()

    def look(shape):  # only ten first choices of a code, so that many collide
        return Appearance(shape % 10 + MAX_SHAPES * (shape + 1), colour=0, variant=shape)

    def at_once():
        episodes = [Experience(memory.tally) for _ in shapes_seen]
        books = map(Codebook, episodes)
        pairs = [{(n, book.cell(look(n))) for n in seen} for book, seen in zip(books, shapes_seen, strict=True)]
        for episode in episodes:
            memory.commit(episode.deltas())
        assert all(map(one_to_one, pairs))
        return set().union(*pairs)

    *_, settled, later = (at_once() for _ in range(8))
    assert one_to_one(settled)
    assert later == settled


def test_a_full_codebook_is_an_error():
    book = Codebook(Experience())
    assert len({book.cell(Appearance(shape, 0, 0)) for shape in range(MAX_SHAPES)}) == MAX_SHAPES
    with pytest.raises(aigenc.AigencError, match=r"codebook is full.*perceiver="):
        book.cell(Appearance(MAX_SHAPES, 0, 0))


@seeded
@given(side=st.sampled_from([7, 9, 15, 21, 35, 48, 56, 63, 96]), seed=st.integers(0, 1999))
def test_other_pictures_are_declined(side, seed):
    rng = np.random.default_rng(seed)
    noise = rng.integers(0, 256, (side, side, 3), dtype=np.uint8)
    blocks = noise[np.arange(side) // 7][:, np.arange(side) // 7]
    for picture in (noise, noise // 16, blocks, np.zeros_like(noise), np.full_like(noise, 200)):
        assert not claims(TilePerceiver(), picture)
        assert not claims(GridPerceiver(), picture)


def test_a_lone_wedge_is_a_sprite():
    env = Redrawn(gym.make(DOOR_KEY), seed=0, size=8)
    assert not claims(TilePerceiver(), env.observation({"image": np.full((7, 7, 3), (1, 0, 0))})["image"])


@pytest.mark.parametrize(
    ("module", "env_id"),
    [("ale_py", "ALE/Breakout-v5"), ("Box2D", "CarRacing-v3"), ("aigenc_envs", "AIGenC/Sprites-v0")],
)
def test_games_and_sprites_are_declined(module, env_id):
    pytest.importorskip(module)
    assert not claims(TilePerceiver(), gym.make(env_id).reset(seed=0)[0])


def test_what_would_be_lost_is_left_to_another_perceiver():
    env = pixels()
    first, space = env.reset(seed=0)[0], env.observation_space
    assert claims(TilePerceiver(), first, space)
    assert not claims(TilePerceiver(), first | {"fuel": 1}, gym.spaces.Dict({**space.spaces, "fuel": ACTIONS}))
    assert not claims(TilePerceiver(), first["image"] / 255, gym.spaces.Box(-np.inf, np.inf, (56, 56, 3)))
    assert not claims(TilePerceiver(), RGBImgObsWrapper(env).reset(seed=0)[0]["image"].mean(axis=2).astype(np.uint8))


@pytest.mark.parametrize("form", [lambda env: env, ImgObsWrapper, FullyObsWrapper])
def test_cell_codes_still_go_to_the_grid_perceiver(form):
    assert type(aigenc.wrap(form(gym.make(DOOR_KEY))).agent.perceiver) is GridPerceiver


def test_asking_for_tiles_where_there_are_none_is_an_error():
    env = picture_only()
    with pytest.raises(aigenc.AigencError, match=r"not a grid of repeating tiles.*perceiver="):
        aigenc.wrap(recast(env, np.zeros_like, env.observation_space), perceiver="tiles").reset()


def speckled(image):
    image = image.copy()
    image[:48] += np.random.default_rng(0).random(image[:48].shape) < 0.1
    return image


FAULTS = {
    "has the shape": lambda image: image[1:],
    "NaN": lambda image: image * np.nan,
    "marker has left": lambda image: np.roll(image, 3, axis=1),
    "tiles differ": speckled,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_picture_is_named_and_leaves_memory_alone(message):
    fault, inner = [np.copy], picture_only()
    env = aigenc.PerceiveConcepts(recast(inner, lambda image: fault[0](image), inner.observation_space))
    digest = env.memory.digest()
    env.reset(seed=0)
    fault[0] = FAULTS[message]
    with pytest.raises(aigenc.AigencError, match=message):
        env.step(LEFT)
    assert env.memory.digest() == digest


def test_an_oversize_picture_is_named():
    with pytest.raises(aigenc.AigencError, match="limit"):
        TilePerceiver().graph_space(gym.spaces.Box(0, 255, (2400, 48, 3), np.uint8), ACTIONS)
