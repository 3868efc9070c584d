#include "system.h"

/* Hidden, or its address would come from a table that nothing fills in. */
__attribute__((visibility("hidden"))) aead_open_function aead_open_16;

aead_open_function *cpu_fastest_aead(void) { return aead_open_16; }

/* The compiler may call these two even in freestanding code. */
void *memset(void *to, int value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)to)[i] = (uint8_t)value;
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
    return to;
}
