package dev.kernelveil.launch.decode;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.plus;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.isa.SystemCalls;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Fault;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.Signature;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.ArrayList;
import java.util.List;

/** Branches, calls and the stack. */
public final class ControlFlow {
    private ControlFlow() {}

    public static boolean decode(Decoding in) {
        RoutineBuilder routine = in.routine;
        switch (in.opcode()) {
            case "bra" -> in.emit(new Step.Jump(in.label(0)));
            case "brx" -> branchByIndex(in);
            case "call" -> callFunction(in);
            case "ret" -> in.emit(new Step.Jump(routine.end()));
            case "exit" -> in.emit(Step.Control.EXIT);
            case "trap", "brkpt" -> in.effect(call(Fault.class, "raise", in.opcode()));
            case "stacksave" -> in.write(0, in.type(Type.U32, Type.U64), routine.stackTop);
            case "stackrestore" -> routine.assign(routine.stackTop, in.read(0, in.type(Type.U32, Type.U64)));
            case "alloca" -> allocate(in);
            default -> {
                return false;
            }
        }
        in.has("uni");
        return true;
    }

    private static void branchByIndex(Decoding in) {
        in.required("idx");
        Expr index = in.read(0, Type.U32);
        if (!(in.routine.find(in.name(1)) instanceof Scope.Table(Statement.Targets table))) {
            throw new BadInputException(in.name(1) + " is not a list of targets");
        }
        List<Step.Label> targets =
                table.targets().stream().map(in.routine::labelOf).toList();
        in.emit(new Step.Switch(call(ControlFlow.class, "checkedIndex", index, targets.size()), targets));
    }

    public static int checkedIndex(int index, int count) {
        if (index < 0 || index >= count) {
            throw new Fault("branch to target " + Integer.toUnsignedString(index) + " of a list of " + count);
        }
        return index;
    }

    private static void allocate(Decoding in) {
        Type type = in.type(Type.U32, Type.U64);
        in.operand(in.operandCount() == 3 ? 2 : 1);
        Expr.Register top = in.routine.stackTop;
        Expr start = in.hold(top);
        in.routine.assign(top, call(ControlFlow.class, "stackAfter", start, in.readWide(1, type)));
        reserveStack(in, top);
        in.write(0, type, start);
    }

    public static int stackAfter(int start, long size) {
        return (int)
                Layout.alignUp(start + (size < 0 ? 1 << 30 : Math.min(size, 1 << 30)), RoutineBuilder.FRAME_ALIGNMENT);
    }

    private static void reserveStack(Decoding in, Expr end) {
        in.effect(call(Block.class, "reserveStack", Expr.Context.BLOCK, Expr.Context.THREAD, end));
    }

    /** {@code call (results), function, (arguments), prototype}, where all but the function may be missing. */
    private static void callFunction(Decoding in) {
        int at = in.operand(0) instanceof Operand.Group ? 1 : 0;
        boolean hasArguments = at + 1 < in.operandCount() && in.operand(at + 1) instanceof Operand.Group;
        List<Operand> results = at == 0 ? List.of() : in.operand(0).children();
        List<Operand> actuals = new ArrayList<>(results);
        actuals.addAll(hasArguments ? in.operand(at + 1).children() : List.of());
        boolean direct = in.routine.find(in.name(at)) == null;
        Signature signature = signatureOf(in, in.name(direct ? at : at + (hasArguments ? 2 : 1)));
        List<Variable> formals = RoutineBuilder.formals(signature);
        if (formals.size() != actuals.size() || signature.results().size() != results.size()) {
            throw new BadInputException("the call does not fit the signature of " + in.name(at));
        }
        Packing packing = new Packing();
        Expr frame = in.routine.stackTop;
        List<Location> slots = formals.stream()
                .map(formal -> in.routine.location(Space.LOCAL, frame, packing.add(formal)))
                .toList();
        reserveStack(in, plus(frame, packing.size()));
        for (int i = results.size(); i < formals.size(); i++) {
            pass(in, actuals.get(i), formals.get(i), slots.get(i), true);
        }
        PtxFunction callee = direct ? in.routine.linker.function(in.name(at)) : null;
        boolean undefined = callee != null && callee.body() == null;
        if (!undefined || !SystemCalls.decode(in, in.name(at), slots)) {
            in.stop(Step.Control.CALL, in.read(at, Type.U64), frame);
        }
        for (int i = 0; i < results.size(); i++) {
            pass(in, actuals.get(i), formals.get(i), slots.get(i), false);
        }
    }

    private static Signature signatureOf(Decoding in, String name) {
        return switch (in.routine.find(name)) {
            case Scope.Table(Statement.CallPrototype prototype) -> prototype.signature();
            case Scope.Table(Statement.Targets table)
            when table.kind() == Statement.Targets.Kind.CALL ->
                declared(in, table.targets().getFirst());
            case null, default -> declared(in, name);
        };
    }

    private static Signature declared(Decoding in, String name) {
        PtxFunction function = in.routine.linker.function(name);
        if (function == null) {
            throw new BadInputException(name + " is not a function or a prototype");
        }
        return function.signature();
    }

    private static void pass(Decoding in, Operand actual, Variable formal, Location slot, boolean inward) {
        if (actual instanceof Operand.Name(String name)
                && in.routine.find(name) instanceof Scope.Storage(Place place)) {
            Location own = in.routine.locationOf(place, 0);
            in.effect(call(
                    ControlFlow.class,
                    "copy",
                    (inward ? slot : own).generic(0),
                    (inward ? own : slot).generic(0),
                    Math.min(place.size(), Packing.sizeOf(formal)),
                    Expr.Context.BLOCK,
                    Expr.Context.THREAD));
            return;
        }
        Type type = Type.named(formal.type());
        if (type == null || type == Type.PRED || Packing.sizeOf(formal) != type.bytes() || type == Type.B128) {
            throw new BadInputException(formal.name() + " cannot be passed in a register");
        }
        if (inward) {
            in.emit(slot.store(0, type.bytes(), in.read(actual, type)));
        } else {
            in.write(actual, type, slot.load(0, type.bytes()));
        }
    }

    public static void copy(long to, long from, int size, Block block, int thread) {
        Region source = Memory.regionOf(from, block, thread);
        Region target = Memory.regionOf(to, block, thread);
        int unit = ((to | from | size) & 3) == 0 ? Integer.BYTES : 1;
        for (int done = 0; done < size; done += unit) {
            target.store(to - target.base() + done, unit, source.load(from - source.base() + done, unit));
        }
    }
}
