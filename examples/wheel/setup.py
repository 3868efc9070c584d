"""Builds a wheel with two libraries: the extension has a kernel of its own, and launches one of libfilters.so."""

import subprocess
from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension


class BuildBoth(BuildExtension):
    def build_extensions(self):
        folder = Path(self.build_lib, "imaging")
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["-O2", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-cudart=shared"]
        subprocess.run([f"{CUDA_HOME}/bin/nvcc", *flags, "src/filters.cu", "-o", folder / "libfilters.so"], check=True)
        self.extensions[0].library_dirs.append(str(folder))
        super().build_extensions()


extension = CUDAExtension(
    "imaging._C",
    ["src/operators.cpp", "src/enhance.cu"],
    libraries=["filters"],
    extra_link_args=["-Wl,-rpath,$ORIGIN"],
)
setup(packages=["imaging"], ext_modules=[extension], cmdclass={"build_ext": BuildBoth})
