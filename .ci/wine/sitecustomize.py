"""Makes wine's clock tick 64 times a second, as Windows's does. Dask hangs on a finer one."""

import time
from functools import partial

time.time = partial(lambda exact: exact() * 64 // 1 / 64, time.time)
