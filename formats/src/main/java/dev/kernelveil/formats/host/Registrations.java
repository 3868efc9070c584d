package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.host.ConstantCalls.Call;
import dev.kernelveil.formats.host.ConstantCalls.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The names that a file's constructors give to the CUDA runtime. With the static runtime, a stripped file has no
 * symbol for {@code __cudaRegisterFunction} and its kin, so the calls are recognised by their arguments: each takes
 * the device name as both its third and its fourth, in code that is reached from a constructor that uses a wrapper.
 */
public final class Registrations {
    /** {@code host} is the address of the launch stub or of the variable's shadow, or {@link Program#NOWHERE}. */
    public record Registration(String name, long host, List<NameUse> uses) {}

    /** {@code site} loads the address {@code string}. It is null if the name is needed there for something else too. */
    public record NameUse(long string, @Nullable Site site) {}

    /** A constructor calls a function that is handed a callback, which may go through the PLT. */
    private static final int DEEPEST_CALL = 3;

    private static final int NO_THREAD_LIMIT = -1;
    private static final int LARGEST_DIMENSION_OR_FLAG = 0xff;

    private final List<Long> constructors;
    private final Program program;
    private final Set<Long> wrappers;
    private final Map<Long, ConstantCalls> functions = new HashMap<>();
    private final Set<Long> registering = new LinkedHashSet<>();
    private final Set<Long> usedWrappers = new HashSet<>();
    private final List<Registration> all = new ArrayList<>();

    public Registrations(Program program, List<Wrapper> wrappers) {
        this(program, wrappers, wrappers.isEmpty() ? List.of() : program.constructors());
    }

    public Registrations(Program program, List<Wrapper> wrappers, List<Long> constructors) {
        this.constructors = constructors;
        this.program = program;
        this.wrappers = wrappers.stream().map(Wrapper::address).collect(Collectors.toSet());
        constructors.forEach(this::visitConstructor);
        for (long address : registering) {
            ConstantCalls function = walk(address);
            function.addresses().stream().filter(this.wrappers::contains).forEach(usedWrappers::add);
            read(function);
        }
        functions.clear();
    }

    public List<Long> constructors() {
        return constructors;
    }

    public List<Registration> all() {
        return all;
    }

    /** Whether a constructor hands this wrapper to the runtime. */
    public boolean registers(Wrapper wrapper) {
        return usedWrappers.contains(wrapper.address());
    }

    private ConstantCalls walk(long address) {
        return functions.computeIfAbsent(address, _ -> new ConstantCalls(program, address));
    }

    private boolean usesWrapper(long function) {
        for (long address : walk(function).addresses()) {
            if (wrappers.contains(address)) {
                return true;
            }
        }
        return false;
    }

    /** Link-time optimisation puts one function above the constructors that it merges. */
    private void visitConstructor(long constructor) {
        if (usesWrapper(constructor)) {
            include(constructor, DEEPEST_CALL);
        }
        for (Call call : List.copyOf(walk(constructor).calls())) {
            if (usesWrapper(call.target())) {
                include(call.target(), DEEPEST_CALL);
            }
        }
    }

    private void include(long address, int depth) {
        if (depth < 0 || program.codeAt(address).isEmpty() || !(registering.add(address) || depth == DEEPEST_CALL)) {
            return;
        }
        ConstantCalls function = walk(address);
        Set<Long> stubs = new HashSet<>();
        for (Call call : function.calls()) {
            // Launch stubs and the runtime's own functions register nothing, and there are very many of them.
            if (nameIn(call).isPresent()) {
                stubs.add(numberOf(call.arguments().get(1)));
            } else {
                include(call.target(), depth - 1);
            }
        }
        for (long callback : function.addresses().stream().sorted().toList()) {
            if (!stubs.contains(callback)) {
                include(callback, depth - 1);
            }
        }
    }

    private void read(ConstantCalls function) {
        Set<Site> otherArguments = new HashSet<>();
        List<Call> calls = new ArrayList<>();
        for (Call call : function.calls()) {
            if (nameIn(call).isPresent()) {
                calls.add(call);
                continue;
            }
            for (Value argument : call.arguments()) {
                if (argument != null && argument.site() != null) {
                    otherArguments.add(argument.site());
                }
            }
        }
        for (Call call : calls) {
            List<NameUse> uses = new ArrayList<>();
            for (Value name : call.arguments().subList(2, 4)) {
                Site site = name == null ? null : name.site();
                boolean shared = site == null
                        || (site instanceof Site.PageAndOffset pair && !pair.isComplete())
                        || function.escapes(site)
                        || otherArguments.contains(site);
                uses.add(new NameUse(numberOf(name), shared ? null : site));
            }
            all.add(new Registration(
                    nameIn(call).orElseThrow(), numberOf(call.arguments().get(1)), uses));
        }
    }

    private static long numberOf(@Nullable Value value) {
        return value == null ? Program.NOWHERE : value.number();
    }

    private Optional<String> nameIn(Call call) {
        if (!takesFlagOrLimit(call)) {
            return Optional.empty();
        }
        long third = numberOf(call.arguments().get(2));
        long fourth = numberOf(call.arguments().get(3));
        Optional<String> name = nameAt(third);
        return third == fourth || name.equals(nameAt(fourth)) ? name : Optional.empty();
    }

    /** On Windows the fifth argument is on the stack, so the host's address in the second has to do instead. */
    private boolean takesFlagOrLimit(Call call) {
        if (program.cpu() == Cpu.X86_64_WINDOWS) {
            return numberOf(call.arguments().get(1)) > LARGEST_DIMENSION_OR_FLAG;
        }
        Value fifth = call.arguments().get(4);
        return fifth != null
                && (int) fifth.number() >= NO_THREAD_LIMIT
                && (int) fifth.number() <= LARGEST_DIMENSION_OR_FLAG;
    }

    private Optional<String> nameAt(long address) {
        long offset = address <= 0 ? -1 : program.offsetOf(address);
        Bytes bytes = program.bytes();
        if (!bytes.has(offset, 1) || !Identifiers.isPart(bytes.u8(offset))) {
            return Optional.empty();
        }
        String name = bytes.string(offset);
        return Identifiers.isWhole(name) ? Optional.of(name) : Optional.empty();
    }
}
