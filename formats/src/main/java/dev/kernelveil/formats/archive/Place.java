package dev.kernelveil.formats.archive;

/**
 * Where a file lies, such as {@code dist/sdk.whl!/sdk/core.so}.
 *
 * @param relative the same without the folder that the user named, so that it stays the same when that folder moves
 * @param depth how many archives and compressed streams are around it
 */
public record Place(String path, String relative, int depth) {
    private static final String SEPARATOR = "!/";

    Place member(String name) {
        return new Place(path + SEPARATOR + name, relative + SEPARATOR + name, depth + 1);
    }

    /** What a compressed file holds has no name of its own. */
    Place decompressed() {
        return new Place(path, relative, depth + 1);
    }

    @Override
    public String toString() {
        return path;
    }
}
