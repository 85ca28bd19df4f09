"""Writes a matrix of 954 MiB to a file, or maps that file and trains XGBoost on it.

usage: train.py write|train FILE
"""

import sys
import time

import numpy
import xgboost

ROWS, COLUMNS = 2_500_000, 100
LEAST_SECONDS = 7  # of boosting, so that a monitor which looks every 3 s sees it twice


class Timer(xgboost.callback.TrainingCallback):
    def before_training(self, model):
        self.end = time.monotonic() + LEAST_SECONDS
        return model

    def after_iteration(self, model, epoch, evals_log):
        return epoch >= 2 and time.monotonic() > self.end


def write(path):
    random = numpy.random.default_rng(0)
    with open(path, "wb") as file:
        for _ in range(100):
            random.random((ROWS // 100, COLUMNS), dtype=numpy.float32).tofile(file)


def train(path):
    matrix = numpy.memmap(path, dtype=numpy.float32, mode="r", shape=(ROWS, COLUMNS))
    labels = matrix[:, 0] > 0.5
    data = xgboost.QuantileDMatrix(matrix, labels)
    model = xgboost.train({"objective": "binary:logistic"}, data, 10_000, callbacks=[Timer()])
    right = numpy.mean((model.inplace_predict(matrix[:1000]) > 0.5) == labels[:1000])
    if right < 0.9:
        sys.exit(f"the model gets only {right:.0%} right")


{"write": write, "train": train}[sys.argv[1]](sys.argv[2])
