"""DIN and the towers for several labels, in PyTorch. Rows are as in models.py."""

import torch
import torch.nn.functional as F
from models import Hidden, Output, Tower, split
from torch import Tensor, nn


class Din(Tower):
    """The first two fields each have a history, and the two are parallel.

    `rows` ends with the first history's items and then the second's. `mask` [batch, items] is 0 for
    padding, and `matches` [batch, 2, 4] says how each candidate matches its history.
    """

    def __init__(self, fields: int, dim: int, width: int = 128, units: int = 32) -> None:
        super().__init__()
        self.fields = fields
        self.candidate = nn.Linear(2 * dim, units)
        self.item = nn.Linear(4 * dim, units, bias=False)
        self.score = Output(units)
        self.age = nn.Parameter(torch.zeros(1))
        self.matched = nn.ModuleList(nn.Linear(4, dim, bias=False) for _ in range(2))
        self.deep = Hidden([(fields + 2) * dim, width, width])
        self.out = Output(width)

    def forward(self, rows: Tensor, mask: Tensor, matches: Tensor) -> Tensor:
        e = split(rows)[0]
        query = e[:, :2].flatten(1)[:, None]
        items = torch.cat(e[:, self.fields :].chunk(2, 1), 2)
        hidden = self.candidate(query) + self.item(torch.cat([items, query * items], 2))
        ages = mask.flip(1).cumsum(1).flip(1).clamp(min=1).log()
        scores = self.score(hidden.relu()) + 10 * self.age * ages
        shares = scores.masked_fill(mask == 0, -1e30).softmax(1) * mask
        pooled = (shares[..., None] * items).sum(1)
        known = torch.cat([layer(matches[:, i]) for i, layer in enumerate(self.matched)], 1)
        x = torch.cat([e[:, : self.fields].flatten(1), pooled + 0.1 * known], 1)
        return self.out(self.deep(x)) + self.bias


class SeveralLabels(Tower):
    """Logits and labels are [batch, labels]."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.biases = nn.Parameter(torch.zeros(labels))

    def loss(self, rows: Tensor, label: Tensor, *numbers: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(self(rows).float(), label) * label.shape[1]


def label_towers(labels: int, width: int) -> nn.ModuleList:
    units = (width + 1) // 2
    return nn.ModuleList(
        nn.Sequential(nn.Linear(width, units), nn.ReLU(), Output(units)) for _ in range(labels)
    )


def mix(gates: Tensor, experts: Tensor) -> Tensor:
    """experts [batch, n, width] -> [batch, gates, width]"""
    return (0.1 * gates).unflatten(1, (-1, experts.shape[1])).softmax(2) @ experts


class Mmoe(SeveralLabels):
    def __init__(self, fields: int, dim: int, width: int = 128, labels: int = 4) -> None:
        super().__init__(labels)
        self.experts = Hidden([fields * dim, 4 * width])
        self.gates = nn.Linear(fields * dim, 4 * labels)
        self.towers = label_towers(labels, width)

    def forward(self, rows: Tensor) -> Tensor:
        x = split(rows)[0].flatten(1)
        mixed = mix(self.gates(x), self.experts(x).unflatten(1, (4, -1)))
        return torch.stack([f(mixed[:, t]) for t, f in enumerate(self.towers)], 1) + self.biases


class Ple(SeveralLabels):
    """Two levels, with one expert for each label and a shared one, which is the last."""

    def __init__(self, fields: int, dim: int, width: int, labels: int) -> None:
        super().__init__(labels)
        sizes = fields * dim, width
        self.experts = nn.ModuleList(
            nn.ModuleList(Hidden([n, width]) for _ in range(labels + 1)) for n in sizes
        )
        self.gates = nn.ModuleList(
            nn.ModuleList(nn.Linear(n, 2) for _ in range(labels)) for n in sizes
        )
        self.shared_gate = nn.Linear(sizes[0], labels + 1)
        self.towers = label_towers(labels, width)

    def forward(self, rows: Tensor) -> Tensor:
        x = split(rows)[0].flatten(1)
        streams = [x] * (len(self.towers) + 1)
        for level in range(2):
            made = torch.stack([f(h) for f, h in zip(self.experts[level], streams)], 1)
            gates = enumerate(self.gates[level])
            streams = [mix(gate(streams[t]), made[:, [t, -1]])[:, 0] for t, gate in gates]
            if level == 0:
                streams.append(mix(self.shared_gate(x), made)[:, 0])
        return torch.stack([f(h) for f, h in zip(self.towers, streams)], 1) + self.biases


class Esmm(SeveralLabels):
    def __init__(self, fields: int, dim: int, width: int, labels: int) -> None:
        super().__init__(labels)
        self.deep = nn.ModuleList(Hidden([fields * dim, width, width]) for _ in range(labels))
        self.outs = nn.ModuleList(Output(width) for _ in range(labels))

    def forward(self, rows: Tensor) -> Tensor:
        x = split(rows)[0].flatten(1)
        steps = torch.stack([out(deep(x)) for deep, out in zip(self.deep, self.outs)], 1)
        return (steps + self.biases).sigmoid().cumprod(1).logit()
