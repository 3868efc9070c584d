#include "report.cuh"

__device__ float secret_bias;
static __constant__ float secret_terms[3] = {0.3f, -1.7f, 2.9f};

__device__ float secret_polynomial(float x) { return (secret_terms[0] * x + secret_terms[1]) * x + secret_terms[2]; }

__global__ void secret_second_stage(float *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float *scratch = static_cast<float *>(malloc(i == 0 ? sizeof(float) : 0));
    data[i] = secret_polynomial(data[i] * 0.01f);
    free(scratch);
}

void launch_second_stage(float *data) { secret_second_stage<<<COUNT / BLOCK, BLOCK>>>(data); }
