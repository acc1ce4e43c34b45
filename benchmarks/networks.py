"""Training a network against scikit-learn and PyTorch, on one thread."""

import functools
import itertools
from collections.abc import Iterator

from sklearn.neural_network import MLPClassifier
lazy import torch

import sgdlab
from benchmarks.solvers import from_arrays
from benchmarks.timing import Row, best, faster, on_one_thread
from sgdlab import Method, Problem

_BATCH, _STEP, _EPOCHS = 32, 0.05, 10


@on_one_thread
def measure() -> Iterator[Row]:
    torch.set_num_threads(1)
    for name, hidden, activation in (
        ("moons", (32,), "tanh"),
        ("digits", (32,), "tanh"),
        ("digits", (128, 64), "relu"),
    ):
        problem = Problem(sgdlab.builtin(name, model="network"), hidden=hidden, activation=activation)
        peers = {"MLPClassifier": _scikit, "PyTorch": _torch}
        ours, *theirs = best(
            from_arrays(problem, Method(step=_STEP, batch=_BATCH, sampling="reshuffle"), _EPOCHS),
            *(functools.partial(peer, problem) for peer in peers.values()),
        )
        seconds, peer = min(zip(theirs, peers, strict=True))
        shape = "–".join(map(str, problem.objective.sizes))
        yield f"A {shape} network on {name} against the faster peer, {peer}", faster(ours, seconds), "5×, aim 10×"


def _scikit(problem: Problem) -> None:
    MLPClassifier(
        problem.settings.hidden, problem.settings.activation, solver="sgd", batch_size=_BATCH, momentum=0,
        learning_rate_init=_STEP, max_iter=_EPOCHS, alpha=problem.lam * _BATCH,
    ).fit(problem.X, problem.y)  # fmt: skip


def _torch(problem: Problem) -> None:
    """In single precision, which is its default and its faster."""
    activation = torch.nn.Tanh if problem.settings.activation == "tanh" else torch.nn.ReLU
    pairs = [(torch.nn.Linear(*shape), activation()) for shape in itertools.pairwise(problem.objective.sizes)]
    network = torch.nn.Sequential(*itertools.chain(*pairs))[:-1]
    optimizer = torch.optim.SGD(network.parameters(), _STEP, weight_decay=problem.lam)
    X, y = torch.tensor(problem.X, dtype=torch.float32), torch.tensor(problem.y).long()
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(y)).split(_BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(X[rows]), y[rows]).backward()
            optimizer.step()
