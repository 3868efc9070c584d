package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.machine.Code;
import java.util.ArrayList;
import java.util.List;

/** Holds the classes of one launch, and the objects that they keep as constants. All go away together. */
public final class PieceLoader extends ClassLoader {
    private final List<Object> constants = new ArrayList<>();

    PieceLoader() {
        super(PieceLoader.class.getClassLoader());
    }

    int add(Object constant) {
        constants.add(constant);
        return constants.size() - 1;
    }

    /** For the static initialiser of a piece. */
    public static Object constantOf(Class<?> piece, int index) {
        return ((PieceLoader) piece.getClassLoader()).constants.get(index);
    }

    Code.Piece instantiate(byte[] bytes) {
        try {
            return defineClass(null, bytes, 0, bytes.length)
                    .asSubclass(Code.Piece.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("a compiled piece cannot be made", e);
        }
    }
}
