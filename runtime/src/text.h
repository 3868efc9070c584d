/* Text that grows in a fixed buffer and is cut off at its end. */
#ifndef KERNELVEIL_TEXT_H
#define KERNELVEIL_TEXT_H

#include <stddef.h>
#include <stdint.h>

struct text {
    char *start;
    size_t capacity;
    size_t size;
};

void text_add(struct text *text, const char *string);
void text_add_number(struct text *text, uint64_t number, unsigned base);

#endif
