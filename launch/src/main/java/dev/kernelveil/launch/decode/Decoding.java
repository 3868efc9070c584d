package dev.kernelveil.launch.decode;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static java.lang.classfile.TypeKind.DOUBLE;
import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.ptx.ConstantExpression;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Space;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One instruction, as the code that gives it its meaning sees it. Asking for a modifier or an operand uses it up, and an
 * instruction with anything left over is refused: no modifier is ever passed over in silence.
 */
public final class Decoding {
    private static final Operand SINK = new Operand.Name("_");

    final RoutineBuilder routine;
    private final Instruction instruction;
    private final List<String> unused;
    private int usedOperands;

    Decoding(RoutineBuilder routine, Instruction instruction) {
        this.routine = routine;
        this.instruction = instruction;
        unused = new ArrayList<>(instruction.modifiers());
    }

    public String opcode() {
        return instruction.opcode();
    }

    public BadInputException unsupported() {
        List<String> words = new ArrayList<>(instruction.modifiers());
        words.addFirst(opcode());
        return new BadInputException(String.join(".", words) + " is not supported");
    }

    void requireAllUsed() {
        if (!unused.isEmpty()) {
            throw unsupported();
        }
        if (usedOperands != operandCount()) {
            throw new BadInputException(opcode() + " with " + operandCount() + " operands is not supported");
        }
    }

    public boolean has(String modifier) {
        return unused.remove(modifier);
    }

    /** The first of these that the instruction has, or "". */
    public String optional(String... modifiers) {
        for (String modifier : modifiers) {
            if (has(modifier)) {
                return modifier;
            }
        }
        return "";
    }

    public String required(String... modifiers) {
        String found = optional(modifiers);
        if (found.isEmpty()) {
            throw unsupported();
        }
        return found;
    }

    /** The constant whose name, in lower case, is a modifier. */
    public <E extends Enum<E>> @Nullable E optional(Class<E> choices) {
        for (E choice : choices.getEnumConstants()) {
            if (has(choice.name().toLowerCase(Locale.ROOT))) {
                return choice;
            }
        }
        return null;
    }

    public <E extends Enum<E>> E required(Class<E> choices) {
        E choice = optional(choices);
        if (choice == null) {
            throw unsupported();
        }
        return choice;
    }

    /** Uses up modifiers that change nothing here, such as cache hints. */
    public void ignore(Predicate<String> modifiers) {
        unused.removeIf(modifiers);
    }

    public boolean hasFloatType() {
        for (String modifier : unused) {
            Type type = Type.named(modifier);
            if (type != null && type.isFloat()) {
                return true;
            }
        }
        return false;
    }

    /** The next type among the modifiers, which must be one of those allowed. */
    public Type type(Set<Type> allowed) {
        for (String modifier : unused) {
            Type type = Type.named(modifier);
            if (type != null) {
                if (!allowed.contains(type)) {
                    break;
                }
                unused.remove(modifier);
                return type;
            }
        }
        throw unsupported();
    }

    public Type type(Type first, Type... others) {
        return type(EnumSet.of(first, others));
    }

    /** Null if the instruction names none. */
    public @Nullable Space space() {
        return switch (optional(
                "global",
                "shared",
                "shared::cta",
                "shared::cluster",
                "local",
                "const",
                "param",
                "param::entry",
                "param::func")) {
            case "" -> null;
            case "global" -> Space.GLOBAL;
            // Each block is a cluster of its own.
            case "shared", "shared::cta", "shared::cluster" -> Space.SHARED;
            case "local" -> Space.LOCAL;
            case "const" -> Space.CONST;
            default -> routine.function.kernel() ? Space.PARAM : Space.LOCAL;
        };
    }

    public int operandCount() {
        return instruction.operands().size();
    }

    public Operand operand(int index) {
        if (index >= operandCount()) {
            throw new BadInputException(opcode() + " needs more operands");
        }
        usedOperands = Math.max(usedOperands, index + 1);
        return instruction.operands().get(index);
    }

    public boolean isPredicate(int index) {
        return operand(index) instanceof Operand.Name(String name)
                && routine.find(name) instanceof Scope.Registers registers
                && registers.lanes().getFirst().type() == Type.PRED;
    }

    public Expr read(int index, Type type) {
        return read(operand(index), type);
    }

    /** The operand extended to 64 bits as its type says. */
    public Expr readWide(int index, Type type) {
        return Exprs.widen(type, read(index, type));
    }

    public Expr read(Operand operand, Type type) {
        return Exprs.narrow(
                type,
                switch (operand) {
                    case Operand.Name(String name) -> named(name, "");
                    case Operand.Selected(Operand.Name(String name), String selector) -> named(name, selector);
                    case Operand.Unary(String operator, Operand value)
                    when operator.equals("!") -> not(read(value, type));
                    case Operand.Binary(String operator, Operand.Name base, Operand.Int offset)
                    when operator.equals("+") -> plus(read(base, type), offset.value());
                    case Operand.Vector(List<Operand> parts)
                    when !parts.isEmpty() && type.bits() / parts.size() >= Byte.SIZE -> pack(parts, type);
                    default -> {
                        long bits = ConstantExpression.bits(operand, type.label(), (name, _) -> {
                            throw new BadInputException(name + " is not a constant");
                        });
                        yield constant(type.kind(), type == Type.PRED && bits != 0 ? 1 : bits);
                    }
                });
    }

    private Expr pack(List<Operand> parts, Type type) {
        Type part = partType(type, parts.size());
        Expr whole = constant(type.bitsKind(), 0);
        for (int i = 0; i < parts.size(); i++) {
            Expr bits = read(parts.get(i), part);
            whole = or(whole, shiftLeft(type.bitsKind() == LONG ? Exprs.widen(part, bits) : bits, i * part.bits()));
        }
        return whole;
    }

    private Type partType(Type whole, int parts) {
        if (Integer.bitCount(parts) != 1 || whole.bits() / parts < Byte.SIZE) {
            throw unsupported();
        }
        return Type.integral(false, whole.bits() / parts);
    }

    private Expr named(String name, String selector) {
        return switch (routine.find(name)) {
            case Scope.Registers registers -> lane(registers, name, selector);
            case Scope.Storage(Place place) -> routine.addressOf(place);
            case null -> {
                Expr special = SpecialRegisters.read(name, selector, routine.linker);
                yield special != null ? special : constant(LONG, routine.linker.addressOfFunction(name));
            }
            default -> throw new BadInputException(name + " is not a value");
        };
    }

    private static Expr.Register lane(Scope.Registers registers, String name, String selector) {
        int lane = selector.isEmpty() ? 0 : Math.max("xyzw".indexOf(selector), "rgba".indexOf(selector));
        if (lane < 0
                || lane >= registers.lanes().size()
                || selector.isEmpty() != (registers.lanes().size() == 1)) {
            throw new BadInputException(name + (selector.isEmpty() ? " is a vector" : " has no part ." + selector));
        }
        return registers.lanes().get(lane);
    }

    /** The elements of a vector operand, or of a vector or 128-bit register. */
    public List<Operand> elements(int index, int count) {
        Operand operand = operand(index);
        List<Operand> elements = operand instanceof Operand.Vector vector ? vector.elements() : List.of(operand);
        if (count > 1 && count <= 4 && operand instanceof Operand.Name) {
            elements = IntStream.range(0, count)
                    .<Operand>mapToObj(i -> new Operand.Selected(operand, "xyzw".substring(i, i + 1)))
                    .toList();
        }
        if (elements.size() != count) {
            throw new BadInputException(opcode() + " needs a vector of " + count);
        }
        return elements;
    }

    public void write(int index, Type type, Expr value) {
        write(operand(index), type, value);
    }

    /** A register that is wider than the type gets the value extended. */
    public void write(Operand target, Type type, Expr value) {
        if (target instanceof Operand.Vector(List<Operand> parts)) {
            Type part = partType(type, parts.size());
            Expr whole = hold(Exprs.as(type.bitsKind(), value));
            for (int i = 0; i < parts.size(); i++) {
                write(parts.get(i), part, shiftRight(whole, i * part.bits(), false));
            }
        } else if (target instanceof Operand.Name && target.equals(SINK)) {
            emit(new Step.Effect(value));
        } else {
            Expr.Register register = registerOf(target);
            boolean extended = register.type().bits() > type.bits() && type != Type.PRED;
            Expr fitted = extended ? Exprs.narrow(type, value) : Exprs.as(type.kind(), value);
            routine.assign(register, extended && register.kind().slotSize() == 2 ? Exprs.widen(type, fitted) : fitted);
        }
    }

    private Expr.Register registerOf(Operand target) {
        Operand whole = target instanceof Operand.Selected selected ? selected.whole() : target;
        if (whole instanceof Operand.Name(String name) && routine.find(name) instanceof Scope.Registers registers) {
            return lane(registers, name, target instanceof Operand.Selected selected ? selected.selector() : "");
        }
        throw new BadInputException(
                whole instanceof Operand.Name(String name)
                        ? name + " is not a register"
                        : "the result needs a register");
    }

    /** Writes the first operand, which is {@code d} or {@code d|p}. */
    public void writeBoth(Type type, Expr value, Expr predicate) {
        if (operand(0) instanceof Operand.Pair(Operand first, Operand second)) {
            Expr held = hold(predicate);
            write(first, type, value);
            write(second, Type.PRED, held);
        } else {
            write(0, type, value);
        }
    }

    /** Whether no other instruction reads what this one writes. */
    public boolean isResultUnused() {
        return operand(0) instanceof Operand.Name(String name) && (name.equals("_") || routine.isMentionedOnce(name));
    }

    /** Evaluates the value now, for an instruction that needs it twice or after one of its results is written. */
    public Expr hold(Expr value) {
        if (value instanceof Expr.Constant) {
            return value;
        }
        Expr.Register register = routine.register(
                switch (value.kind()) {
                    case LONG -> Type.B64;
                    case FLOAT -> Type.F32;
                    case DOUBLE -> Type.F64;
                    default -> Type.B32;
                });
        routine.assign(register, value);
        return register;
    }

    public Location address(int index, @Nullable Space space) {
        Operand operand = operand(index);
        if (operand instanceof Operand.Bracketed(List<Operand> parts)
                && parts.size() == 1
                && parts.getFirst() instanceof Operand.Binary(String operator, Operand.Name base, Operand offset)
                && "+-".contains(operator)
                && read(offset, Type.S64) instanceof Expr.Constant constant) {
            operand = new Operand.Address(base.name(), operator.equals("+") ? constant.bits() : -constant.bits());
        }
        if (!(operand instanceof Operand.Address(String base, long offset))) {
            throw new BadInputException(opcode() + " needs an address in square brackets");
        }
        if (base != null && routine.find(base) instanceof Scope.Storage(Place place)) {
            return routine.locationOf(place, offset);
        }
        return routine.location(space, base == null ? constant(LONG, 0) : named(base, ""), offset);
    }

    public Step.Label label(int index) {
        return routine.labelOf(name(index));
    }

    String name(int index) {
        if (operand(index) instanceof Operand.Name(String name)) {
            return name;
        }
        throw new BadInputException(opcode() + " needs a name as operand " + (index + 1));
    }

    public void emit(Step step) {
        routine.emit(step);
    }

    public void effect(Expr value) {
        emit(new Step.Effect(value));
    }

    public Expr.Register carry() {
        return routine.carry;
    }

    /** Makes the block wait for all earlier ones, if other blocks can see the location. Null stands for one that they can. */
    public void awaitTurn(@Nullable Location location) {
        Space space = location == null ? Space.GLOBAL : location.space();
        if (space == null || space == Space.GLOBAL) {
            routine.linker.ordered = true;
            effect(
                    location == null
                            ? call(Block.class, "awaitTurn", Expr.Context.BLOCK)
                            : call(Block.class, "awaitTurnFor", location.generic(0), Expr.Context.BLOCK));
        }
    }

    /** Stops with a value and a mask in the mailbox, and gives the reply. */
    public Expr stop(Step.Stop stop, @Nullable Expr value, @Nullable Expr mask) {
        if (value != null) {
            effect(call(Block.class, "postValue", Expr.Context.BLOCK, Expr.Context.THREAD, value));
        }
        if (mask != null) {
            effect(call(Block.class, "postMask", Expr.Context.BLOCK, Expr.Context.THREAD, mask));
        }
        emit(stop);
        return call(Block.class, "reply", Expr.Context.BLOCK, Expr.Context.THREAD);
    }
}
