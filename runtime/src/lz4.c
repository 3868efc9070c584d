#include "lz4.h"

#include "../embed/inflate.h"

bool lz4_inflate(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    return kernelveil_lz4_inflate(in, in_size, out, out_size);
}
