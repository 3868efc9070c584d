"""Loads a sealed kernel with CuPy. First: kernelveil protect wave.ptx -o wave_kernels.py"""

import cupy
import wave_kernels

THREADS = 256

data = cupy.zeros(THREADS, dtype=cupy.uint32)
module = cupy.cuda.Module()
module.load(wave_kernels.image())
module.get_function("public_wave")((1,), (THREADS,), (data,))
for result in data.tolist():
    print(f"{result:08x}")
