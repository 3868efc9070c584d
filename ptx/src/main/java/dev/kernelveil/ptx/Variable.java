package dev.kernelveil.ptx;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One variable, register or parameter. A declaration of several names is read as one of these for each.
 *
 * @param attributes as written, such as {@code .attribute(.managed)}, and any unknown word before the type
 * @param align the declared alignment in bytes, or 0
 * @param lanes the length of a vector type, or 1
 * @param type without its dot, such as {@code b32} or {@code texref}
 * @param qualifiers what follows the type, as written: {@code .ptr}, {@code .global}, {@code .align 16}
 * @param count the N of a numbered set {@code name<N>}, or {@link #SINGLE}
 * @param dimensions the array's sizes, with {@link #UNSIZED} for {@code []}
 */
public record Variable(
        Linkage linkage,
        Space space,
        List<String> attributes,
        int align,
        int lanes,
        String type,
        List<String> qualifiers,
        String name,
        int count,
        List<Long> dimensions,
        @Nullable Initialiser initialiser,
        int line)
        implements Statement {
    public static final int SINGLE = -1;
    public static final long UNSIZED = -1;

    public Variable {
        attributes = List.copyOf(attributes);
        qualifiers = List.copyOf(qualifiers);
        dimensions = List.copyOf(dimensions);
    }

    public boolean numbered() {
        return count != SINGLE;
    }

    public boolean managed() {
        return attributes.stream().anyMatch(attribute -> attribute.contains(".managed"));
    }

    /** Whether this is a texture, sampler or surface, whose layout PTX hides. */
    public boolean opaque() {
        return space == Space.TEX || type.endsWith("ref");
    }

    /** Bytes in one array element, all lanes together; 0 for a predicate or an opaque or unknown type. */
    public int elementSize() {
        return opaque() ? 0 : lanes * scalarSize(type);
    }

    static int scalarSize(String type) {
        return switch (type) {
            case "b8", "u8", "s8" -> 1;
            case "b16", "u16", "s16", "f16", "bf16" -> 2;
            case "b32", "u32", "s32", "f32", "f16x2", "bf16x2" -> 4;
            case "b64", "u64", "s64", "f64" -> 8;
            case "b128" -> 16;
            default -> 0;
        };
    }
}
