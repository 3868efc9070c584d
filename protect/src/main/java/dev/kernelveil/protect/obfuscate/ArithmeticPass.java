package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Statement;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Rewrites some 32-bit sums and bit operations as mixed boolean-arithmetic. */
final class ArithmeticPass {
    private static final Set<String> OPERATIONS = Effects.words("add sub xor and or");
    private static final Set<String> TYPES = Effects.words("b32 u32 s32");
    /** So many rewrites cost next to nothing where they run once. */
    private static final int FREE_REWRITES = 6;
    /** The share of the others that is rewritten. Each adds two or three instructions. */
    private static final double SHARE = 1 / 16.0;

    private ArithmeticPass() {}

    static void apply(Body body) {
        Set<Instruction> delicate = new Rounding(body).delicate();
        Indexing indexing = new Indexing(body);
        Flow flow = new Flow(body);
        BitSet loops = flow.loops(_ -> true);
        long once = IntStream.range(0, flow.size())
                .filter(place -> !loops.get(place) && fits(body, flow.statements.get(place)))
                .count();
        double outsideLoops = SHARE + FREE_REWRITES / (once + 1.0);
        for (int place = 0; place < flow.size(); place++) {
            // ptxas folds a chain of added literals into one.
            if (flow.statements.get(place) instanceof Instruction instruction
                    && fits(body, instruction)
                    && !delicate.contains(instruction)
                    && !indexing.includes(instruction, loops.get(place))
                    && !(instruction.opcode().equals("add")
                            && instruction.operands().getLast().integer().isPresent())
                    && body.random.nextDouble() < (loops.get(place) ? SHARE : outsideLoops)) {
                List<Operand> operands = instruction.operands();
                Object second = ConstantPass.hidden(body, instruction, operands.get(2), loops.get(place));
                String result = Identity.choose(instruction.opcode(), body.random)
                        .emit(body, ConstantPass.hidden(body, instruction, operands.get(1), loops.get(place)), second);
                body.emitIf(instruction.guard(), "mov.b32", operands.getFirst(), result);
                body.noteTransformed(instruction);
            } else {
                body.emit(flow.statements.get(place));
            }
        }
        body.commit();
    }

    private static boolean fits(Body body, Statement statement) {
        return statement instanceof Instruction instruction
                && instruction.line() > 0
                && OPERATIONS.contains(instruction.opcode())
                && instruction.modifiers().size() == 1
                && TYPES.contains(Body.typeOf(instruction))
                && instruction.operands().size() == 3
                && instruction.operands().stream()
                        .allMatch(operand ->
                                (operand instanceof Operand.Name(String name) && TYPES.contains(body.typeOf(name)))
                                        || operand.integer().isPresent());
    }
}
