package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static java.lang.classfile.TypeKind.LONG;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Code;
import dev.kernelveil.launch.machine.Fault;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Writes the class of one piece. Its method loops over threads; for each it fetches the registers that it needs into
 * local variables, does the steps, and saves those that it changed and that are still of use. The line numbers of the
 * class are indexes into the piece's steps.
 */
final class PieceWriter {
    private static final ClassDesc BLOCK = ExprWriter.describe(Block.class);
    private static final ClassDesc PIECE = ExprWriter.describe(Code.Piece.class);
    private static final ClassDesc FAULT = ExprWriter.describe(Fault.class);

    private final Program program;
    private final Pieces.Unit unit;
    private final int entry;
    private final int[] steps;
    private final int stride;
    private final boolean stepwise;
    private final Map<Integer, Label> labels = new HashMap<>();
    private final Map<Integer, Label> exits = new TreeMap<>();
    /** For each step and exit, the registers that may have been assigned on the way to it. */
    private final Map<Integer, BitSet> changedBefore = new HashMap<>();
    /** Registers that are read before the routine assigns them. They start as zeros. */
    private final BitSet unassigned;

    PieceWriter(Program program, Pieces.Unit unit, int entry, int[] steps, int threads, boolean stepwise) {
        this.program = program;
        this.unit = unit;
        this.entry = entry;
        this.steps = steps;
        this.stepwise = stepwise;
        stride = Block.stride(threads);
        unassigned = entry == unit.routine.first() ? unit.liveness.before(entry) : new BitSet();
        findChanges();
    }

    String className() {
        return "Piece".concat(Integer.toString(entry));
    }

    private boolean contains(int step) {
        return Arrays.binarySearch(steps, step) >= 0;
    }

    private void findChanges() {
        changedBefore.put(entry, (BitSet) unassigned.clone());
        TreeSet<Integer> open = new TreeSet<>(Set.of(entry));
        while (!open.isEmpty()) {
            int step = open.removeFirst();
            if (!contains(step)) {
                continue;
            }
            BitSet changed =
                    (BitSet) Objects.requireNonNull(changedBefore.get(step)).clone();
            if (program.steps().get(step) instanceof Step.Assign assign) {
                changed.set(assign.target().id());
            }
            for (int next : program.steps().get(step).successors(step)) {
                BitSet old = changedBefore.get(next);
                BitSet merged = (BitSet) changed.clone();
                merged.or(old == null ? changed : old);
                if (!merged.equals(old)) {
                    changedBefore.put(next, merged);
                    open.add(next);
                }
            }
        }
    }

    /** Null if the method would be longer than {@code limit}. */
    byte @Nullable [] write(int limit, PieceLoader loader) {
        ClassDesc self = ClassDesc.of(className());
        Constants constants = new Constants(self);
        byte[] bytes;
        try {
            bytes = ClassFile.of().build(self, type -> {
                type.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_FINAL).withSuperclass(PIECE);
                type.withMethodBody(
                        "run",
                        MethodTypeDesc.of(CD_void, BLOCK, CD_int, CD_int),
                        ClassFile.ACC_PUBLIC,
                        code -> writeLoop(code, new ExprWriter(code, unit.facts, constants)));
                type.withMethodBody(
                        INIT_NAME,
                        MTD_void,
                        ClassFile.ACC_PUBLIC,
                        code -> code.aload(0)
                                .invokespecial(PIECE, INIT_NAME, MTD_void)
                                .return_());
                constants.declare(type, loader);
            });
        } catch (IllegalArgumentException e) {
            if (limit < Integer.MAX_VALUE && String.valueOf(e.getMessage()).contains("Code length")) {
                return null;
            }
            throw e;
        }
        return bytes.length < limit
                        || ((CodeAttribute) ClassFile.of()
                                                .parse(bytes)
                                                .methods()
                                                .getFirst()
                                                .code()
                                                .orElseThrow())
                                        .codeLength()
                                < limit
                ? bytes
                : null;
    }

    private void writeLoop(CodeBuilder code, ExprWriter out) {
        labels.clear();
        exits.clear();
        int at = code.allocateLocal(TypeKind.REFERENCE);
        int saved = code.allocateLocal(TypeKind.REFERENCE);
        code.aload(ExprWriter.BLOCK).getfield(BLOCK, "at", CD_int.arrayType()).astore(at);
        code.aload(ExprWriter.BLOCK)
                .getfield(BLOCK, "saved", CD_long.arrayType())
                .astore(saved);
        code.aload(ExprWriter.BLOCK)
                .getfield(BLOCK, "shared", CD_int.arrayType())
                .astore(out.shared());
        Label top = code.newBoundLabel();
        Label next = code.newLabel();
        Label done = code.newLabel();
        code.iload(ExprWriter.THREAD).iload(ExprWriter.END).if_icmpge(done);
        fetchRegisters(code, out, saved);
        code.goto_(labelOf(code, entry));
        for (int step : steps) {
            if (!(program.steps().get(step) instanceof Step.Assign
                    || program.steps().get(step) instanceof Step.Effect)) {
                for (int target : program.steps().get(step).successors(step)) {
                    labelOf(code, target);
                }
            }
        }
        for (int i = 0; i < steps.length; i++) {
            if (labels.get(steps[i]) instanceof Label label) {
                code.labelBinding(label);
            }
            code.lineNumber(i);
            writeStep(code, out, steps[i]);
        }
        exits.forEach((step, label) -> {
            code.labelBinding(label);
            saveRegisters(code, out, saved, step);
            int noted = program.steps().get(step) == Step.Control.EXIT ? Program.EXITED : step;
            code.aload(at)
                    .iload(ExprWriter.THREAD)
                    .loadConstant(noted)
                    .iastore()
                    .goto_(next);
        });
        code.labelBinding(next).iinc(ExprWriter.THREAD, 1).goto_(top);
        code.labelBinding(done).return_();
        code.exceptionCatch(top, done, code.newBoundLabel(), FAULT);
        code.iload(ExprWriter.THREAD)
                .invokestatic(FAULT, "of", MethodTypeDesc.of(FAULT, FAULT, CD_int))
                .athrow();
    }

    private Label labelOf(CodeBuilder code, int step) {
        return (contains(step) ? labels : exits).computeIfAbsent(step, _ -> code.newLabel());
    }

    private void fetchRegisters(CodeBuilder code, ExprWriter out, int saved) {
        BitSet needed = (BitSet) unassigned.clone();
        for (int step : steps) {
            if (program.steps().get(step).input() instanceof Expr input) {
                input.addRegistersTo(needed);
            }
            if (program.steps().get(step) instanceof Step.Assign assign) {
                needed.set(assign.target().id());
            }
        }
        if (!stepwise) {
            needed.and(unit.liveness.before(entry));
        }
        BitSet fetched = new BitSet();
        for (int id = -1; (id = needed.nextSetBit(id + 1)) >= 0; ) {
            fetch(code, out, saved, id, fetched);
        }
    }

    private void fetch(CodeBuilder code, ExprWriter out, int saved, int id, BitSet fetched) {
        if (fetched.get(id)) {
            return;
        }
        fetched.set(id);
        Expr.Register register = unit.routine.registers().get(id);
        Expr formula = stepwise ? null : unit.facts.formulaOf(id);
        if (formula != null) {
            BitSet inputs = new BitSet();
            formula.addRegistersTo(inputs);
            for (int input = -1; (input = inputs.nextSetBit(input + 1)) >= 0; ) {
                fetch(code, out, saved, input, fetched);
            }
            out.push(formula);
        } else if (unassigned.get(id)) {
            out.push(constant(register.kind(), 0));
        } else {
            pushCell(code, saved, id).laload();
            out.fromBits(register.kind());
        }
        out.store(register);
    }

    private void saveRegisters(CodeBuilder code, ExprWriter out, int saved, int exit) {
        BitSet changed =
                (BitSet) Objects.requireNonNull(changedBefore.get(exit)).clone();
        if (!stepwise) {
            changed.and(unit.liveness.before(exit));
        }
        for (int id = -1; (id = changed.nextSetBit(id + 1)) >= 0; ) {
            if (stepwise || unit.facts.formulaOf(id) == null) {
                pushCell(code, saved, id);
                out.push(Exprs.as(LONG, unit.routine.registers().get(id)));
                code.lastore();
            }
        }
    }

    private CodeBuilder pushCell(CodeBuilder code, int saved, int register) {
        return code.aload(saved)
                .iload(ExprWriter.THREAD)
                .loadConstant(unit.rowOf(register) * stride)
                .iadd();
    }

    private void writeStep(CodeBuilder code, ExprWriter out, int number) {
        Step step = program.steps().get(number);
        boolean goesOn = false;
        for (int target : step.successors(number)) {
            // Only a loop can run for ever, and every loop has a branch that leads back.
            if (target <= number) {
                out.push(call(Block.class, "poll", Expr.Context.BLOCK));
                break;
            }
        }
        switch (step) {
            case Step.Assign(Expr.Register target, Expr value) -> {
                boolean anyNan = !stepwise && !unit.facts.areBitsObserved(target.id());
                out.push(anyNan && value instanceof Expr.Canonical(Expr plain) ? plain : value);
                out.store(target);
                goesOn = true;
            }
            case Step.Effect(Expr value) -> {
                out.pushAndDrop(value);
                goesOn = true;
            }
            case Step.Branch(Expr condition, Step.Label target) -> {
                out.branch(condition, true, labelOf(code, target.step()));
                goesOn = true;
            }
            case Step.Jump(Step.Label target) -> code.goto_(labelOf(code, target.step()));
            case Step.Switch(Expr index, List<Step.Label> targets) -> {
                List<SwitchCase> cases = new ArrayList<>();
                for (Step.Label target : targets) {
                    cases.add(SwitchCase.of(cases.size(), labelOf(code, target.step())));
                }
                out.push(index);
                code.tableswitch(cases.getFirst().target(), cases);
            }
            case Step.Stop _ -> throw new IllegalStateException("a stop is not compiled");
        }
        if (goesOn && !contains(number + 1)) {
            code.goto_(labelOf(code, number + 1));
        }
    }
}
