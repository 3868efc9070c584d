package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Linkage;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function while the passes work on it. Instructions that a pass adds have no line. */
final class Body {
    private static final String PREFIX = "%kv";

    final PtxFunction function;
    final Random random;
    final Pool pool;
    /** Variables that a pass has added to the module for this function. */
    final List<Variable> moduleVariables = new ArrayList<>();

    /** Whether a trial has shown that ptxas works out none of its approximate instructions by itself. */
    boolean foldsNothing;

    /** Whether a trial has shown which products ptxas fuses, and only those stand without a rounding mode. */
    boolean isSpelledOut;

    private final List<Statement> declarations = new ArrayList<>();
    private final Map<String, String> types = new HashMap<>();
    private final Set<String> inner = new HashSet<>();
    private final Set<Integer> transformed = new HashSet<>();
    private final UsedMembers used;
    private final String prefix;
    private List<Statement> statements = new ArrayList<>();
    private List<Statement> emitted = new ArrayList<>();
    private List<Statement> prologue = List.of();
    private Pool.@Nullable Key key;
    private int names;

    Body(PtxFunction function, Random random, Pool pool) {
        this.function = function;
        this.random = random;
        this.pool = pool;
        Statement.Block code = Objects.requireNonNull(function.body());
        used = new UsedMembers(code);
        for (Statement statement : code.statements()) {
            if (statement instanceof Variable variable) {
                declarations.add(variable);
                used.namesOf(variable).forEach(name -> types.put(name, isScalar(variable) ? variable.type() : ""));
            } else {
                statements.add(statement);
                noteInner(statement);
            }
        }
        function.signature().parameters().forEach(this::noteInner);
        function.signature().results().forEach(this::noteInner);
        String free = PREFIX;
        while (isTaken(free)) {
            free += "x";
        }
        prefix = free;
    }

    private boolean isTaken(String start) {
        return Stream.concat(types.keySet().stream(), inner.stream()).anyMatch(name -> name.startsWith(start));
    }

    private static boolean isScalar(Variable variable) {
        return variable.space() == Space.REG
                && variable.lanes() == 1
                && variable.dimensions().isEmpty();
    }

    private void noteInner(Statement statement) {
        if (statement instanceof Variable variable) {
            used.namesOf(variable).forEach(inner::add);
        } else if (statement instanceof Statement.Block block) {
            block.statements().forEach(this::noteInner);
        }
    }

    List<Statement> statements() {
        return statements;
    }

    List<Instruction> instructions() {
        return statements.stream().flatMap(Effects::instructions).toList();
    }

    boolean declares(String name) {
        return types.containsKey(name) || inner.contains(name);
    }

    /** The type of a plain register that means the same throughout the function; empty for any other name. */
    String typeOf(String name) {
        String type = inner.contains(name) ? "" : types.getOrDefault(name, "");
        return type.equals("pred") || bitsOf(type) >= Short.SIZE ? type : "";
    }

    /** 0 for what is not a scalar type. */
    static int bitsOf(String type) {
        return switch (type) {
            case "b8", "u8", "s8" -> 8;
            case "b16", "u16", "s16" -> 16;
            case "b32", "u32", "s32", "f32" -> 32;
            case "b64", "u64", "s64", "f64" -> 64;
            default -> 0;
        };
    }

    static String typeOf(Instruction instruction) {
        return instruction.modifiers().isEmpty() ? "" : instruction.modifiers().getLast();
    }

    String register(String type) {
        String name = prefix + names++;
        declarations.add(variable(Space.REG, 0, type, name, List.of(), null));
        types.put(name, type);
        return name;
    }

    String localArray(long bytes) {
        String name = label();
        declarations.add(variable(Space.LOCAL, Long.BYTES, "b8", name, List.of(bytes), null));
        types.put(name, "");
        return name;
    }

    static Variable variable(
            Space space, int align, String type, String name, List<Long> size, @Nullable Initialiser value) {
        return new Variable(
                Linkage.INTERNAL, space, List.of(), align, 1, type, List.of(), name, Variable.SINGLE, size, value, 0);
    }

    static Variable array(Space space, int align, String name, int[] words) {
        Initialiser values = elements(Arrays.stream(words).mapToObj(Integer::toUnsignedLong));
        return variable(space, align, "b32", name, List.of((long) words.length), values);
    }

    static Initialiser elements(Stream<Long> values) {
        return new Initialiser.Elements(values.<Initialiser>map(value -> new Initialiser.Value(operand(value)))
                .toList());
    }

    String label() {
        return "$" + prefix.substring(1) + names++;
    }

    /** A string is a name, an int is 32 bits without a sign. */
    static Operand operand(Object value) {
        return switch (value) {
            case String name -> new Operand.Name(name);
            case Integer number -> new Operand.Int(Integer.toUnsignedLong(number), false);
            case Long number -> new Operand.Int(number, number < 0);
            default -> (Operand) value;
        };
    }

    void emit(Statement statement) {
        emitted.add(statement);
    }

    void emit(String operation, Object... operands) {
        emitIf(null, operation, operands);
    }

    void emitIf(Instruction.@Nullable Guard guard, String operation, Object... operands) {
        emit(instruction(guard, operation, operands));
    }

    static Instruction instruction(Instruction.@Nullable Guard guard, String operation, Object... operands) {
        List<String> words = List.of(operation.split("\\.", -1));
        return new Instruction(
                guard,
                words.getFirst(),
                words.subList(1, words.size()),
                Arrays.stream(operands).map(Body::operand).toList(),
                0);
    }

    /** Emits an instruction whose result goes to a new register of {@code type}. */
    String compute(String type, String operation, Object... sources) {
        String result = register(type);
        emit(operation, Stream.concat(Stream.of(result), Arrays.stream(sources)).toArray());
        return result;
    }

    String word(String operation, Object... sources) {
        return compute("b32", operation, sources);
    }

    /** A register that holds {@code value}, which does not stand in the code. */
    String hide(int value) {
        if (key == null) {
            List<Statement> before = take();
            key = pool.key(this);
            prologue = take();
            emitted = before;
        }
        Pool.Key own = key;
        // The same value is always spelled alike, so that ptxas keeps one copy of it.
        return Integer.bitCount(value * own.value()) % 2 == 0
                ? word("xor.b32", own.register(), value ^ own.value())
                : word("add.u32", own.register(), value - own.value());
    }

    /** What is hidden from now on uses a new key, so that it does not depend on the code so far. */
    void changeKey() {
        key = null;
    }

    void place(String label) {
        emit(new Statement.Label(label, 0));
    }

    /** Hands over what was emitted since the last time. */
    List<Statement> take() {
        List<Statement> taken = emitted;
        emitted = new ArrayList<>();
        return taken;
    }

    /** What was emitted becomes the function. */
    void commit() {
        statements = Stream.concat(prologue.stream(), take().stream()).toList();
        prologue = List.of();
    }

    /** Puts what {@code rewrite} emits in the place of each instruction, at any depth. */
    void rewrite(Consumer<Instruction> rewrite) {
        statements.forEach(statement -> rewrite(statement, rewrite));
        commit();
    }

    void rewrite(Statement statement, Consumer<Instruction> rewrite) {
        switch (statement) {
            case Instruction instruction -> rewrite.accept(instruction);
            case Statement.Block block -> {
                List<Statement> outer = take();
                block.statements().forEach(nested -> rewrite(nested, rewrite));
                outer.add(new Statement.Block(emitted, block.line()));
                emitted = outer;
            }
            default -> emit(statement);
        }
    }

    void noteTransformed(Statement statement) {
        Effects.instructions(statement).filter(own -> own.line() > 0).forEach(own -> transformed.add(own.line()));
    }

    double shareTransformed() {
        long lines = Effects.instructions(Objects.requireNonNull(function.body()))
                .map(Instruction::line)
                .distinct()
                .count();
        return transformed.size() / (double) Math.max(1, lines);
    }

    PtxFunction finish() {
        return function.withBody(new Statement.Block(
                Stream.concat(declarations.stream(), statements.stream()).toList(), 0));
    }
}
