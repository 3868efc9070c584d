// peer c|opencl KERNEL REPEATS INPUT OUTPUT BYTES: runs one benchmark in plain C or through OpenCL, on an output that
// starts as zeros, and prints the fastest run's milliseconds. peer input: writes floats whose sums are exact.
#define CL_TARGET_OPENCL_VERSION 120
#include "sizes.h"
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Each follows its kernel step for step, with a loop where the kernel has threads.

static void saxpy(int count, const void *input, void *output) {
    const float *x = input;
    float *y = output;
    for (int i = 0; i < count; i++)
        y[i] = 2 * x[i] + y[i];
}

static void product(int order, const void *input, void *output) {
    const float *a = input;
    float *c = output;
    for (int row = 0; row < order; row += TILE)
        for (int column = 0; column < order; column += TILE) {
            float left[TILE][TILE], right[TILE][TILE], sums[TILE][TILE] = {{0}};
            for (int start = 0; start < order; start += TILE) {
                for (int y = 0; y < TILE; y++)
                    for (int x = 0; x < TILE; x++) {
                        left[y][x] = a[(row + y) * order + start + x];
                        right[y][x] = a[(start + y) * order + column + x];
                    }
                for (int y = 0; y < TILE; y++)
                    for (int x = 0; x < TILE; x++)
                        for (int k = 0; k < TILE; k++)
                            sums[y][x] += left[y][k] * right[k][x];
            }
            for (int y = 0; y < TILE; y++)
                for (int x = 0; x < TILE; x++)
                    c[(row + y) * order + column + x] = sums[y][x];
        }
}

static void reduction(int count, const void *input, void *output) {
    const float *values = input;
    float *totals = output, sums[BLOCK];
    for (int block = 0; block * 2 * BLOCK < count; block++) {
        for (int self = 0, i = block * 2 * BLOCK; self < BLOCK; self++, i++)
            sums[self] = (i < count ? values[i] : 0) + (i + BLOCK < count ? values[i + BLOCK] : 0);
        for (int span = BLOCK / 2; span > 0; span /= 2)
            for (int self = 0; self < span; self++)
                sums[self] += sums[self + span];
        totals[block] = sums[0];
    }
}

static void stencil(int side, const void *input, void *output) {
    const float *in = input;
    float *out = output;
    for (int y = 1; y < side - 1; y++)
        for (int at = y * side + 1; at < (y + 1) * side - 1; at++)
            out[at] = 0.5f * in[at] + 0.125f * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}

static void join(uint32_t words[32]) {
    uint32_t pairs[32];
    for (int lane = 0; lane < 32; lane++)
        pairs[lane] = words[lane] | words[lane ^ 1];
    for (int lane = 0; lane < 32; lane++)
        words[lane] = pairs[lane] | pairs[lane ^ 2];
}

static void check_key(int count, const void *input, void *output) {
    const struct {
        uint8_t sboxes[8][16];
        uint32_t round_keys[32];
        uint8_t mask[32];
    } *tables = input;
    for (uint8_t *key = output; count-- > 0; key += 32) {
        uint32_t words[32], upper[32], lower[32];
        for (int lane = 0; lane < 32; lane++)
            words[lane] = (uint32_t)(key[lane] ^ tables->mask[lane]) << 8 * (~lane & 3);
        join(words);
        for (int lane = 0; lane < 32; lane++)
            upper[lane] = words[lane & ~4], lower[lane] = words[lane | 4];
        for (int round = 0; round < 32; round++) {
            for (int lane = 0; lane < 32; lane++) {
                uint32_t place = ~lane & 3, part = (lower[lane] + tables->round_keys[round]) >> 8 * place;
                uint32_t byte = tables->sboxes[2 * place][part & 15] | tables->sboxes[2 * place + 1][part >> 4 & 15]
                                                                           << 4;
                words[lane] = byte << 8 * place;
            }
            join(words);
            for (int lane = 0; lane < 32; lane++) {
                uint32_t next = upper[lane] ^ (words[lane] << 11 | words[lane] >> 21);
                upper[lane] = lower[lane];
                lower[lane] = next;
            }
        }
        for (int lane = 0; lane < 32; lane++)
            key[lane] = (lane & 4 ? upper[lane] : lower[lane]) >> 8 * (~lane & 3);
    }
}

static const struct benchmark {
    const char *name;
    void (*plain)(int, const void *, void *);
    int size;
    size_t threads[2], block[2];
} benchmarks[] = {
    {"saxpy", saxpy, ELEMENTS, {ELEMENTS, 1}, {BLOCK, 1}},
    {"product", product, ORDER, {ORDER, ORDER}, {TILE, TILE}},
    {"reduction", reduction, ELEMENTS, {ELEMENTS / 2, 1}, {BLOCK, 1}},
    {"stencil", stencil, SIDE, {SIDE, SIDE}, {32, 8}},
    {"check_key", check_key, KEYS, {32 * KEYS, 1}, {32, 1}},
};

static void require(int holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "peer: %s failed\n", what);
    exit(1);
}

static cl_command_queue queue;
static cl_kernel kernel;

static void prepare(const struct benchmark *benchmark, void *buffers[2], const size_t sizes[2]) {
    const char *source = "#include \"kernels.cl\"";
    cl_platform_id platform;
    cl_device_id device;
    require(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL),
            "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 1, &device, "-I bench/launch", NULL, NULL), "building");
    queue = clCreateCommandQueue(context, device, 0, NULL);
    kernel = clCreateKernel(program, benchmark->name, NULL);
    require(!clSetKernelArg(kernel, 0, sizeof(int), &benchmark->size), "passing the size");
    for (int i = 0; i < 2; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizes[i], buffers[i], NULL);
        require(!clSetKernelArg(kernel, i + 1, sizeof buffer, &buffer), "passing a buffer");
    }
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
    if (count == 2) {
        for (uint32_t i = 0; i < ELEMENTS; i++)
            fwrite(&(float){i * 0x9e3779b9 >> 28}, sizeof(float), 1, stdout);
        return 0;
    }
    require(count == 7, "reading the arguments");
    const struct benchmark *benchmark = benchmarks;
    while (strcmp(benchmark->name, arguments[2]) != 0)
        require(++benchmark < benchmarks + sizeof benchmarks / sizeof *benchmarks, "finding the kernel");
    size_t sizes[] = {ELEMENTS * sizeof(float), atol(arguments[6])};
    void *buffers[] = {aligned_alloc(4096, sizes[0]), memset(aligned_alloc(4096, sizes[1]), 0, sizes[1])};
    FILE *input = fopen(arguments[4], "rb"), *output = fopen(arguments[5], "wb");
    require(input && output && fread(buffers[0], 1, sizes[0], input) > 0, "opening the files");
    if (strcmp(arguments[1], "opencl") == 0)
        prepare(benchmark, buffers, sizes);
    double best = 1e9;
    for (int left = atoi(arguments[3]); left > 0; left--) {
        double start = milliseconds();
        if (kernel) {
            require(
                !clEnqueueNDRangeKernel(queue, kernel, 2, NULL, benchmark->threads, benchmark->block, 0, NULL, NULL) &&
                    !clFinish(queue),
                "running");
        } else {
            benchmark->plain(benchmark->size, buffers[0], buffers[1]);
        }
        double taken = milliseconds() - start;
        best = taken < best ? taken : best;
    }
    printf("%.3f\n", best);
    return fwrite(buffers[1], 1, sizes[1], output) != sizes[1] || fclose(output) != 0;
}
