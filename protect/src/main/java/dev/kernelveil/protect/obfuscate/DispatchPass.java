package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Cuts the code into groups, shuffles them, and joins them through one indirect jump whose index comes from the pool.
 * It cuts only where all lanes of a warp that are still running go the same way, so they stay together as before.
 * Where they may have parted, the branches stay and each long block gets a dispatcher of its own.
 */
final class DispatchPass {
    private static final int GROUP = 12;
    private static final int GROUP_IN_LOOPS = 80;
    private static final int GROUPS_IN_A_BLOCK = 4;
    /** A loop of fewer statements stays in one group. */
    private static final int TIGHT_LOOP = 120;

    private final Body body;
    private final Flow flow;
    private final BitSet barred;
    private final BitSet loops;
    private final Map<Integer, List<String>> live = new HashMap<>();

    private DispatchPass(Body body) {
        this.body = body;
        flow = new Flow(body);
        loops = flow.loops(_ -> true);
        barred = flow.glued();
        barred.or(flow.loops(size -> size < TIGHT_LOOP));
    }

    static void apply(Body body) {
        if (Flow.isMovable(body) && !body.statements().isEmpty()) {
            new DispatchPass(body).run();
        }
    }

    private void run() {
        body.changeKey();
        BitSet parted = Divergence.of(flow);
        List<Integer> shared = new ArrayList<>();
        Map<Integer, List<Integer>> own = new HashMap<>();
        for (Flow.Block block : flow.blocks) {
            List<Integer> cuts = cutsIn(block);
            if (!parted.get(block.start())) {
                shared.addAll(cuts);
            } else if (cuts.size() > 2) {
                own.put(cuts.getFirst(), cuts);
            }
        }
        Set<Integer> all = new HashSet<>(shared);
        own.values().forEach(all::addAll);
        flow.forEachLive(name -> !body.typeOf(name).isEmpty(), (place, names) -> {
            if (all.contains(place)) {
                live.put(place, names.stream().sorted().toList());
            }
        });
        if (shared.size() > 1) {
            dispatch(shared, flow.size(), own);
        } else {
            copy(0, flow.size(), own);
        }
        body.commit();
    }

    /** A block's label stays in front of its first cut, so that lanes meet there before they reach the dispatcher. */
    private List<Integer> cutsIn(Flow.Block block) {
        List<Integer> cuts = new ArrayList<>();
        int due = block.start();
        for (int place = block.start(); place < block.end(); place++) {
            Statement statement = flow.statements.get(place);
            if (place >= due
                    && !barred.get(place)
                    && !(statement instanceof Statement.Label)
                    && !flow.isEnd(place)
                    && !flow.isJump(place)) {
                cuts.add(place);
                int group = loops.get(place)
                        ? GROUP_IN_LOOPS
                        : Math.max(GROUP, (block.end() - block.start()) / GROUPS_IN_A_BLOCK);
                due = place + group / 2 + body.random.nextInt(group);
            }
        }
        return cuts;
    }

    private void copy(int from, int to, Map<Integer, List<Integer>> own) {
        for (int place = from; place < to; place++) {
            List<Integer> cuts = own.get(place);
            if (cuts != null) {
                dispatch(cuts, cuts.getLast(), Map.of());
                place = cuts.getLast();
            }
            body.emit(flow.statements.get(place));
        }
    }

    /** The last group stays last, and runs up to {@code end}. */
    private void dispatch(List<Integer> cuts, int end, Map<Integer, List<Integer>> own) {
        Dispatcher dispatcher = new Dispatcher(cuts);
        if (end == flow.size()) {
            copy(0, cuts.getFirst(), own);
        }
        dispatcher.leaveFor(0);
        dispatcher.emit();
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, cuts.size()).boxed().toList());
        Collections.shuffle(order.subList(0, cuts.size() - 1), body.random);
        for (int group : order) {
            boolean last = group == cuts.size() - 1;
            int to = last ? end : cuts.get(group + 1);
            dispatcher.arriveAt(group);
            copy(cuts.get(group), to, own);
            flow.statements.subList(cuts.get(group), to).forEach(body::noteTransformed);
            if (!last) {
                dispatcher.leaveFor(group + 1);
            }
        }
    }

    /**
     * To ptxas any group may follow any other, so it would keep every value in a register of its own throughout.
     * Values therefore cross the dispatcher in slots that they share.
     */
    private final class Dispatcher {
        private final List<Integer> cuts;
        private final List<String> landings;
        private final List<String> table;
        private final Map<String, String> carriers = new HashMap<>();
        private final String head = body.label();
        private final String state = body.register("b32");

        Dispatcher(List<Integer> cuts) {
            this.cuts = cuts;
            landings = cuts.stream().map(_ -> body.label()).toList();
            table = new ArrayList<>(landings);
            Collections.shuffle(table, body.random);
            Slots slots = new Slots(body);
            for (int group = 0; group < cuts.size(); group++) {
                for (String name : liveAt(group)) {
                    slots.need(name, group);
                }
            }
            Map<String, String> registers = new HashMap<>();
            slots.assign()
                    .forEach((name, slot) -> carriers.put(
                            name, registers.computeIfAbsent(slot, _ -> body.register(Slots.kindOf(body, name)))));
        }

        private List<String> liveAt(int group) {
            return Objects.requireNonNull(live.get(cuts.get(group)));
        }

        void emit() {
            String targets = body.label();
            body.place(head);
            body.emit(new Statement.Targets(targets, Statement.Targets.Kind.BRANCH, table, 0));
            body.emit("brx.idx", state, targets);
        }

        void leaveFor(int group) {
            liveAt(group).forEach(name -> body.emit("mov." + Slots.kindOf(body, name), carrierOf(name), name));
            body.emit("mov.b32", state, body.hide(table.indexOf(landings.get(group))));
            body.emit("bra", head);
        }

        void arriveAt(int group) {
            body.place(landings.get(group));
            liveAt(group).forEach(name -> body.emit("mov." + Slots.kindOf(body, name), name, carrierOf(name)));
        }

        private String carrierOf(String name) {
            return Objects.requireNonNull(carriers.get(name));
        }
    }
}
