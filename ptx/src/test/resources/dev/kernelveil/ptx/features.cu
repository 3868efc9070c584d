// The source of the features-*.ptx files, compiled by nvcc 13.0 with -arch=sm_90 -ptx and:
//   plain: nothing more;  debug: -G;  rdc: -rdc=true -lineinfo.
// The folders in their debug data were then changed to /src and /cuda.
#include <assert.h>
#include <stdio.h>
__managed__ int tally;
__constant__ float weights[4] = {0.5f, 1.5f, -2.0f, 4.0f};
__device__ int x = 7;
__device__ int *pointer = &x;
struct __attribute__((packed)) Packed {
    char c;
    int *p;
};
__device__ Packed packed = {1, &x};
extern __shared__ float dynamicTile[];
struct Shape {
    __device__ virtual float area(float s) const = 0;
};
struct Square : Shape {
    __device__ float area(float s) const override { return s * s; }
};
struct Disc : Shape {
    __device__ float area(float s) const override { return 3.14159f * s * s; }
};
__device__ __noinline__ int twice(int v) {
    assert(v != 13);
    return 2 * v;
}
__device__ int thrice(int v) { return 3 * v; }
__device__ int (*steps[2])(int) = {twice, thrice};
template <class T> __device__ T checked(T v) {
    assert(v > 0);
    return v;
}
extern "C" __global__ void add(int *out, int n) {
    __shared__ int tile[32];
    int scratch[8];
    for (int i = 0; i < 8; i++)
        scratch[i] = out[i];
    tile[threadIdx.x] = steps[n & 1](scratch[n & 7]) + x;
    __syncthreads();
    asm volatile("{ .reg .pred done; .reg .b32 secret;\n mov.b32 secret, %0;\n AGAIN: sub.s32 secret, secret, 1; "
                 "setp.gt.s32 done, secret, 0; @done bra AGAIN; }" ::"r"(n));
    out[threadIdx.x] = checked(tile[31 - threadIdx.x]) + checked(n);
    if (n == 3)
        printf("n is %d\n", n);
    atomicAdd(&tally, 1);
}
__global__ void __launch_bounds__(128, 2) shade(float *out, cudaTextureObject_t texture, int kind) {
    Square square;
    Disc disc;
    const Shape *shape = kind ? (Shape *)&square : (Shape *)&disc;
    dynamicTile[threadIdx.x] = tex2D<float>(texture, 0.5f, weights[kind & 3]);
#pragma unroll 1
    for (int i = 0; i < kind; i++)
        out[i] = shape->area(dynamicTile[i]);
}
#ifdef __CUDACC_RDC__
extern __device__ int elsewhere;
__global__ void parent(int *out) { add<<<1, 32>>>(out, elsewhere); }
#endif
