package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.fatbin.Image;
import java.util.List;

/** A run of a file's bytes that holds GPU code. */
public sealed interface Carrier {
    /** Its offsets in the file. */
    Span span();

    record OfFatbin(Span span, Fatbin fatbin) implements Carrier {}

    /** A cubin, or PTX text without its closing NUL. */
    record OfImage(Span span, Image.Bare image) implements Carrier {}

    /** A cubin in a zstd frame that the application itself decompresses. The driver never sees it in this form. */
    record Packed(Span span, Arch arch, long size) implements Carrier {}

    default List<? extends Image> images() {
        return switch (this) {
            case OfFatbin carrier -> carrier.fatbin.entries();
            case OfImage carrier -> List.of(carrier.image);
            case Packed _ -> List.of();
        };
    }

    default String describe() {
        String what =
                switch (this) {
                    case OfFatbin _ -> "fatbin";
                    case OfImage carrier -> carrier.image.kind().label();
                    case Packed _ -> "packed cubin";
                };
        return what + " at 0x" + Long.toHexString(span().start());
    }
}
