package dev.kernelveil.ptx;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import java.util.List;

/** Lays an initialiser out as the GPU's memory would hold it. */
final class InitialBytes {
    private final Variable variable;
    private final int width;
    private final byte[] bytes;

    private InitialBytes(Variable variable, long size) {
        this.variable = variable;
        width = Variable.scalarSize(variable.type());
        bytes = new byte[Bytes.arraySize(size)];
    }

    static Bytes of(Variable variable, Initialiser initialiser, long size) {
        InitialBytes layout = new InitialBytes(variable, size);
        if (size > 0) {
            layout.place(initialiser, 0, 0);
        }
        return Bytes.of(layout.bytes);
    }

    private void place(Initialiser initialiser, long offset, int depth) {
        switch (initialiser) {
            case Initialiser.Value(Operand value) -> store(bits(value), offset);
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

    private long bits(Operand value) {
        boolean floating = variable.type().equals("f32") || variable.type().equals("f64");
        return switch (value) {
            case Operand.Int number -> floating ? floatBits((double) number.value()) : number.value();
            case Operand.Float32(int bits) -> width == Long.BYTES ? floatBits(Float.intBitsToFloat(bits)) : bits;
            case Operand.Float64(long bits) -> width == Long.BYTES ? bits : floatBits(Double.longBitsToDouble(bits));
            case Operand.Group(List<Operand> members) when members.size() == 1 -> bits(members.getFirst());
            case Operand.Unary(String operator, Operand inner)
            when operator.equals("-") -> floating ? bits(inner) ^ 1L << (width * Byte.SIZE - 1) : -bits(inner);
            default -> addressOrRefusal(value);
        };
    }

    private long addressOrRefusal(Operand value) {
        StringBuilder names = new StringBuilder();
        value.forEachName(names::append);
        if (names.isEmpty()) {
            throw new BadInputException("line " + variable.line() + ": " + Lexer.quote(variable.name())
                    + " is initialised with an expression, which is not evaluated");
        }
        return 0;
    }

    private long floatBits(double number) {
        return width == Long.BYTES ? Double.doubleToRawLongBits(number) : Float.floatToRawIntBits((float) number);
    }
}
