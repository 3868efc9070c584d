/* How the loader finds its way around the file that it was put into. */
#ifndef KERNELVEIL_BOOT_H
#define KERNELVEIL_BOOT_H

#include <stdint.h>

/* Stands at the start of the loader's code, directly before its entry point. */
struct boot {
    uint64_t areas_offset;
    uint64_t next_initializer; /* 0 if there is none */
    uint64_t index_address;
    uint64_t index_size;
    /* Windows only. */
    uint64_t imports;
    uint64_t library; /* its base; 0 in an executable */
};

/* `protect` fills it in; volatile, so that the compiler does not fold the zeros. */
extern const volatile struct boot boot __attribute__((visibility("hidden")));

/* The top 16 bits of an address choose an area. A linked file is one area, but the sections of an object file are
 * placed later, so each is its own. A table after the loader's code says how far each area is from its entry there. */
static inline uintptr_t resolve(uint64_t address) {
    const int64_t *area = (const int64_t *)((uintptr_t)&boot + boot.areas_offset) + (address >> 48);
    return (uintptr_t)area + (uintptr_t)*area + (address << 16 >> 16);
}

/* Unseals the images, or leaves modules that trap. Returns the initializer that the loader stands in front of. */
uintptr_t load_images(char **environment);

#endif
