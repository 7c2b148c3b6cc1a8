"""What compiling adds to the first design of each kind on a computer, in CPU seconds of the whole command.

python -m benchmarks.first_runs [--write]
"""

import argparse
import os
import subprocess
import sys
import tempfile

import pandas as pd

from benchmarks.common import markdown, write_table

EXAMPLES = {"Capacities": "seville", "Fixed costs": "seville-extension", "Lines": "seville-lines"}


def cpu_seconds(example: str, folder: str) -> str:
    """The folder holds the compiled kernels too."""
    command = [sys.executable, "-m", "netdesign", "design", example, "--threads", "1"]
    before = os.times()
    subprocess.check_output(command, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": folder})
    after = os.times()
    return (
        f"{after.children_user + after.children_system - before.children_user - before.children_system:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true")
    options, rows = parser.parse_args(), []
    for kind, example in EXAMPLES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds = {run: cpu_seconds(example, folder) for run in ("First run", "Later runs")}
        rows.append({"Study": kind, "Example": example} | seconds)
    print(table := markdown(pd.DataFrame(rows)))
    if options.write:
        write_table("first-runs", table)


if __name__ == "__main__":
    main()
