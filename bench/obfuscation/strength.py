"""Compares the SASS of obfuscated builds with the plain one's. Arguments: NVIDIA's tools, source, builds, levels."""

import os
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

tools, source, builds, *levels = sys.argv[1:]
WINDOW = 4


def cuobjdump(*arguments, folder=None):
    environment = {**os.environ, "PATH": tools}
    command = [f"{tools}/cuobjdump", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout


def kernels(build):
    """The opcodes of each kernel."""
    parts = re.split(r"Function : (\w+)", cuobjdump("-sass", f"{builds}/{build}"))
    opcode = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+ )?([A-Z]\w*)")
    return {name: [op for op in opcode.findall(text) if op != "NOP"] for name, text in zip(parts[1::2], parts[2::2])}


def cubin(build):
    with tempfile.TemporaryDirectory() as folder:
        cuobjdump("-xelf", "all", f"{builds}/{build}", folder=folder)
        return next(Path(folder).iterdir()).read_bytes()


def blocks(build):
    with tempfile.NamedTemporaryFile() as file:
        file.write(cubin(build))
        file.flush()
        graph = subprocess.run([f"{tools}/nvdisasm", "-bbcfg", file.name], check=True, capture_output=True, text=True)
    return graph.stdout.count("[label=")


def similarity(one, other):
    """The mean Jaccard index of the kernels' runs of opcodes."""

    def runs(code):
        return Counter(tuple(code[i : i + WINDOW]) for i in range(len(code) - WINDOW + 1))

    pairs = [(runs(one[name]), runs(other[name])) for name in one]
    return mean(sum((a & b).values()) / sum((a | b).values()) for a, b in pairs)


device_code = Path(source).read_text().split("struct Case")[0]
planted = {word: struct.pack("<I", int(word, 16)) for word in re.findall(r"0x[0-9a-f]{8}\b", device_code)}
planted |= {word: struct.pack("<f", float(word)) for word in re.findall(r"(\d*\.\d{2,})f", device_code)}
plain = kernels("none")
plain_cubin = cubin("none")
planted = {word: value for word, value in planted.items() if value in plain_cubin}
print(f"plain: {len(planted)} constants found, {blocks('none')} blocks")
for level in levels:
    code, image = kernels(level), cubin(level)
    found = [word for word, value in planted.items() if value in image]
    print(
        f"{level}: {len(found)} constants found {found}, {blocks(level)} blocks,",
        f"similarity to plain {similarity(plain, code):.2f}, between secrets {similarity(code, kernels(level + '.other')):.2f}",
    )
