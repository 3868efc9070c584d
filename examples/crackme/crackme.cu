// Checks the key that it is given. With -DFAIL_OPEN it has the bug that the tutorial shows.
#include "check.cuh"
#include <stdio.h>
#include <string.h>

struct Exchange {
    uint8_t key[KEY_BYTES];
    uint32_t matches;
};

#ifdef FAIL_OPEN
// Starts from "all bytes match" and looks at no error, so a kernel that never runs accepts any key.
static bool accepts(Exchange host) {
    Exchange *device = nullptr;
    host.matches = KEY_BYTES;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);
    check_key<<<1, KEY_BYTES>>>(device->key, &device->matches);
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    return host.matches == KEY_BYTES;
}
#else
static bool succeeded(cudaError_t status) {
    if (status != cudaSuccess)
        fprintf(stderr, "crackme: %s\n", cudaGetErrorString(status));
    return status == cudaSuccess;
}

// Starts from "no byte matches". A launch that fails tells only cudaGetLastError: the copy after it succeeds.
static bool accepts(Exchange host) {
    Exchange *device = nullptr;
    host.matches = 0;
    if (!succeeded(cudaMalloc(&device, sizeof host)) ||
        !succeeded(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice)))
        return false;
    check_key<<<1, KEY_BYTES>>>(device->key, &device->matches);
    return succeeded(cudaGetLastError()) && succeeded(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost)) &&
           host.matches == KEY_BYTES;
}
#endif

int main(int count, char **arguments) {
    if (count != 2 || strlen(arguments[1]) != KEY_BYTES) {
        fprintf(stderr, "usage: crackme KEY, of %d characters\n", KEY_BYTES);
        return 2;
    }
    Exchange exchange = {};
    memcpy(exchange.key, arguments[1], KEY_BYTES);
    bool accepted = accepts(exchange);
    puts(accepted ? "accepted" : "rejected");
    return accepted ? 0 : 1;
}
