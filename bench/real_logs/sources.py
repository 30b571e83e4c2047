"""Makes three logs from public repositories. Their terms do not allow passing the rows on."""

import io
import json
import lzma
import subprocess
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import made_once

Parts = dict[str, pd.DataFrame]  # train, valid and test


@dataclass
class Clones:
    """A folder with each repository at OWNER+NAME/repo. One that it lacks is cloned there."""

    folder: Path

    def read(self, repository: str, commit: str, path: str) -> bytes:
        clone = self.folder / repository.replace("/", "+") / "repo"
        if not clone.exists():
            url = f"https://github.com/{repository}"
            subprocess.run(["git", "clone", "--bare", "--filter=blob:none", url, clone], check=True)
        return subprocess.check_output(["git", "-C", clone, "show", f"{commit}:{path}"])


def unseen_items(users: pd.Series, seen: pd.DataFrame, items: np.ndarray) -> np.ndarray:
    """For each of the users, an item drawn evenly from those that `seen` does not pair with it."""
    chance, taken = np.random.default_rng(0), pd.MultiIndex.from_frame(seen[["user", "item"]])
    drawn = chance.choice(items, len(users))
    while (again := pd.MultiIndex.from_arrays([users, drawn]).isin(taken)).any():
        drawn[again] = chance.choice(items, again.sum())
    return drawn


def without(rows: pd.DataFrame, removed: pd.DataFrame) -> pd.DataFrame:
    """One copy of a row goes for each copy that `removed` has."""
    left = rows.value_counts().sub(removed[rows.columns].value_counts(), fill_value=0)
    return left.index.repeat(left.astype(int)).to_frame(index=False)


def frappe(clones: Clones) -> Parts:
    """App usage (Baltrunas et al. 2015), in the split of the BARS benchmark's Frappe_x1.

    Its validation and test rows are the published ones. The training rows are the rest of the
    original log, in which each use has two negatives; their items are drawn again.
    """
    columns = ["user", "item", "daytime", "weekday", "isweekend"]
    columns += ["homework", "cost", "weather", "country", "city"]
    parts = {}
    for part in ("valid", "test"):
        commit = "25d7bd995bd0a3c71f562b3d332a0628c3b30d28"
        text = clones.read("WeiyuCheng/AFN-AAAI-20", commit, f"data/frappe/{part}.libsvm")
        lines = io.BytesIO(text.replace(b":1", b""))
        parts[part] = pd.read_csv(lines, sep=r"\s+", names=["label", *columns])

    commit = "0a1789fb0804b067cabd223c4b8fd8b4d2f6e881"
    archive = clones.read("irecsys/CARSKit", commit, "context-aware_data_sets/Mobile_Frappe.zip")
    with zipfile.ZipFile(io.BytesIO(archive)).open("Mobile_Frappe/frappe/frappe.csv") as file:
        uses = pd.read_csv(file, sep="\t", usecols=columns, keep_default_na=False)[columns]
    numbered = 0  # The benchmark numbers the values as they first appear, column after column.
    for column in columns:
        codes, values = pd.factorize(uses[column])
        uses[column], numbered = codes + numbered, numbered + len(values)

    held_out = pd.concat(parts.values())
    positives = without(uses, held_out[held_out.label == 1]).assign(label=1)
    contexts = pd.concat([uses.drop(columns="item")] * 2)
    negatives = without(contexts, held_out[held_out.label == 0]).assign(label=0)
    negatives["item"] = unseen_items(negatives.user, uses, uses.item.unique())
    train = pd.concat([positives, negatives])[["label", *columns]]
    return parts | {"train": train.sample(frac=1, random_state=0)}


def movielens(clones: Clones) -> Parts:
    """MovieLens-1M (Harper and Konstan 2015), split 8:1:1 at random. A rating of 3 is dropped."""

    def side_file(name: str) -> io.BytesIO:
        commit = "03ebfaf1fdd7a0abd40578aa2ab72bcac51f18db"
        return io.BytesIO(
            clones.read("bigdataguide/AuraSparkTraining", commit, f"data/ml-1m/{name}")
        )

    def table(name: str, *columns: str) -> pd.DataFrame:
        form = {"sep": "::", "engine": "python", "encoding": "latin-1"}
        return pd.read_csv(side_file(name), names=columns, **form)

    # An R data file with three vectors. Each has a type (13 for integers) and a length in front.
    commit, count = "6a26e98ac79cc60f985ff8881d1f232321574065", 1_000_209
    data = lzma.decompress(clones.read("Stat990-033/Timings", commit, "data/ml1m.rda"))
    at, rows = data.index(np.array([13, count], ">i4").tobytes()), pd.DataFrame()
    for column in ("user", "movie", "rating"):
        vector = np.frombuffer(data, ">i4" if data[at + 3] == 13 else ">f8", count, at + 8)
        rows[column], at = vector.astype(int), at + 8 + vector.nbytes

    rows = rows[rows.rating != 3].merge(table("users.dat", "user", "gender", "age", "job", "zip"))
    rows = rows.merge(table("movies.dat", "movie", "title", "genres"))
    rows = rows.assign(label=(rows.rating > 3).astype(int), year=rows.title.str[-5:-1])
    rows = rows.drop(columns=["rating", "title"]).sample(frac=1, random_state=0)
    valid, test = len(rows) * 8 // 10, len(rows) * 9 // 10
    return {"train": rows[:valid], "valid": rows[valid:test], "test": rows[test:]}


def beauty(clones: Clones) -> Parts:
    """Amazon's Beauty reviews (He and McAuley 2016), as in the DIN paper.

    Each review but a user's first is a positive, and has one negative. A user's last review is for
    the test, and the one before for validation.
    """

    def read(name: str) -> bytes:
        commit = "2a81540ae18615d88ef88227b0c066e5b74781e5"
        return clones.read("RUCAIBox/CIKM2020-S3Rec", commit, f"data/{name}")

    attributes = json.loads(read("Beauty_item2attributes.json"))
    category = {item: str((own or [0])[-1]) for item, own in attributes.items()}
    reviews = pd.DataFrame(
        (user, item, len(items) - i, items[max(0, i - 100) : i])
        for user, *items in map(str.split, read("Beauty.txt").decode().splitlines())
        for i, item in enumerate(items)
    ).set_axis(["user", "item", "from_end", "past"], axis=1)
    rows = reviews[reviews.past.str.len() > 0].assign(label=1)
    drawn = unseen_items(rows.user, reviews, np.array(list(category), object))
    rows = pd.concat([rows, rows.assign(label=0, item=drawn)]).sample(frac=1, random_state=0)
    rows["category"] = rows.item.map(category)
    rows["item_history"] = rows.past.str.join("|")
    rows["category_history"] = ["|".join(category[item] for item in past) for past in rows.past]
    from_end = rows.pop("from_end")
    rows = rows.drop(columns="past")
    return {"train": rows[from_end > 2], "valid": rows[from_end == 2], "test": rows[from_end == 1]}


MAKERS = {"frappe": frappe, "ml1m": movielens, "beauty": beauty}


def made_log(name: str, logs: Path, clones: Path) -> list[Path]:
    """The files for training, validation and the test, which are made if they are not there."""
    files = {part: logs / name / f"{part}.csv.gz" for part in ("train", "valid", "test")}
    if not files["test"].exists():
        parts = MAKERS[name](Clones(clones))
        for part, file in files.items():
            made_once(file, partial(parts[part].to_csv, index=False))
    return list(files.values())
