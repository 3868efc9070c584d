// kernels.cu in OpenCL. OpenCL 1.2 has no shuffles, so the key check exchanges through local memory.
#include "sizes.h"

kernel void saxpy(int count, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < count)
        y[i] = 2 * x[i] + y[i];
}

kernel void product(int order, global const float *a, global float *c) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < order; start += TILE) {
        left[y][x] = a[row * order + start + x];
        right[y][x] = a[(start + y) * order + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * order + column] = sum;
}

kernel void reduction(int count, global const float *values, global float *totals) {
    local float sums[BLOCK];
    int self = get_local_id(0), i = get_group_id(0) * 2 * BLOCK + self;
    sums[self] = (i < count ? values[i] : 0) + (i + BLOCK < count ? values[i + BLOCK] : 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = get_local_size(0) / 2; span > 0; span /= 2) {
        if (self < span)
            sums[self] += sums[self + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (self == 0)
        totals[get_group_id(0)] = sums[0];
}

kernel void stencil(int side, global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1), at = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[at] = 0.5f * in[at] + 0.125f * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}

uint join(local uint *words, uint word) {
    size_t lane = get_local_id(0);
    for (int gap = 1; gap <= 2; gap++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        words[lane] = word;
        barrier(CLK_LOCAL_MEM_FENCE);
        word |= words[lane ^ gap];
    }
    return word;
}

kernel void check_key(int unused, global const uchar *tables, global uchar *keys) {
    local uint words[32], halves[32];
    global const uint *round_keys = (global const uint *)(tables + 128);
    uint lane = get_local_id(0), place = 3 - lane % 4, shift = 8 * place;
    bool is_upper = lane % 8 < 4;
    halves[lane] = join(words, (uint)(keys[get_global_id(0)] ^ tables[256 + lane]) << shift);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint upper = halves[lane & ~4], lower = halves[lane | 4];
    for (int round = 0; round < 32; round++) {
        uint part = (lower + round_keys[round]) >> shift;
        uint byte = tables[32 * place + (part & 15)] | tables[32 * place + 16 + (part >> 4 & 15)] << 4;
        uint next = upper ^ rotate(join(words, byte << shift), 11u);
        upper = lower;
        lower = next;
    }
    keys[get_global_id(0)] = (is_upper ? lower : upper) >> shift;
}
