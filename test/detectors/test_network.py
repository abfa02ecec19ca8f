import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from headpose_ros.detectors.network import Layer, Network, log_grey, standardised

SHAPES = st.lists(st.tuples(*[st.integers(1, 3)] * 3), min_size=1, max_size=3)


def random_network(shapes, random):
    layers, inputs = [], 1
    for side, stride, outputs in shapes:
        weights = random.standard_normal((side, side, inputs, outputs), np.float32)
        layers.append(Layer(weights, random.standard_normal(outputs, np.float32), stride))
        inputs = outputs
    return Network(layers)


@given(SHAPES, st.integers(0, 9), st.integers(0, 9))
def test_it_equals_scipy_s_correlation(shapes, taller, wider):
    random = np.random.default_rng(0)
    network = random_network(shapes, random)
    size = network.field + taller, network.field + wider
    pictures = random.standard_normal((2, *size), np.float32)
    for picture, answer in zip(pictures, network(pictures), strict=True):
        maps = picture[..., None]
        for weights, bias, stride in network.layers:
            sums = [correlate(maps, kernel, "valid") for kernel in np.moveaxis(weights, 3, 0)]
            expected = np.dstack(sums)[::stride, ::stride] + bias
            maps = np.maximum(expected, 0)
        assert answer.shape[:2] == (taller // network.stride + 1, wider // network.stride + 1)
        np.testing.assert_allclose(answer, expected, atol=1e-3)


def test_exposure_hardly_changes_what_a_network_is_shown():
    bright = np.random.default_rng(0).integers(80, 256, (3, 8, 8), np.uint8)
    assert np.ptp(log_grey(bright) - log_grey(bright // 2)) < 0.05
    np.testing.assert_allclose(standardised(bright // 2), standardised(bright), atol=0.1)
