package dev.kernelveil.launch.text;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Result;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.Variable;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The arguments of a launch as the command line gives them, and the files that its buffers go to afterwards. */
public final class Arguments implements AutoCloseable {
    private static final Pattern OUT = Pattern.compile("out:(.+?)(?::([a-z]+\\d+))?:(\\d{1,12}(?:x\\d{1,12})*)");
    private static final Pattern INOUT = Pattern.compile("inout:((?:[A-Za-z]:[\\\\/])?[^:]+):(.+)");

    /** Opened before the launch, so that a file that cannot be written does not cost a run. */
    private record Destination(int buffer, PendingFile file, Bytes header) {}

    private final List<String> texts = new ArrayList<>();
    private final List<Argument> arguments = new ArrayList<>();
    private final List<Destination> destinations = new ArrayList<>();
    private int buffers;

    public void add(String text) {
        texts.add(text);
        arguments.add(BadInputException.naming(
                "argument " + texts.size(), () -> text.matches("\\{.+}") ? struct(text) : field(text)));
    }

    public List<Argument> list() {
        return arguments;
    }

    /** A value, or the content of a file that is written {@code in:FILE}. */
    public static Bytes content(String text) {
        return text.startsWith("in:")
                ? read(Path.of(text.substring("in:".length()))).elements()
                : Values.parse(text);
    }

    /** {@code {a;b}}: fields laid out as C does. */
    private Argument struct(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        SortedMap<Integer, Bytes> pointers = new TreeMap<>();
        int widest = 1;
        for (String part : text.substring(1, text.length() - 1).split(";", -1)) {
            Argument field = field(part.strip());
            Type type = Values.type(part.strip().split(":", 2)[0]);
            int alignment = type != null ? type.bytes() : field.buffers().isEmpty() ? 1 : Long.BYTES;
            widest = Math.max(widest, alignment);
            bytes.writeBytes(new byte[Math.floorMod(-bytes.size(), alignment)]);
            field.buffers().values().forEach(content -> pointers.put(bytes.size(), content));
            bytes.writeBytes(field.value().array());
        }
        bytes.writeBytes(new byte[Math.floorMod(-bytes.size(), widest)]);
        return new Argument(Bytes.of(bytes.toByteArray()), pointers);
    }

    private Argument field(String text) {
        Matcher out = OUT.matcher(text);
        Matcher inout = INOUT.matcher(text);
        if (out.matches()) {
            Type type = out.group(2) == null ? Type.U8 : Values.type(out.group(2));
            if (type == null) {
                throw new BadInputException("'" + out.group(2) + "' is not a type");
            }
            List<Long> shape =
                    Arrays.stream(out.group(3).split("x")).map(Long::valueOf).toList();
            long size = shape.stream().reduce((long) type.bytes(), (a, b) -> (long) ((double) a * b));
            Path file = Path.of(out.group(1));
            return buffer(
                    Bytes.zeros(size), file, Npy.isNamed(file.toString()) ? Npy.header(type, shape) : Bytes.EMPTY);
        }
        if (inout.matches()) {
            Npy input = read(Path.of(inout.group(1)));
            Path file = Path.of(inout.group(2));
            return buffer(
                    input.elements(),
                    file,
                    !Npy.isNamed(file.toString())
                            ? Bytes.EMPTY
                            : input.header().size() > 0
                                    ? input.header()
                                    : Npy.header(
                                            Type.U8, List.of(input.elements().size())));
        }
        if (text.matches("local:[1-9]\\d{0,7}")) {
            return Argument.local(Integer.parseInt(text.substring("local:".length())));
        }
        if (text.startsWith("out:") || text.startsWith("inout:")) {
            throw new BadInputException(
                    "'" + text + "' is not out:FILE:BYTES, out:FILE:TYPE:SHAPE or inout:FILE:OUTFILE");
        }
        if (text.startsWith("in:") || Npy.isNamed(text)) {
            buffers++;
            return Argument.buffer(content(text.startsWith("in:") ? text : "in:" + text));
        }
        return Argument.of(Values.parse(text));
    }

    private Argument buffer(Bytes content, Path destination, Bytes header) {
        destinations.add(new Destination(buffers++, PendingFile.create(destination), header));
        return Argument.buffer(content);
    }

    /** Any other file is an array without a header. */
    private static Npy read(Path file) {
        try (MappedFile mapped = MappedFile.open(file)) {
            return BadInputException.naming(
                    file,
                    () -> Npy.isNamed(file.toString())
                            ? Npy.read(mapped.bytes().copy())
                            : new Npy(Bytes.EMPTY, mapped.bytes().copy()));
        }
    }

    /** Refuses an integer where the kernel declares a float, and the reverse. Untyped bits fit anything. */
    public void requireTypesOf(PtxFunction kernel) {
        List<Variable> parameters = kernel.signature().parameters();
        for (int i = 0; parameters.size() == texts.size() && i < texts.size(); i++) {
            Variable parameter = parameters.get(i);
            if (parameter.type().matches("[usf](32|64)")) {
                requireNumber(i, parameter.type().startsWith("f"), "." + parameter.type());
            }
        }
    }

    /** The same for an OpenCL kernel, whose types go by their names in C. */
    public void requireTypes(List<String> types) {
        for (int i = 0; types.size() == texts.size() && i < texts.size(); i++) {
            // A vector may be written as a struct, and a bf16 has no type of its own here.
            if (types.get(i).matches("(u?(char|short|int|long)|half|float|double)\\d*")
                    && texts.get(i).matches("[usif]\\d+:.*")) {
                requireNumber(i, types.get(i).matches("(half|float|double).*"), types.get(i));
            }
        }
    }

    private void requireNumber(int index, boolean takesFloat, String declared) {
        String text = texts.get(index);
        if (!text.matches("(hex|b\\d+):.*") && text.matches("b?f\\d+:.*") != takesFloat) {
            throw new BadInputException(
                    "argument " + (index + 1) + " is " + text + ", but the kernel takes " + declared);
        }
    }

    public void save(Result result) {
        for (Destination destination : destinations) {
            destination.file.output().write(destination.header);
            destination.file.output().write(result.buffers().get(destination.buffer));
            destination.file.takeUsualMode();
        }
        destinations.forEach(destination -> destination.file.commit());
    }

    @Override
    public void close() {
        destinations.forEach(destination -> destination.file.close());
    }
}
