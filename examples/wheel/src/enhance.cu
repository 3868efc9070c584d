#include "filters.cuh"

__global__ void secret_tone_curve(float *data, long count) {
    long i = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
    if (i < count) {
        data[i] = tanhf(1.7f * data[i]) * expf(-0.1f * data[i]);
    }
}

void launch_enhance(const float *input, float *output, long count, cudaStream_t stream) {
    unsigned blocks = (count + 255) / 256;
    secret_smoothing<<<blocks, 256, 0, stream>>>(input, output, count);
    secret_tone_curve<<<blocks, 256, 0, stream>>>(output, count);
}
