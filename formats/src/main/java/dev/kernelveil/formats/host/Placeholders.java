package dev.kernelveil.formats.host;

import dev.kernelveil.formats.arm.ArmPlaceholder;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.x86.X86Placeholder;

/**
 * Recognises the host function that nvcc emits, under the same name, for each __device__ function. All it does is to
 * store 1 in a volatile variable, load that again, and pass it to exit.
 */
public final class Placeholders {
    private static final int LARGEST = 256;

    private Placeholders() {}

    public static boolean isPlaceholder(Program program, Symbol symbol) {
        if (symbol.type() != Symbol.FUNCTION || !symbol.isDefined() || symbol.size() > LARGEST) {
            return false;
        }
        // Windows does not say how long an exported function is.
        long end = symbol.value() + (symbol.size() == 0 ? LARGEST : symbol.size());
        return (program.cpu() == Cpu.AARCH64
                        ? ArmPlaceholder.calleeOf(program, symbol.value(), end)
                        : X86Placeholder.calleeOf(program, symbol.value(), end))
                .filter("exit"::equals)
                .isPresent();
    }
}
