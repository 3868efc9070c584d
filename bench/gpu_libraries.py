"""Runs real libraries before and after protection, and compares their results and kernel times. See bench/gpu."""

import ctypes
import hashlib
import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_double, c_float, c_size_t, c_void_p
from pathlib import Path

REPEATS = 15
TOLERANCE = 0.01

Workload = Callable[[], list]


def require(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"the library returned status {status}")


def picture(height: int, width: int, channels: int):
    import torch

    torch.manual_seed(1)
    coarse = torch.rand(1, channels, height // 8, width // 8)
    return torch.nn.functional.interpolate(coarse, (height, width), mode="bilinear")[0].permute(1, 2, 0).contiguous()


def sdk(path: str) -> Workload:
    import torch

    library = ctypes.CDLL(path)
    grey = picture(4096, 4096, 1)
    toned = torch.zeros(grey.shape, dtype=torch.uint8)

    def run() -> list:
        require(library.sdk_enhance(c_void_p(grey.data_ptr()), c_void_p(toned.data_ptr()), 4096, 4096))
        return [toned]

    return run


def curand(path: str) -> Workload:
    import torch

    library = ctypes.CDLL(path)
    count = 1 << 26
    kinds = {"xorwow": 101, "mrg32k3a": 121, "mtgp32": 141, "mt19937": 142, "philox": 161, "sobol32": 201}
    generators = [c_void_p() for _ in kinds]
    for generator, kind in zip(generators, kinds.values(), strict=True):
        require(library.curandCreateGenerator(byref(generator), kind))
    normal = torch.empty(len(kinds), count, device="cuda")
    poisson = torch.empty(len(kinds), count, device="cuda", dtype=torch.int32)

    def run() -> list:
        for generator, first, second in zip(generators, normal, poisson, strict=True):
            size = c_size_t(count)
            require(library.curandGenerateNormal(generator, c_void_p(first.data_ptr()), size, c_float(0), c_float(1)))
            require(library.curandGeneratePoisson(generator, c_void_p(second.data_ptr()), size, c_double(20)))
        return [normal[:, ::16], poisson[:, ::16]]

    return run


class JpegImage(ctypes.Structure):
    _fields_ = [("channel", c_void_p * 4), ("pitch", c_size_t * 4)]


def nvjpeg(path: str) -> Workload:
    import torch

    library = ctypes.CDLL(path)
    side, interleaved_rgb, sampling_420 = 4096, 5, 2
    source = (picture(side, side, 3) * 255).byte().cuda()
    decoded = torch.zeros_like(source)
    encoded = torch.zeros(source.numel(), dtype=torch.uint8)
    images = [JpegImage((c_void_p * 4)(t.data_ptr()), (c_size_t * 4)(3 * side)) for t in (source, decoded)]
    handle, encoder, settings, decoder = (c_void_p() for _ in range(4))
    require(library.nvjpegCreateSimple(byref(handle)))
    require(library.nvjpegEncoderStateCreate(handle, byref(encoder), None))
    require(library.nvjpegEncoderParamsCreate(handle, byref(settings), None))
    require(library.nvjpegEncoderParamsSetSamplingFactors(settings, sampling_420, None))
    require(library.nvjpegJpegStateCreate(handle, byref(decoder)))

    def run() -> list:
        size, stream = c_size_t(encoded.numel()), c_void_p(encoded.data_ptr())
        require(
            library.nvjpegEncodeImage(handle, encoder, settings, byref(images[0]), interleaved_rgb, side, side, None)
        )
        require(library.nvjpegEncodeRetrieveBitstream(handle, encoder, stream, byref(size), None))
        torch.cuda.synchronize()
        require(library.nvjpegDecode(handle, decoder, stream, size, interleaved_rgb, byref(images[1]), None))
        return [encoded[: size.value], decoded]

    return run


def torchvision_ops(_: str) -> Workload:
    import torch
    from torchvision import ops

    torch.manual_seed(1)
    features = torch.randn(4, 64, 256, 256).cuda()
    corners = torch.rand(8000, 2).cuda() * 200
    boxes = torch.cat([corners, corners + 8 + torch.rand(8000, 2).cuda() * 40], 1)
    scores = torch.rand(8000).cuda()
    offsets = torch.randn(4, 18, 254, 254).cuda()
    weights = torch.randn(16, 64, 3, 3).cuda()
    return lambda: [
        ops.nms(boxes, scores, 0.5),
        ops.roi_align(features, [boxes], 7),
        ops.roi_pool(features, [boxes], 7),
        ops.deform_conv2d(features, offsets, weights),
    ]


def torch_ops(_: str) -> Workload:
    import torch

    torch.manual_seed(1)
    functional = torch.nn.functional
    a = torch.randn(4096, 4096).cuda()
    heads = a.view(4, 16, 2048, 128).bfloat16()
    whole = (a * 20).to(torch.int8)
    return lambda: [
        a @ a,
        a[:1024].double() @ a.double(),
        functional.linear(a.half(), a.half(), a[0].half()),
        torch._int_mm(whole, whole.t()),
        functional.layer_norm(functional.gelu(a), (4096,)).softmax(1),
        functional.scaled_dot_product_attention(heads, heads, heads),
        a.sort(dim=1, stable=True).indices,
        a.cumsum(1),
        a.index_select(0, a.argmax(1)),
    ]


WORKLOADS = {"sdk": sdk, "nvjpeg": nvjpeg, "curand": curand, "torchvision": torchvision_ops, "torch": torch_ops}


def serve(name: str, paths: list[str]) -> None:
    """Runs the workload once for each line of input, so that two of these processes can take turns."""
    import torch

    run = WORKLOADS[name](paths[0])
    digest = hashlib.sha256()
    for tensor in run():
        digest.update(tensor.contiguous().cpu().view(torch.uint8).numpy().tobytes())
    loaded = Path("/proc/self/maps").read_text()
    if not all(os.path.realpath(path) in loaded for path in paths):
        raise RuntimeError(f"{paths} were not loaded")
    print(digest.hexdigest(), flush=True)
    for _ in sys.stdin:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            run()
            torch.cuda.synchronize()
        kernels = [e for e in profile.events() if e.device_time > 0 and not e.name.startswith("Mem")]
        renamed = sum(1 for e in kernels if re.fullmatch("kv[a-z2-7]{12}", e.name))
        print(json.dumps([sum(e.device_time for e in kernels), len(kernels), renamed]), flush=True)


def start(name: str, paths: list[Path], packages: str) -> subprocess.Popen:
    command = [sys.executable, "-W", "ignore", __file__, "--serve", name, *map(str, paths)]
    environment = os.environ | {"PYTHONPATH": packages}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def compare(name: str, pair: list[subprocess.Popen], digests: list[str]) -> bool:
    runs: list[list] = [[], []]
    for _ in range(REPEATS if all(digests) else 0):
        for process, results in zip(pair, runs, strict=True):
            print(file=process.stdin, flush=True)
            results.append(json.loads(process.stdout.readline()))
    for process in pair:
        process.communicate()
    if not all(digests):
        print(f"FAILED  {name}: did not run")
        return False
    before, after = (statistics.median(run[0] for run in results) for results in runs)
    _, kernels, renamed = runs[1][-1]
    same = digests[0] == digests[1]
    passed = same and renamed > 0 and after <= before * (1 + TOLERANCE)
    print(
        f"{'ok    ' if passed else 'FAILED'}  {name}: results {'identical' if same else 'DIFFER'};"
        f" kernel time {before:.0f} -> {after:.0f} us ({after / before:.4f}x); {renamed} of {kernels} launches renamed",
        flush=True,
    )
    return passed


def main(kernelveil: str, work: Path, example: Path, jpeg: Path) -> bool:
    packages = Path(importlib.util.find_spec("torch").origin).parents[1]
    # The packages are mirrored as links, so that single libraries can be swapped without touching the installation.
    for package in ("torch", "nvidia", "torchvision", "torchvision.libs"):
        shutil.copytree(packages / package, work / "mirror" / package, copy_function=os.symlink)
    originals = {
        "sdk": [example],
        "nvjpeg": [jpeg],
        "curand": [next(packages.glob("nvidia/**/libcurand.so.*"))],
        "torchvision": [next(packages.glob("torchvision/_C*.so"))],
        "torch": [packages / "torch/lib/libtorch_cuda.so", *packages.glob("nvidia/**/libcublas*.so.*")],
    }

    def protect(path: Path) -> Path:
        copy = work / "mirror" / (path.relative_to(packages) if path.is_relative_to(packages) else path.name)
        copy.unlink(missing_ok=True)
        for command in (["protect", path, "-o", copy], ["verify", path, copy]):
            subprocess.run([kernelveil, *command], check=True, stdout=subprocess.DEVNULL)
        return copy

    with ThreadPoolExecutor() as pool:
        pending = {name: [pool.submit(protect, path) for path in paths] for name, paths in originals.items()}
        copies = {name: [job.result() for job in jobs] for name, jobs in pending.items()}
    pairs = {
        name: [start(name, originals[name], ""), start(name, copies[name], str(work / "mirror"))] for name in copies
    }
    digests = {name: [process.stdout.readline() for process in pair] for name, pair in pairs.items()}
    outcomes = [compare(name, pair, digests[name]) for name, pair in pairs.items()]
    return all(outcomes)


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2], sys.argv[3:])
    else:
        sys.exit(0 if main(sys.argv[1], *(Path(argument).resolve() for argument in sys.argv[2:])) else 1)
