package dev.kernelveil.launch.debug;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.launch.Kernels;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Loaded;
import dev.kernelveil.launch.isa.Bits;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.launch.machine.Scheduler;
import dev.kernelveil.launch.text.Values;
import dev.kernelveil.ptx.Space;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and changes the registers and the memory of one thread that is held. */
record Inspector(Loaded loaded, Scheduler scheduler, int thread) {
    private static final Pattern ADDRESS =
            Pattern.compile("(?:(global|shared|local|const|param):)?([^+]+)(?:\\+(.+))?");
    private static final int BYTES_A_LINE = 16;

    int step() {
        return scheduler.block().at[thread];
    }

    private Routine routine() {
        return loaded.program().routineOf(step());
    }

    private int cellOf(Routine routine, Expr.Register register) {
        Block block = scheduler.block();
        int row = scheduler.code().rowOf(routine, register);
        block.reserveRows(row + 1);
        return row * Block.stride(block.at.length) + thread;
    }

    private long valueOf(Routine routine, Expr.Register register) {
        int cell = cellOf(routine, register);
        return scheduler.block().saved[cell];
    }

    private List<Expr.Register> lanesOf(String name) {
        Routine.Name found = routine().find(name, step());
        if (found == null || found.lanes().isEmpty()) {
            throw new BadInputException(name + " is not a register of "
                    + Demangler.demangle(routine().name()));
        }
        return found.lanes();
    }

    String show(String name, @Nullable Type type) {
        return show(routine(), name, lanesOf(name), type);
    }

    private String show(Routine routine, String name, List<Expr.Register> lanes, @Nullable Type type) {
        return name + " = "
                + lanes.stream()
                        .map(lane -> Values.show(type == null ? lane.type() : type, valueOf(routine, lane)))
                        .collect(Collectors.joining(", "));
    }

    List<String> showAll() {
        return routine().names().stream()
                .filter(name -> !name.lanes().isEmpty())
                .map(Routine.Name::text)
                .distinct()
                .map(name -> show(name, null))
                .toList();
    }

    /** The registers that the instruction which begins at this step has written. */
    List<String> showResults(int first) {
        Program program = loaded.program();
        Routine routine = program.routineOf(first);
        Set<Expr.Register> written = new HashSet<>();
        for (int step = first;
                step < routine.end()
                        && (step == first || program.sources().get(step).begins() == null);
                step++) {
            if (program.steps().get(step) instanceof Step.Assign assign) {
                written.add(assign.target());
            }
        }
        return routine.names().stream()
                .filter(name -> !Collections.disjoint(name.lanes(), written))
                .map(name -> show(routine, name.text(), name.lanes(), null))
                .toList();
    }

    /** Takes a number of the register's own type or one with a type before it, and for a vector one for each lane. */
    void set(String name, String value) {
        List<Expr.Register> lanes = lanesOf(name);
        String[] numbers = value.split(",", -1);
        if (numbers.length != lanes.size()) {
            throw new BadInputException(name + " takes " + Display.count(lanes.size(), "value"));
        }
        for (int i = 0; i < numbers.length; i++) {
            String[] parts = numbers[i].split(":", 2);
            Type type = parts.length == 2 ? typeNamed(parts[0]) : lanes.get(i).type();
            long bits = Values.bits(
                    type, parts[parts.length - 1].replace("true", "1").replace("false", "0"));
            int cell = cellOf(routine(), lanes.get(i));
            scheduler.block().saved[cell] = lanes.get(i).type() == Type.PRED && bits != 0 ? 1 : bits;
        }
    }

    static Type typeNamed(String name) {
        Type type = Values.type(name);
        if (type == null) {
            throw new BadInputException("'" + name + "' is not a type such as u32, f32 or b8");
        }
        return type;
    }

    /** {@code [SPACE:]BASE[+OFFSET]}, where the base is a variable, a register, a number or a buffer such as arg1. */
    private long addressOf(String text) {
        Matcher parts = ADDRESS.matcher(text);
        if (!parts.matches()) {
            throw new BadInputException("'" + text + "' is not an address");
        }
        String base = parts.group(2);
        long offset = parts.group(3) == null ? 0 : Values.bits(Type.B64, parts.group(3));
        long window = parts.group(1) == null
                ? 0
                : Memory.window(Space.valueOf(parts.group(1).toUpperCase(Locale.ROOT)));
        if (Character.isDigit(base.charAt(0))) {
            return window + Values.bits(Type.U64, base) + offset;
        }
        Routine.Name name = routine().find(base, step());
        if (name != null && name.place() == null) {
            Expr.Register register = name.lanes().getFirst();
            return window
                    + Bits.extend(valueOf(routine(), register), register.type().bits(), false)
                    + offset;
        }
        Map<String, Long> known = new LinkedHashMap<>();
        loaded.buffers().forEach(buffer -> known.putIfAbsent(buffer.name().replace("argument ", "arg"), buffer.base()));
        loaded.variables().placed().forEach((variable, place) -> known.put(variable, place.generic()));
        for (Routine.Name own : routine().names()) {
            Place place = own.place();
            if (place != null && own.equals(routine().find(own.text(), step()))) {
                known.put(
                        own.text(),
                        place.generic() + (place.space() == Space.LOCAL ? Block.frame(scheduler.block(), thread) : 0));
            }
        }
        return Objects.requireNonNull(known.get(Kernels.choose("variable", known.keySet(), base))) + offset;
    }

    List<String> read(String text, Type type, long count) {
        long address = addressOf(text);
        Region region = Memory.regionOf(address, scheduler.block(), thread);
        List<String> lines = new ArrayList<>();
        for (long done = 0; done < count; ) {
            StringJoiner line = new StringJoiner(" ", "+" + done * type.bytes() + ": ", "");
            for (int i = 0; i < BYTES_A_LINE / type.bytes() && done < count; i++, done++) {
                line.add(Values.show(type, region.load(address - region.base() + done * type.bytes(), type.bytes())));
            }
            lines.add(line.toString());
        }
        return lines;
    }

    void write(String text, Bytes content) {
        long address = addressOf(text);
        Region region = Memory.regionOf(address, scheduler.block(), thread);
        region.write(address - region.base(), content);
    }
}
