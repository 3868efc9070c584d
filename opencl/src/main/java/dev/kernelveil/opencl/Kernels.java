package dev.kernelveil.opencl;

import dev.kernelveil.opencl.Vocabulary.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the names of kernels, also where macros supply the keyword, the name or the whole head. */
final class Kernels {
    /** The keyword, and the macros that hold it but leave the name to what follows them. */
    private final Set<Name> openers = new HashSet<>();

    private final List<Range> places = new ArrayList<>();

    private record Step(SourceFile file, int token, boolean hasType) {}

    /** How each search ended that took this step, lest many openers in a row take quadratic time. */
    private final Map<Step, Boolean> outcomes = new HashMap<>();

    private Kernels() {}

    /** The texts that stand where a kernel's name does. */
    static List<Range> in(List<Uses> files, List<Name> names, List<Macro> macros) {
        Kernels kernels = new Kernels();
        names.stream()
                .filter(name -> name.role == Role.KERNEL || name.text.endsWith("kernel_exec"))
                .forEach(kernels.openers::add);
        for (int known = -1; known < kernels.openers.size(); ) {
            known = kernels.openers.size();
            macros.forEach(kernels::addMacro);
        }
        for (Uses uses : files) {
            kernels.addFile(uses);
        }
        return kernels.places;
    }

    private boolean opens(SourceFile file, int token) {
        return file.isName(token) && openers.contains(file.tokens.name(token));
    }

    private void addMacro(Macro macro) {
        SourceFile file = macro.body().file();
        for (int token = macro.body().from(); token < macro.body().to(); token++) {
            if (opens(file, token) && !findName(file, token) && openers.add(macro.name())) {
                outcomes.clear();
            }
        }
    }

    private void addFile(Uses uses) {
        SourceFile file = uses.file;
        // A kernel stands at the top level, or in the arguments of a macro there.
        for (int token = file.next(-1); token < file.tokens.count; token = file.next(token)) {
            if (opens(file, token)) {
                findName(file, token);
            } else if (file.tokens.code(token) == '{' && file.tokens.code(file.previous(token)) == ')') {
                token = file.partner(token);
            }
        }
        for (int token : uses.keywords) {
            if (file.tokens.isWord(token, "void") && followsUnknownWord(file, token)) {
                findName(file, token);
            }
        }
    }

    /** The host, or a macro's caller, may make such a word {@code kernel}. */
    private static boolean followsUnknownWord(SourceFile file, int type) {
        for (int token = file.previous(type); token >= 0; token = file.previous(token)) {
            if (file.tokens.code(token) == ')') {
                token = file.partner(token);
            } else if (!file.tokens.isWord(token) || file.macros.containsKey(token)) {
                return false;
            } else if (file.isParameter(token) || isSupplied(file.tokens.name(token))) {
                return true;
            } else if (file.tokens.isWord(token, "static") || file.tokens.isWord(token, "void")) {
                return false;
            }
        }
        return false;
    }

    private static boolean isSupplied(Name name) {
        return name.isOpen() && !(name.declared && name.stay == Stay.TESTED);
    }

    /** Returns false if a macro's body ends before the parameters begin. */
    private boolean findName(SourceFile file, int opener) {
        List<Step> steps = new ArrayList<>();
        boolean found = search(file, opener, steps);
        steps.forEach(step -> outcomes.put(step, found));
        return found;
    }

    private boolean search(SourceFile file, int opener, List<Step> steps) {
        Tokens tokens = file.tokens;
        boolean hasType = false;
        for (int token = opener; ; token = file.afterCall(token)) {
            steps.add(new Step(file, token, hasType));
            Boolean known = outcomes.get(steps.getLast());
            if (known != null) {
                return known;
            }
            if (!tokens.isWord(token) && tokens.code(token) != Tokens.PASTE && tokens.code(token) != Tokens.NUMBER) {
                return tokens.code(token) != Tokens.END;
            }
            int after = file.afterCall(token);
            hasType |= file.role(token) == Role.TYPE;
            if (file.role(token).isKeyword()) {
                continue;
            }
            boolean isCall = tokens.code(file.next(token)) == '(';
            boolean takesArguments = file.isName(token) && tokens.name(token).takesArguments();
            boolean isUnknownAttribute = !hasType && file.role(after) == Role.TYPE;
            if (isCall && !takesArguments && !isUnknownAttribute && !opens(file, token) && !file.isGroup(after)) {
                places.add(Range.of(file, token));
                // Either this or the next word is the name, and the other an attribute that the host defines.
                if (tokens.isWord(after) && tokens.code(file.next(after)) == '(') {
                    places.add(Range.of(file, after));
                }
                return true;
            }
            if (isCall && !isUnknownAttribute && file.isGroup(file.next(token))) {
                places.add(new Range(file, opens(file, token) ? token + 1 : token, file.partner(file.next(token))));
            } else if (hasType && !opens(file, token)) {
                places.add(Range.of(file, token));
            }
        }
    }
}
