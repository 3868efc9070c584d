/* Inflates an LZ4 block. The loader compiles this too, so it needs no libc. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(__CUDACC__)
typedef uint8_t kernelveil_chunk __attribute__((vector_size(16), aligned(1), may_alias));
#else
typedef struct {
    uint8_t bytes[16];
} kernelveil_chunk;
#endif

static inline size_t kernelveil_lz4_length(size_t length, const uint8_t **in, const uint8_t *end) {
    for (bool more = length == 15; more && *in < end; (*in)++) {
        length += **in;
        more = **in == 255;
    }
    return length;
}

/* `whole_chunks` allows reading and writing up to a chunk beyond `size`. */
static inline void kernelveil_lz4_copy(uint8_t *to, const uint8_t *from, size_t size, bool whole_chunks) {
    size_t at = 0;
    if (whole_chunks) {
        do {
            *(kernelveil_chunk *)(to + at) = *(const kernelveil_chunk *)(from + at);
            at += sizeof(kernelveil_chunk);
        } while (at < size);
    }
    for (; at < size; at++) {
        to[at] = from[at];
    }
}

static inline bool kernelveil_lz4_inflate(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    const uint8_t *in_end = in + in_size;
    size_t done = 0;
    while (in < in_end) {
        uint8_t token = *in++;
        size_t literals = kernelveil_lz4_length(token >> 4, &in, in_end);
        size_t left = (size_t)(in_end - in);
        size_t room = left < out_size - done ? left : out_size - done;
        if (literals > room) {
            return false;
        }
        kernelveil_lz4_copy(out + done, in, literals, room - literals >= sizeof(kernelveil_chunk));
        done += literals;
        in += literals;
        if (in_end - in < 2) {
            break;
        }
        size_t distance = in[0] | (size_t)in[1] << 8;
        in += 2;
        size_t length = kernelveil_lz4_length(token & 15, &in, in_end) + 4;
        if (distance == 0 || distance > done || length > out_size - done) {
            return false;
        }
        /* A short period repeats, so it can be doubled until whole chunks no longer overlap. */
        for (; distance < sizeof(kernelveil_chunk) && length > distance; distance *= 2) {
            kernelveil_lz4_copy(out + done, out + done - distance, distance, false);
            done += distance;
            length -= distance;
        }
        kernelveil_lz4_copy(out + done, out + done - distance, length,
                            distance >= sizeof(kernelveil_chunk) &&
                                out_size - done - length >= sizeof(kernelveil_chunk));
        done += length;
    }
    return in == in_end && done == out_size;
}
