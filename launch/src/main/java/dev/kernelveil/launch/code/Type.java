package dev.kernelveil.launch.code;

import static java.lang.classfile.TypeKind.DOUBLE;
import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import java.lang.classfile.TypeKind;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The types that PTX instructions name. */
public enum Type {
    PRED(1),
    B8(8),
    B16(16),
    B32(32),
    B64(64),
    B128(128),
    U8(8),
    U16(16),
    U32(32),
    U64(64),
    S8(8),
    S16(16),
    S32(32),
    S64(64),
    U16X2(32),
    S16X2(32),
    F16(16),
    F16X2(32),
    BF16(16),
    BF16X2(32),
    TF32(32),
    F32(32),
    F64(64),
    E4M3X2(16),
    E5M2X2(16);

    private static final Map<String, Type> BY_NAME = new HashMap<>();

    static {
        for (Type type : values()) {
            BY_NAME.put(type.label(), type);
        }
    }

    private final int bits;

    Type(int bits) {
        this.bits = bits;
    }

    public static @Nullable Type named(String name) {
        return BY_NAME.get(name);
    }

    public static Type integral(boolean signed, int bits) {
        return valueOf((signed ? "S" : "U") + bits);
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public int bits() {
        return bits;
    }

    public int bytes() {
        return bits / Byte.SIZE;
    }

    public boolean isSigned() {
        return name().charAt(0) == 'S';
    }

    public boolean isFloat() {
        return compareTo(F16) >= 0;
    }

    /** Whether it holds two values side by side. */
    public boolean isPair() {
        return name().endsWith("X2");
    }

    /** How the JVM holds a value of it. */
    public TypeKind kind() {
        return this == F32 ? FLOAT : this == F64 ? DOUBLE : bitsKind();
    }

    public TypeKind bitsKind() {
        return bits > Integer.SIZE ? LONG : INT;
    }
}
