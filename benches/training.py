"""Measures a training step beside PyTorch Geometric's and PyTorch's, on one thread, as a study trains. The peer
is timed on two as well.

Both start from the same weights, and their losses must agree. The peer gets what we have: later layers of fewer rows, a
first aggregation that is worked out once, sequences without padding, a table of the relations' scores, a
transpose that is kept for the gradient, and the quickest of its own ways.
"""

from __future__ import annotations

import itertools
import math
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
from harness import agree, row, run
from torch import Tensor
from torch.nn.functional import leaky_relu, linear, logsigmoid, relu
from torch.nn.utils.rnn import pack_sequence
from torch_geometric.nn import GATConv, GCNConv, SAGEConv
from torch_geometric.utils import softmax, spmm

SUBJECTS = ("bundled:commons-cli", "bundled:commons-jxpath", "bundled:commons-lang3")
ROUNDS, STEPS, CHECKED = 3, 15, 5
HEADS, RELATIONS = 4, 17

Encoder = Callable[[], Tensor]


class Problem:
    """What `firstfail bench train --for-peer` printed. Weights are taken in the order of our modules."""

    def __init__(self, printed: dict[str, Any]) -> None:
        self.given = printed["peer"]
        self.hidden: int = self.given["hidden"]
        self.ends: list[int] = printed["ends"][::-1]
        self.features = torch.tensor(self.given["features"]).view(self.ends[0], -1)
        self.rows, self.columns, self.values, self.relations = map(torch.tensor, zip(*self.given["entries"]))
        self.weights = iter(self.given["weights"])
        self.parameters: list[Tensor] = []

    def take(self, *shape: int) -> Tensor:
        return torch.tensor(next(self.weights)).view(shape)

    def put(self, parameter: Tensor, values: Tensor | None = None) -> Tensor:
        """Our matrices are the transposes of PyTorch's."""
        values = self.take(*parameter.shape[::-1]).t() if values is None else values
        parameter.data = values.reshape(parameter.shape).contiguous()
        self.parameters.append(parameter.requires_grad_())
        return parameter

    def edges(self, rows: int) -> Tensor:
        return torch.stack([self.columns, self.rows])[:, self.rows < rows]

    def matrix(self, rows: int, columns: int) -> Tensor:
        entries = torch.sparse_coo_tensor(self.edges(rows).flip(0), self.values[self.rows < rows], (rows, columns))
        return entries.coalesce().to_sparse_csr()

    def stacked(self, first: Encoder, later: Callable[[int, Tensor], Tensor]) -> Encoder:
        def encode() -> Tensor:
            x = relu(first())
            for layer in (1, 2):
                x = relu(later(layer, x)) + x[: self.ends[layer]]
            return x

        return encode

    def widths(self) -> list[int]:
        return [self.features.shape[1], self.hidden, self.hidden]


class KeptProduct(torch.autograd.Function):  # type: ignore[misc]
    """PyTorch's own product transposes the matrix in every backward pass."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, transpose: Tensor, dense: Tensor) -> Tensor:
        context.transpose = transpose
        return matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transpose @ gradient


class TabledGat(GATConv):  # type: ignore[misc]
    """Takes each edge's scores, where GATConv would make a whole message of its features."""

    def edge_update(self, alpha_j: Tensor, alpha_i: Tensor, edge_attr: Tensor, index: Tensor, dim_size: int) -> Tensor:
        return softmax(leaky_relu(alpha_j + alpha_i + edge_attr, self.negative_slope), index, None, dim_size)


def product(matrix: Tensor, way: str) -> Callable[[Tensor], Tensor]:
    if way == "CSR":
        return lambda x: spmm(matrix, x)
    transpose = matrix.t().to_sparse_csr()
    return lambda x: KeptProduct.apply(matrix, transpose, x)


def gcn(own: Problem, way: str) -> Encoder:
    layers = [GCNConv(width, own.hidden, normalize=False) for width in own.widths()]
    for layer in layers:
        own.put(layer.lin.weight)
        own.put(layer.bias)
    matrices = [own.matrix(rows, columns) for rows, columns in zip(own.ends, [own.ends[0], *own.ends])]
    edges, gathered = [own.edges(rows) for rows in own.ends], spmm(matrices[0], own.features)
    products = [product(matrix, way) for matrix in matrices]

    def later(at: int, x: Tensor) -> Tensor:
        # GCNConv takes no rectangular graph, so its two halves are called, in the cheaper order.
        if way != "edge list":
            x = products[at](x)
        else:
            weights = own.values[: edges[at].shape[1]]
            x = layers[at].propagate(edges[at], x=x, edge_weight=weights)[: own.ends[at]]
        return linear(x, layers[at].lin.weight, layers[at].bias)

    return own.stacked(lambda: linear(gathered, layers[0].lin.weight, layers[0].bias), later)


def sage(own: Problem, way: str) -> Encoder:
    layers = [SAGEConv(width, own.hidden) for width in own.widths()]
    for layer in layers:
        for parameter in (layer.lin_l.weight, layer.lin_l.bias, layer.lin_r.weight):
            own.put(parameter)
    matrices = [own.matrix(rows, columns) for rows, columns in zip(own.ends, [own.ends[0], *own.ends])]
    edges, gathered = [own.edges(rows) for rows in own.ends], spmm(matrices[0], own.features)
    products = [product(matrix, way) for matrix in matrices]

    def later(at: int, x: Tensor) -> Tensor:
        if way == "edge list":
            return layers[at]((x, x[: own.ends[at]]), edges[at])
        # The matrix averages already.
        return layers[at].lin_l(products[at](x)) + layers[at].lin_r(x[: own.ends[at]])

    return own.stacked(lambda: layers[0].lin_l(gathered) + layers[0].lin_r(own.features), later)


def gat(own: Problem, _: str) -> Encoder:
    channels = own.hidden // HEADS
    layers = [TabledGat(width, channels, HEADS, edge_dim=RELATIONS, add_self_loops=False) for width in own.widths()]
    for layer in layers:
        own.put(layer.lin.weight)
        own.put(layer.lin_edge.weight)
        for parameter, column in zip((layer.att_src, layer.att_dst, layer.att_edge), own.take(own.hidden, 3).T):
            own.put(parameter, column)
        own.put(layer.bias)
    edges = [own.edges(rows) for rows in own.ends]

    def forward(at: int, x: Tensor) -> Tensor:
        layer, count = layers[at], edges[at].shape[1]
        table = (layer.lin_edge.weight.t().reshape(RELATIONS, HEADS, channels) * layer.att_edge).sum(-1)
        scores = table.index_select(0, own.relations[:count]) * own.values[:count, None]
        return layer((x, x[: own.ends[at]]) if at else x, edges[at], scores)

    return own.stacked(lambda: forward(0, own.features), forward)


def lstm(own: Problem, way: str) -> Encoder:
    steps = [torch.tensor(step).view(-1, own.features.shape[1] + 1) for step in own.given["steps"]]
    layer = torch.nn.LSTM(steps[0].shape[1], own.hidden)
    for parameter in (layer.weight_ih_l0, layer.bias_ih_l0, layer.weight_hh_l0):
        own.put(parameter)
    layer.bias_hh_l0.requires_grad_(False).zero_()
    sequences = [torch.stack([step[at] for step in steps if at < len(step)]) for at in range(len(steps[-1]))]
    if way == "packed":
        packed = pack_sequence(sequences)
        return lambda: layer(packed)[1][0][0][own.columns]
    # Each length is a batch of its own, which oneDNN's fused kernel can take.
    lengths = sorted({len(sequence) for sequence in sequences}, reverse=True)
    batches = [torch.stack([one for one in sequences if len(one) == length], 1) for length in lengths]
    return lambda: torch.cat([layer(batch)[1][0][0] for batch in batches])[own.columns]


WAYS: dict[str, tuple[Callable[[Problem, str], Encoder], list[str]]] = {
    "gcn": (gcn, ["CSR", "kept CSR", "edge list"]),
    "sage": (sage, ["CSR", "kept CSR", "edge list"]),
    "gat": (gat, ["edge list"]),
    "lstm": (lstm, ["packed", "by length"]),
}


def train(own: Problem, encode: Encoder) -> tuple[list[float], float]:
    features = own.features[: own.ends[2]]
    tests = torch.nn.Linear(features.shape[1] + own.hidden, own.hidden)
    output = torch.nn.Linear(own.hidden, 1)
    own.put(tests.weight)
    own.put(tests.bias)
    # Two layers that only a diff uses.
    next(own.weights), next(own.weights)
    own.put(output.weight)
    own.put(output.bias)
    terms = [(torch.tensor(term["failed"]), torch.tensor(term["run"]), term["offset"]) for term in own.given["terms"]]
    optimizer, losses, seconds = torch.optim.Adam(own.parameters, own.given["rate"], fused=True), [], []
    for _ in range(STEPS):
        started = time.perf_counter()
        optimizer.zero_grad()
        logits = output(relu(tests(torch.cat([features, encode()], 1))))[:, 0]
        parts = [logsigmoid(-logits - shift) @ ran + (logits + shift) @ failed for failed, ran, shift in terms]
        loss = -torch.stack(parts).sum()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - started)
    return losses, statistics.median(seconds)


def measure(name: str, subject: str) -> None:
    """The two sides take turns, since a shared machine's pace drifts. Each counts with its quickest round."""
    (build, ways), mine, times = WAYS[name], [], []
    printed = run("bench", "train", subject, name, 1, "--for-peer").json()
    for _ in range(ROUNDS):
        ours = run("bench", "train", subject, name, STEPS).json()
        mine.append(statistics.median(ours["seconds"]))
        for way, threads in itertools.product(ways, (1, 2)):
            torch.set_num_threads(threads)
            problem = Problem(printed)
            losses, seconds = train(problem, build(problem, way))
            times.append((threads, seconds, way))
            for own, theirs in zip(ours["losses"][:CHECKED], losses):
                agree(f"{name}'s loss", own, own if math.isclose(own, theirs, rel_tol=1e-3) else theirs)
    alone = {way: min(own[1] for own in times if own[0] == 1 and own[2] == way) for way in ways}
    each = ", ".join(f"{way} {1000 * seconds:.1f}" for way, seconds in alone.items())
    both = min(own[1] for own in times if own[0] == 2)
    note = f"{printed['ends'][2]:,} vertices; {each}; two threads {1000 * both:.1f}"
    row(f"{name} step, {subject}", min(mine), min(alone.values()), note)


def main() -> None:
    warnings.simplefilter("ignore")
    for name, subject in itertools.product(WAYS, sys.argv[1:] or SUBJECTS):
        measure(name, subject)


if __name__ == "__main__":
    main()
