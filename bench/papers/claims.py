"""What is trained, and what each paper says of it."""

from dataclasses import dataclass

SMALL = ["model.dim=8", "model.width=64", "model.depth=2", "model.cross_width=8"]
PLUG_INS = ["model.gate=vector", "model.deep=hgr"]
RECURRENT = [
    *("model.width=64", "sequence.key=device_ip,device_model", "sequence.time=hour"),
    *("data.frequencies=device_ip,device_id", "data.fill_categories=commonest"),
]
SGD = [
    *RECURRENT,
    "tower.optimizer=sgd",
    "table.optimizer=sgd",
    "train.epochs=20",
    "train.patience=20",
    "train.average=false",
    "table.weight_decay=0",
]
DECAYING = ["tower.schedule=exponential", "tower.final_rate=0.001", "tower.decay_epochs=5"]
# The table's step is in the same proportion to the tower's as it is by default.
FIXED = ["tower.schedule=constant", "tower.rate=0.001", "table.rate=4e-6", "table.linear_rate=1e-5"]

# Its name in the tables: the model, and its settings. Any other name is a model, with small sizes.
VARIANTS = {
    "fide, no gate": ("fide", [*SMALL, "model.gate=none"]),
    "fide, scalar gate": ("fide", [*SMALL, "model.gate=scalar"]),
    "fide, MLP": ("fide", [*SMALL, "model.deep=mlp"]),
    "sefm, NO_SE": ("sefm", [*SMALL, "model.attention=false"]),
    "sefm, NO_BFM": ("sefm", [*SMALL, "model.bit=false"]),
    **{f"{m} + gate, HGR": (m, SMALL + PLUG_INS) for m in ("lr", "fm", "deepfm", "xdeepfm")},
    "gru, decaying step": ("gru", SGD + DECAYING),
    "gru, fixed step": ("gru", SGD + FIXED),
    "rnn, decaying step": ("rnn", SGD + DECAYING),
    "gru, our recipe": ("gru", RECURRENT),
    "ladder": ("ladder", []),
    "ladder, no decoder": ("ladder", ["model.reconstruction=0"]),
    "ladder, 2 cross layers": ("ladder", ["model.cross_layers=2"]),
    "MLP 2×200": ("dnn", ["model.width=200", "model.depth=2"]),
}


@dataclass
class Claim:
    better: str
    worse: str
    margin: float = 0  # In the metric's own units. 0 is "better", with no size given.
    claimed: bool = True  # False for a comparison of our own.


@dataclass
class Paper:
    name: str
    logs: list[str]
    claims: list[Claim]
    metric: str = "AUC"


def over(better: str, others: list[str], margin: float = 0) -> list[Claim]:
    return [Claim(better, worse, margin) for worse in others]


SEFM_RIVALS = ["wide-deep", "deepfm", "xdeepfm", "fibinet", "autoint", "difm", "frnet"]
PAPERS = [
    Paper("FIDE", ["Frappe", "MovieLens", "Criteo", "Avazu", "synthetic"], [
        Claim("fide", "fnn", 0.005),
        Claim("fide", "wide-deep", 0.0035),
        Claim("fide", "deepfm", 0.0029),
        Claim("fide", "xdeepfm", 0.0023),
        *over("fide-shallow", ["lr", "fm", "GBDT+LR"]),
        *over("fide", ["fide, no gate", "fide, MLP", "fide, scalar gate"]),
        *(Claim(f"{m} + gate, HGR", m) for m in ("lr", "fm", "deepfm", "xdeepfm")),
    ]),
    Paper("SEFM", ["Frappe", "MovieLens", "Criteo", "Avazu", "ASSISTments", "synthetic"], [
        *over("sefm", SEFM_RIVALS, 0.002),
        *over("sefm", ["sefm, NO_SE", "sefm, NO_BFM"]),
    ]),
    Paper("GRU", ["Avazu"], [
        Claim("gru, decaying step", "gru, fixed step", 0.004),
        Claim("gru, decaying step", "rnn, decaying step", 0.05),
        *over("gru, decaying step", ["random forest", "lr", "naive Bayes"], 0.093),
        Claim("gru, our recipe", "gru, decaying step", claimed=False),
    ]),
    Paper("Ladder", ["Alimama"], [
        Claim("ladder", "MLP 2×200", 0.016),
        Claim("ladder", "ladder, no decoder", claimed=False),
        Claim("ladder, 2 cross layers", "ladder", claimed=False),
    ], "logloss"),
]  # fmt: skip
