package dev.kernelveil.formats;

/** What a section of an edited file holds. */
public sealed interface Content {
    /** The bytes may still be filled in until the file is written. */
    record InMemory(Bytes bytes) implements Content {}

    record Spooled(Output spool) implements Content {}

    /** Offsets of the original file, read with its patches. */
    record Original(Span offsets) implements Content {}

    /** Zeroed memory that takes no room in the file. */
    record Reserved(long count) implements Content {}

    default void write(Patches patches, Output output) {
        switch (this) {
            case InMemory(Bytes bytes) -> output.write(bytes);
            case Spooled(Output spool) -> output.append(spool);
            case Original(Span offsets) -> patches.write(offsets, output);
            case Reserved _ -> {}
        }
    }

    default long size() {
        return switch (this) {
            case InMemory(Bytes bytes) -> bytes.size();
            case Spooled(Output spool) -> spool.position();
            case Original(Span offsets) -> offsets.size();
            case Reserved(long count) -> count;
        };
    }
}
