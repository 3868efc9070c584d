package dev.kernelveil.formats.arm;

import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Program;
import java.util.Optional;

/** The shape of a {@link dev.kernelveil.formats.host.Placeholders placeholder} in AArch64 code. */
public final class ArmPlaceholder {
    private ArmPlaceholder() {}

    /** The import that a function of this shape calls. */
    public static Optional<String> calleeOf(Program program, long start, long end) {
        boolean one = false;
        boolean stored = false;
        boolean loaded = false;
        for (long at = start; at < end && program.codeAt(at).isPresent(); at += ArmWord.BYTES) {
            ArmWord word = wordAt(program, at);
            if (word.calls()) {
                long target = program.resolve(at, word.branchTarget(at));
                return loaded ? program.importAt(target).or(() -> importBehind(program, target)) : Optional.empty();
            }
            if (word.jumps() || word.branchesOnCondition() || word.endsPath()) {
                break;
            }
            one |= word.movesImmediate() && word.movedImmediate() == 1;
            loaded = stored && word.accessesMemory() && !word.stores() && word.destination() == 0;
            stored |= one && word.stores();
        }
        return Optional.empty();
    }

    /** A PLT entry loads a page, perhaps after a branch marker, and then the slot on it. */
    private static Optional<String> importBehind(Program program, long entry) {
        if (program.codeAt(entry).isEmpty()) {
            return Optional.empty();
        }
        long at = entry + (wordAt(program, entry).isSystem() ? ArmWord.BYTES : 0);
        ArmWord page = wordAt(program, at);
        ArmWord load = wordAt(program, at + ArmWord.BYTES);
        return page.loadsPage() && load.loadsPointer()
                ? program.importAt(page.loadedAddress(at) + load.offset())
                : Optional.empty();
    }

    private static ArmWord wordAt(Program program, long address) {
        return new ArmWord(program.at(Span.of(address, ArmWord.BYTES)).i32(0));
    }
}
