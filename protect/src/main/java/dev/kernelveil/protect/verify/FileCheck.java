package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.Bytes;

/** Compares one file that holds GPU code with its protected copy, on disk or in a package. */
public interface FileCheck {
    record File(String name, Bytes bytes) {}

    void compare(File original, File result, Findings findings);
}
