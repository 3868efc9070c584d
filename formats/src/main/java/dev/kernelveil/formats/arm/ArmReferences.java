package dev.kernelveil.formats.arm;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Program.Reference;
import dev.kernelveil.formats.host.Targets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Searches AArch64 code for references, by pairing each page that is loaded with the offsets added to its register.
 * Within a straight run of code the pairing is certain. After a branch, any page that the register has held nearby
 * may be meant.
 */
public final class ArmReferences {
    private static final long NONE = -1;
    private static final int NEARBY = 1 << 14;
    private static final int SCRATCH_REGISTERS = 19;

    private ArmReferences() {}

    public static List<Reference> in(Program program, Targets targets) {
        List<Reference> found = new ArrayList<>();
        for (Area area : program.areas()) {
            if (area.kind() == Area.Kind.CODE) {
                search(program.at(area.addresses()), area.addresses(), targets, found);
            }
        }
        return found;
    }

    private static void search(Bytes code, Span addresses, Targets targets, List<Reference> found) {
        long[] pages = new long[ArmWord.SPECIAL + 1];
        Arrays.fill(pages, NONE);
        List<List<Long>> loads = pageLoadsByRegister(code, addresses.start(), targets);
        // Registers that straight code has written since the last branch cannot hold some other page.
        int written = 0;
        for (long at = 0; code.has(at, ArmWord.BYTES); at += ArmWord.BYTES) {
            ArmWord word = new ArmWord(code.i32(at));
            long address = addresses.start() + at;
            if (word.addsImmediate() || word.accessesAtOffset()) {
                int offset = word.addsImmediate() ? word.immediate() : word.offset();
                long page = pages[word.source()];
                if (page != NONE && word.addsImmediate()) {
                    targets.addressTaken(address, page + offset, found);
                } else if (page != NONE && targets.contains(page + offset)) {
                    found.add(new Reference(address, page + offset, false));
                }
                if ((written >> word.source() & 1) == 0) {
                    addCandidates(code, addresses.start(), loads.get(word.source()), address, offset, targets, found);
                }
            }
            if (word.loadsNearAddress() && word.loadedAddress(address) != ArmWord.pageOf(word.loadedAddress(address))) {
                targets.addressTaken(address, word.loadedAddress(address), found);
            } else if (word.loadsNearAddress() && targets.contains(word.loadedAddress(address))) {
                found.add(new Reference(address, word.loadedAddress(address), false));
            }
            if (word.calls() || word.callsRegister()) {
                Arrays.fill(pages, 0, SCRATCH_REGISTERS, NONE);
                written |= (1 << SCRATCH_REGISTERS) - 1;
            } else if (word.jumps() || word.endsPath()) {
                Arrays.fill(pages, NONE);
                written = 0;
            } else if (!word.branchesOnCondition() && !word.stores() && !word.usesVectors() && !word.isSystem()) {
                boolean loadsAddress = word.loadsPage() || word.loadsNearAddress();
                pages[word.destination()] = loadsAddress
                        ? word.loadedAddress(address)
                        : word.movesRegister() ? pages[word.secondSource()] : NONE;
                pages[ArmWord.SPECIAL] = NONE;
                written |= 1 << word.destination();
            }
        }
    }

    /** The addresses, in order, of the instructions that load a page on which something is wanted. */
    private static List<List<Long>> pageLoadsByRegister(Bytes code, long base, Targets targets) {
        List<List<Long>> loads = new ArrayList<>();
        for (int register = 0; register <= ArmWord.SPECIAL; register++) {
            loads.add(new ArrayList<>());
        }
        for (long at = 0; code.has(at, ArmWord.BYTES); at += ArmWord.BYTES) {
            ArmWord word = new ArmWord(code.i32(at));
            if (word.loadsPage() && targets.overlaps(Span.of(word.loadedAddress(base + at), ArmWord.PAGE))) {
                loads.get(word.destination()).add(base + at);
            }
        }
        return loads;
    }

    private static void addCandidates(
            Bytes code, long base, List<Long> loads, long address, int offset, Targets targets, List<Reference> found) {
        int first = Collections.binarySearch(loads, address - NEARBY);
        for (int i = first < 0 ? -first - 1 : first; i < loads.size() && loads.get(i) < address + NEARBY; i++) {
            long target = new ArmWord(code.i32(loads.get(i) - base)).loadedAddress(loads.get(i)) + offset;
            if (targets.contains(target)) {
                found.add(new Reference(loads.get(i), target, false));
            }
        }
    }
}
