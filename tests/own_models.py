"""Networks as a person might write them, for --model tests.own_models:NAME."""

import torch
from torch import nn


class Mixed(nn.Module):
    """Rows as tokens, with dropout, a lazy layer, tied weights and a `view`."""

    def __init__(self, classes, channels, size):
        super().__init__()
        self.rows = nn.Conv1d(channels * size, 8, 3, padding=1)
        self.places = nn.Embedding(size, 8)
        self.attention = nn.MultiheadAttention(8, 2, 0.1, add_bias_kv=True, batch_first=True)
        self.norm, self.drop = nn.LayerNorm([size, 8]), nn.Dropout(0.1)
        self.first, self.second, self.head = (
            nn.Linear(8, 8),
            nn.Linear(8, 8),
            nn.LazyLinear(classes),
        )
        self.second.weight = self.first.weight

    def forward(self, x):
        x = self.rows(x.view(len(x), -1, x.shape[-1])).transpose(1, 2) + self.places.weight
        x = self.norm(x + self.attention(x, x, x)[0])
        return self.head(self.drop(self.second(torch.relu(self.first(x)))).flatten(1))


def linear(num_classes, width=3 * 32 * 32):
    return nn.Sequential(nn.Flatten(), nn.Linear(width, num_classes))


def pooled(classes):
    return nn.Sequential(nn.Conv2d(3, classes, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def seven_classes():
    return linear(7)


def for_other_images(classes):
    return linear(classes, 784)


def broken():
    return {}["missing"]


def forgetful():
    linear(10)


instance = linear(10)
