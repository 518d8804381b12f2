"""A stand-in for Animal-AI's Unity player: RayArena behind ML-Agents' gRPC protocol, for the real client to launch.

It keeps the habits of the player's source that can mislead a client:
- Every reset moves to the next arena, and the position survives a change of file.
- An episode's end starts the next episode, whose first frame may come in the same message.
- Time running out is not marked as an interruption.
- An arena's seed takes effect after the arena is built.
- A file that it cannot read is only logged.
"""

import argparse
import io
import json
import os
import shlex
import struct
import subprocess
import sys
import tempfile
import threading
import uuid
from pathlib import Path

ARENA_CHANNEL = uuid.UUID("9c36c837-cad5-498a-b675-bc19c9370072")
BEHAVIOUR = "AnimalAI?team=0"
GO_ON, RESET = 200, 1


class StandIn:
    """An executable that starts a stand-in, and what those that it started have recorded."""

    def __init__(self, folder, **habits):
        """`habits` are `tags`, `fault` and `at`, as in `parse_arguments`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._journal = folder / "AnimalAI.x86_64", folder / "journal"
        flags = [f"--{name}={value}" for name, value in (habits | {"journal": self._journal}).items()]
        self.path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__, *flags])} "$@"\n')
        self.path.chmod(0o755)
        self._journal.touch()

    def recorded(self, name):
        return [entry[name] for entry in map(json.loads, self._journal.read_text().splitlines()) if name in entry]

    def survivors(self):
        """The players and their children that are still running."""
        return [pid for pid in self.recorded("pid") if _is_running(pid)]


def _is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False


def parse_arguments():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--journal", type=Path)
    parser.add_argument("--tags", type=int, default=18)
    parser.add_argument("--fault", choices=["crash", "hang"])
    parser.add_argument("--at", help="launch, handshake, quit, or a step in the arena whose time limit is this")
    for name in "--mlagents-port", "--playerMode", "--resolution", "--raysPerSide", "--rayMaxDegrees":
        parser.add_argument(name, type=int)
    parser.add_argument("--decisionPeriod", type=int, choices=[3])
    for name in "--useCamera", "--useRayCasts", "-nographics", "-batchmode":
        parser.add_argument(name, action="store_true")
    parser.add_argument("-logFile", type=Path)
    return parser.parse_args()


class Process:
    """The log, the journal and the planned fault."""

    def __init__(self, arguments):
        self.arguments = arguments
        self.record(pid=os.getpid(), arguments=sys.argv)
        self.record(pid=subprocess.Popen(["sleep", "600"]).pid)  # as Unity starts a crash handler

    def record(self, **entry):
        with self.arguments.journal.open("a") as journal:
            journal.write(json.dumps(entry) + "\n")

    def log(self, line):
        with self.arguments.logFile.open("a") as log:
            print(line, file=log)

    def reach(self, point):
        if self.arguments.at == str(point):
            self.log(f"Trouble at {point}")
            if self.arguments.fault == "crash":
                os._exit(7)
            threading.Event().wait(600)


class Game:
    def __init__(self, process, seed):
        from aigenc_envs.arenas.env import RayArena

        self._process, self._arguments = process, process.arguments
        self._open = lambda file: RayArena(
            file, self._arguments.raysPerSide, self._arguments.rayMaxDegrees, "rgb_array"
        )
        self._seed, self._episodes = seed, 0
        self._loaded = self._playing = self._waiting = None

    def receive(self, data):
        while data:
            (length,) = struct.unpack_from("<i", data, 16)
            if uuid.UUID(bytes_le=data[:16]) == ARENA_CHANNEL:
                self._load(data[20 : 20 + length])
            data = data[20 + length :]

    def _load(self, text):
        from aigenc_envs.arenas.files import ArenaError

        with tempfile.TemporaryDirectory(dir=self._arguments.journal.parent) as folder:
            file = Path(folder, "received.yaml")
            file.write_bytes(Path(os.fsdecode(text)).read_bytes() if os.path.isfile(text) else text)
            try:
                self._loaded = self._open(file)
            except ArenaError as error:
                self._process.log(f"Error processing side channel message: {error.problem}")

    def reset(self):
        arenas = self._loaded.arenas
        numbers = [arena.number for arena in arenas]

        def after(number):
            return number + 1 if number + 1 in numbers else numbers[0]

        number = numbers[0]
        if self._playing is not None:
            before = self._playing.episode.arena
            number = after(before.number)
            while before.merges_next:
                before, number = arenas[numbers.index(number)], after(number)
        self._playing, self._episodes = self._loaded, self._episodes + 1
        observation, _ = self._playing.reset(seed=self._seed, options={"index": numbers.index(number)})
        self._process.record(seed=self._seed)
        self._seed = abs(self._playing.episode.arena.random_seed) or int(self._playing.np_random.integers(2**31))
        self._waiting = None
        return [self._frame(observation)]

    def step(self, actions):
        if self._waiting:
            frames, self._waiting = self._waiting, None
            return frames
        self._process.reach(self._playing.episode.arena.time_limit)
        observation, reward, terminated, truncated, _ = self._playing.step(list(actions[0].discrete_actions))
        frames = [self._frame(observation, reward, done=terminated or truncated)]
        if terminated or truncated:
            # In Unity this depends on whether the last tick of physics comes just before a decision.
            if self._playing.episode.steps % 2:
                return frames + self.reset()
            self._waiting = self.reset()
        return frames

    def _frame(self, observation, reward=0.0, done=False):
        """Sensors are in the order of their names. Each ray ends with its two values that are not tags."""
        sensors, arguments = [], self._arguments
        if arguments.useCamera:
            shape = [3, arguments.resolution, arguments.resolution]
            sensors.append({"name": "CameraSensor", "shape": shape, "compression_type": "PNG", **self._photograph()})
        if arguments.useRayCasts:
            rays = observation["rays"][:, [*range(arguments.tags), -2, -1]]
            sensors.append(_floats("RayPerceptionSensor", rays.ravel().tolist()))
        own = [float(value) for name in ("health", "velocity", "position") for value in observation[name]]
        sensors.append(_floats("VectorSensor_size7", own))
        return {"id": self._episodes, "reward": reward, "done": done, "observations": sensors}

    def _photograph(self):
        from PIL import Image

        image = Image.fromarray(self._playing.render()).resize((self._arguments.resolution,) * 2)
        if self._arguments.nographics:
            image = Image.new("RGB", image.size)
        image.save(png := io.BytesIO(), "PNG")
        return {"compressed_data": png.getvalue(), "compressed_channel_mapping": [0, 1, 2]}


def _floats(name, values):
    return {"name": name, "shape": [len(values)], "float_data": {"data": values}}


def serve(process):
    import grpc
    from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
    from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub

    address = f"127.0.0.1:{process.arguments.mlagents_port}"
    python = UnityToExternalProtoStub(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))

    def exchange(**output):
        try:
            reply = python.Exchange(UnityMessageProto(header={"status": GO_ON}, unity_output=output))
        except grpc.RpcError:
            reply = UnityMessageProto()
        if reply.header.status != GO_ON:
            process.reach("quit")
            os._exit(0)
        return reply.unity_input

    greeting = {"communication_version": "1.5.0", "capabilities": {"baseRLCapabilities": True}}
    seed = exchange(rl_initialization_output=greeting).rl_initialization_input.seed
    process.reach("handshake")
    order, game = exchange().rl_input, Game(process, seed)
    actions = {"num_discrete_actions": 2, "discrete_branch_sizes": [3, 3]}
    first = {"rl_initialization_output": {"brain_parameters": [{"brain_name": BEHAVIOUR, "action_spec": actions}]}}
    while True:
        game.receive(order.side_channel)
        frames = game.reset() if order.command == RESET else game.step(order.agent_actions[BEHAVIOUR].value)
        order, first = exchange(rl_output={"agentInfos": {BEHAVIOUR: {"value": frames}}}, **first).rl_input, {}


if __name__ == "__main__":
    process = Process(parse_arguments())
    process.reach("launch")
    serve(process)
