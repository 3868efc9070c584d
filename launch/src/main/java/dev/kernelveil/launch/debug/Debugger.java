package dev.kernelveil.launch.debug;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.KernelFault;
import dev.kernelveil.launch.Kernels;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Loaded;
import dev.kernelveil.launch.machine.Fault;
import dev.kernelveil.launch.machine.Observer;
import dev.kernelveil.launch.machine.Scheduler;
import dev.kernelveil.launch.text.Arguments;
import dev.kernelveil.launch.text.Values;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Holds a run on the CPU and takes commands. The threads of a block take one instruction each in turn, so the others move on too while one is stepped. */
public final class Debugger implements Observer {
    public static final String HELP = """
            break LINE|LABEL|FUNCTION [any]  hold the chosen thread there, or any thread
            delete                           remove all breakpoints
            continue                         run to the next breakpoint
            step [N], next [N]               run N instructions; next runs over calls
            thread X[,Y,Z] [X[,Y,Z]]         choose a thread, of this block or of a later one
            threads, where, list             where the block's threads are; the calls; the PTX around
            print REGISTER [TYPE], registers show one register, or all
            set REGISTER VALUE               change one: 7, 0x10, f32:0.5
            read ADDRESS [TYPE [COUNT]]      an address is [SPACE:]VARIABLE|REGISTER|argN|NUMBER[+OFFSET]
            write ADDRESS VALUE              u32:1,2,3 or hex:00ff or in:FILE
            trace on|off                     show each instruction of the chosen thread, with its results
            quit                             abandon the run""";

    private static final int LINES_AROUND = 5;
    private static final int NONE = -1;

    private final Loaded loaded;
    private final Program program;
    private final List<String> source;
    private final Commands commands;
    private final PrintWriter out;
    /** For each step with a breakpoint, whether it holds any thread. */
    private final Map<Integer, Boolean> breakpoints = new HashMap<>();

    private long chosenBlock;
    private int chosenThread;
    private int heldThread;
    private long stepsLeft = 1;
    private int deepest = Integer.MAX_VALUE;
    private boolean tracing;
    private boolean detached;
    private int traced = NONE;

    public Debugger(Loaded loaded, String ptx, Commands commands, PrintWriter out) {
        this.loaded = loaded;
        this.commands = commands;
        this.out = out;
        program = loaded.program();
        source = List.of(ptx.split("\n", -1));
    }

    @Override
    public void before(Scheduler scheduler, int thread) {
        boolean chosen = thread == chosenThread && scheduler.block().index() == chosenBlock;
        int step = scheduler.block().at[thread];
        if (chosen) {
            endTracedLine(new Inspector(loaded, scheduler, thread));
        }
        Boolean holdsAny = breakpoints.get(step);
        boolean hit = holdsAny != null && (chosen || holdsAny);
        if (!detached
                && (hit
                        || (chosen
                                && stepsLeft > 0
                                && scheduler.callers(thread).size() <= deepest
                                && --stepsLeft == 0))) {
            hold(scheduler, thread);
        }
        if (tracing && thread == chosenThread && scheduler.block().index() == chosenBlock) {
            traced = step;
        }
    }

    @Override
    public void failed(Scheduler scheduler, int thread, String message) {
        finish();
        if (!detached) {
            say(message);
            hold(scheduler, thread);
        }
    }

    @Override
    public void finish() {
        if (traced != NONE) {
            say(lineOf(traced));
            traced = NONE;
        }
        out.flush();
    }

    private void endTracedLine(Inspector inspector) {
        if (traced != NONE) {
            List<String> results = inspector.showResults(traced);
            say(lineOf(traced) + (results.isEmpty() ? "" : "  // " + String.join("; ", results)));
            traced = NONE;
        }
    }

    private void say(String line) {
        out.println(Display.printable(line));
    }

    private String line(int number) {
        return number + "  "
                + source.get(Math.clamp(number - 1, 0, source.size() - 1))
                        .strip()
                        .replaceAll("\\s+", " ");
    }

    private String lineOf(int step) {
        return step == Program.EXITED || program.steps().get(step) == Step.Control.EXIT
                ? "exited"
                : line(program.lineOf(step));
    }

    private void sayPlace(Scheduler scheduler) {
        say("block " + scheduler.block().place() + " thread "
                + loaded.launch().block().placeOf(chosenThread) + ": " + lineOf(scheduler.block().at[chosenThread]));
    }

    private void hold(Scheduler scheduler, int thread) {
        finish();
        chosenBlock = scheduler.block().index();
        chosenThread = thread;
        heldThread = thread;
        stepsLeft = 0;
        deepest = Integer.MAX_VALUE;
        sayPlace(scheduler);
        for (boolean held = true; held; ) {
            out.flush();
            String command = commands.next();
            detached = command == null;
            try {
                held = command != null
                        && obey(
                                scheduler,
                                command.replaceFirst("#.*", "").strip().split("\\s+", -1));
            } catch (BadInputException | Fault e) {
                commands.refuse(String.valueOf(e.getMessage()));
            }
        }
    }

    /** False if the run is to go on. */
    private boolean obey(Scheduler scheduler, String[] words) {
        Inspector inspector = new Inspector(loaded, scheduler, chosenThread);
        switch (words[0]) {
            case "" -> {}
            case "break", "b" ->
                breakAt(word(words, 1, ""), word(words, 2, "chosen").equals("any"));
            case "delete" -> breakpoints.clear();
            case "continue", "c" -> {
                return false;
            }
            case "step", "s", "next", "n" -> {
                stepsLeft = Values.bits(Type.U32, word(words, 1, "1"));
                deepest = words[0].startsWith("n")
                        ? scheduler.callers(chosenThread).size()
                        : Integer.MAX_VALUE;
                // Another thread than the held one is yet to be asked about the instruction that it stands at.
                stepsLeft += chosenThread != heldThread
                                && program.sources().get(inspector.step()).begins() != null
                        ? 1
                        : 0;
                return stepsLeft == 0;
            }
            case "thread" -> {
                return choose(
                        scheduler,
                        Dim3.parse(word(words, 1, ""), 0),
                        words.length > 2
                                ? Dim3.parse(words[2], 0)
                                : scheduler.block().place());
            }
            case "threads" -> listThreads(scheduler.block().at);
            case "where" ->
                Stream.concat(Stream.of(inspector.step()), scheduler.callers(chosenThread).stream())
                        .forEach(step ->
                                say(Demangler.demangle(program.routineOf(step).name()) + ": " + lineOf(step)));
            case "list" -> {
                int here = program.lineOf(inspector.step());
                IntStream.rangeClosed(Math.max(1, here - LINES_AROUND), Math.min(source.size(), here + LINES_AROUND))
                        .forEach(number -> say((number == here ? "> " : "  ") + line(number)));
            }
            case "print", "p" ->
                say(inspector.show(word(words, 1, ""), words.length > 2 ? Inspector.typeNamed(words[2]) : null));
            case "registers" -> inspector.showAll().forEach(this::say);
            case "set" -> inspector.set(word(words, 1, ""), word(words, 2, ""));
            case "read" ->
                inspector
                        .read(
                                word(words, 1, ""),
                                Inspector.typeNamed(word(words, 2, "b32")),
                                Values.bits(Type.U16, word(words, 3, "1")))
                        .forEach(this::say);
            case "write" -> inspector.write(word(words, 1, ""), Arguments.content(word(words, 2, "")));
            case "trace" -> tracing = !word(words, 1, "on").equals("off");
            case "help" -> HELP.lines().forEach(this::say);
            case "quit", "q" ->
                throw new KernelFault(
                        "abandoned in the debugger", loaded.memory().printed().toString());
            default -> throw new BadInputException("'" + words[0] + "' is not a command; try help");
        }
        return true;
    }

    private static String word(String[] words, int index, String otherwise) {
        if (index >= words.length && otherwise.isEmpty()) {
            throw new BadInputException(words[0] + " needs more words; try help");
        }
        return index < words.length ? words[index] : otherwise;
    }

    private void breakAt(String place, boolean any) {
        List<Integer> starts = new ArrayList<>();
        if (place.matches("\\d{1,9}")) {
            IntStream.range(0, program.steps().size())
                    .filter(step -> program.sources().get(step).begins() != null
                            && program.lineOf(step) >= Integer.parseInt(place))
                    .boxed()
                    .min(Comparator.comparingInt(program::lineOf))
                    .ifPresent(starts::add);
        }
        for (Routine routine : program.routines()) {
            Integer start = Kernels.means(place, routine.name())
                    ? Integer.valueOf(routine.first())
                    : routine.labels().get(place);
            if (start != null) {
                IntStream.range(start, routine.end())
                        .filter(step -> program.sources().get(step).begins() != null)
                        .findFirst()
                        .ifPresent(starts::add);
            }
        }
        if (starts.isEmpty()) {
            throw new BadInputException(
                    place + " is no line, label or function of the code that this kernel can reach");
        }
        for (int step : starts) {
            breakpoints.put(step, any);
            say("breakpoint at " + lineOf(step));
        }
    }

    private boolean choose(Scheduler scheduler, Dim3 thread, Dim3 block) {
        Launch launch = loaded.launch();
        if (!launch.block().contains(thread) || !launch.grid().contains(block)) {
            throw new BadInputException("the launch has no thread " + thread + " in a block " + block);
        }
        if (launch.grid().indexOf(block) < scheduler.block().index()) {
            throw new BadInputException("the block " + block + " has ended");
        }
        chosenThread = (int) launch.block().indexOf(thread);
        chosenBlock = launch.grid().indexOf(block);
        if (chosenBlock > scheduler.block().index()) {
            stepsLeft = 1;
            return false;
        }
        sayPlace(scheduler);
        return true;
    }

    private void listThreads(int[] at) {
        Dim3 block = loaded.launch().block();
        for (int first = 0, end = 1; end <= at.length; end++) {
            if (end == at.length || at[end] != at[first]) {
                say(block.placeOf(first) + (end - 1 > first ? " to " + block.placeOf(end - 1L) : "") + ": "
                        + lineOf(at[first]));
                first = end;
            }
        }
    }
}
