#include "filters.cuh"

__global__ void secret_smoothing(const float *input, float *output, long count) {
    long i = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
    if (i < count) {
        output[i] = 0.27f * input[max(i - 1, 0L)] + 0.46f * input[i] + 0.27f * input[min(i + 1, count - 1)];
    }
}
