package dev.kernelveil.launch.decode;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.plus;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.isa.Instructions;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.Signature;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one kernel or function. A function's frame in local memory begins with its results and parameters, where its
 * caller puts and finds them.
 */
final class RoutineBuilder {
    static final int FRAME_ALIGNMENT = 64;
    private static final int MOST_FRAME_BYTES = 512 << 10;

    final Linker linker;
    final PtxFunction function;

    private final int index;
    private final List<Expr.Register> registers = new ArrayList<>();
    private final List<Routine.Name> names = new ArrayList<>();
    private final Map<String, Integer> labels = new HashMap<>();

    private final Map<String, Integer> mentions = new HashMap<>();
    private final Packing frame = new Packing();
    private final Step.Label end = new Step.Label();
    final Expr.Register carry = register(Type.U32);
    /** Where the frame of a function that this one calls begins. */
    final Expr.Register stackTop = register(Type.U32);

    private Scope scope = new Scope(null);
    private boolean readsActiveLanes;
    private int line;
    private @Nullable Instruction beginning;

    RoutineBuilder(Linker linker, PtxFunction function, int index) {
        this.linker = linker;
        this.function = function;
        this.index = index;
        line = function.line();
    }

    Routine build() {
        int first = linker.steps.size();
        Statement.Block body = Objects.requireNonNull(function.body());
        survey(body);
        emit(new Step.Assign(stackTop, plus(frameStart(), new Expr.Late(this::frameBytes))));
        Map<Expr.Register, Location> results = new LinkedHashMap<>();
        BadInputException.naming("line " + line, () -> bindSignature(results));
        decode(body);
        bind(end);
        results.forEach(
                (register, location) -> emit(location.store(0, register.type().bytes(), register)));
        emit(function.kernel() ? Step.Control.EXIT : Step.Control.RETURN);
        if (frame.size() > MOST_FRAME_BYTES) {
            throw new BadInputException(
                    "line " + function.line() + ": " + function.name() + " needs more local memory than a GPU has");
        }
        return new Routine(function.name(), first, linker.steps.size(), registers, names, labels);
    }

    private void survey(Statement.Block block) {
        for (Statement statement : block.statements()) {
            if (statement instanceof Statement.Block inner) {
                survey(inner);
            } else if (statement instanceof Instruction instruction) {
                readsActiveLanes |= instruction.opcode().equals("activemask");
                for (Operand operand : instruction.operands()) {
                    operand.forEachName(name -> mentions.merge(name, 1, Integer::sum));
                }
            }
        }
    }

    private Map<Expr.Register, Location> bindSignature(Map<Expr.Register, Location> results) {
        Signature signature = function.signature();
        if (function.kernel()) {
            Packing parameters = new Packing();
            for (Variable parameter : signature.parameters()) {
                scope.bind(
                        parameter.name(),
                        storage(
                                parameter.name(),
                                Place.at(Space.PARAM, parameters.add(parameter), Packing.sizeOf(parameter))));
            }
            return results;
        }
        emit(new Step.Effect(call(Block.class, "reserveStack", Expr.Context.BLOCK, Expr.Context.THREAD, stackTop)));
        for (Variable formal : formals(signature)) {
            Place place = Place.at(Space.LOCAL, frame.add(formal), Packing.sizeOf(formal));
            if (formal.space() != Space.REG) {
                scope.bind(formal.name(), storage(formal.name(), place));
                continue;
            }
            Scope.Registers binding = registersFor(formal.name(), formal);
            Expr.Register register = binding.lanes().getFirst();
            if (binding.lanes().size() > 1 || register.type() == Type.PRED) {
                throw new BadInputException("a ." + formal.type() + " register as a parameter is not supported");
            }
            scope.bind(formal.name(), binding);
            if (signature.results().contains(formal)) {
                results.put(register, locationOf(place, 0));
            } else {
                assign(register, locationOf(place, 0).load(0, register.type().bytes()));
            }
        }
        return results;
    }

    static List<Variable> formals(Signature signature) {
        List<Variable> all = new ArrayList<>(signature.results());
        all.addAll(signature.parameters());
        return all;
    }

    private void decode(Statement.Block block) {
        scope = new Scope(scope);
        long frameTop = frame.top();
        for (Statement statement : block.statements()) {
            switch (statement) {
                case Statement.Label label -> scope.bind(label.name(), new Scope.Target(new Step.Label()));
                case Statement.Targets targets -> scope.bind(targets.name(), new Scope.Table(targets));
                case Statement.CallPrototype prototype -> scope.bind(prototype.name(), new Scope.Table(prototype));
                default -> {}
            }
        }
        for (Statement statement : block.statements()) {
            line = statement.line();
            if (statement instanceof Statement.Block inner) {
                decode(inner);
                continue;
            }
            try {
                switch (statement) {
                    case Instruction instruction -> decode(instruction);
                    case Variable variable -> declare(variable);
                    case Statement.Label label -> {
                        bind(labelOf(label.name()));
                        labels.putIfAbsent(label.name(), linker.steps.size());
                    }
                    default -> {}
                }
            } catch (BadInputException e) {
                throw String.valueOf(e.getMessage()).startsWith("line ") ? e : e.within("line " + line);
            }
        }
        frame.dropTo(frameTop);
        scope = Objects.requireNonNull(scope.outer);
    }

    private void declare(Variable variable) {
        if (variable.numbered()) {
            scope.bindNumbered(variable);
        } else {
            scope.bind(variable.name(), bindingFor(variable.name(), variable));
        }
    }

    private Scope.Binding bindingFor(String name, Variable variable) {
        return switch (variable.space()) {
            case REG -> registersFor(name, variable);
            case LOCAL, PARAM -> storage(name, Place.at(Space.LOCAL, frame.add(variable), Packing.sizeOf(variable)));
            default -> storage(name, linker.variables.declare(variable));
        };
    }

    private Scope.Storage storage(String name, Place place) {
        names.add(new Routine.Name(name, linker.steps.size(), List.of(), place));
        return new Scope.Storage(place);
    }

    private Scope.Registers registersFor(String name, Variable variable) {
        Type type = Type.named(variable.type());
        if (type == null || !variable.dimensions().isEmpty()) {
            throw new BadInputException("the register " + name + " has a type that is not supported");
        }
        List<Expr.Register> lanes = new ArrayList<>();
        for (int lane = 0; lane < (type == Type.B128 ? 2 : variable.lanes()); lane++) {
            lanes.add(register(type == Type.B128 ? Type.B64 : type));
        }
        names.add(new Routine.Name(name, linker.steps.size(), lanes, null));
        return new Scope.Registers(lanes);
    }

    private void decode(Instruction instruction) {
        beginning = instruction;
        Decoding decoding = new Decoding(this, instruction);
        // Lanes that leave a loop at different times meet again behind it only if they go round it together.
        if (readsActiveLanes
                && instruction.opcode().equals("bra")
                && decoding.label(0).step() >= 0) {
            emit(Step.Control.CONVERGE);
        }
        if (instruction.guard() instanceof Instruction.Guard(String predicate, boolean negated)) {
            Expr value = decoding.read(new Operand.Name(predicate), Type.PRED);
            if (instruction.opcode().equals("bra")) {
                decoding.has("uni");
                emit(new Step.Branch(negated ? not(value) : value, decoding.label(0)));
            } else {
                Step.Label after = new Step.Label();
                emit(new Step.Branch(negated ? value : not(value), after));
                Instructions.decode(decoding);
                bind(after);
            }
        } else {
            Instructions.decode(decoding);
        }
        decoding.requireAllUsed();
        if (beginning != null) {
            emit(Step.Effect.NONE);
        }
    }

    void emit(Step step) {
        // A debugger can hold a thread only before a step that the thread takes by itself.
        if (linker.observed && beginning != null && step instanceof Step.Stop) {
            emit(Step.Effect.NONE);
        }
        linker.steps.add(step);
        linker.sources.add(new Program.Source(index, line, beginning));
        beginning = null;
    }

    void assign(Expr.Register register, Expr value) {
        emit(new Step.Assign(register, Exprs.as(register.kind(), value)));
    }

    void bind(Step.Label label) {
        label.bind(linker.steps.size());
    }

    Step.Label end() {
        return end;
    }

    Expr.Register register(Type type) {
        registers.add(new Expr.Register(registers.size(), type));
        return registers.getLast();
    }

    boolean isMentionedOnce(String name) {
        return mentions.getOrDefault(name, 0) <= 1;
    }

    Scope.@Nullable Binding find(String name) {
        Scope.Binding binding = scope.find(name, this::bindingFor);
        Place place = binding == null ? linker.variables.placeOf(name) : null;
        return place != null ? new Scope.Storage(place) : binding;
    }

    Step.Label labelOf(String name) {
        if (find(name) instanceof Scope.Target(Step.Label label)) {
            return label;
        }
        throw new BadInputException(name + " is not a label");
    }

    int frameBytes() {
        return (int)
                (frame.size() == 0 && function.kernel()
                        ? 0
                        : Layout.alignUp(Math.max(1, frame.size()), FRAME_ALIGNMENT));
    }

    private Expr frameStart() {
        return function.kernel()
                ? integer(0)
                : Exprs.steady(call(Block.class, "frame", Expr.Context.BLOCK, Expr.Context.THREAD));
    }

    /** In the variable's own state space. */
    Expr addressOf(Place place) {
        return switch (place.space()) {
            case SHARED -> new Expr.Late(place.address());
            case LOCAL -> plus(frameStart(), place.address().getAsLong());
            default -> constant(LONG, place.address().getAsLong());
        };
    }

    Location locationOf(Place place, long offset) {
        return location(place.space(), addressOf(place), offset);
    }

    Location location(@Nullable Space space, Expr base, long offset) {
        return new Location(space, base, offset, linker.observed ? null : linker.memory.parameters());
    }
}
