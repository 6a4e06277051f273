"""Feeds 100 million transactions through a window that spills, with labels that never come back,
and asks as it goes. Memory, open files, threads and the spill file must not grow. Linux only."""

import io
import os
import random
import tempfile
import threading
from pathlib import Path

import htkrimp

TOTAL, BLOCK, WINDOW = 100_000_000, 100_000, 2_000_000

pick = random.Random(0)
ROWS = [
    [f"s{item}" for item in range(6) if pick.random() < 0.6]
    + [f"m{pick.randrange(300)}", f"#{pick.randrange(1000)}"]
    for _ in range(BLOCK)
]
TEXT = "".join(" ".join(row) + "\n" for row in ROWS).encode()
EXPECTED = list(htkrimp.mine(ROWS * (WINDOW // BLOCK), k=100, max_gap=50_000))


def feed(miner, block):
    """Mostly as text, and now and then as Python rows whose passing labels are objects."""
    if block % 20:
        miner.update(io.BytesIO(TEXT.replace(b"#", b"%d." % block)))
    else:
        miner.update([*row[:-1], (block, row[-1])] for row in ROWS)


def measure(result):
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(1)  # a pool's threads end just after its work does
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "resident MB": pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "spill file MB": result.stats.spilled_bytes / 1e6,
        "open files": len(os.listdir("/proc/self/fd")),
        "threads": threading.active_count(),
    }


samples = []
miner = htkrimp.Miner(50_000, window=WINDOW, memory_limit="32MB")
with miner, tempfile.TemporaryDirectory() as folder:
    for block in range(1, TOTAL // BLOCK + 1):
        feed(miner, block)
        if block * BLOCK >= WINDOW and block % 5 == 0:
            result = miner.top(100)
            assert list(result) == EXPECTED
            samples.append(measure(result))
        if block % 100 == 0:
            miner.save(Path(folder, "miner.htk"))
    assert miner.transactions == TOTAL

quarter = len(samples) // 4
for name in samples[0]:
    peaks = [max(one[name] for one in samples[i * quarter :][:quarter]) for i in range(4)]
    print(f"{name}, the most in each quarter:", *(f"{peak:.4g}" for peak in peaks))
    assert 0 < peaks[3] <= 1.05 * peaks[1], f"{name} grew"
