#include "lz4.h"

typedef uint8_t chunk __attribute__((vector_size(16), aligned(1), may_alias));

static inline size_t extended(size_t length, const uint8_t **in, const uint8_t *end) {
    for (bool more = length == 15; more && *in < end; (*in)++) {
        length += **in;
        more = **in == 255;
    }
    return length;
}

/* `whole_chunks` allows reading and writing up to a chunk beyond `size`. */
static inline void copy(uint8_t *to, const uint8_t *from, size_t size, bool whole_chunks) {
    size_t at = 0;
    if (whole_chunks) {
        do {
            *(chunk *)(to + at) = *(const chunk *)(from + at);
            at += sizeof(chunk);
        } while (at < size);
    }
    for (; at < size; at++) {
        to[at] = from[at];
    }
}

bool lz4_inflate(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    const uint8_t *in_end = in + in_size;
    size_t done = 0;
    while (in < in_end) {
        uint8_t token = *in++;
        size_t literals = extended(token >> 4, &in, in_end);
        size_t left = (size_t)(in_end - in);
        size_t room = left < out_size - done ? left : out_size - done;
        if (literals > room) {
            return false;
        }
        copy(out + done, in, literals, room - literals >= sizeof(chunk));
        done += literals;
        in += literals;
        if (in_end - in < 2) {
            break;
        }
        size_t distance = in[0] | (size_t)in[1] << 8;
        in += 2;
        size_t length = extended(token & 15, &in, in_end) + 4;
        if (distance == 0 || distance > done || length > out_size - done) {
            return false;
        }
        /* A short period repeats, so it can be doubled until whole chunks no longer overlap. */
        for (; distance < sizeof(chunk) && length > distance; distance *= 2) {
            copy(out + done, out + done - distance, distance, false);
            done += distance;
            length -= distance;
        }
        copy(out + done, out + done - distance, length,
             distance >= sizeof(chunk) && out_size - done - length >= sizeof(chunk));
        done += length;
    }
    return in == in_end && done == out_size;
}
