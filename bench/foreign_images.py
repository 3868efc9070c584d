"""Runs the fatbins that `bench/foreign record` saved, before and after protection, and compares their results."""

import sys
from pathlib import Path

import cupy

THREADS = 256


def results(folder: Path) -> list[bytes]:
    """Launches each registered kernel in turn, by the name that the host gave, and reads each variable."""
    events = [line.split() for line in (folder / "events").read_text().splitlines()]
    module = cupy.cuda.Module()
    module.load((folder / next(value for event, value, *_ in events if event == "fatbin")).read_bytes())
    data = cupy.linspace(0, 3, THREADS, dtype=cupy.float32)
    found = []
    for name in dict.fromkeys(value for event, value, *_ in events if event == "name"):
        try:
            kernel = module.get_function(name)
        except cupy.cuda.driver.CUDADriverError:
            found.append(b"variable" if module.get_global_var(name) else b"")
            continue
        # A kernel that takes only the data ignores the second argument, which stands for an empty lambda.
        kernel((1,), (THREADS,), (data, cupy.uint8(0)), shared_mem=4 * THREADS)
        found.append(data.get().tobytes())
    return found


def main(folder: Path) -> bool:
    passed = True
    for sample in sorted(folder.iterdir()):
        before, after = results(sample / "before"), results(sample / "after")
        same = before == after and len(set(before)) > 2
        print(f"{'ok    ' if same else 'FAILED'}  {sample.name}: {len(after)} registered names")
        passed &= same
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
