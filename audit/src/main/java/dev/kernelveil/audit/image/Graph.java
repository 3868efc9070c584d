package dev.kernelveil.audit.image;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Sass;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.ptx.ControlFlow;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.PtxModule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/** A kernel's control-flow graph, with just enough of each block to recognise it. */
public record Graph(List<Node> nodes) {
    public record Node(String title, int instructions, List<String> lines, List<Integer> successors) {}

    private static final int LINES = 4;
    private static final int COLUMNS = 34;

    static Graph of(ControlFlow flow) {
        List<Node> nodes = new ArrayList<>();
        for (ControlFlow.Block block : flow.blocks()) {
            List<Instruction> shown = new ArrayList<>(block.instructions());
            if (shown.size() > LINES) {
                shown.subList(LINES - 2, shown.size() - 1).clear();
            }
            List<String> lines = new ArrayList<>();
            new PtxModule(List.copyOf(shown)).print().lines().forEach(line -> lines.add(Display.cut(line, COLUMNS)));
            if (shown.size() < block.instructions().size()) {
                lines.add(lines.size() - 1, "...");
            }
            String title = block.label().isEmpty() ? "block " + nodes.size() : Display.cut(block.label(), COLUMNS / 2);
            nodes.add(new Node(title, block.instructions().size(), lines, block.successors()));
        }
        return new Graph(nodes);
    }

    /** Where a jump through a register leads is not known, so its block has no successors. */
    static Graph of(Bytes code, Arch arch) {
        NavigableSet<Long> starts = new TreeSet<>(List.of(0L));
        long end = code.size() - code.size() % Sass.BYTES;
        for (long at = 0; at < end; at += Sass.BYTES) {
            Sass instruction = Sass.at(code, at, arch);
            if (instruction.flow() == Sass.Flow.BRANCH && instruction.target() == at && isPadding(code, at, arch)) {
                end = at;
            } else if (instruction.flow() != Sass.Flow.NEXT) {
                starts.add(at + Sass.BYTES);
                if (instruction.flow() == Sass.Flow.BRANCH && instruction.target() % Sass.BYTES == 0) {
                    starts.add(instruction.target());
                }
            }
        }
        List<Long> blocks = List.copyOf(starts.subSet(0L, end));
        List<Node> nodes = new ArrayList<>();
        for (int i = 0; i < blocks.size(); i++) {
            long next = i + 1 < blocks.size() ? blocks.get(i + 1) : end;
            nodes.add(node(blocks, i, Sass.at(code, next - Sass.BYTES, arch)));
        }
        return new Graph(nodes);
    }

    /** A function's code ends with a jump to itself, which only no-ops follow. */
    private static boolean isPadding(Bytes code, long jump, Arch arch) {
        for (long at = jump + Sass.BYTES; code.has(at, Sass.BYTES); at += Sass.BYTES) {
            if (Sass.at(code, at, arch).flow() != Sass.Flow.NEXT) {
                return false;
            }
        }
        return true;
    }

    private static Node node(List<Long> blocks, int index, Sass last) {
        List<Integer> successors = new ArrayList<>();
        int target = last.flow() == Sass.Flow.BRANCH ? Collections.binarySearch(blocks, last.target()) : -1;
        if (target >= 0) {
            successors.add(target);
        }
        if ((last.flow() == Sass.Flow.NEXT || last.isConditional())
                && index + 1 < blocks.size()
                && target != index + 1) {
            successors.add(index + 1);
        }
        String maybe = last.isConditional() ? "may " : "";
        List<String> lines =
                switch (last.flow()) {
                    case NEXT -> List.of();
                    case BRANCH -> List.of(maybe + "jump to 0x" + Long.toHexString(last.target()));
                    case INDIRECT -> List.of(maybe + "jump through a register");
                    case END -> List.of(maybe + "exit or return");
                };
        int instructions = (int) ((last.address() - blocks.get(index)) / Sass.BYTES) + 1;
        return new Node("0x" + Long.toHexString(blocks.get(index)), instructions, lines, successors);
    }
}
