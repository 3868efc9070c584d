package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.Symbol;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** Edits a {@link Program}. Its code and data keep their addresses. */
public interface ProgramEditor {
    void patch(long address, Bytes bytes);

    void zero(Span addresses);

    /** Makes a pointer in the data point elsewhere in the file. */
    void redirect(long slot, long target);

    /** Makes code load another address. */
    default void retarget(Site site, long target) {
        site.pointingAt(target).forEach(this::patch);
    }

    /** Returns the new section's address. Parts must be added in their order. */
    long append(Part part, Content content);

    /** Takes those of the {@link Program#linkSymbols} that match out of the file's interface. */
    void hideExports(Predicate<Symbol> hide);

    /** Gives each of the {@link Program#debugSymbols} a new name, or drops it. */
    void renameSymbols(Function<Symbol, Optional<String>> name);

    void stripDebugData();

    /** Makes the function at {@code entry} run before any constructor. */
    void runFirst(long entry);

    void write(Output output);
}
