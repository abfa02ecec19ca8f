"""Fit one network with PyTorch, and hand it over as plain arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.detectors.network import OUTPUTS, Layer, Network
from headpose_ros.errors import needs_extra
from headpose_ros.lab.recipe.detector.samples import Sampler, View

with needs_extra("recipe"):
    import torch
    from torch.nn import functional

_DRAW = 4096  # patches made at a time; each is learnt twice, as it is and mirrored
_BATCH = 256
_MIRROR = np.array([1, -1, 1, 1, 1, -1], np.float32)
_MEAN_SHARE = 0.1  # the first layer learns mostly from differences, which exposure leaves alone
_RATE, _DECAY, _WARM_UP = 1e-2, 0.04, 0.03


@dataclass(frozen=True)
class NetworkPlan:
    view: View
    layers: Sequence[tuple[int, int, int]]
    """Each hidden layer's kernel side, stride and channels."""
    prepare: Callable[[Array], Array]
    draws: int


class Learner:
    """Each hidden layer is batch-normalised in training. That is folded into its weights after."""

    def __init__(self, plan: NetworkPlan, seed: int) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        self._plan, self._matrices, self._norms, inputs = plan, [], torch.nn.ModuleList(), 1
        for side, _, channels in plan.layers:
            self._matrices.append(torch.nn.Linear(side * side * inputs, channels).weight)
            self._norms.append(torch.nn.BatchNorm2d(channels))
            inputs = channels
        self._last = torch.nn.Linear(inputs, OUTPUTS)
        self._optimisers = (
            torch.optim.Muon(self._matrices, _RATE, _DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(
                [*self._norms.parameters(), *self._last.parameters()], _RATE, fused=True
            ),
        )
        steps = plan.draws * 2 * _DRAW // _BATCH
        self._rates = iter(np.interp(range(steps), (-1, _WARM_UP * steps, steps), (0, _RATE, 0)))

    def learn(self, sampler: Sampler) -> float:
        """From one draw. Returns the mean loss."""
        patches, targets, negatives = sampler.draw(_DRAW)
        inputs, losses = self._plan.prepare(patches), []
        for pictures, wanted in ((inputs, targets), (inputs[..., ::-1], targets * _MIRROR)):
            for start in range(0, _DRAW, _BATCH):
                rows = slice(start, start + _BATCH)
                answers = self.answer(pictures[rows])
                loss = _loss(answers, torch.from_numpy(wanted[rows]))
                self._descend(loss)
                sampler.note(negatives[rows], answers[:, 0].detach().sigmoid().numpy())
                losses.append(loss.item())
        return float(np.mean(losses))

    def answer(self, inputs: Array) -> torch.Tensor:
        maps = torch.from_numpy(inputs.copy())[..., None].permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16):
            for kernels, stride, norm in self._hidden():
                maps = norm(
                    functional.conv2d(maps, kernels.permute(0, 3, 1, 2), None, stride)
                ).relu_()
        return self._last(maps.float().flatten(1))

    def network(self) -> Network:
        layers = []
        for kernels, stride, norm in self._hidden():
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            bias = norm.bias - gain * norm.running_mean
            layers.append(_layer(kernels.permute(1, 2, 3, 0) * gain, bias, stride))
        return Network([*layers, _layer(self._last.weight.T[None, None], self._last.bias, 1)])

    def _hidden(self) -> list[tuple[torch.Tensor, int, torch.nn.BatchNorm2d]]:
        """Each layer's kernels (outputs, side, side, inputs), stride and normalisation."""
        first, *others = self._matrices
        matrices = first - (1 - _MEAN_SHARE) * first.mean(1, keepdim=True), *others
        layers = zip(matrices, self._plan.layers, self._norms, strict=True)
        return [
            (matrix.view(channels, side, side, -1), stride, norm)
            for matrix, (side, stride, channels), norm in layers
        ]

    def _descend(self, loss: torch.Tensor) -> None:
        loss.backward()
        rate = float(next(self._rates))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()


def _layer(weights: torch.Tensor, bias: torch.Tensor, stride: int) -> Layer:
    return Layer(weights.detach().numpy().copy(), bias.detach().numpy().copy(), stride)


def _loss(answers: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Log loss, and for faces the errors of the box and the turn."""
    is_face = targets[:, 0]
    box = functional.smooth_l1_loss(answers[:, 1:4], targets[:, 1:4], reduction="none", beta=0.05)
    turn = functional.smooth_l1_loss(answers[:, 4:], targets[:, 4:], reduction="none", beta=0.3)
    placing = (is_face * (0.8 * box.sum(1) + 0.35 * turn.sum(1))).mean()
    return functional.binary_cross_entropy_with_logits(answers[:, 0], is_face) + placing
