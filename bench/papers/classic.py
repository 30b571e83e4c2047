"""The papers' tree and Bayes baselines, which are no parameter-server models."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import OneHotEncoder


def as_numbers(train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For trees: a category becomes its rank by frequency in the training rows."""
    train, test = train.copy(), test.copy()
    for column in train.select_dtypes(exclude="number"):
        counts = train[column].value_counts()
        ranks = pd.Series(range(len(counts)), counts.index)[counts > 1]
        train[column], test[column] = train[column].map(ranks), test[column].map(ranks)
    return train.astype(float), test.astype(float)


def gbdt_lr(train: pd.DataFrame, labels: np.ndarray, test: pd.DataFrame, seed: int) -> np.ndarray:
    """He et al. 2014: logistic regression on the leaf that a row reaches in each tree."""
    train, test = as_numbers(train, test)
    trees = LGBMClassifier(subsample=0.8, subsample_freq=1, random_state=seed, verbose=-1, n_jobs=1)
    trees.fit(train, labels)
    leaves = OneHotEncoder(handle_unknown="ignore")
    inputs = leaves.fit_transform(trees.predict(train, pred_leaf=True))
    # The trees have seen every row, so folds would flatter a weak penalty. These are all strong.
    linear = LogisticRegressionCV(Cs=[0.003, 0.01], cv=2, scoring="neg_log_loss", max_iter=200)
    linear.fit(inputs, labels)
    return linear.predict_proba(leaves.transform(trees.predict(test, pred_leaf=True)))[:, 1]


def random_forest(
    train: pd.DataFrame, labels: np.ndarray, test: pd.DataFrame, seed: int
) -> np.ndarray:
    train, test = as_numbers(train, test)
    forest = RandomForestClassifier(min_samples_leaf=20, random_state=seed)
    return forest.fit(train.fillna(-1), labels).predict_proba(test.fillna(-1))[:, 1]


def naive_bayes(
    train: pd.DataFrame, labels: np.ndarray, test: pd.DataFrame, seed: int
) -> np.ndarray:
    values = OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=2)
    bayes = BernoulliNB().fit(values.fit_transform(train), labels)
    return bayes.predict_proba(values.transform(test))[:, 1]


CLASSIC = {"GBDT+LR": gbdt_lr, "random forest": random_forest, "naive Bayes": naive_bayes}
