// Images without a wrapper, loaded by address, and a kernel that is looked up by name.
#include "report.cuh"

#include <cuda.h>

#include "embedded_images.h"

extern "C" __global__ void looked_up_scale(float *data) { data[threadIdx.x] *= 1.5f; }

__global__ void secret_shift(float *data) { data[threadIdx.x] += 2.0f; }

static bool launch(CUmodule module, const char *name, float *data) {
    CUfunction function;
    void *arguments[] = {&data};
    return cuModuleGetFunction(&function, module, name) == CUDA_SUCCESS &&
           cuLaunchKernel(function, 1, 1, 1, BLOCK, 1, 1, 0, nullptr, arguments, nullptr) == CUDA_SUCCESS;
}

SAMPLE_MAIN {
    float *data = device_floats(BLOCK);
    CUmodule module;
    const void *images[] = {wave_fatbin, wave_cubin, wave_ptx};
    for (const void *image : images) {
        if (cuModuleLoadData(&module, image) != CUDA_SUCCESS || !launch(module, "public_wave", data)) {
            std::puts("embedded failed: load");
            return 1;
        }
    }
    secret_shift<<<1, BLOCK>>>(data);
    cudaFunction_t registered;
    if (cudaGetFuncBySymbol(&registered, reinterpret_cast<const void *>(secret_shift)) != cudaSuccess ||
        cuFuncGetModule(&module, registered) != CUDA_SUCCESS || !launch(module, "looked_up_scale", data)) {
        std::puts("embedded failed: lookup");
        return 1;
    }
    return report("embedded", data, BLOCK * sizeof(float));
}
