/* Loads a sealed kernel with the driver API. First: kernelveil protect wave.ptx -o wave.h */
#include "wave.h"

#include <cuda.h>

#define THREADS 256

static void check(CUresult result, const char *step) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "%s failed: %d\n", step, (int)result);
        exit(1);
    }
}

int main(void) {
    CUdevice device;
    CUcontext context;
    check(cuInit(0), "cuInit");
    check(cuDeviceGet(&device, 0), "cuDeviceGet");
    check(cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
    check(cuCtxSetCurrent(context), "cuCtxSetCurrent");

    CUmodule module;
    kernelveil_image image = wave_unseal();
    CUresult loaded = cuModuleLoadData(&module, image.data);
    kernelveil_wipe(&image);
    check(loaded, "cuModuleLoadData");

    CUfunction kernel;
    CUdeviceptr data;
    void *arguments[] = {&data};
    uint32_t results[THREADS];
    check(cuModuleGetFunction(&kernel, module, "public_wave"), "cuModuleGetFunction");
    check(cuMemAlloc(&data, sizeof results), "cuMemAlloc");
    check(cuMemsetD32(data, 0, THREADS), "cuMemsetD32");
    check(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL), "cuLaunchKernel");
    check(cuMemcpyDtoH(results, data, sizeof results), "cuMemcpyDtoH");
    for (int i = 0; i < THREADS; i++) {
        printf("%08x\n", (unsigned)results[i]);
    }
    return 0;
}
