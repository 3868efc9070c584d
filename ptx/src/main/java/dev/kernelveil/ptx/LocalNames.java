package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the new names within one function.
 *
 * <p>It maps spellings, not declarations, one to one. Whatever shadowed a name before does so after, so the result does
 * not depend on the finer points of how ptxas resolves names. Scopes matter only to tell a member of a numbered set
 * from its namesake, and to notice a name that is also used where nothing declares it, as special registers are.
 */
final class LocalNames {
    private static final String LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    private static final int MOST_DOLLARS = 64;

    private static final class Scope {
        final @Nullable Scope outer;
        boolean closed;

        Scope(@Nullable Scope outer) {
            this.outer = outer;
        }
    }

    /** An open numbered set. {@code count} is the largest of it and those it shadows. */
    private record Members(int count, Scope scope, @Nullable Members outer) {}

    /** A name, or the stem of a numbered set, wherever it stands in the function. */
    static final class Spelling {
        private final byte[] bytes;
        private final int from;
        private final int to;
        private byte @Nullable [] newName;
        private @Nullable Scope declaredIn;
        private @Nullable Members members;
        private int labelCount;
        private boolean label;
        private boolean used;
        private boolean usedUndeclared;
        private boolean dropped;

        private Spelling(byte[] bytes, int from, int to) {
            this.bytes = bytes;
            this.from = from;
            this.to = to;
        }

        /** Known once the whole function is read. */
        byte[] newName() {
            if (newName == null) {
                newName = Arrays.copyOfRange(bytes, from, to);
            }
            return newName;
        }

        /** Whether this is a label that only the stripped debug data used. */
        boolean dropped() {
            return dropped;
        }
    }

    private final byte[] text;
    private final ModuleNames module;
    private final NameTable<Spelling> names = new NameTable<>();
    private final NameTable<Spelling> stems = new NameTable<>();
    private final List<Spelling> nameOrder = new ArrayList<>();
    private final List<Spelling> stemOrder = new ArrayList<>();
    private Scope scope = new Scope(null);
    private int freshNames;

    LocalNames(byte[] text, ModuleNames module) {
        this.text = text;
        this.module = module;
    }

    void open() {
        scope = new Scope(scope);
    }

    void close() {
        scope.closed = true;
        scope = scope.outer == null ? new Scope(null) : scope.outer;
    }

    void declare(Variable variable) {
        byte[] name = variable.name().getBytes(US_ASCII);
        if (variable.name().equals("_")) {
            return;
        }
        if (!variable.numbered()) {
            Spelling spelling = spelling(names, nameOrder, name, 0, name.length);
            if (spelling.declaredIn == null || spelling.declaredIn.closed) {
                spelling.declaredIn = scope;
            }
        } else if (!isCompilerStem(name, 0, name.length)) {
            Spelling stem = spelling(stems, stemOrder, name, 0, name.length);
            Members outer = openMembers(stem);
            stem.members = new Members(Math.max(variable.count(), outer == null ? 0 : outer.count), scope, outer);
        }
    }

    /** Notes the {@code stem<count>} of a list of branch targets, and returns the stem. */
    Spelling labelSet(int from, int to, int count) {
        Spelling stem = spelling(stems, stemOrder, text, from, to);
        stem.labelCount = Math.max(stem.labelCount, count);
        return stem;
    }

    Spelling label(int from, int to) {
        Spelling spelling = spelling(names, nameOrder, text, from, to);
        spelling.label = true;
        return spelling;
    }

    Spelling use(int from, int to) {
        Spelling spelling = spelling(names, nameOrder, text, from, to);
        spelling.used = true;
        spelling.usedUndeclared |= spelling.declaredIn == null || spelling.declaredIn.closed;
        return spelling;
    }

    /** The name of a function, which its own parameters do not declare. */
    Spelling useOutside(int from, int to) {
        Spelling spelling = use(from, to);
        spelling.usedUndeclared = true;
        return spelling;
    }

    /** Null for a stem that stays as it is. */
    @Nullable
    Spelling stem(int from, int to) {
        return stems.get(text, from, to);
    }

    /** The stem of the open numbered set that this name belongs to, if any. */
    @Nullable
    Spelling setOf(int from, int stemEnd, int to) {
        Spelling stem = stemEnd == to || stems.isEmpty() ? null : stems.get(text, from, stemEnd);
        Members members = stem == null ? null : openMembers(stem);
        return members != null && NumberedName.number(text, stemEnd, to) < members.count ? stem : null;
    }

    /** A stem such as {@code %r} or {@code %rd}. Most names have one; they say nothing, and need no look-up. */
    boolean isCompilerStem(byte[] bytes, int from, int to) {
        return bytes[from] == '%' && to - from <= 3 && !module.anyLikeRegister();
    }

    boolean isCompilerRegister(int from, int to) {
        return text[from] == '%'
                && Lexer.isDigit(text[to - 1])
                && isCompilerStem(text, from, NumberedName.stemEnd(text, from, to));
    }

    /** Settles every name. Fresh ones start with more dollar signs than any name that stays, so none can collide. */
    void finish(boolean rename, Lexer lexer, int place) {
        int dollars = module.leadingDollars();
        List<Spelling> fresh = new ArrayList<>(rename ? stemOrder : List.of());
        List<Spelling> numberedLabels = new ArrayList<>();
        for (Spelling name : nameOrder) {
            name.newName = module.newName(name.bytes, name.from, name.to);
            boolean inKeptData = module.isInKeptData(name.bytes, name.from, name.to);
            if (labelSetOf(name) != null) {
                if (rename && (name.newName != null || inKeptData)) {
                    throw lexer.errorAt(
                            place, "the numbered label " + quote(name) + " is also named outside its function");
                }
                numberedLabels.add(name);
                continue;
            }
            name.dropped =
                    name.label && !name.used && !inKeptData && module.isInDroppedData(name.bytes, name.from, name.to);
            if (name.newName != null || name.dropped || !rename || !(name.used || name.label)) {
                continue;
            }
            boolean local = name.label || (name.declaredIn != null && !name.usedUndeclared);
            if (local && !inKeptData) {
                fresh.add(name);
            } else if (module.isTaken(name.bytes, name.from, name.to)) {
                throw lexer.errorAt(place, "the new name " + quote(name) + " is already used here");
            } else {
                dollars = Math.max(dollars, ModuleNames.leadingDollars(name.bytes, name.from, name.to));
            }
        }
        if (dollars > MOST_DOLLARS && !fresh.isEmpty()) {
            throw lexer.errorAt(place, "a name starts with more than " + MOST_DOLLARS + " dollar signs");
        }
        for (Spelling name : fresh) {
            name.newName = freshName(dollars + 1);
        }
        for (Spelling label : numberedLabels) {
            Spelling stem = labelSetOf(label);
            if (stem != null) {
                int digits = label.from + (stem.to - stem.from);
                String number = new String(label.bytes, digits, label.to - digits, US_ASCII);
                label.newName = (new String(stem.newName(), US_ASCII) + number).getBytes(US_ASCII);
            }
        }
    }

    private @Nullable Spelling labelSetOf(Spelling name) {
        if (!name.label || stems.isEmpty()) {
            return null;
        }
        int stemEnd = NumberedName.stemEnd(name.bytes, name.from, name.to);
        Spelling stem = stemEnd == name.to ? null : stems.get(name.bytes, name.from, stemEnd);
        return stem != null && NumberedName.number(name.bytes, stemEnd, name.to) < stem.labelCount ? stem : null;
    }

    /** Letters only, so that a fresh name is never a member of a numbered set. */
    private byte[] freshName(int dollars) {
        StringBuilder name = new StringBuilder().repeat('$', dollars);
        for (int rest = freshNames++; rest >= 0; rest = rest / LETTERS.length() - 1) {
            name.append(LETTERS.charAt(rest % LETTERS.length()));
        }
        return name.toString().getBytes(US_ASCII);
    }

    private static @Nullable Members openMembers(Spelling stem) {
        while (stem.members != null && stem.members.scope.closed) {
            stem.members = stem.members.outer;
        }
        return stem.members;
    }

    private static Spelling spelling(NameTable<Spelling> table, List<Spelling> order, byte[] bytes, int from, int to) {
        Spelling spelling = table.get(bytes, from, to);
        if (spelling == null) {
            spelling = new Spelling(bytes, from, to);
            table.put(bytes, from, to, spelling);
            order.add(spelling);
        }
        return spelling;
    }

    private static String quote(Spelling name) {
        return Lexer.quote(new String(name.bytes, name.from, name.to - name.from, US_ASCII));
    }
}
