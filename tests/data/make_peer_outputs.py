"""Remake peer_outputs.json: the PyTorch towers' logits and gradients, in our names and layouts.

python tests/data/make_peer_outputs.py
"""

import json
import sys
from pathlib import Path

import torch

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "bench" / "peer"))
import models as peer  # noqa: E402

FIELDS, DIM, WIDTH, ROWS = 6, 3, 5, 8


def linear(name, layer, get):
    tensors = {f"{name}/weight": get(layer.weight).T}
    if layer.bias is not None:
        tensors[f"{name}/bias"] = get(layer.bias)
    return tensors


def mlp(layers, get):
    *hidden, out = (layer for layer in layers if isinstance(layer, torch.nn.Linear))
    tensors = linear("output", out, get)
    for i, layer in enumerate(hidden):
        tensors |= linear(f"deep/{i}", layer, get)
    return tensors


def bilinear(name, block, get):
    return {f"{name}/weight": torch.cat([get(w) for w in block.weights], 1)}


def excitation(block, get):
    return linear("attention/squeeze", block[0], get) | linear("attention/excite", block[2], get)


def fide(tower, get):
    tensors = {"gate/weight": get(tower.gate)} | excitation(tower.excite, get)
    tensors |= bilinear("bilinear", tower.bilinear, get)
    tensors |= linear("deep/input", tower.project, get) | linear("output", tower.out, get)
    for i, (hidden, gate) in enumerate(zip(tower.hidden, tower.gates, strict=True)):
        tensors |= linear(f"deep/{i}/hidden", hidden, get) | linear(f"deep/{i}/gate", gate, get)
    return tensors


def sefm(tower, get):
    tensors = linear("bit/hidden", tower.attend[0], get) | linear(
        "bit/scores", tower.attend[2], get
    )
    tensors |= bilinear("bit/bilinear", tower.bit_bilinear, get) | excitation(tower.excite, get)
    return tensors | bilinear("bilinear", tower.bilinear, get) | mlp(tower.deep, get)


def gru(tower, get):
    tensors = linear("output", tower.out, get)
    for i, (w_input, w_state, b_input, b_state) in enumerate(tower.gru.all_weights):
        tensors[f"recurrent/{i}/input/weight"] = get(w_input).T
        tensors[f"recurrent/{i}/input/bias"] = get(b_input)
        tensors[f"recurrent/{i}/weight"] = get(w_state).T
        tensors[f"recurrent/{i}/bias"] = get(b_state)
    return tensors


def dlrm(tower, get):
    bottom = linear("bottom/0", tower.bottom[0], get) | linear("bottom/1", tower.bottom[2], get)
    return bottom | mlp(tower.deep, get)


def ladder(tower, get):
    tensors = linear("output", tower.out, get)
    for i, up in enumerate(tower.up):
        name = f"encoder/{i + 1}"
        tensors |= linear(name, up, get)
        tensors |= {f"{name}/gamma": get(tower.gamma[i]), f"{name}/beta": get(tower.beta[i])}
    for i, (down, denoiser) in enumerate(zip(tower.down, tower.denoise, strict=True)):
        tensors |= linear(f"decoder/{i}", down, get)
        for j, a in enumerate(get(denoiser.a)):
            tensors[f"decoder/{i}/{'mean' if j < 5 else 'gain'}/a{j % 5 + 1}"] = a
    return tensors


def ladder_statistics(tower, rows):
    """The peer scores by the batch's statistics, so those are our running ones here."""
    levels = [peer.standardise(peer.split(rows)[0].flatten(1)), *tower.encode(rows, 0.0)[1][1:]]
    statistics = {}
    for i, (_, mean, std) in enumerate(levels):
        statistics |= {f"encoder/{i}/mean": mean, f"encoder/{i}/variance": std.square() - 1e-5}
    return statistics


def small_gru():
    tower = peer.Gru(FIELDS, DIM, window=4)
    tower.gru = torch.nn.GRU(FIELDS * DIM, WIDTH, num_layers=2, batch_first=True)
    tower.out = peer.Output(WIDTH)
    return tower


def small_ladder():
    """Without noise, since the two sides draw different numbers."""
    tower, nn = peer.Ladder(FIELDS, DIM, noise=0.0, cost=0.5), torch.nn
    widths = [FIELDS * DIM, WIDTH, WIDTH]
    tower.up = nn.ModuleList(nn.Linear(n, WIDTH, bias=False) for n in widths[:2])
    above = zip([WIDTH, WIDTH, 1], widths, strict=True)
    tower.down = nn.ModuleList(nn.Linear(a, b, bias=False) for a, b in above)
    tower.gamma, tower.beta = (nn.ParameterList(torch.ones(WIDTH) for _ in "12") for _ in "gb")
    tower.denoise = nn.ModuleList(peer.Denoiser(n) for n in widths)
    tower.out = peer.Output(WIDTH)
    return tower


def small_deepfm():
    tower = peer.DeepFm(FIELDS, DIM)
    tower.deep = peer.mlp([FIELDS * DIM, WIDTH, WIDTH], 0.0)
    return tower


class SmallDlrm(peer.Dlrm):
    """Field 1 is a quantity, so its row is left out and these plain numbers stand for it."""

    plain = torch.linspace(-2, 2, 2 * ROWS).reshape(2, ROWS).T

    def __init__(self):
        super().__init__(FIELDS - 1, DIM, numbers=2)
        self.deep = peer.mlp([self.deep[0].in_features, WIDTH, WIDTH], 0.0)

    def forward(self, rows):
        return super().forward(rows[:, [0, *range(2, FIELDS)]], self.plain)


def numbers(tensor):
    return [float(f"{x:.8g}") for x in tensor.detach().flatten().tolist()]


def case(name, tower, ours, spread=1.0, **options):
    """Weights of order 1, so that no block is too small to matter."""
    torch.manual_seed(1)
    tower.start(0.25).eval()
    for parameter in tower.parameters():
        parameter.data = torch.randn_like(parameter) * 0.5
    dim = 0 if name == "lr" else DIM
    rows = (spread * torch.randn(ROWS, FIELDS, dim + 1)).requires_grad_()
    labels = (torch.arange(ROWS) % 2).float()
    (tower.loss(rows, labels) * ROWS).backward()

    def named(get):
        tensors = ours(tower, get) | {"bias": get(tower.bias)}
        if name == "ladder":
            tensors |= ladder_statistics(tower, rows)
        return {key: numbers(tensor) for key, tensor in tensors.items()}

    settings = {"name": name, "dim": DIM, "width": WIDTH, "depth": 2, "dropout": 0} | options
    by_field, gradients = rows.transpose(0, 1), rows.grad.transpose(0, 1)
    return {
        "settings": {f"model.{key}": str(value) for key, value in settings.items()},
        "fields": FIELDS,
        "labels": numbers(labels),
        "vectors": numbers(by_field[..., :-1]),
        "weights": numbers(by_field[..., -1]),
        "parameters": named(lambda tensor: tensor),
        "logits": numbers(tower(rows)),
        "gradients": named(lambda tensor: tensor.grad),
        "vector_gradients": numbers(gradients[..., :-1]),
        "weight_gradients": numbers(gradients[..., -1]),
    } | ({"numbers": numbers(tower.plain)} if name == "dlrm" else {})


def main():
    cases = [
        case("lr", peer.Lr(FIELDS, 0), lambda tower, get: {}),
        case("fm", peer.Fm(FIELDS, DIM), lambda tower, get: {}),
        case("deepfm", small_deepfm(), lambda tower, get: mlp(tower.deep, get), scale=1),
        case("fide", peer.Fide(FIELDS, DIM, WIDTH, 2), fide),
        # FIDE takes ten times its vectors, so here it is they that are of order 1.
        case("fide", peer.Fide(FIELDS, DIM, WIDTH, 2), fide, spread=0.1),
        # The peer gives these the table's vectors as they are.
        case("sefm", peer.Sefm(FIELDS, DIM, WIDTH), sefm, spread=0.5, scale=1),
        case("gru", small_gru(), gru, scale=1),
        case("ladder", small_ladder(), ladder, noise=0, reconstruction=0.5),
        case("dlrm", SmallDlrm(), dlrm, scale=1),
    ]
    text = ",\n".join(json.dumps(each, separators=(",", ":")) for each in cases)
    (HERE / "peer_outputs.json").write_text(f"[\n{text}\n]\n")


if __name__ == "__main__":
    main()
