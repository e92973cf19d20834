"""Fits the classifier: a few small monotonic perceptrons by multiple-instance learning, averaged into one.

Most truth says only that someone is in view during a visit, so the loss asks that the best track in it pass the
threshold, and that no track do so while nobody is there. Steps with a label of their own add a plain logistic loss,
which makes the confidence meaningful below the threshold too.
"""

from collections import Counter

import numpy as np

from benchmarks.training.sources import NOTHING, OBJECT
from stillwatch.detection.tracking.classifier import THRESHOLD, Weights
from stillwatch.detection.tracking.features import FEATURES

MEMBERS, UNITS = 4, 10
ROUNDS, STEPS, BATCH = 14, 50, 2048  # the best rows of every bag are found again in each round
BEST_ROWS = 3  # of a bag: their mean counts, since the confidence is smoothed over about as many steps
LEARNING_RATE, DECAY = 0.02, 1.2e-2
VISIT_MARGIN, FALSE_MARGIN = 1.3, 0.7  # log odds by which a bag should clear the threshold: a miss is the worse
VISIT_COST, TRACK_COST, FALSE_COST, STEP_COST = 3.0, 0.8, 1.0, 0.6
SIMULATED_SHARE = 0.5  # of the weight of a real visit, for a simulated one
HOPELESS = 4.0  # log odds: a visit that falls further short pulls less and less, for it may show nothing


def log_odds(features, weights):
    return (
        np.maximum((features - weights.typical) @ weights.inputs.T + weights.biases, 0) @ weights.outputs
        + weights.offset
    )


def _sigmoid(x):
    return 0.5 + 0.5 * np.tanh(0.5 * x)


class _Data:
    def __init__(self, examples):
        self.features = np.concatenate([example.features for example in examples])
        labels = np.concatenate([example.labels for example in examples])
        bags, signs, costs, chances, start = [], [], [], [], 0
        for example in examples:
            weight = SIMULATED_SHARE if example.simulated else 1
            visit_cost = VISIT_COST * weight / max(len(example.visits), 1) ** 0.5
            track_cost = TRACK_COST * weight**2 / max(len(example.true_tracks), 1) ** 0.5
            kinds = (
                (example.visits, 1, visit_cost),
                (example.true_tracks, 1, track_cost),
                (example.false_tracks, -1, FALSE_COST),
            )
            for kind, sign, cost in kinds:
                bags += [start + bag for bag in kind]
                signs += [sign] * len(kind)
                costs += [cost] * len(kind)
            # Neither a long track nor a crowded example may drown the others.
            steps, alike = Counter(example.tracks.tolist()), np.bincount(example.labels, minlength=1)
            chances.append(
                1
                / np.sqrt(np.array([steps[n] for n in example.tracks.tolist()]) ** 0.5 * alike[example.labels])
                * weight
            )
            start += len(example.labels)
        chances = np.concatenate(chances)
        self.objects, self.others = (
            np.random.default_rng(0).choice(len(labels), 100_000, p=odds / odds.sum())
            for odds in (chances * (labels == OBJECT), chances * (labels == NOTHING))
        )
        self.typical = np.median(self.features[self.objects], axis=0)
        self.scale = self.features[np.concatenate([self.objects, self.others])].std(axis=0)
        self.features = (self.features - self.typical) / self.scale
        self.signs, self.costs = np.array(signs, np.float32), np.array(costs, np.float32) / len(examples)
        self._rows, self._sizes = np.concatenate(bags), np.array([len(bag) for bag in bags])

    def best_rows(self, odds):
        """For each bag, its rows with the highest odds."""
        bag = np.repeat(np.arange(len(self._sizes)), self._sizes)
        ranked = self._rows[np.argsort(bag * 1000.0 - odds[self._rows])]
        firsts = np.cumsum(self._sizes) - self._sizes
        return ranked[firsts[:, None] + np.minimum(np.arange(BEST_ROWS), self._sizes[:, None] - 1)]


def _fit_member(data, random):
    """Adam, with each weight put back on its side of zero after every step. Half the units add, and half subtract."""
    outputs = np.resize(np.float32([1, -1]), UNITS)
    sides = outputs[:, None] * np.float32([feature.sign for feature in FEATURES])
    inputs = random.normal(0, 0.1, (UNITS, len(FEATURES))).astype(np.float32)
    biases, offset = np.full(UNITS, 0.5, np.float32), np.zeros(1, np.float32)
    parameters = inputs, biases, offset
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step in range(ROUNDS * STEPS):
        if step % STEPS == 0:
            odds = np.maximum(data.features @ inputs.T + biases, 0) @ outputs + offset
            best = data.best_rows(odds)
            live = (data.signs > 0) | (odds[best[:, 0]] > THRESHOLD - 5)  # the rest have next to no gradient
            live &= step > 0  # the first round learns from labelled steps alone
            bag_features, signs, costs = data.features[best[live].ravel()], data.signs[live], data.costs[live]
        labelled = np.concatenate([random.choice(rows, BATCH // 2) for rows in (data.objects, data.others)])
        batch = np.concatenate([data.features[labelled], bag_features])
        hidden = np.maximum(batch @ inputs.T + biases, 0)
        odds = hidden @ outputs + offset
        margins = np.where(signs > 0, VISIT_MARGIN, FALSE_MARGIN)
        shortfall = margins - signs * (odds[BATCH:].reshape(-1, BEST_ROWS).mean(axis=1) - THRESHOLD)
        pull = -signs * costs * _sigmoid(shortfall) * np.where(signs > 0, _sigmoid(HOPELESS - shortfall), 1)
        errors = STEP_COST / BATCH * (_sigmoid(odds[:BATCH]) - (np.arange(BATCH) < BATCH // 2))
        slopes = np.concatenate([errors, np.repeat(pull / BEST_ROWS, BEST_ROWS)]).astype(np.float32)
        back = slopes[:, None] * outputs * (hidden > 0)
        gradients = back.T @ batch + DECAY * inputs, back.sum(axis=0), slopes.sum(keepdims=True)
        rate = LEARNING_RATE * min(1, (step + 1) / 20, 2 * (1 - step / (ROUNDS * STEPS)))
        for value, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.02 * (gradient * gradient - square)
            value -= rate * mean / (np.sqrt(square) + 1e-8)
        inputs[inputs * sides < 0] = 0
    return inputs / data.scale, biases, outputs / MEMBERS, offset / MEMBERS


def fit(examples):
    data = _Data(examples)
    members = [_fit_member(data, np.random.default_rng(seed)) for seed in range(MEMBERS)]
    inputs, biases, outputs, offsets = (np.concatenate(part).astype(np.float32) for part in zip(*members, strict=True))
    return Weights(data.typical, inputs, biases, outputs, float(offsets.sum()))


def as_json(weights):
    """In the form that the classifier reads: a line for each feature."""

    def numbers(values):
        return "[" + ", ".join(f"{value:.4g}" for value in values) + "]"

    names = [feature.name for feature in FEATURES]
    typical = ",\n".join(f'    "{name}": {value:.4g}' for name, value in zip(names, weights.typical, strict=True))
    inputs = ",\n".join(f'    "{name}": {numbers(row)}' for name, row in zip(names, weights.inputs.T, strict=True))
    return (
        f'{{\n  "typical": {{\n{typical}\n  }},\n  "inputs": {{\n{inputs}\n  }},\n'
        f'  "biases": {numbers(weights.biases)},\n'
        f'  "outputs": {numbers(weights.outputs)},\n  "offset": {weights.offset:.4g}\n}}\n'
    )
