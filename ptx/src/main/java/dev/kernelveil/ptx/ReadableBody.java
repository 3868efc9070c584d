package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.ReadablePtx.INDENT;

import dev.kernelveil.formats.demangle.Demangler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;

/** Writes one function's statements for {@link ReadablePtx}: indented by loop and condition, and annotated. */
final class ReadableBody {
    private static final int DEEPEST = 12;
    private static final Set<String> BITWISE = Set.of("and", "or", "xor");

    private final List<String> parameterTypes;
    private final Map<String, String> texts;
    private final StringBuilder out;

    /** What was last stored into each of the parameters of a call. */
    private final Map<String, String> arguments = new HashMap<>();

    ReadableBody(PtxFunction function, Map<String, String> texts, StringBuilder out) {
        List<String> types = parameterTypes(Demangler.demangle(function.name()));
        // A pack or a hidden this would shift them.
        parameterTypes = types.size() == function.signature().parameters().size() ? types : List.of();
        this.texts = texts;
        this.out = out;
    }

    private static List<String> parameterTypes(String declaration) {
        List<String> types = new ArrayList<>();
        int depth = 0;
        int end = declaration.lastIndexOf(')');
        for (int at = end; at >= 0 && (depth > 0 || types.isEmpty()); at--) {
            char character = declaration.charAt(at);
            depth += character == ')' || character == '>' ? 1 : character == '(' || character == '<' ? -1 : 0;
            if (at < end && (depth == 0 || (depth == 1 && character == ','))) {
                types.addFirst(declaration.substring(at + 1, end).strip());
                end = at;
            }
        }
        return types;
    }

    void write(Statement.Block body) {
        block(body, 0);
    }

    private void block(Statement.Block block, int depth) {
        out.append(INDENT.repeat(depth)).append("{\n");
        List<Statement> statements = block.statements();
        Structure structure = new Structure(statements);
        int nesting = 0;
        for (int i = 0; i < statements.size(); i++) {
            nesting += structure.steps[i];
            int indent = Math.min(DEEPEST, depth + 1 + nesting);
            switch (statements.get(i)) {
                case Statement.Block inner -> block(inner, indent);
                case Statement.Label label ->
                    line(
                            structure.notes.containsKey(i) ? indent : indent - 1,
                            label,
                            structure.notes.getOrDefault(i, ""));
                case Instruction instruction ->
                    line(indent, inHex(instruction), structure.notes.getOrDefault(i, noteOn(instruction)));
                case Statement other -> line(indent, other, "");
            }
        }
        out.append(INDENT.repeat(depth)).append("}\n");
    }

    private void line(int indent, Statement statement, String note) {
        out.append(INDENT.repeat(indent)).append(ReadablePtx.print(statement));
        out.append(note.isEmpty() ? "" : "  " + ReadablePtx.comment(note)).append('\n');
    }

    private static Instruction inHex(Instruction instruction) {
        if (!BITWISE.contains(instruction.opcode()) || instruction.modifiers().isEmpty()) {
            return instruction;
        }
        int width = Variable.scalarSize(instruction.modifiers().getLast());
        List<Operand> operands = instruction.operands().stream()
                .map(operand -> operand.integer()
                        .filter(_ -> width > 0)
                        .<Operand>map(number -> new Operand.Name(ReadablePtx.hex(number, width)))
                        .orElse(operand))
                .toList();
        return new Instruction(
                instruction.guard(), instruction.opcode(), instruction.modifiers(), operands, instruction.line());
    }

    private String noteOn(Instruction instruction) {
        List<Operand> operands = instruction.operands();
        if (instruction.opcode().equals("call")) {
            return noteOnCall(operands);
        }
        if (instruction.opcode().equals("st")
                && operands.size() == 2
                && operands.getFirst() instanceof Operand.Address(String base, long offset)
                && base != null) {
            StringBuilder value = new StringBuilder();
            new OperandPrinter(value).list("", operands.subList(1, 2), "");
            arguments.merge(base, value.toString(), (earlier, next) -> offset == 0 ? next : "{...}");
            return "";
        }
        List<String> notes = new ArrayList<>();
        operands.forEach(operand -> operand.forEachName(name -> noteOnName(name, notes)));
        if (!operands.isEmpty() && operands.getLast() instanceof Operand.Float32(int bits)) {
            notes.add(Float.toString(Float.intBitsToFloat(bits)));
        } else if (!operands.isEmpty() && operands.getLast() instanceof Operand.Float64(long bits)) {
            notes.add(Double.toString(Double.longBitsToDouble(bits)));
        }
        return String.join("; ", notes);
    }

    private void noteOnName(String name, List<String> notes) {
        String text = texts.get(name);
        if (text != null) {
            notes.add(text);
        } else if (!name.startsWith("%")) {
            Matcher parameter = ReadableNames.PARAMETER.matcher(name);
            if (parameter.matches()) {
                int index = Integer.parseInt(parameter.group(3));
                notes.add(
                        "parameter " + index + (index < parameterTypes.size() ? ": " + parameterTypes.get(index) : ""));
            }
        }
    }

    private String noteOnCall(List<Operand> operands) {
        for (int i = 0; i < operands.size(); i++) {
            if (operands.get(i) instanceof Operand.Name(String callee)) {
                List<String> values = new ArrayList<>();
                if (i + 1 < operands.size() && operands.get(i + 1) instanceof Operand.Group group) {
                    group.forEachName(name -> values.add(arguments.getOrDefault(name, name)));
                }
                return "calls " + Demangler.demangle(callee)
                        + (values.isEmpty() ? "" : " with " + String.join(", ", values));
            }
        }
        return "";
    }

    /** The loops among some statements, and the runs that a conditional jump skips. */
    private static final class Structure {
        /** How much deeper each statement lies than the one before it. */
        final int[] steps;

        final Map<Integer, String> notes = new HashMap<>();

        Structure(List<Statement> statements) {
            steps = new int[statements.size() + 1];
            Map<String, Integer> labels = new HashMap<>();
            for (int i = 0; i < statements.size(); i++) {
                if (statements.get(i) instanceof Statement.Label label) {
                    labels.put(label.name(), i);
                }
            }
            // Several jumps to one label, such as a loop's "continue"s, make one region: the widest.
            Map<Integer, Integer> lastJumpBack = new HashMap<>();
            Map<Integer, Integer> firstJumpOver = new HashMap<>();
            for (int i = 0; i < statements.size(); i++) {
                if (statements.get(i) instanceof Instruction jump
                        && jump.opcode().equals("bra")
                        && jump.operands().size() == 1
                        && jump.operands().getFirst() instanceof Operand.Name(String name)
                        && labels.containsKey(name)) {
                    int target = labels.get(name);
                    if (target < i) {
                        lastJumpBack.put(target, i);
                    } else if (jump.guard() != null) {
                        firstJumpOver.putIfAbsent(target, i);
                    }
                }
            }
            lastJumpBack.forEach((label, jump) -> {
                indent(label + 1, jump + 1);
                notes.put(label, "loop");
                notes.put(jump, "repeat");
            });
            firstJumpOver.forEach((label, jump) -> indent(jump + 1, label));
        }

        private void indent(int from, int to) {
            steps[from]++;
            steps[to]--;
        }
    }
}
