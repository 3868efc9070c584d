// One of each secret that the audit has to find. innocent.cu has their near misses.
#include <cassert>
#include <cstdint>

namespace licence {

__device__ float padding[3] = {1, 2, 3};
__constant__ float more_padding[12] = {1, 2, 3};
__constant__ uint32_t stream_key[4] = {0x8f3a61c5, 0x2b7d94e0, 0xd1c64a97, 0x5e08b3f2};
__device__ uint8_t serial[16] = {0x3a, 0x91, 0xc4, 0x5e, 0x07, 0xb8, 0x6d, 0xf2,
                                 0x19, 0xa3, 0x4c, 0xe5, 0x70, 0x8b, 0xd6, 0x2f};
__device__ uint8_t whitening[12] = {0xc7, 0x15, 0x6e, 0xa9, 0x52, 0xdb, 0x38, 0x84, 0xf1, 0x2d, 0x97, 0x4a};
__device__ char password[] = "Tr0ub4dor&3-Zebra";
__constant__ uint8_t nibble_box[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
__constant__ uint32_t round_constants[8] = {0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5,
                                            0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5};
__constant__ uint32_t widened_box[16] = {0x63, 0x7c, 0x77, 0x7b, 0xf2, 0x6b, 0x6f, 0xc5,
                                         0x30, 0x01, 0x67, 0x2b, 0xfe, 0xd7, 0xab, 0x76};
__device__ int counter[5];

__global__ void decrypt(uint32_t *data, int count) {
    assert(count % 4 == 0);
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        data[i] ^= stream_key[i & 3];
}

__global__ void decrypt_header(uint32_t *data) { data[0] ^= stream_key[2]; }

__device__ __noinline__ bool same(const uint8_t *given, const uint8_t *wanted, int count) {
    for (int i = 0; i < count; i++)
        if (given[i] != wanted[i])
            return false;
    return true;
}

__global__ void check_serial(const uint8_t *given, int count, int *ok) { *ok = same(given, serial, count); }

__global__ void check_password(const char *given, int *wrong) {
    if (given[threadIdx.x] != password[threadIdx.x])
        *wrong = 1;
}

__global__ void whiten(uint8_t *data) {
    __shared__ uint8_t copy[12];
    copy[threadIdx.x] = whitening[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] += copy[data[32] % 12];
}

__global__ void check_word(const uint32_t *given, int *ok) { *ok = *given == 0x5ec2e7a1; }

__global__ void check_bytes(const uint8_t *given, int *ok) {
    const uint8_t wanted[] = {0x4b, 0x92, 0xe4, 0x1e, 0x07, 0xb8, 0x6d, 0xd2, 0x39, 0xa3};
    int good = 1;
#pragma unroll
    for (int i = 0; i < 10; i++)
        good &= given[i] == wanted[i];
    *ok = good;
}

__global__ void decrypt_with_local_key(uint32_t *data) {
    uint32_t key[4] = {0x7c19e4b6, 0xa35d820f, 0x1be7c958, 0xd6428a3d};
    data[threadIdx.x] ^= key[threadIdx.x & 3];
}

__global__ void substitute(uint32_t *data) {
    uint32_t value = data[threadIdx.x];
    data[threadIdx.x] = nibble_box[value & 15] + round_constants[value & 7] + widened_box[value >> 28];
    counter[value % 5]++;
}

__global__ void tea(uint32_t *block, const uint32_t *key) {
    uint32_t left = block[0], right = block[1], sum = 0;
#pragma unroll
    for (int round = 0; round < 8; round++) {
        sum += 0x9e3779b9;
        left += ((right << 4) + key[0]) ^ (right + sum) ^ ((right >> 5) + key[1]);
        right += ((left << 4) + key[2]) ^ (left + sum) ^ ((left >> 5) + key[3]);
    }
    block[0] = left, block[1] = right;
}

} // namespace licence
