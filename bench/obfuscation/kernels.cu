// Times twelve kernels, and prints for each its name, its best time in milliseconds and a hash of what it wrote.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#define KERNEL(name) extern "C" __global__ void name(const float *f, const uint32_t *u, float *out, int n)
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(saxpy) {
    if (ID < n)
        out[ID] = 2.71828f * f[ID] + f[n - 1 - ID];
}

KERNEL(matrix_multiply) {
    __shared__ float a[16][16], b[16][16];
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        a[threadIdx.y][threadIdx.x] = f[row * n + tile + threadIdx.x];
        b[threadIdx.y][threadIdx.x] = f[(n + tile + threadIdx.y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += a[threadIdx.y][k] * b[k][threadIdx.x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

__constant__ float taps[25] = {.0031f, .0133f, .0219f, .0133f, .0031f, .0133f, .0596f, .0983f, .0596f,
                               .0133f, .0219f, .0983f, .1621f, .0983f, .0219f, .0133f, .0596f, .0983f,
                               .0596f, .0133f, .0031f, .0133f, .0219f, .0133f, .0031f};

KERNEL(convolution) {
    int y = blockIdx.y * 16 + threadIdx.y;
    if (ID + 4 >= n || y + 4 >= n)
        return;
    float sum = 0;
    for (int i = 0; i < 25; i++)
        sum += taps[i] * f[(y + i / 5) * n + ID + i % 5];
    out[y * n + ID] = sum;
}

KERNEL(back_projection) {
    int row = blockIdx.y * 16 + threadIdx.y;
    float x = ID - 511.5f, y = row - 511.5f, sum = 0;
    for (int view = 0; view < n; view++) {
        float sine, cosine;
        __sincosf(view * 0.0174533f, &sine, &cosine);
        float t = x * cosine - y * sine + 1023.5f;
        int bin = t;
        float weight = t - bin;
        sum += f[view * 2048 + bin] * (1 - weight) + f[view * 2048 + bin + 1] * weight;
    }
    out[row * 1024 + ID] = sum * 0.0087266f;
}

KERNEL(reduction) {
    __shared__ float sums[8];
    float sum = 0;
    for (int i = ID; i < n; i += gridDim.x * blockDim.x)
        sum += f[i];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < 8; warp++)
            sum += sums[warp];
        out[blockIdx.x] = sum;
    }
}

KERNEL(scan) {
    __shared__ uint32_t sums[256];
    sums[threadIdx.x] = u[ID];
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        uint32_t before = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
        __syncthreads();
        sums[threadIdx.x] += before;
    }
    out[ID] = __uint_as_float(sums[threadIdx.x]);
}

KERNEL(sort) {
    __shared__ uint32_t keys[256];
    uint32_t key = u[ID];
    for (int size = 2; size <= blockDim.x; size *= 2)
        for (int step = size / 2; step > 0; step /= 2) {
            keys[threadIdx.x] = key;
            __syncthreads();
            uint32_t other = keys[threadIdx.x ^ step];
            __syncthreads();
            key = !(threadIdx.x & size) == !(threadIdx.x & step) ? min(key, other) : max(key, other);
        }
    out[ID] = __uint_as_float(key);
}

KERNEL(n_body) {
    const float4 *bodies = (const float4 *)f;
    float4 own = bodies[ID], pull = {};
    for (int i = 0; i < n; i++) {
        float4 other = bodies[i];
        float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        float inverse = rsqrtf(x * x + y * y + z * z + 0.00123f);
        float force = other.w * inverse * inverse * inverse;
        pull.x += x * force, pull.y += y * force, pull.z += z * force;
    }
    ((float4 *)out)[ID] = pull;
}

__device__ void quarter_round(uint32_t *x, int a, int b, int c, int d) {
    for (int turn : {16, 8}) {
        x[a] += x[b], x[d] = __funnelshift_l(x[d] ^ x[a], x[d] ^ x[a], turn);
        x[c] += x[d], x[b] = __funnelshift_l(x[b] ^ x[c], x[b] ^ x[c], turn == 16 ? 12 : 7);
    }
}

KERNEL(chacha) {
    uint32_t x[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 0x9f3b61c7, 0x52e8d04b, 0xc6a1975d, 0x1d74fe83,
                      0x7b09c2e5, 0xe45d38a9, 0x38f6ab11, 0xa7c24e6f, ID,         u[0],       u[1],       u[2]};
    for (int round = 0; round < n; round += 2) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            quarter_round(x, i % 4, 4 + (i + i / 4) % 4, 8 + (i + i / 4 * 2) % 4, 12 + (i + i / 4 * 3) % 4);
    }
    for (int i = 0; i < 16; i++)
        out[i * gridDim.x * blockDim.x + ID] = __uint_as_float(x[i]);
}

__device__ uint32_t sbox[16] = {0xd1310ba6, 0x98dfb5ac, 0x2ffd72db, 0xd01adfb7, 0xb8e1afed, 0x6a267e96,
                                0xba7c9045, 0xf12c7f99, 0x24a19947, 0xb3916cf7, 0x0801f2e2, 0x858efc16,
                                0x636920d8, 0x71574e69, 0xa458fea3, 0xf4933d7e};

KERNEL(table_cipher) {
    uint32_t left = u[ID], right = ID;
    for (int round = 0; round < n; round++) {
        uint32_t mixed = ((sbox[right & 15] + sbox[right >> 8 & 15]) ^ sbox[right >> 16 & 15]) + sbox[right >> 28];
        uint32_t next = left ^ mixed ^ 0x5bd1e995;
        left = right, right = next;
    }
    out[ID] = __uint_as_float(left ^ right);
}

KERNEL(black_scholes) {
    float price = 10 + f[ID], strike = 10 + f[n + ID], years = 4.5f + f[ID + 1];
    float spread = 0.31f * sqrtf(years), d = (logf(price / strike) + 0.068f * years) / spread;
    out[ID] = price * normcdff(d) - strike * expf(-0.021f * years) * normcdff(d - spread);
}

KERNEL(mandelbrot) {
    int row = blockIdx.y * 16 + threadIdx.y, steps = 0;
    float a = ID * 0.00271f - 2.1f, b = row * 0.00233f - 1.2f, x = 0, y = 0;
    for (; steps < n && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + a;
        y = 2 * x * y + b, x = next;
    }
    out[row * 1024 + ID] = steps + x;
}

struct Case {
    const char *name;
    void (*kernel)(const float *, const uint32_t *, float *, int);
    dim3 grid, block;
    int n;
};

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

int main() {
    constexpr int WORDS = 1 << 24, LAUNCHES = 7;
    constexpr size_t BYTES = WORDS * sizeof(float);
    std::vector<uint32_t> words(WORDS);
    std::vector<float> floats(WORDS);
    for (uint32_t i = 0, state = 1; i < WORDS; i++) {
        words[i] = state = state * 1664525 + 1013904223;
        floats[i] = (state >> 8) / float(1 << 21) - 4;
    }
    float *f, *out;
    uint32_t *u;
    check(cudaMalloc(&f, BYTES));
    check(cudaMalloc(&u, BYTES));
    check(cudaMalloc(&out, BYTES));
    check(cudaMemcpy(f, floats.data(), BYTES, cudaMemcpyHostToDevice));
    check(cudaMemcpy(u, words.data(), BYTES, cudaMemcpyHostToDevice));
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    const dim3 square(16, 16);
#define CASE(name, ...)                                                                                                \
    Case { #name, name, __VA_ARGS__ }
    for (Case test :
         {CASE(saxpy, WORDS / 256, 256, WORDS), CASE(matrix_multiply, {64, 64}, square, 1024),
          CASE(convolution, {256, 256}, square, 4096), CASE(back_projection, {64, 64}, square, 360),
          CASE(reduction, 1056, 256, WORDS), CASE(scan, WORDS / 256, 256, 0), CASE(sort, WORDS / 1024, 256, 0),
          CASE(n_body, 1056, 256, 1024), CASE(chacha, 4096, 256, 20), CASE(table_cipher, 16384, 256, 16),
          CASE(black_scholes, WORDS / 512, 256, WORDS / 2), CASE(mandelbrot, {64, 64}, square, 256)}) {
        check(cudaMemset(out, 0, BYTES));
        float best = 1e9, time;
        for (int i = 0; i < LAUNCHES; i++) {
            check(cudaEventRecord(start));
            test.kernel<<<test.grid, test.block>>>(f, u, out, test.n);
            check(cudaGetLastError());
            check(cudaEventRecord(stop));
            check(cudaEventSynchronize(stop));
            check(cudaEventElapsedTime(&time, start, stop));
            best = fminf(best, time);
        }
        check(cudaMemcpy(words.data(), out, BYTES, cudaMemcpyDeviceToHost));
        uint64_t hash = 0;
        for (uint32_t word : words)
            hash = (hash ^ word) * 0x100000001b3;
        printf("%s %.4f %016lx\n", test.name, best, hash);
    }
}
