/* One position-independent block with no writable data and no relocations. */
ENTRY(kernelveil_entry)
SECTIONS {
    .loader 0 : {
        KEEP(*(.boot))
        *(.entry)
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(8);
        loader_end = .;
    }
    .writable : { *(.data .data.* .bss .bss.* .got .got.*) }
    /DISCARD/ : { *(.eh_frame .comment .note.*) }
}
ASSERT(kernelveil_entry == 48, "the entry must directly follow the boot record")
ASSERT(SIZEOF(.writable) == 0, "the loader cannot have writable or relocated data")
