"""`aigenc pretrain`."""

import shlex
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from aigenc_wrappers.commands import folder
from aigenc_wrappers.commands.score import use_device
from aigenc_wrappers.perception.pixels.slots.stored import SECTION, steps_behind
from aigenc_wrappers.perception.pixels.slots.training import WORK
from aigenc_wrappers.pretraining import pretrain

_UNITS = {"playing": "random steps", "training": "updates"}


def pretrain_run(
    console: Console, env_id: str, asked: dict[str, int], out: Path | None, memory: Path | None, device: str
) -> None:
    """`asked` holds the settings of `pretrain` that the user gave."""
    found = use_device(device, WORK)
    out = folder.for_pretraining(out, env_id)
    earlier = None if memory is None else folder.memory_in(memory)
    count = TextColumn("{task.completed:,}/{task.total:,} {task.description}")
    tasks: dict[str, TaskID] = {}
    with Progress(BarColumn(bar_width=24), count, TimeElapsedColumn(), console=console) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(_UNITS[stage], total=total)
            bars.update(tasks[stage], completed=done)

        trained = pretrain(env_id, earlier, device=device, picture=out / folder.MASKS, progress=show, **asked)
    trained.save(out / folder.MEMORY)
    console.print(f"Pretrained on {found}, from {steps_behind(trained.fitted(SECTION)):,} primitive steps")
    console.print(f"Wrote {folder.MEMORY}, {folder.MASKS} to {out}")
    console.print(f"Train with: {shlex.join(['aigenc', 'train', env_id, '--memory', str(out)])}")
