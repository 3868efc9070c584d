package dev.kernelveil.formats.fatbin;

import java.util.Locale;

/** What an image holds. LTO IR and unknown kinds are opaque: they are carried along and never looked into. */
public enum ImageKind {
    PTX(1),
    CUBIN(2),
    LTO(8),
    UNKNOWN(-1);

    final int code;

    ImageKind(int code) {
        this.code = code;
    }

    static ImageKind of(long code) {
        for (ImageKind kind : values()) {
            if (kind.code == code) {
                return kind;
            }
        }
        return UNKNOWN;
    }

    public boolean isOpaque() {
        return this == LTO || this == UNKNOWN;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
