"""The faster linear layers, against torch's own."""

import copy

import pytest
import torch
from torch import nn

from mmice import linear

needs_bytes = pytest.mark.skipif(not linear.has_rough(), reason="this processor has no 8-bit dot product")


@pytest.fixture
def layers():
    """A plain network, the same one accelerated, and inputs with one outsized channel, as transformers have."""
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(128, 256), nn.GELU(), nn.Linear(256, 128)).requires_grad_(False)
    plain[0].weight[:, 7] /= 100
    inputs = torch.randn(37, 128)
    inputs[:, 7] *= 100
    fast = copy.deepcopy(plain)
    linear.accelerate(fast, torch.float32)
    linear.calibrate(lambda _: fast(inputs[:8]))
    return plain, fast, inputs


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


def slopes(network, inputs):
    inputs = inputs.clone().requires_grad_()
    return torch.autograd.grad(network(inputs).square().sum(), inputs)[0]


def test_they_are_exact_unless_asked_to_be_rough(layers):
    plain, fast, inputs = layers
    with linear.rough():
        fast(inputs)
    assert error(fast(inputs), plain(inputs)) < 1e-5
    assert error(slopes(fast, inputs), slopes(plain, inputs)) < 1e-5


@needs_bytes
def test_rough_results_are_near_despite_an_outsized_channel(layers):
    plain, fast, inputs = layers
    with linear.rough():
        assert 1e-4 < error(fast(inputs), plain(inputs)) < 0.03
        assert 1e-4 < error(slopes(fast, inputs), slopes(plain, inputs)) < 0.05


@needs_bytes
def test_a_rough_row_does_not_depend_on_its_batch(layers):
    _, fast, inputs = layers
    with linear.rough():
        assert torch.equal(fast[0](inputs)[5:6], fast[0](inputs[5:6]))
        assert torch.equal(fast[0](torch.zeros(1, 128))[0], fast[0].bias)
