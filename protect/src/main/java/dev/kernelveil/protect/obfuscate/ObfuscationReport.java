package dev.kernelveil.protect.obfuscate;

import java.util.List;
import java.util.Optional;

/**
 * What became of one PTX module.
 *
 * @param tables every initialised variable that obfuscated code uses, or that nothing uses
 */
public record ObfuscationReport(String target, List<FunctionRow> functions, List<TableRow> tables) {
    /** What ptxas made of a function. */
    public record Cost(int registers, int spilledBytes) {}

    /**
     * One kernel or device function.
     *
     * @param share of its instructions: those rewritten, put behind a dispatcher or turned into bytecode
     * @param exposedConstants the telling literals that still stand in it
     * @param shortfall why it got less than its level; empty if it did not
     * @param before empty where no ptxas was run, or the function was merged into its callers
     */
    public record FunctionRow(
            String name,
            Level level,
            double share,
            int exposedConstants,
            String shortfall,
            Optional<Cost> before,
            Optional<Cost> after) {}

    /** {@code exposure} says why the table is still in the clear, and is empty if it is enciphered. */
    public record TableRow(String name, long size, String exposure) {}
}
