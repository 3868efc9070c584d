/* Written on the compiler's generic vectors, so that one source serves every vector width. */
#include "aead.h"

#define WORDS (WIDTH / 4)
#define WIDES (WIDTH / 8)
#define BATCH (16 * WIDTH)
#define UNROLLED _Pragma("clang loop unroll(full)")
#define INLINE static inline __attribute__((always_inline))

typedef uint32_t words __attribute__((vector_size(WIDTH), aligned(1), may_alias));
typedef uint64_t wides __attribute__((vector_size(WIDTH), aligned(1), may_alias));
typedef uint32_t loose32 __attribute__((aligned(1), may_alias));
typedef uint64_t loose64 __attribute__((aligned(1), may_alias));

#if WIDTH == 16
#define AEAD_OPEN aead_open_16
#define LANES 0, 1, 2, 3
#define ZIP(n) n, n + 4, n + 1, n + 5
#define EVERY_OTHER(n) n, n + 2
#elif WIDTH == 32
#define AEAD_OPEN aead_open_32
#define LANES 0, 1, 2, 3, 4, 5, 6, 7
#define ZIP(n) n, n + 8, n + 1, n + 9, n + 2, n + 10, n + 3, n + 11
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6
#else
#define AEAD_OPEN aead_open_64
#define LANES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define ZIP4(n) n, n + 16, n + 1, n + 17, n + 2, n + 18, n + 3, n + 19
#define ZIP(n) ZIP4(n), ZIP4(n + 4)
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#endif

INLINE words rotate(words x, int bits) { return x << bits | x >> (32 - bits); }

INLINE void quarter_round(words *x, int a, int b, int c, int d) {
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 12);
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 8);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7);
}

/* Xors BATCH bytes with the key stream from block `counter` on. Each lane computes one block. */
static __attribute__((noinline)) void chacha20(const uint32_t *state, uint32_t counter, const uint8_t *in,
                                               uint8_t *out) {
    words x[16];
    words counters = (words){LANES} + counter;
    UNROLLED for (int i = 0; i < 16; i++) { x[i] = i == 12 ? counters : (words){0} + state[i]; }
    _Pragma("clang loop unroll(disable)") for (int round = 0; round < 10; round++) {
        UNROLLED for (int i = 0; i < 4; i++) { quarter_round(x, i, 4 + i, 8 + i, 12 + i); }
        UNROLLED for (int i = 0; i < 4; i++) {
            quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    }
    UNROLLED for (int i = 0; i < 16; i++) { x[i] += i == 12 ? counters : (words){0} + state[i]; }
    /* Four perfect shuffles turn "word by word" into "block by block". */
    UNROLLED for (int pass = 0; pass < 4; pass++) {
        words y[16];
        UNROLLED for (int i = 0; i < 8; i++) {
            y[2 * i] = __builtin_shufflevector(x[i], x[i + 8], ZIP(0));
            y[2 * i + 1] = __builtin_shufflevector(x[i], x[i + 8], ZIP(WORDS / 2));
        }
        UNROLLED for (int i = 0; i < 16; i++) { x[i] = y[i]; }
    }
    UNROLLED for (int i = 0; i < 16; i++) { ((words *)out)[i] = ((const words *)in)[i] ^ x[i]; }
}

/* In each lane, a number modulo 2^130 - 5 as five limbs of 26 bits. */
struct number {
    wides limb[5];
};

#define LIMB 0x3ffffff

#ifdef __aarch64__
#define IN_VECTOR "+w"
#else
#define IN_VECTOR "+v"
#endif

/* The masks let the compiler choose the 32 x 32 bit multiplication, which every vector unit has. */
INLINE wides product(wides a, wides b) { return (a & 0xffffffff) * (b & 0xffffffff); }

INLINE void carry(struct number *n, int from) {
    wides excess = n->limb[from] >> 26;
    n->limb[from] &= LIMB;
    n->limb[(from + 1) % 5] += from == 4 ? excess + (excess << 2) : excess;
}

INLINE struct number multiply(struct number a, const struct number *b) {
    struct number n = {0};
    UNROLLED for (int j = 0; j < 5; j++) {
        wides plain = b->limb[j];
        wides wrapped = plain + (plain << 2);
        /* Keeps the factor opaque: the compiler otherwise widens it to a slow 64-bit multiplication. */
        __asm__("" : IN_VECTOR(plain), IN_VECTOR(wrapped));
        UNROLLED for (int i = 0; i < 5; i++) { n.limb[(i + j) % 5] += product(a.limb[i], i + j < 5 ? plain : wrapped); }
    }
    carry(&n, 0), carry(&n, 3), carry(&n, 1), carry(&n, 4), carry(&n, 2), carry(&n, 0), carry(&n, 3);
    return n;
}

static __attribute__((noinline)) void multiply_by(struct number *n, const struct number *factor) {
    *n = multiply(*n, factor);
}

INLINE void add_halves(struct number *n, wides low, wides high, uint64_t top_bit) {
    n->limb[0] += low & LIMB;
    n->limb[1] += low >> 26 & LIMB;
    n->limb[2] += (low >> 52 | high << 12) & LIMB;
    n->limb[3] += high >> 14 & LIMB;
    n->limb[4] += high >> 40 | top_bit << 24;
}

/* The sum is kept spread over the lanes: lane i still owes a factor of r^(WIDES - i), which `gather` pays. */
struct poly1305 {
    struct number sum;
    struct number r;
    struct number stride;
    struct number owed;
    bool spread;
};

static void poly1305_start(struct poly1305 *mac, const loose64 *key) {
    mac->sum = mac->r = mac->owed = (struct number){0};
    add_halves(&mac->r, (wides){0} + (key[0] & 0x0ffffffc0fffffff), (wides){0} + (key[1] & 0x0ffffffc0ffffffc), 0);
    mac->stride = mac->r;
    mac->spread = false;
    for (int lane = WIDES - 1;; lane--) {
        for (int i = 0; i < 5; i++) {
            mac->owed.limb[i][lane] = mac->stride.limb[i][0];
        }
        if (lane == 0) {
            return;
        }
        multiply_by(&mac->stride, &mac->r);
    }
}

/* Absorbs `size` bytes, a non-zero multiple of one block for each lane. */
static __attribute__((noinline)) void absorb_wide(struct poly1305 *mac, const uint8_t *data, size_t size) {
    struct number sum = mac->sum;
    bool spread = mac->spread;
    for (const wides *in = (const wides *)data; in != (const wides *)(data + size); in += 2) {
        if (spread) {
            sum = multiply(sum, &mac->stride);
        }
        spread = true;
        add_halves(&sum, __builtin_shufflevector(in[0], in[1], EVERY_OTHER(0)),
                   __builtin_shufflevector(in[0], in[1], EVERY_OTHER(1)), 1);
    }
    mac->sum = sum;
    mac->spread = true;
}

/* Leaves the whole sum in lane 0, and zero in the other lanes. */
static void gather(struct poly1305 *mac) {
    if (mac->spread) {
        multiply_by(&mac->sum, &mac->owed);
        for (int i = 0; i < 5; i++) {
            mac->sum.limb[i] = (wides){__builtin_reduce_add(mac->sum.limb[i])};
        }
        for (int i = 0; i < 6; i++) {
            carry(&mac->sum, i % 5);
        }
        mac->spread = false;
    }
}

/* Absorbs the last bytes of a part, padded with zeros to whole blocks. */
static __attribute__((noinline)) void absorb_rest(struct poly1305 *mac, const uint8_t *data, size_t size) {
    size_t wide = size - size % (2 * WIDTH);
    if (wide > 0) {
        absorb_wide(mac, data, wide);
    }
    gather(mac);
    for (size_t at = wide; at < size; at += 16) {
        uint64_t halves[2] = {0};
        for (size_t i = 0; i < 16 && at + i < size; i++) {
            halves[i / 8] |= (uint64_t)data[at + i] << i % 8 * 8;
        }
        add_halves(&mac->sum, (wides){halves[0]}, (wides){halves[1]}, 0);
        mac->sum.limb[4][0] += 1 << 24;
        multiply_by(&mac->sum, &mac->r);
    }
}

static bool poly1305_matches(const struct poly1305 *mac, const loose64 *pad, const loose64 *tag) {
    /* The sum is below twice the prime, so it needs reducing exactly when adding 5 reaches 2^130. */
    uint64_t excess = 5;
    unsigned __int128 value = 0;
    for (int i = 0; i < 5; i++) {
        excess = (excess + mac->sum.limb[i][0]) >> 26;
        value += (unsigned __int128)mac->sum.limb[i][0] << 26 * i;
    }
    value += 5 * excess + ((unsigned __int128)pad[1] << 64 | pad[0]);
    return (((uint64_t)value ^ tag[0]) | ((uint64_t)(value >> 64) ^ tag[1])) == 0;
}

bool AEAD_OPEN(const uint8_t *key, const struct aead_seal *seal, const struct aead_message *message) {
    uint32_t state[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    for (int i = 0; i < 8; i++) {
        state[4 + i] = ((const loose32 *)key)[i];
    }
    for (int i = 0; i < 3; i++) {
        state[13 + i] = ((const loose32 *)seal->nonce)[i];
    }
    uint8_t stream[BATCH] = {0};
    chacha20(state, 0, stream, stream);
    const loose64 *mac_key = (const loose64 *)stream;
    uint64_t pad[2] = {mac_key[2], mac_key[3]};
    struct poly1305 mac;
    poly1305_start(&mac, mac_key);
    absorb_rest(&mac, message->associated, message->associated_size);

    size_t at = 0;
    for (; message->size - at >= BATCH; at += BATCH) {
        absorb_wide(&mac, message->sealed + at, BATCH);
        chacha20(state, (uint32_t)(1 + at / 64), message->sealed + at, message->clear + at);
    }
    size_t rest = message->size - at;
    for (size_t i = 0; i < rest; i++) {
        stream[i] = message->sealed[at + i];
    }
    absorb_rest(&mac, stream, rest);
    chacha20(state, (uint32_t)(1 + at / 64), stream, stream);
    for (size_t i = 0; i < rest; i++) {
        message->clear[at + i] = stream[i];
    }

    uint64_t sizes[2] = {message->associated_size, message->size};
    absorb_rest(&mac, (const uint8_t *)sizes, sizeof sizes);
    return poly1305_matches(&mac, pad, (const loose64 *)seal->tag);
}
