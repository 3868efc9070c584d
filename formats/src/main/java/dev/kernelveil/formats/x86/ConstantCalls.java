package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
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
    /** A constant, and the place in the code that it was loaded from, if that can be rewritten. */
    public record Value(long number, @Nullable Site site) {}

    /** The arguments are the six that go in registers; null where they are not known. */
    public record Call(long target, List<@Nullable Value> arguments) {}

    private record Path(long address, List<@Nullable Value> registers) {}

    private static final int[] ARGUMENTS = {7, 6, 2, 1, 8, 9};
    private static final int[] SCRATCH = {0, 1, 2, 6, 7, 8, 9, 10, 11};
    private static final int LONGEST_WALK = 2_000_000;

    private final ElfFile elf;
    private final Pointers pointers;
    private final Deque<Path> paths = new ArrayDeque<>();
    private final Set<Long> branchTargets = new HashSet<>();
    private final List<Call> calls = new ArrayList<>();
    private final Set<Long> addresses = new HashSet<>();
    private final Set<Site> escaped = new HashSet<>();
    private final @Nullable Value[] registers = new Value[16];

    public ConstantCalls(ElfFile elf, Pointers pointers, long function) {
        this.elf = elf;
        this.pointers = pointers;
        branchTo(function);
        int steps = 0;
        while (!paths.isEmpty()) {
            Path path = paths.remove();
            path.registers.toArray(registers);
            Optional<Section> section = codeAt(elf, path.address);
            if (section.isEmpty()) {
                continue;
            }
            Bytes code = elf.content(section.get());
            long at = path.address;
            do {
                Optional<Instruction> instruction =
                        Instruction.decode(code, section.get().address(), at);
                at = instruction.isPresent() && step(instruction.get())
                        ? instruction.get().next()
                        : -1;
            } while (at >= 0 && !branchTargets.contains(at) && ++steps < LONGEST_WALK);
        }
    }

    public static Optional<Section> codeAt(ElfFile elf, long address) {
        for (Section section : elf.sections()) {
            if (section.is(Section.EXECUTABLE)
                    && address - section.address() >= 0
                    && address - section.address() < section.size()) {
                return Optional.of(section);
            }
        }
        return Optional.empty();
    }

    public List<Call> calls() {
        return calls;
    }

    /** Every constant that the function loads and that could be an address. */
    public Set<Long> addresses() {
        return addresses;
    }

    /** Whether a constant is used as anything but an argument in a register. */
    public boolean escapes(Site site) {
        return escaped.contains(site);
    }

    private void branchTo(long target) {
        if (branchTargets.add(target)) {
            paths.add(new Path(target, Arrays.asList(registers.clone())));
        }
    }

    /** Returns whether the next instruction can follow this one. */
    private boolean step(Instruction instruction) {
        int opcode = instruction.opcode();
        int register = instruction.register();
        int operand = instruction.operand();
        boolean toRegister = operand >= 0 && !instruction.narrow();
        if ((opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0x180 && opcode <= 0x18f)) {
            branchTo(instruction.branchTarget());
        } else if (opcode == 0xeb || opcode == 0xe9) {
            branchTo(instruction.branchTarget());
            return false;
        } else if (opcode == 0xe8) {
            call(instruction.branchTarget());
        } else if (opcode == 0xff && (register == 2 || register == 4)) {
            long slot = instruction.ripTarget();
            call(operand == Instruction.RIP_RELATIVE ? pointers.targetOf(slot) : Pointers.NOWHERE);
            return register == 2;
        } else if (opcode == 0xc3 || opcode == 0xc2 || opcode == 0xcc || opcode == 0xf4 || opcode == 0x10b) {
            return false;
        } else if (opcode == 0x8d && operand == Instruction.RIP_RELATIVE) {
            load(register, instruction.ripTarget(), new Site(instruction.displacementAt(), instruction.next()));
        } else if (opcode == 0x8b && operand == Instruction.RIP_RELATIVE) {
            long target = pointers.targetOf(instruction.ripTarget());
            load(register, target, null);
            registers[register] = target == Pointers.NOWHERE ? null : registers[register];
        } else if (opcode >= 0xb8 && opcode <= 0xbf && !instruction.narrow()) {
            loadImmediate(register, instruction);
        } else if (opcode == 0xc7 && toRegister) {
            loadImmediate(operand, instruction);
        } else if (opcode == 0x89 && toRegister) {
            registers[operand] = registers[register];
        } else if (opcode == 0x8b && toRegister) {
            registers[register] = registers[operand];
        } else if ((opcode == 0x31 || opcode == 0x33) && register == operand) {
            registers[register] = new Value(0, null);
        } else if (opcode == 0x83 && (register & 7) == 1 && toRegister && instruction.immediate() == -1) {
            registers[operand] = new Value(-1, null);
        } else {
            stepOther(instruction);
        }
        return true;
    }

    private void loadImmediate(int register, Instruction instruction) {
        boolean couldBeAddress = elf.type() == ElfFile.FIXED_EXECUTABLE && instruction.immediate() > 0;
        if (couldBeAddress) {
            boolean fourBytes = instruction.next() - instruction.immediateAt() == Site.BYTES;
            load(register, instruction.immediate(), fourBytes ? new Site(instruction.immediateAt(), 0) : null);
        } else {
            registers[register] = new Value(instruction.immediate(), null);
        }
    }

    private void load(int register, long address, @Nullable Site site) {
        registers[register] = new Value(address, site);
        addresses.add(address);
    }

    /** An instruction that is not modelled is taken to read and to overwrite the registers that it names. */
    private void stepOther(Instruction instruction) {
        int opcode = instruction.opcode();
        int register = instruction.register();
        if (opcode == 0x8b || opcode == 0x8d || (opcode >= 0x58 && opcode <= 0x5f)) {
            registers[register] = null;
        } else if (opcode == 0x89 || (opcode >= 0x50 && opcode <= 0x57)) {
            escape(register);
        } else if (opcode == 0xc7 && elf.type() == ElfFile.FIXED_EXECUTABLE) {
            addresses.add(instruction.immediate());
        } else if (instruction.operand() != Instruction.NONE && !isVectorOrNop(opcode)) {
            boolean extendsOpcode = (opcode >= 0x80 && opcode <= 0x83) || (opcode >= 0xc0 && opcode <= 0xff);
            if (!extendsOpcode) {
                overwrite(register);
            }
            if (instruction.operand() >= 0) {
                overwrite(instruction.operand());
            }
        }
    }

    private static boolean isVectorOrNop(int opcode) {
        int low = opcode & 0xff;
        boolean movesToOrFromRegister = low == 0x6e || low == 0x7e;
        return opcode >> 8 == 1
                && !movesToOrFromRegister
                && ((low >= 0x10 && low <= 0x29) || (low >= 0x51 && low <= 0x7f) || low >= 0xd8);
    }

    private void overwrite(int register) {
        escape(register);
        registers[register] = null;
    }

    private void escape(int register) {
        Value value = registers[register];
        if (value != null && value.site != null) {
            escaped.add(value.site);
        }
    }

    private void call(long target) {
        @Nullable Value[] arguments = new Value[ARGUMENTS.length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = registers[ARGUMENTS[i]];
        }
        calls.add(new Call(target, Arrays.asList(arguments)));
        for (int register : SCRATCH) {
            registers[register] = null;
        }
    }
}
