// Near misses of the secrets in planted.cu, under names that say nothing.
#include <cstdint>
#include <cstdio>

// Random bits that are only multiplied.
__constant__ uint32_t t1[4] = {0x8f3a61c5, 0x2b7d94e0, 0xd1c64a97, 0x5e08b3f2};
// Coefficients, and a mask, that do feed an add and a xor.
__constant__ float t2[6] = {0.3183099f, -1.2732395f, 0.0912813f, 2.7182817f, -0.5772157f, 1.6180340f};
__constant__ uint32_t t3[4] = {0x000000ff, 0x0000ff00, 0x00ff0000, 0xff000000};
// Permutations with a formula: bit reversal and JPEG's zigzag. Then a table in which one entry repeats.
__constant__ uint8_t t4[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
__constant__ uint8_t t5[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
                               41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
                               30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
__constant__ uint8_t t6[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 1};

__global__ void k1(uint32_t *p, float *f) {
    uint32_t i = p[threadIdx.x];
    p[0] = i * t1[i & 3];
    f[0] = logf(f[1]) + powf(f[2], f[3]) + t2[i % 6];
    p[1] = (i ^ t3[i & 3]) + t4[i & 15] + t5[i & 63] + t6[i & 15];
    printf("step %d of the 24 is done\n", i);
}

// One golden ratio, as in hash_combine; a division by a constant; a generator's published constant.
__global__ void k2(uint32_t *p) {
    p[0] ^= p[1] + 0x9e3779b9 + (p[0] << 6) + (p[0] >> 2);
    p[2] = p[3] / 1000003 + (p[4] % 7919 == 0);
    p[5] = p[6] >> 1 ^ 0x9908b0df;
}

// A parser compares one character with many.
__global__ void k3(const char *text, int *p) {
    char c = text[threadIdx.x];
    p[0] = c == '{', p[1] = c == '}', p[2] = c == 'e', p[3] = c == ',', p[4] = c == '"';
    p[5] = c == ':', p[6] = c == '[', p[7] = c == 'x', p[8] = c == '-', p[9] = c == '7';
}
