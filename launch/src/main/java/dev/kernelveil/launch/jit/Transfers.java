package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.constant;
import static java.lang.classfile.TypeKind.LONG;
import static java.lang.constant.ConstantDescs.CD_long;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.machine.Block;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes the code that moves a piece's registers between the block's rows and local variables. */
final class Transfers {
    private final CodeBuilder code;
    private final ExprWriter out;
    private final Unit unit;
    private final int stride;
    private final int saved;
    private final BitSet needed;
    private final BitSet unassigned;
    private final @Nullable Uniformity uniformity;

    // The bits of uniform registers as the piece finds and leaves them, each in a local variable outside the loop.
    private final Map<Integer, Integer> found = new HashMap<>();
    private final Map<Integer, Integer> left = new TreeMap<>();

    /** Begins with what is done once for all threads. */
    Transfers(CodeBuilder code, ExprWriter out, PieceWriter piece) {
        this.code = code;
        this.out = out;
        unit = piece.reach.unit;
        uniformity = piece.uniformity;
        unassigned = piece.unassigned;
        stride = Block.stride((int) piece.block.count());
        saved = code.allocateLocal(TypeKind.REFERENCE);
        code.aload(ExprWriter.BLOCK)
                .getfield(ExprWriter.describe(Block.class), "saved", CD_long.arrayType())
                .astore(saved);
        needed = piece.reach.registers();
        needed.or(unassigned);
        if (!unit.stepwise) {
            needed.and(unit.liveness.before(piece.reach.entry));
        }
        for (int id = -1; uniformity != null && (id = needed.nextSetBit(id + 1)) >= 0; ) {
            if (uniformity.atEntry().get(id)) {
                found.put(id, code.allocateLocal(LONG));
                code.aload(saved).loadConstant(unit.rowOf(id) * stride).laload().lstore(found.get(id));
            }
        }
        for (BitSet registers : piece.savedAtExits.values()) {
            for (int id = -1; uniformity != null && (id = registers.nextSetBit(id + 1)) >= 0; ) {
                if (!uniformity.varying().get(id) && !left.containsKey(id)) {
                    left.put(id, code.allocateLocal(LONG));
                    code.aload(saved)
                            .loadConstant(unit.rowOf(id) * stride)
                            .laload()
                            .lstore(left.get(id));
                }
            }
        }
    }

    void fetchAll() {
        BitSet fetched = new BitSet();
        for (int id = -1; (id = needed.nextSetBit(id + 1)) >= 0; ) {
            fetch(id, fetched);
        }
    }

    private void fetch(int id, BitSet fetched) {
        if (fetched.get(id)) {
            return;
        }
        fetched.set(id);
        Expr.Register register = unit.routine.registers().get(id);
        Expr formula = unit.stepwise ? null : unit.facts.formulaOf(id);
        Integer local = found.get(id);
        if (formula != null) {
            BitSet inputs = new BitSet();
            formula.addRegistersTo(inputs);
            for (int input = -1; (input = inputs.nextSetBit(input + 1)) >= 0; ) {
                fetch(input, fetched);
            }
            out.push(formula);
        } else if (unassigned.get(id)) {
            out.push(constant(register.kind(), 0));
        } else {
            if (local != null) {
                code.lload(local);
            } else {
                pushCell(id).laload();
            }
            out.fromBits(register.kind());
        }
        out.store(register);
    }

    void save(BitSet registers) {
        for (int id = -1; (id = registers.nextSetBit(id + 1)) >= 0; ) {
            Expr bits = Exprs.as(LONG, unit.routine.registers().get(id));
            Integer local = left.get(id);
            if (local != null) {
                out.push(bits);
                code.lstore(local);
            } else {
                pushCell(id);
                out.push(bits);
                code.lastore();
            }
        }
    }

    /** What is done once after all threads. */
    void finish() {
        left.forEach((id, local) -> code.aload(saved)
                .loadConstant(unit.rowOf(id) * stride)
                .lload(local)
                .lastore());
    }

    private CodeBuilder pushCell(int register) {
        return code.aload(saved)
                .iload(ExprWriter.THREAD)
                .loadConstant(unit.rowOf(register) * stride)
                .iadd();
    }
}
