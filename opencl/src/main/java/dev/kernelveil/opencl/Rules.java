package dev.kernelveil.opencl;

import dev.kernelveil.opencl.Declarations.Declared;
import dev.kernelveil.opencl.Declarations.Scope;
import dev.kernelveil.opencl.Expansions.Value;
import dev.kernelveil.opencl.Vocabulary.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Decides which names stay. Giving a word another spelling in every place changes no program, whatever its scopes, as
 * long as nothing outside the text knows the word and nothing takes it apart. Each rule here finds one such use.
 */
final class Rules {
    private static final Set<String> TAKE_EXPRESSIONS = Set.of(
            "aligned",
            "ext_vector_type",
            "intel_reqd_sub_group_size",
            "opencl_unroll_hint",
            "reqd_work_group_size",
            "vec_type_hint",
            "vector_size",
            "work_group_size_hint");

    /** Not the parts of an instruction such as add.u32. */
    private static final Pattern QUOTED_WORD = Pattern.compile("(?<![\\w.\\\\])[A-Za-z_]\\w*+(?!\\.)");

    private final List<Uses> files;
    private final List<Name> names;
    private final Map<String, Name> lexicon;
    private final List<Macro> macros = new ArrayList<>();
    private final Expansions expansions;
    private final Includes includes;
    private final List<Collection<SourceFile>> programs;

    Rules(List<Uses> files, Map<String, Name> lexicon) {
        this.files = files;
        this.lexicon = lexicon;
        names = List.copyOf(lexicon.values());
        for (int number = 0; number < names.size(); number++) {
            names.get(number).number = number;
        }
        for (Uses uses : files) {
            macros.addAll(uses.file.macros.values());
        }
        expansions = new Expansions(files);
        List<SourceFile> sources = files.stream().map(uses -> uses.file).toList();
        includes = new Includes(sources, expansions);
        programs = includes.programs(sources);
    }

    void apply(boolean library) {
        keepWhatTheHostMaySet();
        boolean hostFormsNames = Pastes.keep(macros, expansions, names);
        keepQuoted();
        keepDirectiveWords();
        keepComponents();
        keepKernels();
        keepWhatAnOptionMayName(hostFormsNames);
        if (library) {
            keepInterface();
        }
        keepAroundUnseenFiles();
        names.stream().filter(name -> name.role != Role.PLAIN).forEach(name -> name.keep(Stay.BUILT_IN));
        expansions.leadingTo(named("__LINE__")).forEach(name -> name.tellsLine = true);
    }

    List<String> missingIncludes() {
        return files.stream()
                .flatMap(uses -> includes.missingIn(uses.file).stream())
                .toList();
    }

    private List<Name> named(String... words) {
        List<Name> found = new ArrayList<>();
        for (String word : words) {
            if (lexicon.containsKey(word)) {
                found.add(lexicon.get(word));
            }
        }
        return found;
    }

    private void forEachReached(List<Range> texts, Consumer<Name> visitor) {
        expansions.of(texts).forEach(value -> Expansions.forEachName(value.text(), visitor));
    }

    private void keepWhatTheHostMaySet() {
        for (Uses uses : files) {
            uses.file.tests.forEach(test -> Expansions.forEachName(test, name -> name.keep(Stay.TESTED)));
        }
        for (Name name : names) {
            // A variable cannot be called, so something else of that name is.
            boolean isSupplied = !name.declared || (name.called && !name.function && !name.isMacro());
            if (isSupplied && name.referenced && name.role == Role.PLAIN) {
                name.keep(Stay.UNDEFINED);
            }
        }
        new Supplies(files, includes).keepUnsupplied(programs);
        files.forEach(uses -> uses.usedEarly.forEach(name -> name.keep(Stay.UNDEFINED)));
    }

    private void keepQuoted() {
        for (Macro macro : macros) {
            SourceFile file = macro.body().file();
            for (int token = macro.body().from(); token < macro.body().to(); token++) {
                if (file.tokens.code(token) == '#' && file.isParameter(token + 1)) {
                    Expansions.freeze(expansions.ofOperand(macro, token + 1), Stay.QUOTED);
                }
            }
        }
        Set<Name> telling = expansions.leadingTo(named("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"));
        for (Uses uses : telling.isEmpty() ? List.<Uses>of() : files) {
            for (Declarations.Function function : uses.declarations.functions) {
                Expansions.forEachName(function.body(), name -> {
                    if (telling.contains(name)) {
                        forEachReached(List.of(Range.of(uses.file, function.name())), own -> own.keep(Stay.QUOTED));
                    }
                });
            }
        }
    }

    private void keepDirectiveWords() {
        List<Range> words = new ArrayList<>();
        List<Range> counts = new ArrayList<>();
        List<Range> strings = new ArrayList<>();
        for (Uses uses : files) {
            SourceFile file = uses.file;
            words.addAll(file.includes);
            for (Range pragma : file.pragmas) {
                boolean unrolls = file.tokens.isWord(pragma.from(), "unroll");
                words.add(unrolls ? Range.of(file, pragma.from()) : pragma);
                (unrolls ? counts : strings).add(pragma);
            }
            for (int keyword : uses.keywords) {
                int open = file.next(keyword);
                while (file.role(keyword) == Role.ASM && file.tokens.isWord(open) && file.role(open) != Role.ASM) {
                    open = file.next(open);
                }
                if (file.isGroup(open) && (file.role(keyword) == Role.ASM || file.role(keyword) == Role.ATTRIBUTE)) {
                    strings.add(file.inside(open));
                    if (file.role(keyword) == Role.ATTRIBUTE
                            && !file.tokens.text(keyword).endsWith("kernel_exec")) {
                        addAttributeWords(file, file.isGroup(open + 1) ? open + 1 : open, words);
                    }
                }
            }
        }
        Expansions.freeze(expansions.of(words), Stay.DIRECTIVE);
        expansions.of(counts).forEach(value -> value.text().mark(Tokens.VERBATIM));
        expansions.of(strings).forEach(value -> keepWordsInStrings(value.text()));
    }

    private static void addAttributeWords(SourceFile file, int open, List<Range> words) {
        for (Range item : file.items(open)) {
            boolean isKnown =
                    TAKE_EXPRESSIONS.contains(file.tokens.text(item.from()).replace("__", ""));
            words.add(isKnown ? Range.of(file, item.from()) : item);
        }
    }

    private void keepWordsInStrings(Range text) {
        Tokens tokens = text.file().tokens;
        for (int token = text.from(); token < text.to(); token++) {
            // A string before a parenthesis is a constraint of asm.
            if (tokens.code(token) == Tokens.QUOTED && tokens.code(token + 1) != '(') {
                String[] words = QUOTED_WORD
                        .matcher(tokens.text(token))
                        .results()
                        .map(MatchResult::group)
                        .toArray(String[]::new);
                for (Name name : named(words)) {
                    name.keep(Stay.DIRECTIVE);
                    expansions
                            .of(name.macros.stream().map(Macro::body).toList())
                            .forEach(value -> value.text().mark(Tokens.VERBATIM));
                }
            }
        }
    }

    /** A variable x is renamed and v.x is not. That is safe only while no x elsewhere can end up as a member. */
    private void keepComponents() {
        List<Range> members = new ArrayList<>();
        List<Range> unknownCalls = new ArrayList<>();
        for (Uses uses : files) {
            SourceFile file = uses.file;
            for (int token : uses.selectors) {
                // After a dot at the end of a macro or before a directive, anything may follow.
                int end = file.tokens.isWord(token) ? file.afterCall(token) : file.tokens.count;
                members.add(new Range(file, token, Math.min(end, file.tokens.count)));
                if (end >= file.tokens.count) {
                    break;
                }
            }
            for (int token : uses.keywords) {
                int open = token + 1;
                while (file.role(token) == Role.TAG && file.tokens.isWord(open) && file.role(open) != Role.TAG) {
                    open = file.afterCall(open);
                }
                if (file.role(token) == Role.TAG && file.tokens.code(open) == '{') {
                    members.add(file.inside(open));
                }
            }
            for (int token : uses.calls) {
                Name callee = file.tokens.name(token);
                if (file.isName(token) && (callee.isOpen() || callee.role != Role.PLAIN)) {
                    unknownCalls.add(file.inside(file.next(token)));
                }
            }
        }
        forEachReached(members, Rules::keepIfComponent);
        for (Value argument : expansions.of(unknownCalls)) {
            Expansions.forEachName(argument.text(), Rules::keepIfComponent);
            // The host's macro may paste a suffix to a number.
            freezeNumbers(argument.text());
        }
        names.stream().filter(Name::isMacro).forEach(Rules::keepIfComponent);
    }

    private static void keepIfComponent(Name name) {
        if (name.isComponent) {
            name.keep(Stay.COMPONENT);
        }
    }

    private static void freezeNumbers(Range text) {
        for (int token = text.from(); token < text.to(); token++) {
            if (text.file().tokens.code(token) == Tokens.NUMBER) {
                text.file().tokens.mark(token, Tokens.VERBATIM);
            }
        }
    }

    private void keepKernels() {
        forEachReached(Kernels.in(files, names, macros), name -> {
            name.kernel |= name.role == Role.PLAIN && !name.isMacro();
            name.keep(Stay.KERNEL);
        });
    }

    /** With {@code -D OP=ADD} the host picks among the program's own names. These are the ones that are on offer. */
    private void keepWhatAnOptionMayName(boolean hostFormsNames) {
        for (Macro macro : macros) {
            if (macro.name().isOpen() && macro.body().to() == macro.body().from() + 1) {
                Expansions.forEachName(macro.body(), name -> name.keep(Stay.OFFERED));
            }
        }
        boolean callsOpenName = hostFormsNames;
        boolean usesOpenName = false;
        for (Uses uses : files) {
            for (int token : uses.comparisons) {
                offer(uses.file.tokens.name(token - 1), uses.file.tokens.name(token + 1));
                offer(uses.file.tokens.name(token + 1), uses.file.tokens.name(token - 1));
            }
        }
        for (Name name : names) {
            usesOpenName |= name.isOpen() && name.evaluated;
            callsOpenName |= name.isOpen() && name.called;
        }
        for (Uses uses : usesOpenName ? files : List.<Uses>of()) {
            for (Declared declared : uses.declarations.declared) {
                Name name = uses.file.tokens.name(declared.token());
                if (declared.scope() == Scope.FILE
                        && !name.referenced
                        && (callsOpenName || !name.function)
                        && !Outline.GUARD.matcher(name.text).matches()) {
                    name.keep(Stay.OFFERED);
                }
            }
        }
    }

    private static void offer(Name chosen, Name choice) {
        if (chosen.isOpen() && (choice.isMacro() || choice.text.chars().noneMatch(Character::isLowerCase))) {
            choice.keep(Stay.OFFERED);
        }
    }

    private void keepInterface() {
        for (Uses uses : files) {
            for (Declared declared : uses.declarations.declared) {
                boolean isLocal = declared.scope() == Scope.BLOCK || declared.scope() == Scope.PARAMETERS;
                if (!isLocal && (uses.declarations.isHeader || !declared.isStatic())) {
                    uses.file.tokens.name(declared.token()).keep(Stay.LIBRARY);
                }
            }
        }
    }

    private void keepAroundUnseenFiles() {
        for (Collection<SourceFile> program : programs) {
            if (program.stream().anyMatch(file -> !includes.missingIn(file).isEmpty())) {
                for (SourceFile file : program) {
                    Range all = new Range(file, 0, file.tokens.count);
                    Expansions.freeze(List.of(new Value(all, false, true)), Stay.UNSEEN);
                }
            }
        }
    }
}
