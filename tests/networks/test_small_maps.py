import numpy as np
import pytest
from keras import layers

from kerasrl.networks.small_maps import as_product, is_product


@pytest.mark.parametrize("size", [1, 3, 5, (3, 1)])
@pytest.mark.parametrize("shape", [(4, 2), (1, 3), (5, 5), (16, 5)])
def test_the_product_is_the_convolution(size, shape):
    x = np.random.default_rng(0).standard_normal((2, *shape, 3), np.float32)
    layer = layers.Conv2D(4, size, padding="same")
    expected = layer(x).numpy()
    as_product(layer, shape, is_window=True)
    assert is_product(layer)
    assert layer(x).numpy() == pytest.approx(expected, abs=1e-5)
