"""Figure 21(b) of Dasgupta et al. (2019): a convolutional network on Fashion-MNIST.

Requires the ``convnet`` dependency group and matplotlib. To run in minutes on one core, it is
scaled down in three ways: the pool is the first 12,000 of the 60,000 images, each of the paper's
four layers has a quarter of its channels, and every fit is 1,000 updates for any training set size.
A large ln N reduces the number of rounds.
"""

import numpy as np
import torch
from common import load_dataset, print_table, save_figure, time_call
from dasgupta import make_paper_selector
from skorch import NeuralNetClassifier
from skorch.callbacks import LRScheduler
from torch import nn
from torch.utils.data import DataLoader, RandomSampler

from skteach import TeachingCurveDisplay, TeachingSetDisplay

N_SAMPLES = 12_000
CHANNELS = (8, 16, 32, 32)
N_EPOCHS = 10
BATCHES_PER_EPOCH = 100
LOG_N_HYPOTHESES = 200


class ConvNet(nn.Sequential):
    """Four convolutions, each with a ReLU and max pooling, then a linear layer."""

    def __init__(self):
        layers = []
        for n_in, n_out in zip((1, *CHANNELS), CHANNELS, strict=False):
            layers += [nn.Conv2d(n_in, n_out, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
        super().__init__(*layers, nn.Flatten(), nn.Linear(CHANNELS[-1], 10))
        self.to(memory_format=torch.channels_last)  # Makes pooling much faster on a CPU.


def make_fixed_length_loader(dataset, batch_size):
    """Return a DataLoader with BATCHES_PER_EPOCH batches, regardless of the size of `dataset`."""
    sampler = RandomSampler(dataset, num_samples=BATCHES_PER_EPOCH * batch_size)
    return DataLoader(dataset, batch_size, sampler=sampler)


def make_learner():
    return NeuralNetClassifier(
        ConvNet,
        criterion=nn.CrossEntropyLoss,
        optimizer=torch.optim.Adam,
        lr=0.01,
        max_epochs=N_EPOCHS,
        batch_size=64,
        iterator_train=make_fixed_length_loader,
        callbacks=[LRScheduler("CosineAnnealingLR", T_max=N_EPOCHS)],
        train_split=None,
        verbose=0,
    )


def convert_for_torch(X, y):
    return X.reshape(-1, 1, 28, 28).astype(np.float32), y.astype(np.int64)


def main(data_dir):
    torch.manual_seed(0)
    data = load_dataset("fashion", data_dir)
    X, y = convert_for_torch(data.X_train[:N_SAMPLES], data.y_train[:N_SAMPLES])
    X_test, y_test = convert_for_torch(data.X_test, data.y_test)

    full_model, full_seconds = time_call(make_learner().fit, X, y)
    selector = make_paper_selector(
        make_learner(), full_model, log_n_hypotheses=LOG_N_HYPOTHESES, calibrate=False
    )
    _, seconds = time_call(selector.fit, X, y)
    n_selected = len(selector.sample_indices_)
    random_indices = np.random.default_rng(0).choice(N_SAMPLES, n_selected, replace=False)
    random_model, random_seconds = time_call(
        make_learner().fit, X[random_indices], y[random_indices]
    )

    records = [
        {
            "subset": subset,
            "samples": n_samples,
            "accuracy": model.score(X, y),
            "test accuracy": model.score(X_test, y_test),
            "seconds": fit_seconds,
        }
        for subset, n_samples, model, fit_seconds in (
            ("teaching", n_selected, selector, seconds),
            ("random", n_selected, random_model, random_seconds),
            ("all", N_SAMPLES, full_model, full_seconds),
        )
    ]
    print_table(
        f"Fashion-MNIST: {selector.n_iter_} rounds, stop reason {selector.stop_reason_}", records
    )

    history = selector.history_
    curve = TeachingCurveDisplay(
        history["n_samples"],
        history["score"],
        metric="accuracy",
        full_score=records[-1]["accuracy"],
        n_chosen=n_selected,
    )
    save_figure(curve.plot().figure_, "convnet_curve")
    save_figure(TeachingSetDisplay.from_estimator(selector, X, y).figure_, "convnet_images")
