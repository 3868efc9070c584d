package dev.kernelveil.launch.code;

import static java.lang.classfile.TypeKind.INT;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a thread does next. An instruction is decoded into one step or a few. */
public sealed interface Step {

    /** The number of a step, which may be decoded later than a branch to it. */
    final class Label {
        private int step = -1;

        public void bind(int number) {
            step = number;
        }

        public int step() {
            return step;
        }
    }

    record Assign(Expr.Register target, Expr value) implements Step {}

    record Effect(Expr value) implements Step {
        public static final Effect NONE = new Effect(new Expr.Constant(INT, 0));
    }

    record Jump(Label target) implements Step {}

    record Branch(Expr condition, Label target) implements Step {}

    /** The index has been checked. */
    record Switch(Expr index, List<Label> targets) implements Step {}

    /** Compiled code leaves the thread here for the scheduler. What a stop takes and gives goes through the mailbox. */
    sealed interface Stop extends Step {}

    enum Control implements Stop {
        EXIT,
        /** Takes the function's address as the value, and where its frame starts as the mask. */
        CALL,
        RETURN,
        /** Lets the rest of the warp catch up and other warps run. Gives the lanes that go on together. */
        CONVERGE
    }

    /** What the lanes of a warp do together once all in their masks have come. */
    interface Exchange {
        /** Sets the replies of {@code lanes}, in the warp that starts at thread {@code first}. */
        void apply(long[] values, int[] masks, long[] replies, int first, int lanes);

        /** Whether, when all lanes take part, it does no more than make each value its own lane's reply. */
        default boolean onlyPublishes() {
            return false;
        }
    }

    record Meet(Exchange exchange) implements Stop {}

    /**
     * A barrier of the block.
     *
     * @param id its number, if it is for all threads; else {@link #POSTED}, and the mask is {@code threads << 4 | number}
     * @param counts whether it gives the number of threads whose value is 1, and above that the number whose value is 0
     */
    record Barrier(int id, boolean waits, boolean counts) implements Stop {
        public static final int POSTED = -1;
        public static final int ID_BITS = 4;
    }

    /** The expression that the step evaluates. */
    default @Nullable Expr input() {
        return switch (this) {
            case Assign assign -> assign.value;
            case Effect effect -> effect.value;
            case Branch branch -> branch.condition;
            case Switch choice -> choice.index;
            case Jump _, Stop _ -> null;
        };
    }

    default Step mapInput(UnaryOperator<Expr> map) {
        return switch (this) {
            case Assign assign -> new Assign(assign.target, map.apply(assign.value));
            case Effect effect -> new Effect(map.apply(effect.value));
            case Branch branch -> new Branch(map.apply(branch.condition), branch.target);
            case Switch choice -> new Switch(map.apply(choice.index), choice.targets);
            case Jump _, Stop _ -> this;
        };
    }

    /** The steps that may follow this one in its function, if this is step {@code number}. */
    default int[] successors(int number) {
        return switch (this) {
            case Jump jump -> new int[] {jump.target.step};
            case Branch branch -> new int[] {number + 1, branch.target.step};
            case Switch choice -> choice.targets.stream().mapToInt(Label::step).toArray();
            case Control.EXIT, Control.RETURN -> new int[0];
            default -> new int[] {number + 1};
        };
    }
}
