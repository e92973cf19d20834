"""The array type of every image plane and mask."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
