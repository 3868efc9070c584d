package dev.kernelveil.launch;

import dev.kernelveil.formats.BadInputException;

/** The extent of a grid or a block, or a place in one. */
public record Dim3(int x, int y, int z) {
    public static Dim3 of(int x) {
        return new Dim3(x, 1, 1);
    }

    /** Reads {@code X[,Y[,Z]]}. What is left out is {@code absent}. */
    public static Dim3 parse(String text, int absent) {
        if (!text.matches("\\d{1,10}(,\\d{1,10}){0,2}")) {
            throw new BadInputException("'" + text + "' is not X, X,Y or X,Y,Z");
        }
        int[] axes = {absent, absent, absent};
        String[] parts = text.split(",", -1);
        for (int axis = 0; axis < parts.length; axis++) {
            long value = Long.parseLong(parts[axis]);
            if (value > Integer.MAX_VALUE) {
                throw new BadInputException("'" + text + "' is too large");
            }
            axes[axis] = (int) value;
        }
        return new Dim3(axes[0], axes[1], axes[2]);
    }

    public long count() {
        return (long) x * y * z;
    }

    public int axis(int axis) {
        return axis == 0 ? x : axis == 1 ? y : z;
    }

    /** The place with this number, where x runs fastest. */
    public Dim3 placeOf(long index) {
        return new Dim3((int) (index % x), (int) (index / x % y), (int) (index / x / y));
    }

    public long indexOf(Dim3 place) {
        return place.x + (long) x * (place.y + (long) y * place.z);
    }

    public boolean contains(Dim3 place) {
        return place.x < x && place.y < y && place.z < z;
    }

    @Override
    public String toString() {
        return "(" + x + "," + y + "," + z + ")";
    }
}
