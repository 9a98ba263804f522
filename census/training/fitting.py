"""The training loop: Muon for the weight matrices, AdamW for the rest, resumable at any step."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from census.training.networks.layers import Network

log = logging.getLogger(__name__)
SAVE_EVERY_SECONDS = 60
WARM_UP_STEPS = 40
NORM_MOMENTUM = 0.03
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Twice as fast where the processor has it, and many times slower where it is emulated.
HAS_BFLOAT16 = bool(
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE == "cuda"
    else torch.cpu.get_capabilities().get("avx512_bf16")
)
# Batches come in more shapes than the CPU backend keeps kernels for by default.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16384")

Batch = tuple[np.ndarray, list[list[int]]]  # cells, and each one's symbols or its one class
BatchMaker = Callable[[np.random.Generator], Iterator[Batch]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    cooling: float  # the last share of the steps, over which the rate falls to nothing
    # A batch holds cells of one width, so its statistics are not those that reading will use.
    frozen: float = 0.0  # the last share of the steps, which normalise as reading does

    def rate_at(self, step: int) -> float:
        left = (1 - step / self.steps) / self.cooling
        return self.rate * min(1, (step + 1) / WARM_UP_STEPS, left)


class _Stream(IterableDataset[Batch]):
    def __init__(self, batches: BatchMaker, seed: list[int]) -> None:
        self._batches, self._seed = batches, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        return self._batches(np.random.default_rng([*self._seed, worker.id if worker else 0]))


class _Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan et al., 2024).

    torch's own version takes no convolutions and always works in bfloat16.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.08)
                update = _orthogonalise(weight.grad.lerp(momentum, 0.92).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                size = 0.2 * max(update.shape) ** 0.5  # that of an AdamW step
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = (matrix / (matrix.norm() + 1e-7)).to(torch.bfloat16 if HAS_BFLOAT16 else matrix.dtype)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        inner = weight.ndim > 1 and weight.shape[1] > 1 and not ("head" in name or "embed" in name)
        (matrices if inner else others).append(weight)
    return [
        _Muon(matrices, {"lr": 0, "weight_decay": 0.06}),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0),
    ]


def fit(network: Network, batches: BatchMaker, schedule: Schedule, progress: Path) -> None:
    """Train in place, carrying on from the file `progress` if it exists."""
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers, start = _optimisers(network), 0
    if progress.exists():
        saved = torch.load(progress, map_location=DEVICE)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        start = saved["step"]
    loader = DataLoader(
        _Stream(batches, seed=[*progress.stem.encode(), start]),
        batch_size=None,
        num_workers=torch.get_num_threads() // (1 if DEVICE == "cuda" else 2),
        collate_fn=_unchanged,
    )
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = NORM_MOMENTUM
    losses, saved_at = [], time.monotonic()
    for step, (cells, labels) in zip(range(start, schedule.steps), loader, strict=False):
        for norm in norms:
            norm.train(step < schedule.steps * (1 - schedule.frozen))
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16):
            loss = network.loss(torch.from_numpy(cells).to(DEVICE), labels)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
            optimiser.step()
        losses.append(loss.item())
        if time.monotonic() - saved_at > SAVE_EVERY_SECONDS or step + 1 == schedule.steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            save(
                {"network": network.state_dict(), "optimisers": states, "step": step + 1}, progress
            )
            log.info(
                "%s: step %d of %d, loss %.3f",
                progress.stem,
                step + 1,
                schedule.steps,
                np.mean(losses),
            )
            losses, saved_at = [], time.monotonic()
    network.cpu().eval()


def _unchanged(batch: object) -> object:
    return batch


def save(content: object, path: Path) -> None:
    """Write whole or not at all, so that a killed run can resume."""
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(content, partial := path.with_suffix(".partial"))
    partial.replace(path)
