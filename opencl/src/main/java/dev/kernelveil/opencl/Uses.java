package dev.kernelveil.opencl;

import dev.kernelveil.opencl.Declarations.Declared;
import dev.kernelveil.opencl.Vocabulary.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Where a file uses its names, and the few tokens that the rules have to look at again. All macros are known by now. */
final class Uses {
    private static final Set<String> EVALUATING = Set.of("if", "elif", "define");

    final SourceFile file;
    final Declarations declarations;

    /** The conditions under which it declares each name. */
    final Map<Name, List<Condition>> provided = new HashMap<>();

    /** The conditions under which it uses a name without declaring it. */
    final Map<Name, List<Condition>> needed = new HashMap<>();

    /** Macros that it uses before it defines them. */
    final List<Name> usedEarly = new ArrayList<>();

    /** The names before a parenthesis that are not functions: macros, parameters, and whatever the host supplies. */
    final List<Integer> calls = new ArrayList<>();

    /** Tokens after a dot that the preprocessor may replace. */
    final List<Integer> selectors = new ArrayList<>();

    /** Each {@code struct}, {@code union}, attribute, {@code asm} and {@code void}. */
    final List<Integer> keywords = new ArrayList<>();

    /** Each == and != beside a word. */
    final List<Integer> comparisons = new ArrayList<>();

    private final Tokens tokens;
    private int lastDirective;

    Uses(SourceFile file, Declarations declarations) {
        this.file = file;
        this.declarations = declarations;
        tokens = file.tokens;
        walk();
        for (Declared declared : declarations.declared) {
            add(provided, tokens.name(declared.token()), file.conditionAt(declared.token()));
        }
        needed.entrySet().removeIf(use -> {
            List<Condition> conditions = provided.getOrDefault(use.getKey(), List.of());
            use.getValue().removeIf(condition -> !conditions.isEmpty() && condition.impliesAnyOf(conditions));
            return use.getValue().isEmpty();
        });
    }

    @SuppressWarnings("ReferenceEquality") // Only the same branch is worth skipping.
    private static void add(Map<Name, List<Condition>> map, Name name, Condition condition) {
        List<Condition> conditions = map.computeIfAbsent(name, _ -> new ArrayList<>(1));
        if (conditions.isEmpty() || (conditions.getLast() != condition && conditions.getLast() != Condition.ALWAYS)) {
            conditions.add(condition);
        }
    }

    private void walk() {
        int[] lastBranch = new int[tokens.names.length];
        boolean[] met = new boolean[tokens.names.length];
        Iterator<Map.Entry<Integer, Condition>> branches =
                file.conditions.entrySet().iterator();
        Map.Entry<Integer, Condition> branch = branches.next();
        for (int number = 1; branch != null; number++) {
            Map.Entry<Integer, Condition> next = branches.hasNext() ? branches.next() : null;
            for (int token = branch.getKey(), end = next == null ? tokens.count : next.getKey(); token < end; token++) {
                int word = tokens.codes[token] - Tokens.FIRST_WORD;
                if (word < 0) {
                    punctuator(token);
                } else if (isUse(token, met) && lastBranch[word] != number) {
                    lastBranch[word] = number;
                    add(needed, tokens.names[word], branch.getValue());
                }
            }
            branch = next;
        }
    }

    private void punctuator(int token) {
        int code = tokens.codes[token];
        if (code == Tokens.DIRECTIVE) {
            lastDirective = token;
        } else if (code == '.' || code == Tokens.ARROW) {
            int selector = token + 1;
            if (file.isName(selector)) {
                tokens.mark(selector, Tokens.SELECTED);
            }
            if (!file.isName(selector) || tokens.name(selector).isMacro()) {
                selectors.add(selector);
            }
        } else if (code == Tokens.EQUALITY && file.isName(token - 1) && file.isName(token + 1)) {
            comparisons.add(token);
        }
    }

    private boolean isUse(int token, boolean[] met) {
        Name name = tokens.name(token);
        boolean isCall = tokens.code(file.next(token)) == '(';
        if (tokens.has(token, Tokens.PARAMETER)) {
            name.parameter = true;
            if (isCall) {
                calls.add(token);
            }
            return false;
        }
        if (name.role != Role.PLAIN && !name.isMacro()) {
            if (name.role == Role.TAG || name.role == Role.ATTRIBUTE || name.role == Role.ASM || name.is("void")) {
                keywords.add(token);
            } else if (isCall && name.is("__builtin_offsetof")) {
                calls.add(token);
            }
            return false;
        }
        if (name.isMacro() && !met[tokens.codes[token] - Tokens.FIRST_WORD]) {
            met[tokens.codes[token] - Tokens.FIRST_WORD] = noteFirstUse(token, name);
        }
        if (tokens.has(token, Tokens.DECLARED) && (!name.isMacro() || file.macros.containsKey(token))) {
            return false;
        }
        if (name.isComponent && tokens.has(token, Tokens.SELECTED) && !name.isMacro()) {
            return false;
        }
        name.referenced = true;
        if (!name.evaluated && isEvaluated(token)) {
            name.evaluated = true;
        }
        if (!isCall && !name.bare && name.takesArguments() && isEvaluated(token)) {
            name.bare = true;
        } else if (isCall && (name.isMacro() || !name.function || tokens.code(token - 1) == Tokens.PASTE)) {
            name.called = true;
            calls.add(token);
            if (name.isMacro()) {
                declarations.declareArguments(token);
            }
        }
        return true;
    }

    private boolean isEvaluated(int token) {
        if (!tokens.isInDirective(token)) {
            return true;
        }
        boolean isAskedAbout = tokens.isWord(token - (tokens.code(token - 1) == '(' ? 2 : 1), "defined");
        return !isAskedAbout && EVALUATING.contains(tokens.text(lastDirective + 1));
    }

    /** Returns false inside a macro's body, which is used only later. */
    private boolean noteFirstUse(int token, Name name) {
        boolean isUndefined = tokens.code(token - 2) == Tokens.DIRECTIVE
                && tokens.text(token - 1).equals("undef");
        if (file.macros.containsKey(token) || tokens.has(token, Tokens.DECLARED) || isUndefined) {
            return true;
        } else if (file.macroAt(token).isPresent()) {
            return false;
        }
        if (name.macros.stream().anyMatch(macro -> macro.body().file().equals(file))) {
            usedEarly.add(name);
        }
        return true;
    }
}
