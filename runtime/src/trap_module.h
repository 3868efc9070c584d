#ifndef KERNELVEIL_TRAP_MODULE_H
#define KERNELVEIL_TRAP_MODULE_H

#include "index.h"

/* Fills a module's room with a fatbin whose kernels only trap. A launch that merely fails would go unnoticed by a
 * program that checks only the next synchronisation or copy. */
void write_trap_module(const struct module *module, const struct declaration *declarations);

#endif
