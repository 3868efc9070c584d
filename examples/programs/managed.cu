// __managed__ variables, which the host reads and writes directly.
#include "report.cuh"

__managed__ int secret_scale = 3;
__managed__ int secret_sums[BLOCK];

__global__ void secret_accumulate() { atomicAdd(&secret_sums[threadIdx.x], blockIdx.x * secret_scale + threadIdx.x); }

SAMPLE_MAIN {
    secret_scale += 2;
    secret_accumulate<<<64, BLOCK>>>();
    return report("managed", secret_sums, sizeof secret_sums);
}
