package dev.kernelveil.formats.cubin;

import java.util.function.UnaryOperator;

/** The ways in which a cubin builds its section and symbol names from the names of the source. */
public final class CubinName {
    /** What stands directly before a function's name in the name of one of its sections. */
    private static final String[] PER_FUNCTION = {".text.", ".nv.info.", ".nv.shared.", ".nv.local.", ".nv.constant"};

    private CubinName() {}

    /** Where the function's name starts in the name of a section such as .rela.text.NAME, or -1. */
    static int ownerStart(String section) {
        for (String marker : PER_FUNCTION) {
            int at = section.indexOf(marker);
            if (at >= 0 && !section.endsWith(".nv.shared.reserved.0")) {
                int start = at + marker.length();
                if (!marker.endsWith(".")) {
                    // .nv.constant0.NAME, or in the portable form .nv.constant.optimizer.NAME
                    start = section.indexOf('.', start + 1) + 1;
                }
                return start > 0 && start < section.length() ? start : -1;
            }
        }
        return -1;
    }

    public static String renameSection(String name, UnaryOperator<String> rename) {
        int start = ownerStart(name);
        return start < 0 ? name : name.substring(0, start) + renameSymbol(name.substring(start), rename);
    }

    /** Applies {@code rename} to each source name in a symbol, such as both of those in $KERNEL$FUNCTION. */
    public static String renameSymbol(String name, UnaryOperator<String> rename) {
        if (name.isEmpty()) {
            return name;
        }
        if (name.startsWith(".")) {
            boolean standard = name.startsWith(".nv") || name.startsWith(".debug_") || name.startsWith(".note.");
            return standard || ownerStart(name) >= 0
                    ? renameSection(name, rename)
                    : "." + rename.apply(name.substring(1));
        }
        int second = name.indexOf('$', 1);
        if (!name.startsWith("$") || (name.startsWith("$str") && (name.length() == 4 || isNumber(name, 5)))) {
            return rename.apply(name);
        }
        return second < 0 || second == name.length() - 1
                ? rename.apply(name)
                : "$" + rename.apply(name.substring(1, second)) + "$" + rename.apply(name.substring(second + 1));
    }

    private static boolean isNumber(String text, int from) {
        return text.chars().skip(from).allMatch(Character::isDigit);
    }
}
