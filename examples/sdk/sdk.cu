#include "sdk.h"

#include <cassert>

namespace imaging {

__constant__ float tuned_falloff[4] = {1.0f, 0.7788f, 0.3679f, 0.1054f};

__device__ __noinline__ float edge_affinity(float centre, float neighbour) {
    float difference = centre - neighbour;
    return __expf(-difference * difference * 37.5f);
}

template <int Radius> __global__ void bilateral_denoise(const float *input, float *output, int width, int height) {
    assert(width > 0 && height > 0);
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) {
        return;
    }
    float centre = input[y * width + x];
    float sum = 0;
    float total = 0;
#pragma unroll 1
    for (int dy = -Radius; dy <= Radius; dy++) {
        for (int dx = -Radius; dx <= Radius; dx++) {
            float value = input[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
            float weight = tuned_falloff[abs(dx)] * tuned_falloff[abs(dy)] * edge_affinity(centre, value);
            sum += weight * value;
            total += weight;
        }
    }
    output[y * width + x] = sum / total;
}

__global__ void filmic_tone_curve(const float *input, unsigned char *output, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        float v = input[i];
        output[i] = 255.0f * __saturatef(v * (2.51f * v + 0.03f) / (v * (2.43f * v + 0.59f) + 0.14f));
    }
}

} // namespace imaging

int sdk_enhance(const float *input, unsigned char *output, int width, int height) {
    int count = width * height;
    float *noisy;
    cudaError_t status = cudaMalloc(&noisy, count * (2 * sizeof(float) + 1));
    if (status != cudaSuccess) {
        return status;
    }
    float *clean = noisy + count;
    unsigned char *toned = reinterpret_cast<unsigned char *>(clean + count);
    cudaMemcpy(noisy, input, count * sizeof(float), cudaMemcpyHostToDevice);
    dim3 tiles((width + 15) / 16, (height + 15) / 16);
    imaging::bilateral_denoise<3><<<tiles, dim3(16, 16)>>>(noisy, clean, width, height);
    imaging::filmic_tone_curve<<<(count + 255) / 256, 256>>>(clean, toned, count);
    cudaMemcpy(output, toned, count, cudaMemcpyDeviceToHost);
    cudaFree(noisy);
    return cudaGetLastError();
}
