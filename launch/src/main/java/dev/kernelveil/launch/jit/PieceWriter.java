package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.not;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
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
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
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

    /** In rows at least this long, it pays to let the JIT see that indexes rise with {@code %tid.x}. */
    private static final int SHORTEST_ROW = 8;

    final Reach reach;
    final Dim3 block;
    /** Null unless the piece keeps all threads of a block together. */
    final @Nullable Uniformity uniformity;
    /** Registers that are read before the routine assigns them. They start as zeros. */
    final BitSet unassigned;

    final SortedMap<Integer, BitSet> savedAtExits;

    private final Unit unit;
    private final @Nullable IdleTail tail;
    private final Map<Integer, Label> labels = new HashMap<>();

    PieceWriter(Reach reach, Dim3 block, @Nullable Uniformity uniformity) {
        this.reach = reach;
        this.block = block;
        this.uniformity = uniformity;
        unit = reach.unit;
        unassigned = reach.entry == unit.routine.first() ? unit.keptAt(reach.entry) : new BitSet();
        BitSet stale = (BitSet) unassigned.clone();
        if (uniformity != null) {
            BitSet spreading = (BitSet) uniformity.atEntry().clone();
            spreading.and(uniformity.varying());
            stale.or(spreading);
        }
        savedAtExits = reach.changesAtExits(stale);
        if (!unit.stepwise) {
            savedAtExits.forEach((exit, registers) -> registers.and(unit.keptAt(exit)));
        }
        tail = uniformity != null && isByRows() ? IdleTail.find(reach, uniformity, savedAtExits.values()) : null;
    }

    private boolean isByRows() {
        return uniformity != null && block.x() >= SHORTEST_ROW;
    }

    SortedMap<Integer, BitSet> uniformAtExits() {
        SortedMap<Integer, BitSet> uniform = new TreeMap<>();
        if (uniformity != null) {
            for (int exit : savedAtExits.keySet()) {
                BitSet registers = unit.keptAt(exit);
                registers.andNot(uniformity.varying());
                uniform.put(exit, registers);
            }
        }
        return uniform;
    }

    /** Null if the method would be longer than {@code limit}. */
    byte @Nullable [] write(String name, int limit, PieceLoader loader) {
        ClassDesc self = ClassDesc.of(name);
        Constants constants = new Constants(self);
        byte[] bytes;
        try {
            bytes = ClassFile.of().build(self, type -> {
                type.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_FINAL).withSuperclass(PIECE);
                type.withMethodBody(
                        "run",
                        MethodTypeDesc.of(CD_int, BLOCK, CD_int, CD_int),
                        ClassFile.ACC_PUBLIC,
                        code -> writeLoop(code, new ExprWriter(code, constants)));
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
        return bytes.length < limit || codeLength(bytes) < limit ? bytes : null;
    }

    private static int codeLength(byte[] type) {
        return ((CodeAttribute)
                        ClassFile.of().parse(type).methods().getFirst().code().orElseThrow())
                .codeLength();
    }

    private void writeLoop(CodeBuilder code, ExprWriter out) {
        int at = code.allocateLocal(TypeKind.REFERENCE);
        int exit = code.allocateLocal(INT);
        code.aload(ExprWriter.BLOCK)
                .getfield(BLOCK, "at", CD_int.arrayType())
                .astore(at)
                .iconst_0()
                .istore(exit);
        code.aload(ExprWriter.BLOCK)
                .getfield(BLOCK, "shared", CD_int.arrayType())
                .astore(out.shared);
        Transfers transfers = new Transfers(code, out, this);
        Label start = code.newBoundLabel();
        Runnable body = () -> writeThread(code, out, transfers, at, exit);
        if (isByRows()) {
            code.iconst_0().istore(out.row);
            loop(code, out.row, () -> code.loadConstant(block.y() * block.z()), () -> {
                Label endOfRow = code.newLabel();
                code.iconst_0().istore(out.column);
                loop(code, out.column, () -> code.loadConstant(block.x()), () -> {
                    code.iload(out.row)
                            .loadConstant(block.x())
                            .imul()
                            .iload(out.column)
                            .iadd()
                            .istore(ExprWriter.THREAD);
                    code.iconst_0().istore(out.idle);
                    body.run();
                    if (tail != null) {
                        code.iload(out.idle).ifne(endOfRow);
                    }
                });
                code.labelBinding(endOfRow);
            });
        } else {
            boolean oneRow = block.x() == block.count();
            loop(code, ExprWriter.THREAD, () -> code.iload(ExprWriter.END), () -> {
                out.push(oneRow ? integer(0) : Exprs.quotient(Expr.Context.THREAD, block.x()));
                code.istore(out.row)
                        .iload(ExprWriter.THREAD)
                        .iload(out.row)
                        .loadConstant(block.x())
                        .imul()
                        .isub()
                        .istore(out.column);
                body.run();
            });
        }
        transfers.finish();
        code.iload(exit).ireturn();
        Label handler = code.newBoundLabel();
        code.exceptionCatch(start, handler, handler, FAULT);
        code.iload(ExprWriter.THREAD)
                .invokestatic(FAULT, "of", MethodTypeDesc.of(FAULT, FAULT, CD_int))
                .athrow();
    }

    private static void loop(CodeBuilder code, int counter, Runnable pushEnd, Runnable body) {
        Label top = code.newBoundLabel();
        Label done = code.newLabel();
        code.iload(counter);
        pushEnd.run();
        code.if_icmpge(done);
        body.run();
        code.iinc(counter, 1).goto_(top).labelBinding(done);
    }

    private void writeThread(CodeBuilder code, ExprWriter out, Transfers transfers, int at, int exit) {
        labels.clear();
        transfers.fetchAll();
        code.goto_(labelOf(code, reach.entry));
        for (int step : reach.steps) {
            if (!(unit.step(step) instanceof Step.Assign || unit.step(step) instanceof Step.Effect)) {
                for (int target : unit.successors(step)) {
                    labelOf(code, target);
                }
            }
        }
        for (int i = 0; i < reach.steps.length; i++) {
            Label label = labels.get(reach.steps[i]);
            if (label != null) {
                code.labelBinding(label);
            }
            code.lineNumber(i);
            writeStep(code, out, reach.steps[i]);
        }
        Label next = code.newLabel();
        savedAtExits.forEach((step, registers) -> {
            code.labelBinding(labelOf(code, step));
            transfers.save(registers);
            if (uniformity == null) {
                code.aload(at).iload(ExprWriter.THREAD).loadConstant((int) step).iastore();
            } else {
                code.loadConstant(savedAtExits.headMap(step).size()).istore(exit);
            }
            code.goto_(next);
        });
        code.labelBinding(next);
    }

    private Label labelOf(CodeBuilder code, int step) {
        return labels.computeIfAbsent(step, _ -> code.newLabel());
    }

    private void writeStep(CodeBuilder code, ExprWriter out, int number) {
        if (reach.closesLoop(number)) {
            out.push(call(Block.class, "poll", Expr.Context.BLOCK));
        }
        int[] successors = unit.successors(number);
        switch (unit.step(number)) {
            case Step.Assign(Expr.Register target, Expr value) -> {
                boolean anyNan = !unit.stepwise && !unit.facts.areBitsObserved(target.id());
                out.push(anyNan && value instanceof Expr.Canonical(Expr plain) ? plain : value);
                out.store(target);
            }
            case Step.Effect(Expr value) -> {
                if (!postsUnneededMask(number, value)) {
                    out.pushAndDrop(value);
                }
            }
            case Step.Branch(Expr condition, Step.Label _) -> {
                if (tail != null && tail.branch() == number) {
                    out.push(tail.taken() ? condition : not(condition));
                    code.istore(out.idle);
                }
                out.branch(condition, true, labelOf(code, successors[1]));
            }
            case Step.Jump _ -> {}
            case Step.Switch(Expr index, List<Step.Label> _) -> {
                List<SwitchCase> cases = new ArrayList<>();
                for (int target : successors) {
                    cases.add(SwitchCase.of(cases.size(), labelOf(code, target)));
                }
                out.push(index);
                code.tableswitch(cases.getFirst().target(), cases);
                return;
            }
            case Step.Stop _ -> throw new IllegalStateException("a stop is not compiled");
        }
        if (successors[0] != number + 1 || !reach.contains(number + 1)) {
            code.goto_(labelOf(code, successors[0]));
        }
    }

    /** When whole warps come together, nobody has to find out who waits for whom. */
    private boolean postsUnneededMask(int number, Expr effect) {
        return uniformity != null
                && block.count() % Block.WARP == 0
                && unit.step(number + 1) instanceof Step.Meet meet
                && meet.exchange().onlyPublishes()
                && effect instanceof Expr.Invoke invoke
                && invoke.method().equals(Exprs.method(Block.class, "postMask"));
    }
}
