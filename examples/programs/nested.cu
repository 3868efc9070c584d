// Dynamic parallelism: a kernel that launches kernels.
#include "report.cuh"

__global__ void secret_child(float *row, int seed) { row[threadIdx.x] = seed * 0.5f + threadIdx.x; }

__global__ void secret_parent(float *data) { secret_child<<<1, BLOCK>>>(data + threadIdx.x * BLOCK, threadIdx.x); }

SAMPLE_MAIN {
    float *data = device_floats(32 * BLOCK);
    secret_parent<<<1, 32>>>(data);
    return report("nested", data, 32 * BLOCK * sizeof(float));
}
