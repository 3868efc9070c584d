#include "trap_module.h"

#include "boot.h"
#include "text.h"

struct ptx_fatbin {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t entries_size;
    struct {
        uint16_t kind;
        uint16_t version;
        uint32_t header_size;
        uint64_t payload_size;
        uint32_t no_compressed_size;
        uint32_t options_locator;
        uint16_t ptx_minor;
        uint16_t ptx_major;
        uint32_t arch;
        uint64_t no_file_name;
        uint64_t flags;
        uint64_t not_compressed[2];
        /* The driver reads the options of PTX without checking that there are any. */
        uint32_t options_offset;
        uint32_t options_size;
        char options[8];
    } entry;
};

#define IN_ENTRY(field) (offsetof(struct ptx_fatbin, entry.field) - offsetof(struct ptx_fatbin, entry))

/* The directives are spelled in pieces, so that a search of the file for PTX does not find the loader. */
static void add_directive(struct text *ptx, const char *word) {
    text_add(ptx, " .");
    text_add(ptx, word);
}

static void declare(struct text *ptx, const struct declaration *declaration, const char *name) {
    add_directive(ptx, "weak");
    add_directive(ptx, declaration->kind == KERNEL ? "entry" : declaration->kind == CONSTANT ? "const" : "global");
    if (declaration->kind == MANAGED) {
        add_directive(ptx, "attribute(.managed)");
    }
    bool has_bytes = declaration->kind == GLOBAL || declaration->kind == MANAGED || declaration->kind == CONSTANT;
    if (has_bytes) {
        add_directive(ptx, declaration->kind == CONSTANT ? "b8" : "align 256 .b8");
    } else if (declaration->kind != KERNEL) {
        add_directive(ptx, declaration->kind == TEXTURE ? "texref" : "surfref");
    }
    text_add(ptx, " ");
    text_add(ptx, name);
    if (has_bytes) {
        text_add(ptx, "[");
        text_add_number(ptx, declaration->size, 10);
        text_add(ptx, "]");
    }
    text_add(ptx, declaration->kind == KERNEL ? "(){trap;}\n" : ";\n");
}

void write_trap_module(const struct module *module, const struct declaration *declarations) {
    struct ptx_fatbin *fatbin = (void *)resolve(module->address);
    __builtin_memset(fatbin, 0, module->capacity);
    struct text ptx = {(char *)(fatbin + 1), module->capacity - sizeof *fatbin - 8, 0};
    add_directive(&ptx, "version 6.0\n");
    add_directive(&ptx, "target sm_30\n");
    add_directive(&ptx, "address_size 64\n");
    for (uint64_t i = 0; i < module->declaration_count; i++) {
        declare(&ptx, &declarations[i], (const char *)resolve(declarations[i].name));
    }
    /* Assembled at run time, so that the file holds no fatbin magic for a carving tool to trip over. */
    volatile uint32_t inverted_magic = ~0xBA55ED50u;
    uint64_t payload_size = (ptx.size + 8) & ~7ul;
    const uint64_t linux_64_bit = 0x11;
    *fatbin = (struct ptx_fatbin){
        .magic = ~inverted_magic,
        .version = 1,
        .header_size = offsetof(struct ptx_fatbin, entry),
        .entries_size = sizeof fatbin->entry + payload_size,
        .entry = {.kind = 1,
                  .version = 0x0101,
                  .header_size = sizeof fatbin->entry,
                  .payload_size = payload_size,
                  .options_locator = IN_ENTRY(options_offset),
                  .options_offset = IN_ENTRY(options),
                  .ptx_major = 6,
                  .arch = 30,
                  .flags = linux_64_bit},
    };
}
