package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.plus;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.launch.decode.Location;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Space;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Moves between registers and memory. */
public final class Moves {
    private static final Set<Type> ALL = EnumSet.allOf(Type.class);
    private static final Set<Type> STORED = EnumSet.complementOf(EnumSet.of(Type.PRED));
    private static final Set<String> HINTS =
            Set.of("weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "cta", "cluster", "gpu", "sys", "mmio");

    private Moves() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "mov" -> move(in);
            case "ld", "ldu" -> transfer(in, true);
            case "st" -> transfer(in, false);
            case "cvta" -> {
                long window = Memory.window(spaceOf(in));
                Type type = in.type(Type.U64, Type.U32);
                in.write(0, type, plus(in.readWide(1, type), in.has("to") ? -window : window));
            }
            case "isspacep" -> in.write(0, Type.PRED, call(Memory.class, "isIn", in.read(1, Type.U64), spaceOf(in)));
            case "createpolicy" -> {
                in.write(0, in.type(Type.B64), constant(LONG, 0));
                ignoreTheRest(in);
            }
            case "prefetch", "prefetchu", "applypriority", "discard", "pmevent", "griddepcontrol", "membar", "fence" ->
                ignoreTheRest(in);
            default -> {
                return false;
            }
        }
        return true;
    }

    /** Hints change no result. Nor do fences: a block has one core, and blocks that talk to each other take turns. */
    private static void ignoreTheRest(Decoding in) {
        in.ignore(_ -> true);
        if (in.operandCount() > 0) {
            in.operand(in.operandCount() - 1);
        }
    }

    private static Space spaceOf(Decoding in) {
        Space space = in.space();
        if (space == null) {
            throw in.unsupported();
        }
        return space;
    }

    static int lanes(Decoding in) {
        String vector = in.optional("v2", "v4", "v8");
        return vector.isEmpty() ? 1 : vector.charAt(1) - '0';
    }

    /** Uses up the hints, and the cache policy if there is one, which is the last operand. Gives the other operands' number. */
    static int ignoreHints(Decoding in) {
        boolean policy = in.has("L2::cache_hint") && in.operandCount() > 0;
        if (policy) {
            in.operand(in.operandCount() - 1);
        }
        in.ignore(modifier -> HINTS.contains(modifier) || modifier.startsWith("L1::") || modifier.startsWith("L2::"));
        return in.operandCount() - (policy ? 1 : 0);
    }

    private static void move(Decoding in) {
        int lanes = lanes(in);
        Type type = in.type(ALL);
        if (lanes == 1 && type != Type.B128) {
            in.write(0, type, in.read(1, type));
            return;
        }
        Type element = type == Type.B128 ? Type.B64 : type;
        List<List<Operand>> sides = new ArrayList<>();
        for (int side = 0; side < 2; side++) {
            sides.add(
                    type == Type.B128
                                    && in.operand(side) instanceof Operand.Vector(List<Operand> words)
                                    && words.size() == 4
                            ? List.of(new Operand.Vector(words.subList(0, 2)), new Operand.Vector(words.subList(2, 4)))
                            : in.elements(side, type == Type.B128 ? 2 : lanes));
        }
        List<Expr> values = sides.get(1).stream()
                .map(source -> in.hold(in.read(source, element)))
                .toList();
        for (int i = 0; i < values.size(); i++) {
            in.write(sides.get(0).get(i), element, values.get(i));
        }
    }

    private static void transfer(Decoding in, boolean loads) {
        boolean seenByOthers =
                !in.optional("volatile", "relaxed", "acquire", "release").isEmpty();
        ignoreHints(in);
        int lanes = lanes(in);
        Type whole = in.type(STORED);
        Type type = whole == Type.B128 ? Type.B64 : whole;
        List<Operand> elements = in.elements(loads ? 0 : 1, whole == Type.B128 ? 2 * lanes : lanes);
        Location location = in.address(loads ? 1 : 0, in.space());
        if (seenByOthers && location.space() != Space.LOCAL) {
            in.emit(Step.Control.CONVERGE);
            in.awaitTurn(location);
        }
        if (elements.size() > 1) {
            location = location.withBase(in.hold(location.base()));
            in.emit(location.requireAligned(elements.size() * type.bytes()));
        }
        for (int i = 0; i < elements.size(); i++) {
            if (loads) {
                in.write(elements.get(i), type, location.load(i * type.bytes(), type.bytes()));
            } else if (!(elements.get(i) instanceof Operand.Name(String name) && name.equals("_"))) {
                in.emit(location.store(i * type.bytes(), type.bytes(), in.read(elements.get(i), type)));
            }
        }
    }
}
