"""Time anfiskit beside the other ANFIS packages, on one thread, and print a Markdown table.

    python benchmarks/speed.py PEERS_VENV [WORKLOAD ...]

The peers are installed in that virtual environment if it does not exist. anfiskit gets the grid,
the solver and its iterations, and defaults for the rest. Every peer runs once. The fastest then
takes turns with anfiskit over five seeds, and the table has median times and mean test errors.
"""

import argparse
import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from statistics import mean, median

from workloads import WORKLOADS

_TRAINERS = ["anfis-toolbox", "highfis", "xanfis"]  # pyfuzzy-toolbox is ten times slower at this
PEERS = {
    "mackey_glass": _TRAINERS,
    "small": _TRAINERS,
    "large": _TRAINERS,
    "swarm_all": ["anfis-toolbox", "pyfuzzy-toolbox"],
    "swarm_premise": ["xanfis"],
    "predict_batch": [*_TRAINERS, "pyfuzzy-toolbox"],
    "predict_one": [*_TRAINERS, "pyfuzzy-toolbox", "ferrifuzz"],
}
SEEDS = range(5)


def run(python: str, package: str, workload: str, seed: int, threads: int = 1) -> dict[str, float]:
    """Take one measurement in a new process."""
    script = Path(__file__).with_name("contestants.py")
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    command = [python, str(script), package, workload, str(seed), str(threads)]
    done = subprocess.run(command, env=os.environ | limits, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{package} failed on {workload}:\n{done.stderr}")
    return json.loads(done.stdout)


def row(label: str, ours: list[dict[str, float]], peer: str, theirs: list[dict[str, float]]) -> str:
    """Summarise both sides' runs as a row of the table."""
    times = [median(result["seconds"] for result in side) for side in (ours, theirs)]
    errors = [mean(result["rmse"] for result in side) for side in (ours, theirs)]
    unit, factor = ("µs", 1e6) if times[0] < 1e-4 else ("ms", 1e3)
    mine, other = (f"{float(f'{seconds * factor:.3g}'):,g} {unit}" for seconds in times)
    cells = [label, mine, f"{other} ({peer})", f"{times[1] / times[0]:.1f}x"]
    return "| " + " | ".join([*cells, *(f"{error:.3g}" for error in errors)]) + " |"


def peers_python(folder: Path) -> str:
    """Return the interpreter that has the peers, and make its environment if there is none."""
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not folder.exists():
        venv.create(folder, with_pip=True)
        requirements = Path(__file__).with_name("peer-requirements.txt")
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
    return str(python)


def main() -> None:
    """Run the workloads that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the virtual environment of the peers")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"no workload {', '.join(unknown)}: choose from {', '.join(WORKLOADS)}")
    python = peers_python(arguments.peers)
    print("| workload | anfiskit | fastest peer | speed | our test RMSE | the peer's |")
    print("|---|---|---|---|---|---|")
    for name in arguments.workloads:
        first = {peer: run(python, peer, name, 0) for peer in PEERS[name]}
        fastest = min(first, key=lambda peer: first[peer]["seconds"])
        ours, theirs = [], []
        for seed in SEEDS:
            ours.append(run(sys.executable, "anfiskit", name, seed))
            theirs.append(run(python, fastest, name, seed) if seed else first[fastest])
        print(row(f"`{name}`", ours, fastest, theirs), flush=True)
        if name == "mackey_glass":
            best = min(first, key=lambda peer: first[peer]["rmse"])
            to_goal = [run(sys.executable, "anfiskit_to_goal", name, 0)]
            print(row("to the best peer's error", to_goal, best, [first[best]]), flush=True)
        if name in ("large", "predict_batch"):
            two = [run(sys.executable, "anfiskit", name, seed, threads=2) for seed in SEEDS]
            print(row(f"`{name}`, two threads", two, "anfiskit on one", ours), flush=True)


if __name__ == "__main__":
    main()
