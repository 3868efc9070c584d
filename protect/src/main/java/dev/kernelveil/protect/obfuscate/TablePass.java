package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Variable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;

/** Enciphers one private table, each element under a mask made from its offset, and deciphers it at every load. */
final class TablePass {
    private final Variable table;
    private final int factor;
    private final int key;
    private final int spread;
    private final Map<Body, TableReads> readers = new LinkedHashMap<>();
    private int bits = Byte.SIZE;

    TablePass(Variable table, Random random) {
        this.table = table;
        factor = random.nextInt() | 1;
        key = random.nextInt();
        spread = random.nextInt() | 1 | Integer.MIN_VALUE;
    }

    /** Why the table has to stay as it is, given all the functions that mention it. */
    Optional<String> obstacle(List<Body> users) {
        for (Body body : users) {
            TableReads reads = new TableReads(body, table.name());
            Optional<String> obstacle = reads.obstacle();
            if (obstacle.isPresent()) {
                return obstacle;
            }
            readers.put(body, reads);
        }
        List<Integer> widths = readers.values().stream()
                .flatMap(reads -> reads.loads.keySet().stream())
                .map(load -> Body.bitsOf(Body.typeOf(load)))
                .distinct()
                .toList();
        bits = widths.isEmpty() ? Byte.SIZE : widths.getFirst();
        return widths.size() > 1 || Math.max(table.align(), table.elementSize()) * Byte.SIZE < bits
                ? Optional.of("it is read in pieces of different sizes")
                : Optional.empty();
    }

    /** Rewrites the loads, and returns the table that they now expect. */
    Variable apply(Bytes content) {
        readers.forEach((body, reads) -> body.rewrite(instruction -> {
            Boolean generic = reads.loads.get(instruction);
            if (generic != null) {
                replace(body, instruction, generic, content);
            } else {
                body.emit(instruction);
            }
        }));
        int width = bits / Byte.SIZE;
        Initialiser bytes = Body.elements(IntStream.range(0, (int) content.size())
                .mapToObj(at -> (content.u8(at) ^ (maskAt(at - at % width) >>> (at % width * Byte.SIZE))) & 0xff));
        return new Variable(
                table.linkage(),
                table.space(),
                table.attributes(),
                Math.max(table.align(), table.elementSize()),
                1,
                "b8",
                table.qualifiers(),
                table.name(),
                Variable.SINGLE,
                List.of(content.size()),
                bytes,
                table.line());
    }

    private long maskAt(int offset) {
        long mixed = Integer.toUnsignedLong(offset * factor + key);
        return bits == Long.SIZE ? mixed * Integer.toUnsignedLong(spread) : mixed >>> (Integer.SIZE - bits);
    }

    private void replace(Body body, Instruction load, boolean generic, Bytes content) {
        Operand.Address address = (Operand.Address) load.operands().get(1);
        List<Operand> results = TableReads.resultsOf(load);
        int width = bits / Byte.SIZE;
        boolean known = table.name().equals(address.base())
                && address.offset() >= 0
                && address.offset() + (long) results.size() * width <= content.size();
        List<String> values = known
                ? IntStream.range(0, results.size())
                        .mapToObj(i -> ConstantPass.hide(
                                body,
                                content.get(address.offset() + (long) i * width, new Field(0, width)),
                                Math.max(bits, Integer.SIZE)))
                        .toList()
                : decipher(body, load, address, generic);
        for (int i = 0; i < results.size(); i++) {
            String result = ((Operand.Name) results.get(i)).name();
            int size = Body.bitsOf(body.typeOf(result));
            String sign = Body.typeOf(load).startsWith("s") ? "s" : "u";
            String extended = size == bits && size >= Integer.SIZE
                    ? values.get(i)
                    : body.compute("b" + size, "cvt." + sign + size + "." + sign + bits, values.get(i));
            body.emitIf(load.guard(), "mov.b" + size, result, extended);
        }
        body.noteTransformed(load);
    }

    /** Returns the registers with the clear elements. */
    private List<String> decipher(Body body, Instruction load, Operand.Address address, boolean generic) {
        String start = body.compute("b64", "mov.u64", table.name());
        if (generic) {
            start = body.compute("b64", table.space() == Space.CONST ? "cvta.const.u64" : "cvta.global.u64", start);
        }
        String base = table.name().equals(address.base()) ? start : Objects.requireNonNull(address.base());
        // In this order, only the last step depends on the index.
        String fixed = body.word(
                "mad.lo.u32",
                body.word("cvt.u32.u64", start),
                -factor,
                body.hide(key + (int) address.offset() * factor));
        String mixed = body.word("mad.lo.u32", body.word("cvt.u32.u64", base), factor, fixed);
        String kind = bits == Long.SIZE ? "b64" : "b32";
        List<Operand> raw = TableReads.resultsOf(load).stream()
                .map(_ -> Body.operand(body.register(kind)))
                .toList();
        List<String> modifiers = new ArrayList<>(load.modifiers());
        modifiers.set(modifiers.size() - 1, "u" + bits);
        body.emit(new Instruction(
                load.guard(),
                "ld",
                modifiers,
                List.of(raw.size() == 1 ? raw.getFirst() : new Operand.Vector(raw), address),
                0));
        List<String> values = new ArrayList<>();
        for (int i = 0; i < raw.size(); i++) {
            String own = i == 0 ? mixed : body.word("add.u32", mixed, i * (bits / Byte.SIZE) * factor);
            String mask = bits == Long.SIZE
                    ? body.compute(kind, "mul.wide.u32", own, spread)
                    : body.word("shr.u32", own, Integer.SIZE - bits);
            values.add(body.compute(kind, "xor." + kind, raw.get(i), mask));
        }
        return values;
    }
}
