package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static java.lang.classfile.TypeKind.DOUBLE;
import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.isa.Singles;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes the bytecode of expressions. */
final class ExprWriter {
    // The parameters of Code.Piece.run. The first thread doubles as the loop's counter.
    static final int BLOCK = 1;
    static final int THREAD = 2;
    static final int END = 3;

    // The local variables that hold the rest of the context.
    final int shared;
    final int column;
    final int row;
    /** Whether the thread has gone the way of an {@link IdleTail}. */
    final int idle;

    private final CodeBuilder code;

    private final Constants constants;

    private final Map<Integer, Integer> locals = new HashMap<>();

    ExprWriter(CodeBuilder code, Constants constants) {
        this.code = code;

        this.constants = constants;
        shared = code.allocateLocal(TypeKind.REFERENCE);
        column = code.allocateLocal(INT);
        row = code.allocateLocal(INT);
        idle = code.allocateLocal(INT);
    }

    static ClassDesc describe(Class<?> type) {
        return type.describeConstable().orElseThrow();
    }

    private int localOf(Expr.Register register) {
        return locals.computeIfAbsent(register.id(), _ -> code.allocateLocal(register.kind()));
    }

    void store(Expr.Register register) {
        code.storeLocal(register.kind(), localOf(register));
    }

    void pushAndDrop(Expr value) {
        if (value instanceof Expr.Constant) {
            return;
        }
        push(value);
        switch (value.kind().slotSize()) {
            case 1 -> code.pop();
            case 2 -> code.pop2();
            default -> {}
        }
    }

    void push(Expr value) {
        switch (value) {
            case Expr.Register register -> code.loadLocal(register.kind(), localOf(register));
            case Expr.Constant constant -> pushConstant(constant);
            case Expr.Late late -> code.loadConstant((int) late.value().getAsLong());
            case Expr.Known(String text) -> code.loadConstant(text);
            case Expr.Known known -> constants.push(code, known.value());
            case Expr.Context.BLOCK -> code.aload(BLOCK);
            case Expr.Context.THREAD -> code.iload(THREAD);
            case Expr.Context.COLUMN -> code.iload(column);
            case Expr.Context.ROW -> code.iload(row);
            case Expr.Context.SHARED -> code.aload(shared);
            case Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands) -> {
                operands.forEach(this::push);
                code.with(
                        opcode.kind() == Opcode.Kind.CONVERT
                                ? ConvertInstruction.of(opcode)
                                : OperatorInstruction.of(opcode));
            }
            case Expr.Reinterpreted(TypeKind kind, Expr inner) -> {
                push(inner);
                reinterpretAs(kind);
            }
            case Expr.Canonical(Expr inner) -> push(call(Singles.class, "canonical", inner));
            case Expr.Test test -> push(new Expr.Select(test, integer(1), integer(0)));
            case Expr.Select(Expr condition, Expr whenTrue, Expr whenFalse) -> {
                Label otherwise = code.newLabel();
                Label end = code.newLabel();
                branch(condition, false, otherwise);
                push(whenTrue);
                code.goto_(end).labelBinding(otherwise);
                push(whenFalse);
                code.labelBinding(end);
            }
            case Expr.Invoke invoke -> invoke(invoke.method(), invoke.arguments());
            case Expr.Access _ -> throw new IllegalStateException("an access was not turned into a call");
        }
    }

    /** By way of its bits, since the constant pool does not keep the payload of a NaN. */
    private void pushConstant(Expr.Constant constant) {
        if (constant.kind().slotSize() == 1) {
            code.loadConstant((int) constant.bits());
        } else {
            code.loadConstant(constant.bits());
        }
        if (constant.kind() == FLOAT || constant.kind() == DOUBLE) {
            reinterpretAs(constant.kind());
        }
    }

    /** Turns the long on the stack into a value of this kind. */
    void fromBits(TypeKind kind) {
        if (kind.slotSize() == 1) {
            code.l2i();
        }
        if (kind == FLOAT || kind == DOUBLE) {
            reinterpretAs(kind);
        }
    }

    private void reinterpretAs(TypeKind kind) {
        invoke(
                switch (kind) {
                    case INT -> Exprs.method(Float.class, "floatToRawIntBits");
                    case FLOAT -> Exprs.method(Float.class, "intBitsToFloat");
                    case LONG -> Exprs.method(Double.class, "doubleToRawLongBits");
                    default -> Exprs.method(Double.class, "longBitsToDouble");
                },
                List.of());
    }

    private void invoke(Method method, List<Expr> arguments) {
        arguments.forEach(this::push);
        MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        code.invokestatic(
                describe(method.getDeclaringClass()),
                method.getName(),
                type.describeConstable().orElseThrow());
    }

    /** Goes to the target if the condition is as {@code wanted}. */
    void branch(Expr condition, boolean wanted, Label target) {
        if (!(condition instanceof Expr.Test(Expr.Relation relation, Expr left, Expr right, boolean whenUnordered))) {
            push(condition);
            code.branch(wanted ? Opcode.IFNE : Opcode.IFEQ, target);
            return;
        }
        push(left);
        push(right);
        boolean nanIsGreater = (relation == Expr.Relation.LT || relation == Expr.Relation.LE) != whenUnordered;
        switch (left.kind()) {
            case LONG -> code.lcmp();
            case FLOAT -> code.with(OperatorInstruction.of(nanIsGreater ? Opcode.FCMPG : Opcode.FCMPL));
            case DOUBLE -> code.with(OperatorInstruction.of(nanIsGreater ? Opcode.DCMPG : Opcode.DCMPL));
            default -> {}
        }
        String taken = (wanted ? relation : relation.opposite()).name();
        code.branch(Opcode.valueOf((left.kind() == INT ? "IF_ICMP" : "IF").concat(taken)), target);
    }
}
