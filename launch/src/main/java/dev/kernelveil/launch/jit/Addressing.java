package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.call;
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
    /** Added to an int, an offset below this cannot wrap round into an array. */
    private static final long NEAR = 1 << 28;

    private final Memory memory;
    private final @Nullable Definitions definitions;
    private final @Nullable Region[] targets;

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
        Linear linear =
                definitions == null || access.size() != Integer.BYTES ? null : Linear.exact(address, definitions);
        Region exact = linear == null ? null : regionAt(linear.constant());
        if (linear != null
                && exact != null
                && linear.terms().size() == 1
                && linear.terms().getFirst().factor() == Integer.BYTES
                && linear.constant() % Integer.BYTES == 0
                && Math.abs(linear.constant() - exact.base()) < NEAR) {
            Linear.Term index = linear.terms().getFirst();
            return fitted(
                    access,
                    invoke(
                            Region.class,
                            "Element",
                            access,
                            exact,
                            index.value(),
                            index.unsigned(),
                            (linear.constant() - exact.base()) / Integer.BYTES));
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

    private static Expr fitted(Expr.Access access, Expr call) {
        return access.stored() == null ? Exprs.as(access.kind(), call) : call;
    }

    private Expr inBank(Expr.Access access) {
        Region shared = access.space() == Space.CONST ? memory.constants() : memory.parameters();
        Object words =
                switch (access.space()) {
                    case SHARED -> Expr.Context.SHARED;
                    case LOCAL -> call(Block.class, "local", Expr.Context.BLOCK, Expr.Context.THREAD);
                    default -> shared.words();
                };
        String name = access.space() == Space.SHARED
                ? Memory.SHARED_NAME
                : access.space() == Space.LOCAL ? Memory.LOCAL_NAME : shared.name();
        Expr address = plus(access.base(), access.offset());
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
