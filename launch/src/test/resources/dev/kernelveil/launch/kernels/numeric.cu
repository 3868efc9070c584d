#include "kernel.cuh"

KERNEL(saxpy, float, "16 256 0") {
    if (ID < 4000)
        out[ID] = fmaf(2.5f, f[ID], f[ID + 4096]);
}

KERNEL(tiled_product, float, "4,4 16,16 0") {
    __shared__ float a[16][16], b[16][16];
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int tile = 0; tile < 64; tile += 16) {
        a[threadIdx.y][threadIdx.x] = f[row * 64 + tile + threadIdx.x];
        b[threadIdx.y][threadIdx.x] = f[4096 + (tile + threadIdx.y) * 64 + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum = fmaf(a[threadIdx.y][k], b[k][threadIdx.x], sum);
        __syncthreads();
    }
    out[row * 64 + column] = sum;
}

KERNEL(stencil_3d, float, "2,3,2 7,5,3 0") {
    int x = ID + 1, y = blockIdx.y * 5 + threadIdx.y + 1, z = blockIdx.z * 3 + threadIdx.z + 1;
    int at = (z * 17 + y) * 16 + x;
    out[at] = f[at - 1] + f[at + 1] + f[at - 16] + f[at + 16] + f[at - 272] + f[at + 272] - 6 * f[at];
}

__constant__ float taps[3][3] = {{0.0625f, 0.125f}, {0.125f, 0.25f, 0.125f}, {-1, 0.125f, 0.0625f}};

KERNEL(convolution, float, "8 200 0") {
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < 9; i++)
        sum += taps[i / 3][i % 3] * f[ID + i / 3 * 40 + i % 3];
    out[ID] = sum;
}

KERNEL(transpose, float, "2,2 32,8 0") {
    __shared__ float tile[32][33];
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][threadIdx.x] = f[(blockIdx.y * 32 + y) * 64 + ID];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        out[(blockIdx.x * 32 + y) * 64 + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

KERNEL(n_body, float4, "2 64 1024") {
    extern __shared__ float4 bodies[];
    const float4 *all = reinterpret_cast<const float4 *>(f);
    float4 self = all[ID], pull = {};
    for (int tile = 0; tile < 128; tile += 64) {
        bodies[threadIdx.x] = all[tile + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 64; j++) {
            float x = bodies[j].x - self.x, y = bodies[j].y - self.y, square = x * x + y * y + 0.01f;
            float force = bodies[j].w / (square * sqrtf(square));
            pull.x += x * force;
            pull.y += y * force;
        }
        __syncthreads();
    }
    out[ID] = pull;
}

KERNEL(mandelbrot, uint8_t, "8,8 8,8 0") {
    int row = blockIdx.y * 8 + threadIdx.y, steps = 0;
    double cx = ID / 24.0 - 2, cy = row / 32.0 - 1, x = 0, y = 0;
    for (; steps < 200 && x * x + y * y < 4; steps++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[row * 64 + ID] = steps;
}

KERNEL(back_projection, float, "4 256 0") {
    float x = ID % 32 - 16.0f, y = ID / 32 - 16.0f, sum = 0;
    for (int view = 0; view < 24; view++) {
        float place = (x * f[2 * view] + y * f[2 * view + 1]) / 4 + 40;
        int bin = floorf(place);
        sum += f[128 + view * 80 + bin] * (bin + 1 - place) + f[129 + view * 80 + bin] * (place - bin);
    }
    out[ID] = sum;
}

KERNEL(sparse_product, double, "3 100 0") {
    double sum = 0;
    for (uint32_t i = 0; i < u[ID] % 23; i++)
        sum += double(f[ID * 23 + i]) * __ldg(&f[u[ID * 23 + i] % 16384]);
    out[ID] = sum;
}

KERNEL(intervals, double2, "2 128 0") {
    double low = f[ID], high = low;
    for (int i = 1; i < 6; i++) {
        low = __dadd_rd(__dmul_rd(low, 0.1), __ddiv_rd(f[ID + i], 3));
        high = __fma_ru(high, 0.1, __dsqrt_ru(fabsf(f[ID + i])));
    }
    out[ID] = {low, high + round(high * 7) + __fmaf_rz(f[ID], f[ID + 1], 0.3f)};
}

KERNEL(gauss_in_local_memory, float, "2 32 0") {
    float m[6][7];
    for (int i = 0; i < 42; i++)
        m[i / 7][i % 7] = f[ID * 42 + i];
    for (int k = 0; k < 6; k++) {
        int best = k;
        for (int i = k; i < 6; i++)
            best = fabsf(m[i][k]) > fabsf(m[best][k]) ? i : best;
        for (int j = 0; j < 7; j++) {
            float held = m[k][j];
            m[k][j] = m[best][j];
            m[best][j] = held;
        }
        for (int i = 0; i < 6; i++)
            for (int j = 6; i != k && j >= k; j--)
                m[i][j] -= m[i][k] / m[k][k] * m[k][j];
    }
    for (int i = 0; i < 6; i++)
        out[ID * 6 + i] = m[i][6] / m[i][i];
}

KERNEL(trigonometry, float4, "2 128 0") {
    float large = f[ID] * 1e7f;
    out[ID] = {sinf(large), cosf(f[ID]), logf(fabsf(large)), float(sin(double(large) * 1e9))};
}

APPROXIMATE(softmax, float, "8 32 0") {
    float most = f[ID];
    for (int step = 16; step > 0; step /= 2)
        most = fmaxf(most, __shfl_xor_sync(ALL, most, step));
    float power = expf(f[ID] - most), sum = power;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_xor_sync(ALL, sum, step);
    out[ID] = power / sum;
}

APPROXIMATE(black_scholes, float, "2 128 0") {
    float price = 30 + f[ID], years = 5 + f[ID + 256];
    float d = (__logf(price / 28) + 0.065f * years) * rsqrtf(0.09f * years);
    out[ID] = price * normcdff(d) - 28 * __expf(-0.02f * years) * normcdff(d - 0.3f * sqrtf(years));
}

APPROXIMATE(special_functions, float, "1 256 0") {
    double x = fabsf(f[ID]) + 0.1;
    out[ID] = pow(x, 2.7) + exp(x) + log1p(x) + atan2(x, 2.0) + cbrt(x) + erf(x) + tgamma(x) + tanhf(x) +
              powf(x, 1.3f) + fmodf(x * 100, 3) + hypot(x, 2.0);
}

KERNEL(chacha, uint4, "2 64 0") {
    uint32_t x[16];
    for (int i = 0; i < 16; i++)
        x[i] = u[ID * 16 + i];
    auto mix = [&](int a, int b, int c, int bits) {
        x[a] += x[b];
        x[c] = __funnelshift_l(x[c] ^ x[a], x[c] ^ x[a], bits);
    };
    // Unrolled, this is several times too long for one JVM method.
#pragma unroll
    for (int round = 0; round < 80; round++) {
#pragma unroll
        for (int a = 0; a < 4; a++) {
            int turn = round % 2, b = 4 + (a + turn) % 4, c = 8 + (a + 2 * turn) % 4, d = 12 + (a + 3 * turn) % 4;
            mix(a, b, d, 16), mix(c, d, b, 12), mix(a, b, d, 8), mix(c, d, b, 7);
        }
    }
    for (int i = 0; i < 4; i++)
        out[ID * 4 + i] = {x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]};
}

KERNEL(modular_power, uint64_t, "2 64 0") {
    uint64_t modulus = (uint64_t(u[ID]) << 31) | 1, base = u[ID + 128], result = 1;
    for (uint32_t exponent = u[ID + 256] % 5000; exponent != 0; exponent /= 2) {
        if (exponent % 2)
            result = (unsigned __int128)result * base % modulus;
        base = (unsigned __int128)base * base % modulus;
    }
    out[ID] = result + __umul64hi(result, modulus) + int64_t(result) / -7;
}

KERNEL(checksum, uint32_t, "4 33 0") {
    const int8_t *bytes = reinterpret_cast<const int8_t *>(u) + ID * 37;
    uint32_t crc = ~0u;
    for (int i = 0; i < 37; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    out[ID] = __brev(crc) + __popc(crc) + __clz(crc) + __ffs(crc) + __byte_perm(crc, u[ID], 0x5140);
}

KERNEL(block_matching, uint4, "4 64 0") {
    uint4 sums = {};
    for (int i = 0; i < 16; i++) {
        uint32_t a = u[ID + i], b = u[ID + i + 999];
        sums.x += __vsadu4(a, b) + __vsads2(a, b);
        sums.y ^= __vaddss4(a, b) + __vavgu2(a, b) + __vcmpgts4(a, b) + __vmaxu4(a, b) + __vabsdiffs2(a, b);
        sums.z = __dp4a(int(a), int(b), int(sums.z));
        sums.w += __vimax3_s16x2(a, b, sums.w) + __viaddmin_s32_relu(a >> 2, b >> 2, sums.x);
    }
    out[ID] = sums;
}

KERNEL(colour_conversion, uchar3, "9 111 0") {
    uchar4 pixel = reinterpret_cast<const uchar4 *>(u)[ID];
    out[ID].x = __saturatef((pixel.x + 1.402f * (pixel.z - 128)) / 255) * 255;
    out[ID].y = min(255, max(0, pixel.x - (88 * (pixel.y - 128) + 183 * (pixel.z - 128)) / 256));
    out[ID].z = __float2int_rn(pixel.w * 0.7f);
}
