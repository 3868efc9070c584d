package dev.kernelveil.ptx;

import dev.kernelveil.formats.demangle.Demangler;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes PTX as an analyst would tidy it. It assembles to the same code, under other names. */
public final class ReadablePtx {
    static final String INDENT = "    ";

    private static final int BYTES_IN_A_ROW = 16;
    private static final int LONGEST_COMMENT = 2000;

    private final StringBuilder out = new StringBuilder();
    private final Map<String, String> texts = new HashMap<>();

    private ReadablePtx() {}

    public static byte[] of(byte[] text) {
        PtxModule module = PtxModule.parse(text);
        Outline outline = new Outline(text);
        ReadablePtx writer = new ReadablePtx();
        Texts.find(text, outline).forEach((name, found) -> writer.texts.put(name, '"' + found.text() + '"'));
        module.statements().forEach(writer::statement);
        Set<String> undefined = new HashSet<>();
        outline.symbols.values().stream()
                .filter(symbol -> !symbol.defined())
                .forEach(symbol -> undefined.add(symbol.name()));
        return ReadableNames.apply(writer.out.toString(), undefined);
    }

    /** Stays one line of ASCII whatever the text holds, or it could turn into code. */
    static String comment(String text) {
        String shown = text.length() > LONGEST_COMMENT ? text.substring(0, LONGEST_COMMENT) + "..." : text;
        return "// " + shown.replace("\n", "\\n").replaceAll("[^ -~]", "?");
    }

    static String print(Statement statement) {
        return Printer.print(List.of(statement)).strip();
    }

    private void statement(Statement statement) {
        switch (statement) {
            case PtxFunction function -> function(function);
            case Variable variable -> variable(variable);
            default -> out.append(print(statement)).append('\n');
        }
    }

    private void introduce(String name) {
        out.append('\n');
        String demangled = Demangler.demangle(name);
        if (!demangled.equals(name)) {
            out.append(comment(demangled))
                    .append('\n')
                    .append(comment("was " + name))
                    .append('\n');
        }
    }

    private void function(PtxFunction function) {
        introduce(function.name());
        if (function.body() == null) {
            out.append(print(function)).append('\n');
            return;
        }
        String header = print(function.withBody(new Statement.Block(List.of(), function.line())));
        String oneParameterALine = header.substring(0, header.lastIndexOf('{'))
                .replace(function.name() + "(.", function.name() + "(\n" + INDENT + ".")
                .replace(", .param", ",\n" + INDENT + ".param");
        out.append(oneParameterALine);
        new ReadableBody(function, texts, out).write(function.body());
    }

    private void variable(Variable variable) {
        introduce(variable.name());
        String text = texts.get(variable.name());
        if (text != null) {
            out.append(comment(text)).append('\n');
        }
        String line = print(variable);
        int width = Variable.scalarSize(variable.type());
        if (!(variable.initialiser() instanceof Initialiser.Elements(List<Initialiser> elements))
                || variable.type().contains("f")
                || width == 0) {
            out.append(line).append('\n');
            return;
        }
        out.append(line, 0, line.indexOf("= {") + 2);
        table(elements, width, 1);
        out.append(";\n");
    }

    private void table(List<Initialiser> elements, int width, int depth) {
        out.append('{');
        for (int i = 0; i < elements.size(); i++) {
            boolean row = elements.get(i) instanceof Initialiser.Elements || i * width % BYTES_IN_A_ROW == 0;
            out.append(i == 0 ? "" : ",").append(row ? "\n" + INDENT.repeat(depth) : " ");
            switch (elements.get(i)) {
                case Initialiser.Elements(List<Initialiser> inner) -> table(inner, width, depth + 1);
                case Initialiser.Value(Operand value)
                when value.integer().isPresent() ->
                    out.append(hex(value.integer().get(), width));
                case Initialiser other -> new OperandPrinter(out).initialiser(other);
            }
        }
        out.append('\n').append(INDENT.repeat(depth - 1)).append('}');
    }

    static String hex(long value, int width) {
        int digits = 2 * Math.min(width, Long.BYTES);
        return "0x" + HexFormat.of().toHexDigits(value, digits);
    }
}
