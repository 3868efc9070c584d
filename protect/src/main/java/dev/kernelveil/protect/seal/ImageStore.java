package dev.kernelveil.protect.seal;

import dev.kernelveil.protect.image.ModuleRewriter;
import java.util.Map;

/** Puts the rewritten modules into the output, and points their wrappers at them. */
public sealed interface ImageStore permits ClearStore, SealedStore {
    /** Does the heavy work, on any thread. What it returns must be run on one thread, in the order of the modules. */
    Runnable prepare(ModuleRewriter.Result module);

    /** Returns how many bytes the loader will unseal. */
    long finish(Map<String, Long> nameAddresses);
}
