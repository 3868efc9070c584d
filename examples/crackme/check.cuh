// A key check on the GPU: the 32 bytes of the key, xored with a mask and encrypted with Magma (RFC 8891), must give a
// stored value. One warp does it, a thread for each byte and a tile of four threads for each half of a cipher block.
#pragma once
#include <cooperative_groups.h>
#include <stdint.h>

constexpr int KEY_BYTES = 32;
constexpr int ROUNDS = 32;

__constant__ uint8_t sboxes[8][16] = {
    {12, 4, 6, 2, 10, 5, 11, 9, 14, 8, 13, 7, 0, 3, 15, 1}, {6, 8, 2, 3, 9, 10, 5, 12, 1, 14, 4, 7, 11, 13, 0, 15},
    {11, 3, 5, 8, 2, 15, 10, 13, 14, 1, 7, 4, 12, 9, 6, 0}, {12, 8, 2, 1, 13, 4, 15, 6, 7, 0, 10, 5, 3, 14, 9, 11},
    {7, 15, 5, 10, 8, 1, 6, 13, 0, 9, 3, 14, 11, 4, 2, 12}, {5, 13, 15, 6, 9, 2, 12, 10, 11, 7, 8, 1, 4, 3, 14, 0},
    {8, 14, 2, 5, 6, 9, 1, 12, 15, 4, 11, 0, 13, 10, 3, 7}, {1, 7, 14, 13, 0, 5, 8, 3, 4, 15, 10, 6, 9, 12, 11, 2},
};
__constant__ uint32_t round_keys[ROUNDS] = {
    0x8254c329, 0xa92850f6, 0xd539dd37, 0x6f4816ee, 0x2764517d, 0xa5e02355, 0x14af4331, 0x64480d7a,
    0x8254c329, 0xa92850f6, 0xd539dd37, 0x6f4816ee, 0x2764517d, 0xa5e02355, 0x14af4331, 0x64480d7a,
    0x8254c329, 0xa92850f6, 0xd539dd37, 0x6f4816ee, 0x2764517d, 0xa5e02355, 0x14af4331, 0x64480d7a,
    0x64480d7a, 0x14af4331, 0xa5e02355, 0x2764517d, 0x6f4816ee, 0xd539dd37, 0xa92850f6, 0x8254c329};
__device__ uint8_t mask[KEY_BYTES] = {0x62, 0xc6, 0x6a, 0x7a, 0x5d, 0xd7, 0x0c, 0x31, 0x46, 0x61, 0x80,
                                      0x63, 0xc3, 0x44, 0xe5, 0x31, 0xe6, 0xd4, 0xb5, 0x9e, 0x37, 0x98,
                                      0x08, 0x44, 0x3c, 0xe9, 0x62, 0xb3, 0xab, 0xd6, 0x3c, 0x5a};
__device__ uint8_t expected[KEY_BYTES] = {0x70, 0x2e, 0x11, 0x9f, 0x6c, 0x60, 0x70, 0xc8, 0x61, 0xcf, 0x32,
                                          0xa8, 0x0d, 0xe7, 0x46, 0x09, 0x18, 0x1f, 0x90, 0x33, 0xcb, 0x9a,
                                          0x78, 0xd8, 0x97, 0x80, 0x20, 0x2c, 0x97, 0xb6, 0x0a, 0x4d};

// Gives each thread of the tile the word that their four bytes make.
template <typename Tile> __device__ uint32_t join(Tile tile, uint32_t byte, unsigned shift) {
    uint32_t word = byte << shift;
    word |= tile.shfl_xor(word, 1);
    return word | tile.shfl_xor(word, 2);
}

// Each block encrypts one key in place, and counts the bytes that came out right.
__global__ void check_key(uint8_t *keys, uint32_t *matches) {
    namespace cg = cooperative_groups;
    auto warp = cg::tiled_partition<KEY_BYTES>(cg::this_thread_block());
    auto tile = cg::tiled_partition<4>(warp);
    unsigned lane = warp.thread_rank();
    unsigned place = 3 - tile.thread_rank(), shift = 8 * place;
    bool is_upper = lane % 8 < 4;
    uint8_t *byte = &keys[blockIdx.x * KEY_BYTES + lane];

    uint32_t own = join(tile, *byte ^ mask[lane], shift), other = warp.shfl_xor(own, 4);
    uint32_t upper = is_upper ? own : other, lower = is_upper ? other : own;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t part = (lower + round_keys[round]) >> shift;
        uint32_t word = join(tile, sboxes[2 * place][part & 15] | sboxes[2 * place + 1][part >> 4 & 15] << 4, shift);
        uint32_t next = upper ^ (word << 11 | word >> 21);
        upper = lower;
        lower = next;
    }
    // The last round does not swap the halves.
    *byte = (is_upper ? lower : upper) >> shift;
    unsigned right = warp.ballot(*byte == expected[lane]);
    if (lane == 0)
        matches[blockIdx.x] = __popc(right);
}
