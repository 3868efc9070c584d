// Relocatable device code: calls a function and reads a variable of separate_part.cu.
#include "report.cuh"

extern __device__ float secret_bias;
__device__ float secret_polynomial(float x);
void launch_second_stage(float *data);

static __global__ void secret_first_stage(float *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = secret_polynomial(i * 0.001f) + secret_bias;
}

SAMPLE_MAIN {
    const float bias = 7.5f;
    cudaMemcpyToSymbol(secret_bias, &bias, sizeof bias);
    float *data = device_floats(COUNT);
    secret_first_stage<<<COUNT / BLOCK, BLOCK>>>(data);
    launch_second_stage(data);
    return report("separate", data, COUNT * sizeof(float));
}
