// The GPU code of the Windows samples.
__constant__ float secret_weights[4] = {0.25f, 0.5f, 1.5f, 2.75f};

__device__ __noinline__ float secret_curve(float x) { return sinf(x) * x + 0.125f; }

extern "C" __global__ void secret_seed(float *data) { data[threadIdx.x] = secret_curve(threadIdx.x * 0.03f); }

extern "C" __global__ void secret_weigh(float *data) { data[threadIdx.x] *= secret_weights[threadIdx.x % 4]; }
