#include "system.h"

struct features {
    uint32_t a, b, c, d;
};

static struct features cpuid(uint32_t leaf) {
    struct features f;
    __asm__("cpuid" : "=a"(f.a), "=b"(f.b), "=c"(f.c), "=d"(f.d) : "a"(leaf), "c"(0));
    return f;
}

aead_open_function *cpu_fastest_aead(void) {
    const uint32_t os_saves_vectors = 1u << 27, avx2 = 1u << 5, avx512 = 1u << 16;
    const uint32_t avx_state = 0x06, avx512_state = 0xe6;
    if (cpuid(0).a < 7 || !(cpuid(1).c & os_saves_vectors)) {
        return aead_open_16;
    }
    uint32_t saved, unused;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    uint32_t offered = cpuid(7).b;
    if (offered & avx512 && (saved & avx512_state) == avx512_state) {
        return aead_open_64;
    }
    return offered & avx2 && (saved & avx_state) == avx_state ? aead_open_32 : aead_open_16;
}

/* The compiler may call these two even in freestanding code. */
void *memset(void *to, int value, size_t size) {
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(value) : "memory");
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
    return to;
}
