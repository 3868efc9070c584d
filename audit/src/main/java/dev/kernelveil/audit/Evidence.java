package dev.kernelveil.audit;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One thing that an outsider gets. Evidence with the same subject is the same, in however many images it stands.
 *
 * @param subject what it is: a symbol as it stands in the file if {@code isSymbol}, otherwise text for people
 * @param detail a snippet, or nothing
 * @param users the symbols of the kernels that use it
 */
public record Evidence(String subject, boolean isSymbol, String where, String detail, List<String> users) {
    public static Evidence ofText(String text, String where, String detail) {
        return new Evidence(text, false, where, detail, List.of());
    }

    public static Evidence ofSymbol(String symbol, String where, String detail) {
        return new Evidence(symbol, true, where, detail, List.of());
    }

    public static String at(long offset) {
        return "offset 0x" + Long.toHexString(offset);
    }

    /** Adds the users of the same thing in another image. */
    Evidence merge(Evidence other) {
        if (other.users.isEmpty() || users.containsAll(other.users)) {
            return this;
        }
        Set<String> all = new LinkedHashSet<>(users);
        all.addAll(other.users);
        return new Evidence(subject, isSymbol, where, detail, List.copyOf(all));
    }
}
