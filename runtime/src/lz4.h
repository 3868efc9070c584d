#ifndef KERNELVEIL_LZ4_H
#define KERNELVEIL_LZ4_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Inflates one LZ4 block. False unless it is well formed and fills `out` exactly. */
bool lz4_inflate(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);

#endif
