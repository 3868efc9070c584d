// A texture object, and with CUDA 11 a texture reference too, which is registered by name.
#include "report.cuh"

#if CUDART_VERSION < 12000
texture<float, 1> secret_reference;
#endif

__global__ void secret_ramp(float *data) { data[threadIdx.x] = threadIdx.x * 0.75f; }

__global__ void secret_sample(float *data, cudaTextureObject_t object) {
    data[threadIdx.x] = tex1Dfetch<float>(object, BLOCK - 1 - threadIdx.x);
#if CUDART_VERSION < 12000
    data[threadIdx.x] += tex1Dfetch(secret_reference, threadIdx.x / 2);
#endif
}

SAMPLE_MAIN {
    float *source = device_floats(BLOCK);
    float *data = device_floats(BLOCK);
    secret_ramp<<<1, BLOCK>>>(source);
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {source, cudaCreateChannelDesc<float>(), BLOCK * sizeof(float)};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t object = 0;
    cudaCreateTextureObject(&object, &resource, &sampling, nullptr);
#if CUDART_VERSION < 12000
    cudaBindTexture(nullptr, secret_reference, source, BLOCK * sizeof(float));
#endif
    secret_sample<<<1, BLOCK>>>(data, object);
    return report("texture", data, BLOCK * sizeof(float));
}
