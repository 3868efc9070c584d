// Kernels of every flavour, device variables, a function pointer, a lambda and shared memory.
#include "report.cuh"

__constant__ float secret_gains[4];
__device__ float secret_offsets[4] = {0.5f, 1.5f, 2.5f, 3.5f};
static __device__ int secret_counter;

__device__ __noinline__ float secret_square(float x) { return x * x + 0.25f; }
__device__ __noinline__ float secret_halve(float x) { return x * 0.5f - 1.0f; }
__device__ float (*secret_steps[2])(float) = {secret_square, secret_halve};

extern "C" __global__ void secret_fill(float *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = sinf(i * 0.001f) * secret_gains[i % 4] + secret_offsets[i % 4];
}

namespace {
__global__ void secret_dispatch(float *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = secret_steps[i % 2](data[i]) / 3.0;
    atomicAdd(&secret_counter, 1);
}
} // namespace

template <int Size> __global__ void secret_mirror(float *data) {
    __shared__ float secret_tile[Size];
    extern __shared__ float secret_spare[];
    secret_tile[threadIdx.x] = data[blockIdx.x * Size + threadIdx.x];
    secret_spare[threadIdx.x] = threadIdx.x;
    __syncthreads();
    data[blockIdx.x * Size + threadIdx.x] = secret_tile[Size - 1 - threadIdx.x] + secret_spare[threadIdx.x ^ 1];
}

template <class Step> __global__ void secret_apply(float *data, Step step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = step(data[i]) + secret_counter;
}

SAMPLE_MAIN {
    const float gains[4] = {1.0f, 2.0f, 3.0f, 4.0f};
    cudaMemcpyToSymbol(secret_gains, gains, sizeof gains);
    float *data = device_floats(COUNT);
    secret_fill<<<COUNT / BLOCK, BLOCK>>>(data);
    secret_dispatch<<<COUNT / BLOCK, BLOCK>>>(data);
    secret_mirror<BLOCK><<<COUNT / BLOCK, BLOCK, BLOCK * sizeof(float)>>>(data);
    secret_apply<<<COUNT / BLOCK, BLOCK>>>(data, [] __device__(float x) { return x * 1.25f; });
    return report("basic", data, COUNT * sizeof(float));
}
