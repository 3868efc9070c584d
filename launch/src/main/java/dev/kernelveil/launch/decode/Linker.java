package dev.kernelveil.launch.decode;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Kernels;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.ptx.Directive;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.PtxModule;
import dev.kernelveil.ptx.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes a kernel and every function that it can reach, and sets up their memory. */
public final class Linker {
    private static final int MOST_PARAMETER_BYTES = 32764;

    final Launch launch;
    final Memory memory;
    final Variables variables;
    /** Whether a debugger may change what is otherwise constant. */
    final boolean observed;

    final List<Step> steps = new ArrayList<>(List.of(Step.Control.EXIT));
    final List<Program.Source> sources = new ArrayList<>(List.of(new Program.Source(0, 0, null)));
    boolean ordered;

    private final Map<String, PtxFunction> functions = new HashMap<>();
    private final List<PtxFunction> reached = new ArrayList<>();
    private final Map<String, Integer> indexes = new HashMap<>();

    private Linker(PtxModule module, Launch launch, long parameterBytes, boolean observed) {
        this.launch = launch;
        this.observed = observed;
        for (PtxFunction function : module.functions()) {
            functions.merge(function.name(), function, (old, later) -> old.body() == null ? later : old);
        }
        for (Statement statement : module.statements()) {
            if (statement instanceof Directive directive) {
                List<String> words = directive.arguments();
                if (directive.name().equals(".alias") && words.size() == 2 && functions.containsKey(words.get(1))) {
                    functions.put(words.get(0), functions.get(words.get(1)));
                } else if (directive.name().equals(".address_size") && !words.equals(List.of("64"))) {
                    throw new BadInputException("line " + directive.line() + ": 32-bit addresses are not supported");
                }
            }
        }
        variables = new Variables(module, parameterBytes, this::addressOfFunction);
        memory = variables.memory();
    }

    public static Loaded load(PtxModule module, Launch launch, boolean observed) {
        PtxFunction kernel = Kernels.definition(module, launch.kernel());
        launch.requireParameters(Packing.sizesOf(kernel));
        Bounds.of(kernel).require(launch.block());
        Packing packing = new Packing();
        List<Long> offsets =
                kernel.signature().parameters().stream().map(packing::add).toList();
        if (packing.size() > MOST_PARAMETER_BYTES) {
            throw new BadInputException("the kernel's parameters take more than " + MOST_PARAMETER_BYTES + " bytes");
        }
        Linker linker = new Linker(module, launch, packing.size(), observed);
        List<Region> buffers = new ArrayList<>();
        for (int i = 0; i < offsets.size(); i++) {
            String name = "argument " + (i + 1);
            byte[] value = launch.arguments().get(i).placed(content -> {
                buffers.add(linker.memory.allocate(name, content.size()));
                buffers.getLast().write(0, content);
                return buffers.getLast().base();
            });
            linker.memory.parameters().write(offsets.get(i), Bytes.of(value));
        }
        return new Loaded(launch, linker.link(kernel), linker.memory, linker.variables, buffers);
    }

    private Program link(PtxFunction kernel) {
        reached.add(kernel);
        launch.dumps().forEach(variables::content);
        launch.patches().keySet().forEach(name -> variables.patch(name, launch));
        List<Routine> routines = new ArrayList<>();
        int frameBytes = 0;
        for (int index = 0; index < reached.size(); index++) {
            RoutineBuilder builder = new RoutineBuilder(this, reached.get(index), index);
            routines.add(builder.build());
            frameBytes = index == 0 ? builder.frameBytes() : frameBytes;
        }
        variables.remember();
        long sharedBytes = variables.dynamicSharedStart() + launch.sharedBytes();
        if (sharedBytes > Launch.MOST_SHARED_BYTES) {
            throw new BadInputException(
                    "the kernel needs " + sharedBytes + " bytes of shared memory, more than a GPU has");
        }
        return new Program(
                steps,
                sources,
                routines,
                (int) (launch.sharedBytes() > 0 ? sharedBytes : variables.staticSharedBytes()),
                frameBytes,
                ordered);
    }

    @Nullable
    PtxFunction function(String name) {
        return functions.get(name);
    }

    /** Taking a function's address is what gets it decoded. */
    long addressOfFunction(String name) {
        PtxFunction function = functions.get(name);
        if (function == null) {
            throw new BadInputException(name + " is not declared");
        }
        if (function.kernel()) {
            throw new BadInputException("launching " + name + " from the device is not supported");
        }
        if (function.body() == null) {
            throw new BadInputException("the function " + name + " is not in this module");
        }
        return Program.addressOf(indexes.computeIfAbsent(function.name(), _ -> {
            reached.add(function);
            return reached.size() - 1;
        }));
    }
}
