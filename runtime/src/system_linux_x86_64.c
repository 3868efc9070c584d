#include "system.h"
#include "text.h"

enum call { WRITE = 1, MMAP = 9, MPROTECT = 10, MUNMAP = 11, MADVISE = 28, READLINK = 89 };

extern const char loader_start[] __attribute__((visibility("hidden")));
extern const char loader_end[] __attribute__((visibility("hidden")));

static long call(enum call number, uintptr_t first, uintptr_t second, uintptr_t third, long flags) {
    register long fourth __asm__("r10") = flags;
    register long no_file __asm__("r8") = -1;
    register long no_offset __asm__("r9") = 0;
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(first), "S"(second), "d"(third), "r"(fourth), "r"(no_file), "r"(no_offset)
                     : "rcx", "r11", "memory");
    return result;
}

bool system_protect(uintptr_t address, size_t size, int protection) {
    return call(MPROTECT, address & -PAGE, size + address % PAGE, (uintptr_t)protection, 0) == 0;
}

void system_advise(uintptr_t address, size_t size, enum advice advice) {
    call(MADVISE, address & -PAGE, size + address % PAGE, advice, 0);
}

uint8_t *system_allocate(size_t size) {
    const long private_anonymous = 0x22;
    long address = call(MMAP, 0, size, READ_WRITE, private_anonymous);
    return address < 0 ? NULL : (uint8_t *)address;
}

void system_free(uint8_t *memory, size_t size) { call(MUNMAP, (uintptr_t)memory, size, 0, 0); }

size_t system_own_path(char *path, size_t capacity) {
    char link[64] = {0};
    struct text text = {link, sizeof link - 1, 0};
    text_add(&text, "/proc/self/map_files/");
    text_add_number(&text, (uintptr_t)loader_start & -PAGE, 16);
    text_add(&text, "-");
    text_add_number(&text, ((uintptr_t)loader_end + PAGE - 1) & -PAGE, 16);
    long size = call(READLINK, (uintptr_t)link, (uintptr_t)path, capacity, 0);
    return size < 0 ? 0 : (size_t)size;
}

void system_complain(const char *text, size_t size) { call(WRITE, 2, (uintptr_t)text, size, 0); }

struct features {
    uint32_t a, b, c, d;
};

static struct features cpuid(uint32_t leaf) {
    struct features f;
    __asm__("cpuid" : "=a"(f.a), "=b"(f.b), "=c"(f.c), "=d"(f.d) : "a"(leaf), "c"(0));
    return f;
}

aead_open_function *system_fastest_aead(void) {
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
