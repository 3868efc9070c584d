// What every sample program prints: a digest of its results, or the error that stopped it.
#pragma once

#include <cstdio>
#include <vector>

constexpr int COUNT = 1 << 16;
constexpr int BLOCK = 256;

// Like much real code, this checks the synchronisation and the copy but not the launch.
inline int report(const char *label, const void *device_data, size_t size) {
    std::vector<unsigned char> bytes(size);
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) {
        status = cudaMemcpy(bytes.data(), device_data, size, cudaMemcpyDefault);
    }
    if (status != cudaSuccess) {
        std::printf("%s failed: %s\n", label, cudaGetErrorName(status));
        return 1;
    }
    unsigned long long digest = 0xcbf29ce484222325ull;
    for (unsigned char byte : bytes) {
        digest = (digest ^ byte) * 0x100000001b3ull;
    }
    std::printf("%s %016llx\n", label, digest);
    return 0;
}

inline float *device_floats(int count) {
    float *data = nullptr;
    cudaMalloc(&data, count * sizeof(float));
    cudaMemset(data, 0, count * sizeof(float));
    return data;
}

// Built as a library, a program's entry point is `sample_main`.
#ifdef AS_LIBRARY
#define SAMPLE_MAIN extern "C" int sample_main()
#else
#define SAMPLE_MAIN int main()
#endif
