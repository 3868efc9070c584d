package dev.kernelveil.launch;

import dev.kernelveil.formats.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A row of {@code instructions.txt}, as one kernel that runs each of its forms on all {@link Operands}.
 *
 * @param bounds for an approximate row the relative error, the absolute error and the domain; else empty
 */
record Row(String text, List<Form> forms, List<Double> bounds) {
    static final int THREADS = 128;
    private static final Pattern CHOICE = Pattern.compile("<([^<>]*)>");
    private static final Pattern VARIABLE = Pattern.compile("^([A-Z])=(\\S+) ");
    private static final Bytes OPERANDS = Operands.all();

    /** The first type is the result's. */
    record Form(List<String> types, String code) {
        @Override
        public String toString() {
            return String.join(" ", types) + " : " + code;
        }
    }

    static List<Row> all() {
        return Resources.text("instructions.txt")
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(Row::parse)
                .toList();
    }

    private static Row parse(String line) {
        String[] parts = line.split(" ~ ", -1);
        List<Double> bounds = parts.length == 1
                ? List.of()
                : Arrays.stream(parts[1].replace("inf", "Infinity").split(" "))
                        .map(Double::valueOf)
                        .toList();
        return new Row(parts[0], expand(parts[0]).map(Row::form).toList(), bounds);
    }

    private static Stream<String> expand(String text) {
        Matcher choice = CHOICE.matcher(text);
        return !choice.find()
                ? Stream.of(text.replace("\\,", ","))
                : Arrays.stream(choice.group(1).split("(?<!\\\\),", -1))
                        .flatMap(option ->
                                expand(text.substring(0, choice.start()) + option + text.substring(choice.end())));
    }

    private static Form form(String text) {
        Matcher variable = VARIABLE.matcher(text);
        if (variable.find()) {
            return form(text.substring(variable.end())
                    .replace("&" + variable.group(1), variable.group(2).substring(0, 1))
                    .replaceAll("(?<![A-Z_])" + variable.group(1), variable.group(2)));
        }
        String[] parts = text.split(" : ", 2);
        return new Form(List.of(parts[0].split(" ")), parts[1]);
    }

    static long operand(Form form, int position, int index) {
        return OPERANDS.u64(Operands.offsetOf(form.types.get(position + 1), position) + (long) index * Long.BYTES);
    }

    Launch launch() {
        return Launch.of(
                "row",
                Dim3.of(Operands.CASES / THREADS),
                Dim3.of(THREADS),
                List.of(
                        Argument.buffer(OPERANDS),
                        Argument.buffer(Bytes.zeros((long) forms.size() * Operands.CASES * Long.BYTES)),
                        Argument.buffer(Bytes.zeros(16L * Operands.CASES))));
    }

    /** The part of the launch's second buffer that holds one form's results. */
    static Bytes resultsOf(Bytes output, int form) {
        return output.slice((long) form * Operands.CASES * Long.BYTES, (long) Operands.CASES * Long.BYTES);
    }

    String ptx() {
        StringBuilder ptx = new StringBuilder("""
                .version 8.3
                .target sm_90
                .address_size 64
                .visible .entry row(.param .u64 operands, .param .u64 results, .param .u64 scratch) {
                .shared .align 16 .b8 of_block[2048];
                .local .align 16 .b8 of_thread[16];
                .reg .b64 from, to, g, s, l, n, w;
                .reg .b32 x, y, z;
                .reg .pred p, q;
                mov.u32 x, %ctaid.x; mov.u32 y, %tid.x; mad.lo.u32 x, x, 128, y;
                ld.param.u64 from, [operands]; cvta.to.global.u64 from, from; mad.wide.u32 from, x, 8, from;
                ld.param.u64 to, [results]; cvta.to.global.u64 to, to; mad.wide.u32 to, x, 8, to;
                ld.param.u64 n, [scratch]; mad.wide.u32 n, x, 16, n; cvta.to.global.u64 g, n;
                mov.u64 s, of_block; mad.wide.u32 s, y, 16, s; mov.u64 l, of_thread;
                mul.lo.u32 z, x, x; mul.hi.u32 z, z, 0x9e3779b9; and.b32 z, z, 4;
                """);
        for (int i = 0; i < forms.size(); i++) {
            List<String> types = forms.get(i).types;
            ptx.append("{ setp.eq.u32 p, z, 0; .reg .")
                    .append(registerOf(types.getFirst()))
                    .append(" d;\n");
            for (int position = 0; position < types.size() - 1; position++) {
                String type = types.get(position + 1);
                ptx.append(".reg .%s %c; ld.global.%s %2$c, [from+%d];\n"
                        .formatted(
                                registerOf(type),
                                "abce".charAt(position),
                                bitsOf(type),
                                Operands.offsetOf(type, position)));
            }
            ptx.append("%s\nst.global.%s [to+%d], d; }\n"
                    .formatted(forms.get(i).code, bitsOf(types.getFirst()), i * Operands.CASES * Long.BYTES));
        }
        return ptx.append("ret;\n}\n").toString();
    }

    private static String bitsOf(String type) {
        return type.endsWith("x2") ? "b32" : type.replaceFirst("^[a-z]+", "b");
    }

    private static String registerOf(String type) {
        return type.matches("f32|f64") ? type : type.endsWith("8") ? "b16" : bitsOf(type);
    }

    @Override
    public String toString() {
        return text;
    }
}
