"""Which device `auto` chooses, and that CUDA computes what the CPU does."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import slots as sprites
import torch
from helpers import DOOR_KEY, UNLOCK_PICKUP, train
from random_graphs import layout_for, random_batch
from test_action_encoder import NEW, SETS
from test_conceptual_space import DATA
from torch.utils.flop_counter import FlopCounterMode

import aigenc_wrappers as aigenc
from aigenc_wrappers import devices, sb3
from aigenc_wrappers.blending import ConceptualSpace
from aigenc_wrappers.devices import LEAST_GPU_WORK, find_device
from aigenc_wrappers.perception.pixels.slots import training
from aigenc_wrappers.perception.pixels.slots.backdrop import median_frame
from aigenc_wrappers.perception.pixels.slots.canvas import shrink
from aigenc_wrappers.perception.pixels.slots.network import SlotAutoencoder
from aigenc_wrappers.perception.tools.encoder import ActionEncoder
from aigenc_wrappers.sb3 import algorithms, runs
from aigenc_wrappers.sb3.extractor import extractor_work
from aigenc_wrappers.sb3.senses import ImageReader

gpu = pytest.mark.gpu
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize(
    ("has_gpu", "work", "expected"),
    [(True, None, "cuda"), (True, LEAST_GPU_WORK, "cuda"), (True, LEAST_GPU_WORK - 1, "cpu"), (False, 1e12, "cpu")],
)
def test_auto_takes_a_gpu_only_for_large_work(monkeypatch, has_gpu, work, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    assert find_device("auto", work=work).type == expected
    assert find_device("cpu", work=work).type == "cpu"


def test_a_model_and_its_saved_run_ask_by_the_size_of_a_batch(monkeypatch, tmp_path):
    asked = []
    for module in (algorithms, runs):
        monkeypatch.setattr(module, "find_device", lambda device, work: asked.append(work) or "cpu")
    for batch_size in (64, 1024):
        model = sb3.make_model("ppo", aigenc.wrap(gym.make(DOOR_KEY)), n_steps=1024, batch_size=batch_size)
    sb3.save(model, tmp_path / "run")
    sb3.load(tmp_path / "run")
    assert asked[0] < LEAST_GPU_WORK < asked[1] == asked[2]


@pytest.mark.parametrize(
    "use",
    [
        lambda device: sb3.make_model("ppo", aigenc.wrap(gym.make("CartPole-v1")), device=device),
        lambda device: ConceptualSpace.fit(*DATA, device=device),
    ],
)
def test_a_missing_device_is_refused(use):
    with pytest.raises(aigenc.AigencError, match="cuda:99 is not available"):
        use("cuda:99")


def test_the_estimates_of_work_are_within_a_half_of_torchs_count():
    def counted(function, *arguments):
        with FlopCounterMode(display=False) as counter:
            function(*arguments)
        return pytest.approx(counter.get_total_flops() / 2, rel=0.5)

    layout, canvases = layout_for(32), torch.zeros(16, 3, 64, 64, dtype=torch.uint8)
    batch = random_batch(layout, 2, False, np.random.default_rng(0))
    extractor = aigenc.GraphExtractor(layout.space())
    assert 2 * extractor_work(layout) == counted(extractor, batch)
    assert ImageReader.work((4, 84, 84)) == counted(ImageReader((4, 84, 84), True), torch.zeros(1, 4, 84, 84))
    assert counted(SlotAutoencoder.seeded(8, 0).loss, canvases, torch.Generator()) == training.WORK


@gpu
@needs_gpu
@pytest.mark.parametrize("kind", ["full", "padded", "zeros"])
def test_the_extractor_and_its_two_derivatives_agree_with_the_cpu(kind):
    torch.manual_seed(0)
    layout, results = layout_for(16), []
    built = aigenc.GraphExtractor(layout.space())
    batch = random_batch(layout, 32, kind == "padded", np.random.default_rng(0))
    for device in ("cpu", "cuda"):
        extractor = copy.deepcopy(built).to(device)
        weights = list(extractor.parameters())
        output = extractor({key: (kind != "zeros") * tensor.to(device) for key, tensor in batch.items()})
        first = torch.autograd.grad(output.square().mean(), weights, create_graph=True)
        second = torch.autograd.grad(sum(part.square().sum() for part in first), weights, materialize_grads=True)
        results.append([tensor.detach().cpu() for tensor in (output, *first, *second)])
    torch.testing.assert_close(*results, rtol=1e-2, atol=1e-5)


@gpu
@needs_gpu
def test_a_model_learns_on_cuda_and_its_run_opens_on_the_cpu(tmp_path):
    model = train("ppo", UNLOCK_PICKUP, 2_500, device="cuda")
    sb3.save(model, tmp_path / "run")
    loaded = sb3.load(tmp_path / "run", UNLOCK_PICKUP, n_envs=4)
    assert (model.device.type, loaded.device.type) == ("cuda", "cpu")
    assert sb3.evaluate(loaded, UNLOCK_PICKUP, 10).success_rate >= 0.9
    assert loaded.learn(256).num_timesteps == 256


@gpu
@needs_gpu
@pytest.mark.parametrize("env", [DOOR_KEY, "CartPole-v1"])
@pytest.mark.parametrize("algo", ["ppo", "trpo", "recurrent_ppo", "maskable_ppo", "dqn", "sac"])
def test_each_family_of_algorithms_trains_on_cuda(algo, env):
    short = {"learning_starts": 0} if algo in ("dqn", "sac") else {"n_steps": 16, "batch_size": 32}
    model = sb3.make_model(algo, sb3.make_vec_env(env, 2), seed=0, device="cuda", **short)
    before = model.policy.parameters_to_vector()
    after = model.learn(64).policy.parameters_to_vector()
    assert all(weight.is_cuda for weight in model.policy.parameters())
    assert np.isfinite(after).all()
    assert (after != before).any()


@gpu
@needs_gpu
def test_the_image_reader_agrees_with_the_cpu():
    torch.manual_seed(0)
    reader, images = ImageReader((3, 56, 56), True), torch.randint(256, (4, 3, 56, 56)).float()
    expected = reader(images)
    torch.testing.assert_close(reader.cuda()(images.cuda()).cpu(), expected, rtol=1e-2, atol=1e-3)  # cuDNN uses TF32


@gpu
@needs_gpu
def test_slot_attention_agrees_with_the_cpu():
    frames = sprites.held_out(0, 40)
    canvases = torch.from_numpy(np.array([shrink(frame) for frame, _ in frames]))
    losses, gradients = [], []
    for device in ("cpu", "cuda"):
        network = SlotAutoencoder.seeded(8, 0)
        network.backdrop.copy_(median_frame(canvases))
        loss = network.to(device).loss(canvases.to(device), torch.Generator().manual_seed(0))
        losses.append(loss.item())
        parts = torch.autograd.grad(loss, [*network.parameters()])
        gradients.append(torch.cat([part.cpu().flatten() for part in parts]))
    # Rounding may start a slot at another of two nearly equal tokens, so the two are close and not equal.
    assert losses[1] == pytest.approx(losses[0], rel=0.01)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99

    trained = aigenc.pretrain(sprites.ENV, steps=640, n_envs=64, updates=300, device="cuda")
    assert sprites.score(sprites.by_slots(trained), frames)["ari"] > 0.9


@gpu
@needs_gpu
def test_the_conceptual_space_agrees_with_the_cpu():
    spaces = [ConceptualSpace.fit(*DATA, device=device) for device in ("cpu", "cuda")]
    cpu, cuda = (np.hstack(space.decode(space.latents)) for space in spaces)
    np.testing.assert_allclose(cuda, cpu, atol=0.05)


@gpu
@needs_gpu
def test_the_action_encoder_agrees_with_the_cpu(monkeypatch):
    assert ActionEncoder(4, 2, device="auto").fit(SETS, 1).device.type == "cpu"
    monkeypatch.setattr(devices, "LEAST_GPU_WORK", 1)
    cpu, cuda = (ActionEncoder(4, 2, planar=True, device=device).fit(SETS, 3) for device in ("cpu", "auto"))
    assert cuda.device.type == "cuda"
    codes = cpu.encode(NEW)
    np.testing.assert_allclose(cuda.encode(NEW), codes, atol=0.02)
    np.testing.assert_allclose(cuda.elbo(NEW).mean(), cpu.elbo(NEW).mean(), rtol=0.02)
    np.testing.assert_allclose(cuda.imagine(codes, NEW[:, 0, 0]), cpu.imagine(codes, NEW[:, 0, 0]), atol=0.02)
