// Names whose bytes the linker shares with other strings, and host functions that resemble launch stubs.
#include "report.cuh"

#include <cstring>

extern "C" __global__ void tail_kernel(float *data) { data[threadIdx.x] += 1; }

extern "C" __global__ void head_then_suffix(float *data) { data[threadIdx.x] *= 3; }

__global__ void customer_launched(float *data) { data[threadIdx.x] -= 7; }

// Too small to get a symbol of its own on the device, but nvcc still exports a host function for it.
__device__ float secret_inlined(float x) { return x * x; }

static __global__ void twin(float *data) { data[threadIdx.x] = secret_inlined(data[threadIdx.x]); }

static const char *volatile const ends_in_a_name = "cannot start the long_tail_kernel";
static const char *volatile const end_of_a_name = "suffix";

extern "C" int message_length() { return std::strlen(ends_in_a_name) * 100 + std::strlen(end_of_a_name); }

SAMPLE_MAIN {
    float *data = device_floats(BLOCK);
    tail_kernel<<<1, BLOCK>>>(data);
    head_then_suffix<<<1, BLOCK>>>(data);
    customer_launched<<<1, BLOCK>>>(data);
    twin<<<1, BLOCK>>>(data);
    return report(ends_in_a_name, data, BLOCK * sizeof(float));
}
