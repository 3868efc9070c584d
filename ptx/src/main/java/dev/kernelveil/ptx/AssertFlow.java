package dev.kernelveil.ptx;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the variables whose address goes only into the file or function argument of {@code __assertfail}. It follows
 * copies regardless of their order, and counts every other use as an escape, so it errs only towards "no".
 */
final class AssertFlow {
    private static final String ASSERT = "__assertfail";
    private static final Set<Integer> PLACE_ARGUMENTS = Set.of(1, 3);

    /** A variable, register or parameter that may hold an address. */
    private static final class Holder {
        final List<Holder> sources = new ArrayList<>();
        boolean placed;
        boolean escaped;
    }

    private final Lexer lexer;
    private final Map<String, Holder> candidates = new HashMap<>();
    private final NameTable<Holder> candidatesByBytes = new NameTable<>();
    private final Map<String, Outline.Definition> definitions = new HashMap<>();
    private final Map<String, List<Holder>> parameters = new HashMap<>();
    private final Deque<Outline.Definition> pending = new ArrayDeque<>();
    private final Deque<Map<String, Holder>> scopes = new ArrayDeque<>();
    private final Holder place = new Holder();
    private final Holder escape = new Holder();
    private final byte[] text;
    private final Outline outline;

    private AssertFlow(byte[] text, Outline outline) {
        this.outline = outline;
        this.text = text;
        lexer = new Lexer(text);
    }

    static Set<String> onlyAssertPlaces(byte[] text, Outline outline, Set<String> variables) {
        PtxSymbol declared = outline.symbols.get(ASSERT);
        if (declared == null || declared.defined() || variables.isEmpty()) {
            return Set.of();
        }
        return new AssertFlow(text, outline).solve(variables);
    }

    private Set<String> solve(Set<String> variables) {
        for (Outline.Initialised array : outline.initialised) {
            // Another module could use a variable that it can see.
            String name = array.variable().name();
            if (variables.contains(name) && array.variable().linkage() == Linkage.INTERNAL) {
                Holder holder = new Holder();
                candidates.put(name, holder);
                candidatesByBytes.put(name, holder);
            }
        }
        outline.initialised.forEach(array -> escapes(array.initialiser()));
        outline.otherData.forEach(this::escapes);
        for (Outline.Definition definition : outline.definitions) {
            if (definitions.put(definition.header().name(), definition) != null) {
                return Set.of();
            }
            lexer.reset(definition.span().first());
            if (nextCandidate(definition.span()) != null) {
                parametersOf(definition);
            }
        }
        while (!pending.isEmpty()) {
            function(pending.pop());
        }
        spreadBack(place, holder -> holder.placed, holder -> holder.placed = true);
        spreadBack(escape, holder -> holder.escaped, holder -> holder.escaped = true);
        Set<String> names = new HashSet<>();
        candidates.forEach((name, holder) -> {
            if (holder.placed && !holder.escaped) {
                names.add(name);
            }
        });
        return names;
    }

    private @Nullable Holder nextCandidate(Outline.Span span) {
        Holder found = null;
        for (; found == null && lexer.start() < span.end(); lexer.advance()) {
            found = lexer.kind() == Lexer.NAME ? candidatesByBytes.get(text, lexer.start(), lexer.end()) : null;
        }
        return found;
    }

    /** Also queues the function to be read, the first time. */
    private List<Holder> parametersOf(Outline.Definition definition) {
        return parameters.computeIfAbsent(definition.header().name(), _ -> {
            pending.add(definition);
            return definition.header().signature().parameters().stream()
                    .map(_ -> new Holder())
                    .toList();
        });
    }

    private void function(Outline.Definition definition) {
        lexer.reset(definition.span().first());
        PtxFunction function = new Parser(lexer).function();
        Map<String, Holder> scope = new HashMap<>();
        List<Holder> holders = parametersOf(definition);
        for (int i = 0; i < holders.size(); i++) {
            scope.put(function.signature().parameters().get(i).name(), holders.get(i));
        }
        function.signature().results().forEach(result -> scope.put(result.name(), escape));
        scopes.push(scope);
        if (function.body() != null) {
            block(function.body());
        }
        scopes.pop();
    }

    private void block(Statement.Block block) {
        scopes.push(new HashMap<>());
        for (Statement statement : block.statements()) {
            switch (statement) {
                case Instruction instruction -> instruction(instruction);
                case Statement.Block inner -> block(inner);
                case Variable variable -> declare(variable);
                case Directive directive -> directive.tokens().forEach(this::escapes);
                default -> {}
            }
        }
        scopes.pop();
    }

    private void declare(Variable variable) {
        if (variable.initialiser() != null) {
            escapes(variable.initialiser());
        }
        if (!variable.numbered()) {
            scopes.getFirst().put(variable.name(), new Holder());
        }
    }

    private void instruction(Instruction instruction) {
        List<Operand> operands = instruction.operands();
        String to = operands.size() == 2 ? copied(instruction, operands.getFirst(), "st") : null;
        String from = operands.size() == 2 ? copied(instruction, operands.getLast(), "ld") : null;
        if (instruction.opcode().equals("call")) {
            call(operands);
        } else if (to != null && from != null) {
            holder(to).sources.add(holder(from));
        } else {
            operands.forEach(this::escapes);
        }
    }

    /** The name that one side of a plain copy stands for. That side is in memory if the opcode is {@code access}. */
    private static @Nullable String copied(Instruction instruction, Operand side, String access) {
        String opcode = instruction.opcode();
        boolean parameter = (opcode.equals("ld") || opcode.equals("st"))
                && instruction.modifiers().stream().anyMatch(modifier -> modifier.startsWith("param"));
        if (parameter && opcode.equals(access)) {
            return side instanceof Operand.Address address && address.offset() == 0 ? address.base() : null;
        }
        boolean copy = parameter || opcode.equals("mov") || opcode.equals("cvta");
        return copy && side instanceof Operand.Name name ? name.name() : null;
    }

    private void call(List<Operand> operands) {
        String callee = null;
        for (Operand operand : operands) {
            if (callee != null && operand instanceof Operand.Group(List<Operand> arguments)) {
                for (int i = 0; i < arguments.size(); i++) {
                    Holder receiver = receiver(callee, i);
                    arguments.get(i).forEachName(name -> receiver.sources.add(holder(name)));
                }
            } else {
                escapes(operand);
                if (callee == null && operand instanceof Operand.Name(String name)) {
                    callee = name;
                }
            }
        }
    }

    /** With -G, nvcc reaches __assertfail through small functions of the same module. */
    private Holder receiver(String callee, int argument) {
        if (callee.equals(ASSERT)) {
            return PLACE_ARGUMENTS.contains(argument) ? place : escape;
        }
        Outline.Definition definition = definitions.get(callee);
        if (definition == null || definition.header().linkage() == Linkage.WEAK || !forwards(definition)) {
            return escape;
        }
        List<Holder> holders = parametersOf(definition);
        return argument < holders.size() ? holders.get(argument) : escape;
    }

    /** Following every call would parse most of the module for nothing. */
    private static boolean forwards(Outline.Definition definition) {
        return definition.header().name().contains("assert");
    }

    private void escapes(Outline.Span span) {
        lexer.reset(span.first());
        for (Holder holder = nextCandidate(span); holder != null; holder = nextCandidate(span)) {
            escape.sources.add(holder);
        }
    }

    private void escapes(Initialiser initialiser) {
        switch (initialiser) {
            case Initialiser.Value value -> escapes(value.value());
            case Initialiser.Setting setting -> escapes(setting.value());
            case Initialiser.Elements list -> list.elements().forEach(this::escapes);
        }
    }

    private void escapes(Operand operand) {
        operand.forEachName(this::escapes);
    }

    private void escapes(String name) {
        escape.sources.add(holder(name));
    }

    /** Members of numbered sets share one holder a spelling and function, which can only add flows. */
    private Holder holder(String name) {
        for (Map<String, Holder> scope : scopes) {
            Holder holder = scope.get(name);
            if (holder != null) {
                return holder;
            }
        }
        // Any function can read a module-level register.
        Holder holder = outline.fixedNames.containsKey(name) ? escape : candidates.get(name);
        if (holder == null) {
            holder = new Holder();
        }
        scopes.getLast().put(name, holder);
        return holder;
    }

    private static void spreadBack(Holder sink, Predicate<Holder> marked, Consumer<Holder> mark) {
        for (List<Holder> frontier = new ArrayList<>(sink.sources); !frontier.isEmpty(); ) {
            Holder holder = frontier.removeLast();
            if (!marked.test(holder)) {
                mark.accept(holder);
                holder.sources.forEach(frontier::add);
            }
        }
    }
}
