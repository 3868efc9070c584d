// Compiled to a fatbin, a cubin and PTX, which embedded.cu carries as arrays.
__device__ __noinline__ float secret_wave(float x) { return cosf(x) * 3.0f; }

extern "C" __global__ void public_wave(float *data) { data[threadIdx.x] += secret_wave(threadIdx.x * 0.01f); }
