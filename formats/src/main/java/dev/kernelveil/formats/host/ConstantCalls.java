package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.arm.ArmFlow;
import dev.kernelveil.formats.x86.X86Flow;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Walks one function and notes the calls that it makes, with the arguments that are constants. */
public final class ConstantCalls {
    /** Ends a path. */
    public static final long STOP = -1;

    /** A constant, and the place in the code that it was loaded from, if that can be rewritten. */
    public record Value(long number, @Nullable Site site) {}

    /** The arguments are those that go in registers; null where they are not known. */
    public record Call(long target, List<@Nullable Value> arguments) {}

    /** What one processor's instructions do to the walk. */
    public interface Flow {
        /** Returns the address of the next instruction, or {@link #STOP}. */
        long step(Bytes code, long base, long address);
    }

    private record Path(long address, List<@Nullable Value> registers) {}

    private static final int LONGEST_WALK = 2_000_000;

    private final Deque<Path> paths = new ArrayDeque<>();
    private final Set<Long> branchTargets = new HashSet<>();
    private final List<Call> calls = new ArrayList<>();
    private final Set<Long> addresses = new HashSet<>();
    private final Set<Long> escapedWords = new HashSet<>();
    private final @Nullable Value[] registers = new Value[32];

    public ConstantCalls(Program program, long function) {
        Flow flow = program.cpu() == Cpu.AARCH64 ? new ArmFlow(program, this) : new X86Flow(program, this);
        branchTo(function);
        int steps = 0;
        while (!paths.isEmpty()) {
            Path path = paths.remove();
            path.registers.toArray(registers);
            Optional<Area> area = program.codeAt(path.address);
            if (area.isPresent()) {
                Bytes code = program.at(area.get().addresses());
                long at = path.address;
                do {
                    at = flow.step(code, area.get().addresses().start(), at);
                } while (at != STOP && !branchTargets.contains(at) && ++steps < LONGEST_WALK);
            }
        }
    }

    public List<Call> calls() {
        return calls;
    }

    /** Every constant that the function loads and that could be an address. */
    public Set<Long> addresses() {
        return addresses;
    }

    /** Whether what a site loads is used as anything but an argument in a register. */
    public boolean escapes(Site site) {
        return site.words().stream().anyMatch(escapedWords::contains);
    }

    public @Nullable Value get(int register) {
        return registers[register];
    }

    public void set(int register, @Nullable Value value) {
        registers[register] = value;
    }

    public void loadAddress(int register, long address, @Nullable Site site) {
        registers[register] = address == Program.NOWHERE ? null : new Value(address, site);
        addresses.add(address);
    }

    public void escape(int register) {
        Value value = registers[register];
        if (value != null && value.site != null) {
            escapedWords.addAll(value.site.words());
        }
    }

    public void escapeWord(long address) {
        escapedWords.add(address);
    }

    /** For an instruction that is not modelled, and so may read the register before it writes it. */
    public void overwrite(int register) {
        escape(register);
        registers[register] = null;
    }

    public void branchTo(long target) {
        if (branchTargets.add(target)) {
            paths.add(new Path(target, Arrays.asList(registers.clone())));
        }
    }

    public void call(long target, int[] argumentRegisters, int[] scratchRegisters) {
        List<@Nullable Value> arguments = new ArrayList<>();
        for (int register : argumentRegisters) {
            arguments.add(registers[register]);
        }
        calls.add(new Call(target, arguments));
        for (int register : scratchRegisters) {
            registers[register] = null;
        }
    }
}
