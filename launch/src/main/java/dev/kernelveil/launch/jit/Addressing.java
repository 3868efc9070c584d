package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.times;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.launch.machine.Words;
import dev.kernelveil.ptx.Space;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns each access to memory into the cheapest call that still catches every bad address. */
final class Addressing {
    private final Memory memory;
    private final @Nullable Definitions definitions;
    private final @Nullable Region[] targets;
    /** Lookup tables are often of bytes, which are slow to pick out of words. */
    private byte @Nullable [] constantBytes;

    /** Without definitions, nothing is assumed of any register. */
    Addressing(List<Step> steps, Routine routine, Memory memory, @Nullable Definitions definitions) {
        this.memory = memory;
        this.definitions = definitions;
        targets = new Region[routine.registers().size()];
        for (boolean changed = definitions != null; changed; ) {
            changed = false;
            for (Step step : steps.subList(routine.first(), routine.end())) {
                if (step instanceof Step.Assign(Expr.Register register, Expr value) && targets[register.id()] == null) {
                    targets[register.id()] = targetOf(value);
                    changed |= targets[register.id()] != null;
                }
            }
        }
    }

    /** The buffer or variable that the address probably points into. A wrong guess costs only time. */
    private @Nullable Region targetOf(Expr address) {
        return switch (address) {
            case Expr.Register register -> targets[register.id()];
            case Expr.Constant constant when constant.kind() == LONG -> regionAt(constant.bits());
            case Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
            when opcode == Opcode.LADD -> {
                Region first = targetOf(operands.getFirst());
                yield first != null ? first : targetOf(operands.getLast());
            }
            default -> null;
        };
    }

    private @Nullable Region regionAt(long address) {
        Region region = memory.find(address);
        return region != null && region.writable() && region.size() % Integer.BYTES == 0 ? region : null;
    }

    Expr lower(Expr value) {
        Expr lowered = value.mapChildren(this::lower);
        return !(lowered instanceof Expr.Access access)
                ? lowered
                : access.space() == Space.GLOBAL ? generic(access) : inBank(access);
    }

    /** Calls {@code loadNAME}, or {@code storeNAME} with the value as one more argument. */
    private static Expr invoke(Class<?> owner, String name, Expr.Access access, Object... arguments) {
        if (access.stored() == null) {
            return call(owner, "load".concat(name), arguments);
        }
        Object[] withValue = Arrays.copyOf(arguments, arguments.length + 1);
        withValue[arguments.length] = access.stored();
        return call(owner, "store".concat(name), withValue);
    }

    private Expr generic(Expr.Access access) {
        Expr address = plus(access.base(), access.offset());
        Expr element = definitions == null || access.size() != Integer.BYTES ? null : element(access, definitions);
        if (element != null) {
            return element;
        }
        Region guess = access.stored() != null && access.size() < Integer.BYTES ? null : targetOf(address);
        return fitted(
                access,
                guess == null
                        ? invoke(
                                Memory.class,
                                "",
                                access,
                                Expr.Context.BLOCK,
                                Expr.Context.THREAD,
                                address,
                                access.size())
                        : invoke(
                                Memory.class,
                                "Near",
                                access,
                                guess.words(),
                                guess.base(),
                                Expr.Context.BLOCK,
                                Expr.Context.THREAD,
                                address,
                                access.size()));
    }

    /** For an address that is certainly a region's, plus four times an int, plus perhaps the distance that a pointer has moved. */
    private @Nullable Expr element(Expr.Access access, Definitions known) {
        Linear linear = Linear.exact(access.base(), known);
        Expr moved = constant(LONG, 0);
        if (linear == null && access.base() instanceof Expr.Operation sum && sum.opcode() == Opcode.LADD) {
            linear = Linear.exact(sum.operands().getFirst(), known);
            moved = sum.operands().getLast();
        }
        Region region = linear == null ? null : regionAt(linear.constant());
        Linear.Term index = linear == null ? null : linear.wordIndex();
        if (linear == null || region == null || index == null) {
            return null;
        }
        Expr bytes = plus(moved, linear.constant() - region.base() + access.offset());
        return invoke(
                Memory.class,
                "Element",
                access,
                region,
                Expr.Context.BLOCK,
                Expr.Context.THREAD,
                index.value(),
                index.unsigned(),
                bytes);
    }

    private static Expr fitted(Expr.Access access, Expr call) {
        return access.stored() == null ? Exprs.as(access.kind(), call) : call;
    }

    private Expr inBank(Expr.Access access) {
        Region fixed = access.space() == Space.CONST ? memory.constants() : memory.parameters();
        Object words =
                switch (access.space()) {
                    case SHARED -> Expr.Context.SHARED;
                    case LOCAL -> call(Block.class, "local", Expr.Context.BLOCK, Expr.Context.THREAD);
                    default -> fixed.words();
                };
        String name = access.space() == Space.SHARED
                ? Memory.SHARED_NAME
                : access.space() == Space.LOCAL ? Memory.LOCAL_NAME : fixed.name();
        Expr address = plus(access.base(), access.offset());
        if (definitions != null && access.space() == Space.CONST && access.size() == 1) {
            constantBytes = constantBytes != null
                    ? constantBytes
                    : fixed.read(0, fixed.size()).array();
            return call(Words.class, "loadByte", constantBytes, name, address);
        }
        Linear linear =
                definitions == null || access.size() != Integer.BYTES ? null : Linear.inWords(address, definitions);
        if (linear == null || linear.constant() % Integer.BYTES != 0) {
            return fitted(access, invoke(Words.class, "", access, words, name, address, access.size()));
        }
        Expr index = integer(0);
        for (Linear.Term term : linear.terms()) {
            Expr part =
                    term.factor() == Integer.BYTES ? term.value() : times(term.value(), term.factor() / Integer.BYTES);
            index = index instanceof Expr.Constant ? part : plus(index, part);
        }
        return invoke(Words.class, "Word", access, words, name, plus(index, (int) linear.constant() / Integer.BYTES));
    }
}
