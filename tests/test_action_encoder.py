"""The hierarchical VAE, on interactions that have nothing to do with ToolPhysics."""

import numpy as np
import pytest
import torch

from aigenc_wrappers import AigencError
from aigenc_wrappers.perception.tools.encoder import ActionEncoder
from aigenc_wrappers.perception.tools.network import _divergence


def springs(count, seed):
    """Sets of 8 clips of a mass on a spring, let go from random states, and each spring's frequency."""
    rng = np.random.default_rng(seed)
    frequencies, (place, speed) = rng.uniform(0.2, 0.8, (count, 1, 1)), rng.normal(size=(2, count, 8, 1))
    cos, sin = np.cos(frequencies * np.arange(4)), np.sin(frequencies * np.arange(4))
    frames = [place * cos + speed / frequencies * sin, speed * cos - place * frequencies * sin]
    return np.stack(frames, axis=-1), frequencies.ravel()


SETS, _ = springs(200, 0)
NEW, FREQUENCIES = springs(100, 1)


@pytest.fixture(scope="module")
def encoder():
    return ActionEncoder(4, 2).fit(SETS, 100)


def test_training_raises_the_elbo_of_new_sets(encoder):
    assert encoder.elbo(NEW).mean() > ActionEncoder(4, 2).fit(SETS, 0).elbo(NEW).mean() + 3


def test_a_code_holds_the_hidden_property(encoder):
    codes = np.column_stack([encoder.encode(NEW), np.ones(100)])
    guesses = codes[70:] @ np.linalg.lstsq(codes[:70], FREQUENCIES[:70])[0]
    assert np.corrcoef(guesses, FREQUENCIES[70:])[0, 1] > 0.9


def test_a_code_predicts_a_clip_that_it_was_not_made_from(encoder):
    codes, unseen = encoder.encode(NEW[:, 1:]), NEW[:, 0]
    own, others = (abs(encoder.imagine(c, unseen[:, 0]) - unseen).mean() for c in (codes, codes[::-1]))
    assert own < 0.6 * others
    drawn = [encoder.imagine(codes, unseen[:, 0], np.random.default_rng(seed)) for seed in (0, 0, 1)]
    assert [np.array_equal(drawn[0], other) for other in drawn[1:]] == [True, False]


@pytest.mark.parametrize("planar", [False, True])
def test_a_code_ignores_order_repetition_and_other_sets(planar):
    encoder = ActionEncoder(4, 2, planar=planar).fit(SETS, 2)
    codes, order = encoder.encode(NEW), np.random.default_rng(0).permutation(8)
    np.testing.assert_allclose(encoder.encode(NEW[:, order]), codes, atol=1e-5)
    np.testing.assert_allclose(encoder.encode(np.tile(NEW, (1, 2, 1, 1))), codes, atol=1e-5)
    np.testing.assert_allclose(encoder.encode(NEW[:1]), codes[:1], atol=1e-5)
    assert not np.allclose(codes[0], codes[1], atol=1e-3)


def test_the_divergence_is_torchs():
    mean, log_spread, prior_mean, prior_log_spread = torch.randn(4, 5, generator=torch.Generator().manual_seed(0))
    posterior, prior = (
        torch.distributions.Normal(m, s.exp()) for m, s in ((mean, log_spread), (prior_mean, prior_log_spread))
    )
    expected = torch.distributions.kl_divergence(posterior, prior)
    torch.testing.assert_close(_divergence(mean, log_spread, prior_mean, prior_log_spread), expected)


def test_a_seed_gives_one_encoder_and_leaves_torch_alone():
    state = torch.get_rng_state()
    with torch.no_grad():
        first, second, other = (ActionEncoder(4, 2, seed=seed).fit(SETS, 2).encode(NEW) for seed in (1, 1, 2))
    assert (np.array_equal(first, second), np.array_equal(first, other)) == (True, False)
    assert torch.equal(torch.get_rng_state(), state)


def test_it_survives_a_file_and_refuses_a_damaged_one(encoder, tmp_path):
    np.savez(tmp_path / "encoder.npz", **encoder.arrays())
    with np.load(tmp_path / "encoder.npz") as file:
        loaded = ActionEncoder.from_arrays(file)
    assert loaded.updates == 100
    np.testing.assert_array_equal(loaded.encode(NEW), encoder.encode(NEW))
    with pytest.raises(AigencError, match="damaged"):
        ActionEncoder.from_arrays(encoder.arrays() | {"trend": np.zeros(3)})


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda e: ActionEncoder(1, 2), "frames .* at least 2"),
        (lambda e: ActionEncoder(4, 3, planar=True), "pairs of x and y"),
        (lambda e: ActionEncoder(4, 2, device="abacus"), "Use cpu"),
        (lambda e: e.encode(NEW[0]), r"\(sets, clips, 4, 2\)"),
        (lambda e: e.encode(NEW[:, :0]), "have shape"),
        (lambda e: e.encode([NEW[0], NEW[1, :3]]), "not one array"),
        (lambda e: e.fit(NEW * np.nan), "NaN"),
        (lambda e: e.imagine(np.zeros((2, 24)), np.zeros((3, 2))), "a code for each start"),
    ],
)
def test_misuse_is_named(encoder, misuse, message):
    with pytest.raises(AigencError, match=message):
        misuse(encoder)
