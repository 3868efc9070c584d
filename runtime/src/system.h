/* All that the loader needs from the operating system and the processor. */
#ifndef KERNELVEIL_SYSTEM_H
#define KERNELVEIL_SYSTEM_H

#include "aead.h"

enum protection { READ = 1, READ_WRITE = 3, READ_EXECUTE = 5 };

/* Hints: the system may ignore any of them. The numbers are Linux's. */
enum advice { DROP_FILE_PAGES = 4, USE_HUGE_PAGES = 14, OMIT_FROM_CORE_DUMPS = 16, MAP_TO_WRITE = 23 };

/* These two act on every page that the range touches, but only whole pages are dropped. */
bool system_protect(uintptr_t address, size_t size, enum protection protection);
void system_advise(uintptr_t address, size_t size, enum advice advice);

/* Null when memory has run out. */
uint8_t *system_allocate(size_t size);
void system_free(uint8_t *memory, size_t size);

/* The first two characters of an environment variable, with the first in the low byte; 0 if it is not set. */
uint16_t system_setting(char **environment, const char *name);

/* Writes the path of the file that holds the loader and returns its length, which is 0 if it cannot be told. */
size_t system_own_path(char *path, size_t capacity);
void system_complain(const char *text, size_t size);

aead_open_function *cpu_fastest_aead(void);

#endif
