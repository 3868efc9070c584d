// Every test kernel takes 16384 floats in [-4, 4), 16384 random words, and 16384 zeroed bytes for its output.
// The tests read the launch from the macro: grid, block, and the bytes of dynamic shared memory.
#pragma once
#include <stdint.h>

#define KERNEL(name, Out, launch) extern "C" __global__ void name(const float *f, const uint32_t *u, Out *out)
// Its floats depend on .approx instructions. It may write 256 of them.
#define APPROXIMATE KERNEL
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define LANE (threadIdx.x % 32)
constexpr unsigned ALL = 0xffffffff;
