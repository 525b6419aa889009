"""The two reference networks, one row at a time, as a first course writes them.

They share no code with the engine. The tests hold the engine to them step for step, and the
benchmark times it against them.
"""

import numpy as np


def tanh_full_batch(inputs, targets, hidden_weights, output_weights, rate, updates):
    """Yield (W1, b1, W2, b2) after each update on the mean gradient of all rows."""
    w1, w2 = hidden_weights.copy(), output_weights.copy()
    b1, b2 = np.zeros(len(w1)), np.zeros(len(w2))
    for _ in range(updates):
        sums = [np.zeros_like(part) for part in (w1, b1, w2, b2)]
        for x, y in zip(inputs, targets, strict=True):
            hidden = np.tanh(np.dot(w1, x) + b1)
            output = np.tanh(np.dot(w2, hidden) + b2)
            output_error = (output - y) * (1 - output**2)
            hidden_error = np.dot(output_error, w2) * (1 - hidden**2)
            sums[0] += np.outer(hidden_error, x)
            sums[1] += hidden_error
            sums[2] += np.outer(output_error, hidden)
            sums[3] += output_error
        for part, total in zip((w1, b1, w2, b2), sums, strict=True):
            part -= rate * total / len(inputs)
        yield w1, b1, w2, b2


def sigmoid_online(inputs, targets, hidden_weights, output_weights, rate, rounds):
    """Yield (W1, W2) after each round of row numbers, with an update after every row."""
    w1, w2 = hidden_weights.copy(), output_weights.copy()
    for rows in rounds:
        for x, y in zip(inputs[rows], targets[rows], strict=True):
            hidden = 1 / (1 + np.exp(-np.dot(w1, x)))
            output_error = np.dot(w2, hidden) - y
            hidden_error = np.dot(output_error, w2) * hidden * (1 - hidden)
            w2 -= rate * np.outer(output_error, hidden)
            w1 -= rate * np.outer(hidden_error, x)
        yield w1, w2
