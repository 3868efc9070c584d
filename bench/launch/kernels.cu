#include "../../examples/crackme/check.cuh"
#include "sizes.h"

__global__ void saxpy(int count, float scale, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = scale * x[i] + y[i];
}

__global__ void product(int order, const float *a, const float *b, float *c) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < order; start += TILE) {
        left[y][x] = a[row * order + start + x];
        right[y][x] = b[(start + y) * order + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * order + column] = sum;
}

__global__ void reduction(int count, const float *values, float *totals) {
    __shared__ float sums[BLOCK];
    int self = threadIdx.x, i = blockIdx.x * 2 * BLOCK + self;
    sums[self] = (i < count ? values[i] : 0) + (i + BLOCK < count ? values[i + BLOCK] : 0);
    __syncthreads();
    for (int span = blockDim.x / 2; span > 0; span /= 2) {
        if (self < span)
            sums[self] += sums[self + span];
        __syncthreads();
    }
    if (self == 0)
        totals[blockIdx.x] = sums[0];
}

__global__ void stencil(int side, const float *in, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[at] = 0.5f * in[at] + 0.125f * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}
