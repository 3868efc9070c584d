package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.kernelveil.formats.BadInputException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Checks that edited PTX is still the same program, without using any of the editor's code but the lexer. */
public final class PtxComparison {
    private record Renamed(Bindings.Name name, String newName, int at) {}

    private final ProgramTokens original;
    private final ProgramTokens changed;
    private final UnaryOperator<String> alias;
    private final NameTable<Boolean> replacedTexts = new NameTable<>();
    /** Names that changed before any declaration was seen. A section may use a name ahead of it. */
    private final List<Renamed> notYetDeclared = new ArrayList<>();

    private PtxComparison(
            ProgramTokens original, ProgramTokens changed, UnaryOperator<String> alias, Set<String> replacedTexts) {
        this.original = original;
        this.changed = changed;
        this.alias = alias;
        replacedTexts.forEach(name -> this.replacedTexts.put(name, true));
    }

    /**
     * Empty when {@code changed} has the tokens of {@code original}, apart from debug data, comments, unreferenced
     * labels, a one-to-one renaming in each scope, and the bytes of the replaced texts. Otherwise one line that says what
     * differs and where; a changed text that cannot be read is such a difference.
     *
     * @param alias the one other name that a module-level symbol may have been given
     * @param replacedTexts variables, by their original names
     * @throws BadInputException if the original cannot be read
     */
    public static Optional<String> difference(
            byte[] original, byte[] changed, UnaryOperator<String> alias, Set<String> replacedTexts) {
        ProgramTokens originalTokens = new ProgramTokens(original);
        try {
            return Optional.ofNullable(
                    new PtxComparison(originalTokens, new ProgramTokens(changed), alias, replacedTexts).compare());
        } catch (BadInputException e) {
            // Throws again if the fault lies in the original.
            for (ProgramTokens again = new ProgramTokens(original); again.next(); ) {}
            return Optional.of("the changed text cannot be read: " + e.getMessage());
        }
    }

    private @Nullable String compare() {
        boolean replaced = false;
        boolean unsized = false;
        byte previous = 0;
        while (true) {
            boolean more = original.next();
            if (more != changed.next()) {
                return mismatch("");
            }
            if (!more) {
                return undeclaredRenaming();
            }
            String difference = compareToken();
            if (difference != null) {
                return difference;
            }
            byte first = original.first();
            Bindings.Use use = original.use();
            if (use != null) {
                replaced = use.local == null && replacedTexts.get(use.name.bytes, use.name.from, use.name.to) != null;
                unsized = false;
            } else if (replaced) {
                unsized |= previous == '[' && first == ']';
                replaced = first != ';' && first != ',';
                if (first == '=') {
                    int before = skipText(original);
                    int after = skipText(changed);
                    if (before < 0 || after < 0 || (unsized && before != after)) {
                        return mismatch(": a replaced text has to be a list of bytes of the same size");
                    }
                }
            }
            previous = first;
        }
    }

    /** The number of elements in the list that follows, or -1 if they are not all plain numbers. */
    private static int skipText(ProgramTokens tokens) {
        if (!tokens.next() || tokens.first() != '{') {
            return -1;
        }
        int count = 0;
        do {
            if (!tokens.next() || !Lexer.isDigit(tokens.first()) || !tokens.next()) {
                return -1;
            }
            count++;
        } while (tokens.first() == ',');
        return tokens.first() == '}' ? count : -1;
    }

    private @Nullable String compareToken() {
        Bindings.Use before = original.use();
        Bindings.Use after = changed.use();
        if (before == null || after == null) {
            return before == null && after == null && sameBytes() ? null : mismatch("");
        }
        if (original.isLabel() != changed.isLabel() || before.member != after.member) {
            return mismatch("");
        }
        if (before.local == null && after.local == null) {
            return compareGlobal(before.name, after.name);
        }
        if (before.local != null && after.local != null) {
            if (before.local.partner == null && after.local.partner == null) {
                before.local.partner = after.local;
                after.local.partner = before.local;
            }
            if (before.local.partner == after.local) {
                return null;
            }
        }
        return mismatch(", which refers to something else");
    }

    private @Nullable String compareGlobal(Bindings.Name before, Bindings.Name after) {
        if (before.partner == after) {
            return null;
        }
        if (before.partner != null || after.partner != null) {
            return mismatch(", which refers to something else");
        }
        before.partner = after;
        after.partner = before;
        if (spelling(before).equals(spelling(after))) {
            return null;
        }
        if (!before.declaredInModule) {
            notYetDeclared.add(new Renamed(before, spelling(after), original.start()));
            return null;
        }
        return isAlias(before, spelling(after)) ? null : mismatch(", which is not its alias");
    }

    private @Nullable String undeclaredRenaming() {
        for (Renamed renamed : notYetDeclared) {
            if (!renamed.name.declaredInModule || !isAlias(renamed.name, renamed.newName)) {
                return new Lexer(original.text).place(renamed.at) + ": " + Lexer.quote(spelling(renamed.name))
                        + " became " + Lexer.quote(renamed.newName);
            }
        }
        return null;
    }

    private boolean isAlias(Bindings.Name name, String newName) {
        return newName.equals(alias.apply(spelling(name)));
    }

    private boolean sameBytes() {
        int from = original.start();
        int length = original.end() - from;
        if (length == 1) {
            return changed.end() - changed.start() == 1 && original.first() == changed.first();
        }
        return Arrays.equals(original.text, from, from + length, changed.text, changed.start(), changed.end());
    }

    private String mismatch(String remark) {
        return "%s: %s became %s (%s of the changed text)%s"
                .formatted(original.place(), original.describe(), changed.describe(), changed.place(), remark);
    }

    private static String spelling(Bindings.Name name) {
        return new String(name.bytes, name.from, name.to - name.from, US_ASCII);
    }
}
