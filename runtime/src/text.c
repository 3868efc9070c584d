#include "text.h"

void text_add(struct text *text, const char *string) {
    while (*string && text->size < text->capacity) {
        text->start[text->size++] = *string++;
    }
}

void text_add_number(struct text *text, uint64_t number, unsigned base) {
    char digits[24] = {0};
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0);
    text_add(text, first);
}
