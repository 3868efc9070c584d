/* The opening half of ChaCha20-Poly1305 (RFC 8439). */
#ifndef KERNELVEIL_AEAD_H
#define KERNELVEIL_AEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AEAD_KEY_SIZE 32

struct aead_seal {
    uint8_t tag[16];
    uint8_t nonce[12];
};

struct aead_message {
    const uint8_t *associated;
    size_t associated_size;
    const uint8_t *sealed;
    uint8_t *clear; /* may equal `sealed` */
    size_t size;
};

/* Decrypts and authenticates in one pass over memory: after false, the caller must discard `clear`. */
typedef bool aead_open_function(const uint8_t *key, const struct aead_seal *seal, const struct aead_message *message);

/* aead.c is compiled once for each vector width, in bytes. */
aead_open_function aead_open_16, aead_open_32, aead_open_64;

#endif
