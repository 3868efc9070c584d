package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.ptx.Directive;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a function into enciphered bytecode and an interpreter for it. Each shape of instruction that the function
 * uses gets one handler; the handlers' numbers, the order of their fields and the layout of the registers are random.
 * An instruction of the bytecode is the number of its handler and then a word for each field.
 */
final class InterpreterPass {
    /** Stands for a field in the shape of an instruction: {@code ?slot b32 0}, {@code ?value b32 1}. */
    private static final String FIELD = "?";

    private static final int SHIFT = 15;

    /** {@code order} gives the position of each field's word. */
    private record Handler(String label, List<Integer> order, Consumer<Handler> emitter) {}

    /** The last field of a jump is filled in from {@code target}, a place. */
    private record Operation(Handler handler, List<Integer> fields, int target) {}

    private final Body body;
    private final Flow flow;
    private final Map<Integer, Set<String>> live = new HashMap<>();
    private final Map<String, Integer> offsets = new HashMap<>();
    private final Map<Object, Handler> handlers = new LinkedHashMap<>();
    private final List<Operation> program = new ArrayList<>();
    private final int[] addressOf;
    private final int factor;
    private final int seed;
    private final int[] scales;
    private final String fetch;
    private final String counter;
    private final String cursor;
    private final String key;
    private final String file;
    private String load = "";
    private int size;

    private InterpreterPass(Body body) {
        this.body = body;
        flow = new Flow(body);
        addressOf = new int[flow.size() + 1];
        factor = body.random.nextInt() | 1;
        seed = body.random.nextInt();
        scales = body.random.ints(Byte.SIZE).map(scale -> scale | 1).toArray();
        fetch = body.label();
        counter = body.register("b32");
        cursor = body.register("b64");
        key = body.register("b32");
        file = body.register("b64");
    }

    static void apply(Body body) {
        if (!Flow.isMovable(body)) {
            throw new BadInputException(
                    Demangler.demangle(body.function.name())
                            + " cannot be interpreted, since it has a jump table, alloca or warpgroup instructions; give it another level");
        }
        Flow flow = new Flow(body);
        for (int place = 0; place < flow.size(); place++) {
            Statement statement = flow.statements.get(place);
            // A jump to the end would tie all the code in between to the stretch that it stands in.
            boolean leaves = body.function.kernel() && flow.isJump(place) && flow.onlyReturns(flow.target(place));
            if (statement instanceof Directive hint && hint.name().equals(".pragma")) {
                continue;
            }
            body.emit(
                    leaves
                            ? new Instruction(
                                    ((Instruction) statement).guard(), "ret", List.of(), List.of(), statement.line())
                            : statement);
        }
        if (flow.size() == 0
                || !(flow.statements.getLast() instanceof Instruction)
                || flow.fallsThrough(flow.size() - 1)) {
            body.emit("ret");
        }
        body.commit();
        new InterpreterPass(body).run();
    }

    private void run() {
        body.changeKey();
        int fileSize = layOutRegisters();
        BitSet stays = NativeStretches.of(flow);
        for (int place = 0; place < flow.size(); ) {
            addressOf[place] = size;
            int from = place;
            int to = stays.get(from) ? stays.nextClearBit(from) : from + 1;
            if (stays.get(from)) {
                add(from, List.of(), -1, handler -> emitStretch(handler, from, to));
            } else if (flow.statements.get(from) instanceof Instruction instruction) {
                translate(instruction, from);
            }
            place = to;
        }
        List<Handler> numbered = new ArrayList<>(handlers.values());
        Collections.shuffle(numbered, body.random);
        Space space = body.pool.reserve(size);
        String bytecode = "kv" + Long.toHexString(body.random.nextLong());
        body.moduleVariables.add(Body.array(space, bytecode, encipher(numbered)));
        load = space == Space.CONST ? "ld.const.b32" : "ld.global.b32";
        emitLoop(bytecode, fileSize, numbered);
        Collections.shuffle(numbered, body.random);
        for (Handler handler : numbered) {
            body.place(handler.label);
            handler.emitter.accept(handler);
        }
        body.commit();
    }

    private boolean isVirtual(String name) {
        return !body.typeOf(name).isEmpty();
    }

    private int layOutRegisters() {
        Slots slots = new Slots(body);
        flow.forEachLive(this::isVirtual, (place, names) -> {
            live.put(place, Set.copyOf(names));
            names.forEach(name -> slots.need(name, place));
            flow.effects.get(place).written().stream().filter(this::isVirtual).forEach(name -> slots.need(name, place));
        });
        Map<String, String> assigned = slots.assign();
        List<String> order = new ArrayList<>(new TreeSet<>(assigned.values()));
        Collections.shuffle(order, body.random);
        order.sort(Comparator.comparing(slot -> !slot.startsWith("b64")));
        Map<String, Integer> starts = new HashMap<>();
        int end = 0;
        for (String slot : order) {
            starts.put(slot, end);
            end += slot.startsWith("b64") ? Long.BYTES : Integer.BYTES;
        }
        assigned.forEach((name, slot) -> offsets.put(name, Objects.requireNonNull(starts.get(slot))));
        return Math.max(end, Long.BYTES);
    }

    private int offsetOf(String register) {
        return Objects.requireNonNull(offsets.get(register));
    }

    private void add(Object shape, List<Integer> fields, int target, Consumer<Handler> emitter) {
        Handler handler = handlers.computeIfAbsent(shape, _ -> {
            List<Integer> order = new ArrayList<>(
                    IntStream.rangeClosed(1, fields.size()).boxed().toList());
            Collections.shuffle(order, body.random);
            return new Handler(body.label(), order, emitter);
        });
        program.add(new Operation(handler, fields, target));
        size += Integer.BYTES * (1 + fields.size());
    }

    private void translate(Instruction instruction, int place) {
        List<Integer> fields = new ArrayList<>();
        Instruction.Guard guard = instruction.guard() == null
                ? null
                : new Instruction.Guard(
                        slotField(instruction.guard().predicate(), fields),
                        instruction.guard().negated());
        body.noteTransformed(instruction);
        if (flow.isJump(place)) {
            fields.add(0);
            add("bra " + guard, fields, flow.target(place), handler -> emitJump(handler, guard));
            return;
        }
        List<Operand> operands = new ArrayList<>();
        for (Operand operand : instruction.operands()) {
            String type = typeOfValue(instruction, operands.size());
            Optional<Long> bits = ConstantPass.bitsOf(operand, type)
                    .filter(value ->
                            Body.bitsOf(type) == Integer.SIZE || (!type.startsWith("f") && value == value.intValue()));
            if (bits.isPresent()) {
                fields.add(bits.get().intValue());
                operands.add(new Operand.Name(
                        FIELD + "value b" + Math.max(Short.SIZE, Body.bitsOf(type)) + " " + (fields.size() - 1)));
            } else {
                operands.add(shapeOf(operand, fields));
            }
        }
        Instruction shape = new Instruction(guard, instruction.opcode(), instruction.modifiers(), operands, 0);
        add(shape, fields, -1, handler -> emitInstruction(handler, shape));
    }

    /** The type of a literal that may move into the bytecode; empty where it has to stay in the handler. */
    private static String typeOfValue(Instruction instruction, int index) {
        if (index == 0
                || instruction.modifiers().contains("approx")
                || instruction.modifiers().contains("full")) {
            return "";
        }
        return switch (instruction.opcode()) {
            case "shl", "shr" -> index == 2 ? "u32" : Body.typeOf(instruction);
            case "shf" -> "b32";
            default -> ConstantPass.typeAt(instruction, index);
        };
    }

    private String slotField(String name, List<Integer> fields) {
        if (!isVirtual(name)) {
            return name;
        }
        fields.add(offsetOf(name));
        return FIELD + "slot " + Slots.kindOf(body, name) + " " + (fields.size() - 1);
    }

    private Operand shapeOf(Operand operand, List<Integer> fields) {
        if (operand instanceof Operand.Address(String base, long offset) && base != null && isVirtual(base)) {
            String slot = slotField(base, fields);
            if (offset == 0 || offset != (int) offset) {
                return new Operand.Address(slot, offset);
            }
            fields.add((int) offset);
            return new Operand.Address(slot.replace("slot", "offset"), 0);
        }
        return renamed(operand, name -> slotField(name, fields));
    }

    private static Operand renamed(Operand operand, UnaryOperator<String> rename) {
        UnaryOperator<List<Operand>> each =
                parts -> parts.stream().map(part -> renamed(part, rename)).toList();
        return switch (operand) {
            case Operand.Name(String name) -> new Operand.Name(rename.apply(name));
            case Operand.Address(String base, long offset)
            when base != null -> new Operand.Address(rename.apply(base), offset);
            case Operand.Vector(List<Operand> elements) -> new Operand.Vector(each.apply(elements));
            case Operand.Bracketed(List<Operand> parts) -> new Operand.Bracketed(each.apply(parts));
            case Operand.Group(List<Operand> members) -> new Operand.Group(each.apply(members));
            case Operand.Pair(Operand first, Operand second) ->
                new Operand.Pair(renamed(first, rename), renamed(second, rename));
            case Operand.Unary(String operator, Operand value) -> new Operand.Unary(operator, renamed(value, rename));
            case Operand.Binary(String operator, Operand left, Operand right) ->
                new Operand.Binary(operator, renamed(left, rename), renamed(right, rename));
            case Operand.Element(Operand array, Operand index) -> new Operand.Element(array, renamed(index, rename));
            case Operand.Selected(Operand whole, String selector) ->
                new Operand.Selected(renamed(whole, rename), selector);
            default -> operand;
        };
    }

    private int[] encipher(List<Handler> numbered) {
        int[] words = new int[size / Integer.BYTES];
        int at = 0;
        for (Operation operation : program) {
            int mixed = at * Integer.BYTES * factor + seed;
            int mask = mixed ^ (mixed >>> SHIFT);
            words[at] = numbered.indexOf(operation.handler) - mask * scaleAt(0);
            for (int i = 0; i < operation.fields.size(); i++) {
                boolean isTarget = operation.target >= 0 && i == operation.fields.size() - 1;
                int position = operation.handler.order.get(i);
                words[at + position] =
                        (isTarget ? addressOf[operation.target] : operation.fields.get(i)) - mask * scaleAt(position);
            }
            at += 1 + operation.fields.size();
        }
        return words;
    }

    private int scaleAt(int position) {
        return scales[position % scales.length];
    }

    private void emitLoop(String bytecode, int fileSize, List<Handler> numbered) {
        body.emit("mov.u64", file, body.localArray(fileSize));
        body.emit("mov.b32", counter, body.hide(0));
        String start = body.compute("b64", "mov.u64", bytecode);
        String hiddenSeed = body.hide(seed);
        body.place(fetch);
        body.emit("add.u64", cursor, start, body.compute("b64", "cvt.u64.u32", counter));
        String mixed = body.word("mad.lo.u32", counter, factor, hiddenSeed);
        body.emit("xor.b32", key, mixed, body.word("shr.u32", mixed, SHIFT));
        String number = wordAt(0);
        String targets = body.label();
        body.emit(new Statement.Targets(
                targets,
                Statement.Targets.Kind.BRANCH,
                numbered.stream().map(Handler::label).toList(),
                0));
        body.emit("brx.idx", number, targets);
    }

    private String wordAt(int position) {
        return body.word(
                "mad.lo.u32",
                key,
                scaleAt(position),
                body.word(load, new Operand.Address(cursor, (long) position * Integer.BYTES)));
    }

    private Operand slotAt(Handler handler, int field) {
        return new Operand.Address(
                body.compute(
                        "b64", "add.u64", file, body.compute("b64", "cvt.u64.u32", wordAt(handler.order.get(field)))),
                0);
    }

    private String read(String kind, Operand slot) {
        return kind.equals("pred")
                ? body.compute(kind, "setp.ne.u32", body.word("ld.local.b32", slot), 0)
                : body.compute(kind, "ld.local." + kind, slot);
    }

    private void write(Instruction.@Nullable Guard guard, String register, Operand slot) {
        String kind = Slots.kindOf(body, register);
        if (kind.equals("pred")) {
            body.emitIf(guard, "st.local.b32", slot, body.word("selp.b32", 1, 0, register));
        } else {
            body.emitIf(guard, "st.local." + kind, slot, register);
        }
    }

    private String valueAt(Handler handler, int field, String kind) {
        String word = wordAt(handler.order.get(field));
        return kind.equals("b32") ? word : body.compute(kind, "cvt.s" + Body.bitsOf(kind) + ".s32", word);
    }

    /** Emits what fetches a source, and returns the register that then holds it. */
    private String source(Handler handler, String name) {
        if (!name.startsWith(FIELD)) {
            return name;
        }
        String[] words = name.substring(FIELD.length()).split(" ", -1);
        String kind = words[1];
        int field = Integer.parseInt(words[2]);
        return switch (words[0]) {
            case "value" -> valueAt(handler, field, kind);
            case "slot" -> read(kind, slotAt(handler, field));
            default ->
                body.compute(
                        kind,
                        "add.s" + Body.bitsOf(kind),
                        read(kind, slotAt(handler, field)),
                        valueAt(handler, field + 1, kind));
        };
    }

    private Instruction.@Nullable Guard guardOf(Handler handler, Instruction.@Nullable Guard shape) {
        return shape == null ? null : new Instruction.Guard(source(handler, shape.predicate()), shape.negated());
    }

    private void emitInstruction(Handler handler, Instruction shape) {
        Instruction.Guard guard = guardOf(handler, shape.guard());
        Map<String, Integer> results = new LinkedHashMap<>();
        List<Operand> operands = new ArrayList<>();
        for (Operand operand : shape.operands()) {
            boolean isResult = operands.isEmpty() && Effects.hasResult(shape);
            operands.add(renamed(operand, name -> {
                if (!isResult || !name.startsWith(FIELD)) {
                    return source(handler, name);
                }
                String[] words = name.split(" ", -1);
                String result = body.register(words[1]);
                results.put(result, Integer.valueOf(words[2]));
                return result;
            }));
        }
        body.emit(new Instruction(guard, shape.opcode(), shape.modifiers(), operands, 0));
        results.forEach((result, field) -> write(guard, result, slotAt(handler, field)));
        advance(handler);
        body.emit("bra", fetch);
    }

    private void advance(Handler handler) {
        body.emit("add.u32", counter, counter, Integer.BYTES * (1 + handler.order.size()));
    }

    private void emitJump(Handler handler, Instruction.@Nullable Guard shape) {
        Instruction.Guard guard = guardOf(handler, shape);
        String target = wordAt(handler.order.getLast());
        advance(handler);
        body.emitIf(guard, "mov.b32", counter, target);
        body.emit("bra", fetch);
    }

    private void emitStretch(Handler handler, int from, int to) {
        Set<String> read = new TreeSet<>();
        Set<String> written = new TreeSet<>();
        for (Effects effects : flow.effects.subList(from, to)) {
            read.addAll(effects.read());
            written.addAll(effects.written());
        }
        read.addAll(written);
        read.retainAll(live.getOrDefault(from, Set.of()));
        written.retainAll(live.getOrDefault(to, Set.of()));
        for (String name : read) {
            String kind = Slots.kindOf(body, name);
            body.emit("mov." + kind, name, read(kind, new Operand.Address(file, offsetOf(name))));
        }
        flow.statements.subList(from, to).forEach(body::emit);
        written.forEach(name -> write(null, name, new Operand.Address(file, offsetOf(name))));
        advance(handler);
        body.emit("bra", fetch);
    }
}
