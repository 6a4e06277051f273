"""`save FOLDER` stores miners and states, and `check FOLDER` goes on with them elsewhere."""

import json
import pickle
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests" / "support"))

from command_line import records  # noqa: E402
from released_miners import CASES, SAVED, answer, feed  # noqa: E402

from htkrimp import Miner  # noqa: E402

JOBS = ROOT / "examples" / "jobs.csv"
COMMANDS = {"mine": "--time ts --item job --sorted", "watch": "--time ts --item job"}


def later_answer(miner, case):
    feed(miner, case, range(SAVED, SAVED + 60))
    return answer(miner)


def save(folder):
    answers = {}
    for case, (settings, _) in CASES.items():
        miner = Miner(**settings)
        feed(miner, case, range(SAVED))
        miner.save(folder / f"{case}.htk")
        (folder / f"{case}.pickle").write_bytes(pickle.dumps(miner))
        answers[case] = later_answer(miner, case)
    (start := folder / "jobs.csv").write_text("".join(JOBS.read_text().splitlines(True)[:60]))
    for command, flags in COMMANDS.items():
        records(command, start, flags, "--state", folder / command)
        copy = shutil.copy(folder / command, folder / "copy")
        answers[command] = records(command, JOBS, flags, "--state", copy)
    (folder / "answers.json").write_text(json.dumps(answers))


def check(folder):
    answers = json.loads((folder / "answers.json").read_text())
    for case in CASES:
        unpickled = pickle.loads((folder / f"{case}.pickle").read_bytes())
        for miner in Miner.load(folder / f"{case}.htk"), unpickled:
            assert later_answer(miner, case) == answers[case], case
    for command, flags in COMMANDS.items():  # The state has had the start of this file.
        found = records(command, JOBS, flags, "--state", folder / command)
        assert found and found == answers[command], command
    print(f"{len(answers)} miners and states of another system go on under {sys.platform}")


{"save": save, "check": check}[sys.argv[1]](Path(sys.argv[2]))
