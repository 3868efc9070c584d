package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Resolves names for {@link PtxComparison} as ptxas does: a variable is visible from its declaration on, and a label
 * throughout its block unless a variable of that name is visible.
 */
final class Bindings {
    /** One declaration inside a function. */
    static final class Local {
        private final int depth;
        private final int count;
        private final @Nullable Local shadowed;
        private boolean closed;
        boolean referenced;
        /** The declaration that stands in its place in the other program. */
        @Nullable
        Local partner;

        private Local(int depth, int count, @Nullable Local shadowed) {
            this.depth = depth;
            this.count = count;
            this.shadowed = shadowed;
        }
    }

    /** One spelling in the module. */
    static final class Name {
        final byte[] bytes;
        final int from;
        final int to;
        boolean declaredInModule;
        /** The name that stands in its place in the other program, where no local declaration hides it. */
        @Nullable
        Name partner;

        private @Nullable Name stem;
        private int number;
        private @Nullable Local variable;
        private @Nullable Local set;
        /** Uses that wait for a label, the latest first. */
        private @Nullable Use waiting;

        private long labelBlock;

        private Name(byte[] bytes, int from, int to) {
            this.bytes = bytes;
            this.from = from;
            this.to = to;
        }
    }

    /** A name where it stands. With no {@code local}, it is a module-level or built-in name. */
    static final class Use {
        final Name name;

        @Nullable
        Local local;
        /** Its number in a numbered set, or -1. */
        int member = -1;

        private long time;
        private @Nullable Use earlier;

        private Use(Name name, @Nullable Local local) {
            this.name = name;
            this.local = local;
        }
    }

    private record Label(Name name, Local local) {}

    private record Scope(long opened, List<Local> variables, List<Label> labels) {}

    private final NameTable<Name> names = new NameTable<>();
    private final List<Scope> scopes = new ArrayList<>();
    private long clock;

    int depth() {
        return scopes.size();
    }

    void open() {
        scopes.add(new Scope(++clock, new ArrayList<>(), new ArrayList<>()));
    }

    void close() {
        Scope scope = scopes.removeLast();
        scope.variables.forEach(variable -> variable.closed = true);
        for (Label label : scope.labels) {
            Use use = label.name.waiting;
            for (; use != null && use.time >= scope.opened; use = use.earlier) {
                use.local = label.local;
                label.local.referenced = true;
            }
            label.name.waiting = use;
        }
    }

    Name name(byte[] bytes, int from, int to) {
        Name name = names.get(bytes, from, to);
        if (name == null) {
            name = new Name(bytes, from, to);
            names.put(bytes, from, to, name);
            int stemEnd = NumberedName.stemEnd(bytes, from, to);
            if (stemEnd < to) {
                name.stem = name(bytes, from, stemEnd);
                name.number = NumberedName.number(bytes, stemEnd, to);
            }
        }
        return name;
    }

    Use declareInModule(Name name) {
        name.declaredInModule = true;
        return new Use(name, null);
    }

    /** Null where the block already has a variable of this name, which ptxas would refuse. */
    @Nullable
    Use declare(Name name) {
        Local shadowed = visible(name.variable);
        if (shadowed != null && shadowed.depth == depth()) {
            return null;
        }
        name.variable = variable(0, shadowed);
        return new Use(name, name.variable);
    }

    Use declareSet(Name stem, int count) {
        stem.set = variable(count, visible(stem.set));
        return new Use(stem, stem.set);
    }

    /** Null where the block already has this label. */
    @Nullable
    Use declareLabel(Name name) {
        List<Label> labels = scopes.getLast().labels;
        if (name.labelBlock == scopes.getLast().opened) {
            return null;
        }
        name.labelBlock = scopes.getLast().opened;
        Local local = new Local(depth(), 0, null);
        labels.add(new Label(name, local));
        return new Use(name, local);
    }

    Use use(Name name) {
        Use use = new Use(name, visible(name.variable));
        for (Local set = name.stem == null ? null : visible(name.stem.set); set != null; set = set.shadowed) {
            if (name.number < set.count) {
                if (use.local == null || use.local.depth < set.depth) {
                    use.local = set;
                    use.member = name.number;
                }
                break;
            }
        }
        if (use.local == null && !name.declaredInModule) {
            use.time = clock;
            use.earlier = name.waiting;
            name.waiting = use;
        }
        return use;
    }

    private Local variable(int count, @Nullable Local shadowed) {
        Local local = new Local(depth(), count, shadowed);
        scopes.getLast().variables.add(local);
        return local;
    }

    private static @Nullable Local visible(@Nullable Local innermost) {
        Local local = innermost;
        while (local != null && local.closed) {
            local = local.shadowed;
        }
        return local;
    }
}
