package dev.kernelveil.formats;

/** Releases the pages of a mapped file behind a reader that goes through it from start to end. */
public final class Trail {
    private static final long STEP = 8 << 20;

    private final Bytes file;
    private long released;

    public Trail(Bytes file) {
        this.file = file;
    }

    public void passed(long offset) {
        if (offset - released >= STEP) {
            file.slice(new Span(released, offset)).release();
            released = offset;
        }
    }
}
