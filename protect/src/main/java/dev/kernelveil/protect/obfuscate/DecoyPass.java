package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Adds loops that seem to change a real value, behind predicates that are never true. */
final class DecoyPass {
    private static final int STATEMENTS_FOR_EACH = 100;
    private static final int FEWEST = 2;
    private static final int MOST = 8;

    private DecoyPass() {}

    static void apply(Body body) {
        if (!Flow.isMovable(body)) {
            return;
        }
        Flow flow = new Flow(body);
        Set<Instruction> delicate = new Rounding(body).delicate();
        Indexing indexing = new Indexing(body);
        BitSet barred = flow.glued();
        barred.or(flow.loops(_ -> true));
        List<Integer> places = new ArrayList<>();
        for (int place = 0; place + 1 < flow.size(); place++) {
            if (!barred.get(place + 1)
                    && flow.statements.get(place) instanceof Instruction instruction
                    && instruction.line() > 0
                    && !delicate.contains(instruction)
                    && !indexing.includes(instruction, true)
                    && !Uses.sources(instruction).toList().isEmpty()
                    && victimOf(body, instruction).isPresent()) {
                places.add(place);
            }
        }
        Collections.shuffle(places, body.random);
        int count = Math.min(MOST, FEWEST + flow.size() / STATEMENTS_FOR_EACH);
        Set<Integer> chosen = Set.copyOf(places.subList(0, Math.min(count, places.size())));
        for (int place = 0; place < flow.size(); place++) {
            body.emit(flow.statements.get(place));
            if (chosen.contains(place)) {
                emitDecoy(
                        body,
                        victimOf(body, (Instruction) flow.statements.get(place)).orElseThrow());
            }
        }
        body.commit();
    }

    private static Optional<String> victimOf(Body body, Instruction instruction) {
        return Effects.PURE.contains(instruction.opcode())
                        && Effects.hasResult(instruction)
                        && instruction.operands().getFirst() instanceof Operand.Name(String name)
                        && List.of("b32", "u32", "s32").contains(body.typeOf(name))
                ? Optional.of(name)
                : Optional.empty();
    }

    /** It is a loop, because ptxas turns anything shorter into predicated instructions. All lanes skip it alike. */
    private static void emitDecoy(Body body, String victim) {
        String key = body.pool.any(body);
        String zero = Identity.choose(Identity.ZERO, body.random).emit(body, key, body.pool.any(body));
        String loop = body.label();
        String after = body.label();
        body.emitIf(new Instruction.Guard(body.compute("pred", "setp.eq.u32", zero, 0), false), "bra", after);
        body.place(loop);
        for (int round = body.random.nextInt(3); round >= 0; round--) {
            String mixed = body.word("mad.lo.u32", victim, body.random.nextInt() | 1, key);
            String shifted = body.word("shr.u32", victim, 1 + body.random.nextInt(Integer.SIZE - 1));
            body.emit(body.random.nextBoolean() ? "xor.b32" : "sub.u32", victim, mixed, shifted);
        }
        body.emit("shr.u32", key, key, 1 + body.random.nextInt(Byte.SIZE));
        body.emitIf(new Instruction.Guard(body.compute("pred", "setp.ne.u32", key, 0), false), "bra", loop);
        body.place(after);
    }
}
