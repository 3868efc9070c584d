#include "kernel.cuh"
#include <assert.h>

__device__ __noinline__ uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + 3 * fibonacci(n - 2); }

KERNEL(recursion, uint32_t, "2 40 0") { out[ID] = fibonacci(u[ID] % 9); }

__device__ __noinline__ void merge_sort(uint8_t *keys, int count) {
    if (count < 2)
        return;
    uint8_t merged[8];
    int half = count / 2;
    merge_sort(keys, half);
    merge_sort(keys + half, count - half);
    for (int i = 0, a = 0, b = half; i < count; i++)
        merged[i] = b == count || (a < half && keys[a] < keys[b]) ? keys[a++] : keys[b++];
    for (int i = 0; i < count; i++)
        keys[i] = merged[i];
}

KERNEL(generic_pointers, uint64_t, "2 48 0") {
    __shared__ uint64_t in_shared[48];
    uint64_t in_local;
    uint64_t *place = ID % 3 == 0 ? &in_shared[threadIdx.x] : ID % 3 == 1 ? &in_local : &out[ID];
    *place = reinterpret_cast<const uint64_t *>(u)[ID];
    merge_sort(reinterpret_cast<uint8_t *>(place), 8);
    out[ID] = *place + __isShared(place) + 2 * __isGlobal(place);
}

__device__ float twice(float x) { return 2 * x; }
__device__ float squared(float x) { return x * x; }
__device__ float inverse(float x) { return 1 / x; }
__device__ float (*operations[])(float) = {twice, squared, inverse};

KERNEL(function_pointers, float, "2 64 0") { out[ID] = operations[u[ID] % 3](operations[u[ID] / 3 % 3](f[ID])); }

struct Shape {
    __device__ virtual double area() const = 0;
};

struct Square : Shape {
    float side;
    __device__ explicit Square(float length) : side(length) {}
    __device__ double area() const override { return side * side; }
};

struct Circle : Square {
    using Square::Square;
    __device__ double area() const override { return 3.14159 * Square::area(); }
};

__device__ __noinline__ double measure(const Shape &shape) { return shape.area(); }

KERNEL(virtual_calls, double, "1 64 0") { out[ID] = u[ID] % 2 ? measure(Square(f[ID])) : measure(Circle(f[ID])); }

struct Mixed {
    char tag;
    double weight;
    short parts[3];
};

__device__ __noinline__ Mixed turned(Mixed value, signed char by, bool flips) {
    return {char(value.tag + by), flips ? -value.weight : value.weight, {value.parts[by & 1], by, value.parts[2]}};
}

KERNEL(structs_by_value, double, "1 64 0") {
    Mixed value = turned(turned({char(u[ID]), f[ID], {1, short(u[ID]), -3}}, u[ID] >> 8, true), -5, u[ID] & 4);
    out[ID] = value.tag + value.weight + value.parts[0] * 3 + value.parts[1] * 5 + value.parts[2];
}

__device__ __noinline__ uint32_t fold(uint32_t *slots, unsigned count) {
    __syncthreads();
    if (count == 1)
        return slots[0];
    if (threadIdx.x < count / 2)
        slots[threadIdx.x] += slots[threadIdx.x + count / 2];
    return fold(slots, count / 2) * 3 + __shfl_xor_sync(ALL, threadIdx.x * count, 1);
}

KERNEL(barriers_in_recursion, uint32_t, "2 64 0") {
    __shared__ uint32_t slots[64];
    slots[threadIdx.x] = u[ID];
    out[ID] = fold(slots, 64);
}

KERNEL(jump_table, uint32_t, "2 64 0") {
    uint32_t value = u[ID];
    for (int i = 0; i < 20; i++) {
        asm("{ table: .branchtargets add, turn, flip; brx.idx %1, table;"
            "add: add.u32 %0, %0, 12345; bra done;"
            "turn: shf.l.wrap.b32 %0, %0, %0, 5;"
            "flip: not.b32 %0, %0; done: }"
            : "+r"(value)
            : "r"(u[ID + i] % 3));
    }
    out[ID] = value;
}

struct Node {
    Node *next;
    uint32_t value;
};

KERNEL(linked_list, uint32_t, "3 20 0") {
    Node *head = nullptr;
    for (uint32_t i = 0; i < u[ID] % 6; i++)
        head = new Node{head, u[ID + i]};
    while (head != nullptr) {
        Node *next = head->next;
        out[ID] = out[ID] * 7 + head->value;
        delete head;
        head = next;
    }
}

__device__ __noinline__ uint32_t on_the_stack(const uint32_t *words, uint32_t count) {
    uint32_t *copy = static_cast<uint32_t *>(alloca(count * sizeof *copy));
    for (uint32_t i = 0; i < count; i++)
        copy[i] = words[i] + fibonacci(i % 3);
    return copy[words[0] % count];
}

KERNEL(stack_allocation, uint32_t, "1 32 0") { out[ID] = on_the_stack(u + ID, u[ID] % 9 + 1); }

__device__ const char *words[] = {"alpha", "be", "gamma ray"};
__device__ int numbers[4] = {5, -6, 7};
__device__ int *middle = &numbers[2];

KERNEL(initialised_pointers, int, "1 32 0") {
    assert(middle[-1] == -6);
    for (const char *at = words[u[ID] % 3]; *at != 0; at++)
        out[ID] = out[ID] * 31 + *at + middle[LANE % 2];
}
