package dev.kernelveil.ptx;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import java.util.List;

/** Lays an initialiser out as the GPU's memory would hold it. */
public final class InitialBytes {
    private final ConstantExpression.Addresses addresses;
    private final Variable variable;
    private final int width;
    private final byte[] bytes;

    private InitialBytes(Variable variable, long size, ConstantExpression.Addresses addresses) {
        this.addresses = addresses;
        this.variable = variable;
        width = Variable.scalarSize(variable.type());
        bytes = new byte[Bytes.arraySize(size)];
    }

    public static Bytes of(
            Variable variable, Initialiser initialiser, long size, ConstantExpression.Addresses addresses) {
        InitialBytes layout = new InitialBytes(variable, size, addresses);
        if (size > 0) {
            layout.place(initialiser, 0, 0);
        }
        return Bytes.of(layout.bytes);
    }

    private void place(Initialiser initialiser, long offset, int depth) {
        switch (initialiser) {
            case Initialiser.Value(Operand value) ->
                store(
                        BadInputException.naming(
                                "line " + variable.line(),
                                () -> ConstantExpression.bits(value, variable.type(), addresses)),
                        offset);
            case Initialiser.Elements(List<Initialiser> elements) -> {
                for (int i = 0; i < elements.size(); i++) {
                    long step = elements.get(i) instanceof Initialiser.Elements ? rowSize(depth) : width;
                    place(elements.get(i), offset + i * step, depth + 1);
                }
            }
            case Initialiser.Setting _ -> {}
        }
    }

    private long rowSize(int depth) {
        long size = variable.elementSize();
        for (int i = depth + 1; i < variable.dimensions().size(); i++) {
            size *= variable.dimensions().get(i);
        }
        return size;
    }

    private void store(long bits, long offset) {
        if (offset < 0 || offset > bytes.length - width) {
            throw new BadInputException(
                    "line " + variable.line() + ": " + Lexer.quote(variable.name()) + " has too many initial values");
        }
        for (int i = 0; i < Math.min(width, Long.BYTES); i++) {
            bytes[(int) offset + i] = (byte) (bits >>> (i * Byte.SIZE));
        }
    }
}
