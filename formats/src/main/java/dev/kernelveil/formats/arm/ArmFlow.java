package dev.kernelveil.formats.arm;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.host.ConstantCalls;
import dev.kernelveil.formats.host.ConstantCalls.Value;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Site;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Follows constants through AArch64 code, where an address is made in two steps: its page, then its offset. */
public final class ArmFlow implements ConstantCalls.Flow {
    private static final int[] ARGUMENTS = IntStream.range(0, 8).toArray();
    private static final int[] SCRATCH = IntStream.range(0, 19).toArray();

    private final Program program;
    private final ConstantCalls walk;

    /** What each page was completed to. One that serves two addresses cannot be rewritten for either. */
    private final Map<Long, Long> completed = new HashMap<>();

    public ArmFlow(Program program, ConstantCalls walk) {
        this.program = program;
        this.walk = walk;
    }

    @Override
    public long step(Bytes code, long base, long address) {
        if (!code.has(address - base, ArmWord.BYTES)) {
            return ConstantCalls.STOP;
        }
        ArmWord word = new ArmWord(code.i32(address - base));
        Value source = walk.get(word.source());
        if (word.calls() || word.callsRegister() || word.jumpsToRegister()) {
            long known = source == null ? Program.NOWHERE : source.number();
            walk.call(word.calls() ? program.resolve(address, word.branchTarget(address)) : known, ARGUMENTS, SCRATCH);
        } else if (word.jumps() || word.branchesOnCondition()) {
            walk.branchTo(program.resolve(address, word.branchTarget(address)));
        } else if (word.loadsPage() || word.loadsNearAddress()) {
            loadFirstStep(
                    word,
                    address,
                    address > base && new ArmWord(code.i32(address - base - ArmWord.BYTES)).isNoOperation());
        } else if (word.addsImmediate() && source != null) {
            add(word, address, source);
        } else if (word.loadsPointer() && source != null) {
            walk.escape(word.source());
            walk.loadAddress(
                    word.destination(),
                    program.targetOf(program.resolve(address, source.number() + word.offset())),
                    null);
        } else if (word.movesRegister()) {
            walk.set(
                    word.destination(),
                    word.secondSource() == ArmWord.SPECIAL ? new Value(0, null) : walk.get(word.secondSource()));
        } else if (word.movesImmediate()) {
            walk.set(word.destination(), new Value(word.movedImmediate(), null));
        } else if (!word.isSystem() && !word.endsPath()) {
            stepOther(word);
        }
        walk.set(ArmWord.SPECIAL, null);
        return word.jumps() || word.endsPath() ? ConstantCalls.STOP : address + ArmWord.BYTES;
    }

    /**
     * Until the offset is added, the site's two words are the same one. Linkers shorten a near address to a no-op and
     * one instruction, and load a page with that instruction too, to avoid a processor erratum.
     */
    private void loadFirstStep(ArmWord word, long address, boolean afterNoOperation) {
        int register = word.destination();
        long target = program.resolve(address, word.loadedAddress(address));
        if (word.loadsNearAddress() && afterNoOperation) {
            walk.loadAddress(
                    register, target, new Site.PageAndOffset(address - ArmWord.BYTES, register, address, register));
        } else if (word.loadsNearAddress()) {
            walk.loadAddress(
                    register,
                    target,
                    target == ArmWord.pageOf(target)
                            ? new Site.PageAndOffset(address, register, address, register)
                            : null);
        } else {
            walk.set(register, new Value(target, new Site.PageAndOffset(address, register, address, register)));
        }
    }

    private void add(ArmWord word, long address, Value source) {
        long target = program.resolve(address, source.number() + word.immediate());
        if (source.site() instanceof Site.PageAndOffset page
                && !page.isComplete()
                && page.pageRegister() == word.source()) {
            if (completed.computeIfAbsent(page.pageAt(), _ -> target) != target) {
                walk.escapeWord(page.pageAt());
            }
            walk.loadAddress(
                    word.destination(),
                    target,
                    new Site.PageAndOffset(page.pageAt(), word.source(), address, word.destination()));
        } else {
            walk.escape(word.source());
            walk.loadAddress(word.destination(), target, null);
        }
    }

    private void stepOther(ArmWord word) {
        walk.escape(word.source());
        if (word.usesVectors()) {
            return;
        }
        if (!word.accessesMemory() && word.hasSecondSource()) {
            walk.escape(word.secondSource());
        }
        for (int register : word.accessesPair()
                ? new int[] {word.destination(), word.secondOfPair()}
                : new int[] {word.destination()}) {
            if (word.stores()) {
                walk.escape(register);
            } else {
                walk.set(register, null);
            }
        }
    }
}
