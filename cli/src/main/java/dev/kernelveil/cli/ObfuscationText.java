package dev.kernelveil.cli;

import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.ObfuscationReport;
import java.io.PrintWriter;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Prints what obfuscation did. */
final class ObfuscationText {
    /** The compiler's own texts for printf and assert, which are handed on by address. */
    private static final Pattern MESSAGE = Pattern.compile("\\$str(\\$\\d+)?|__unnamed_\\d+");

    private ObfuscationText() {}

    static void print(ObfuscationReport report, PrintWriter out) {
        out.printf(
                "Obfuscated for %s%n  %-6s %11s %9s %11s  %s%n",
                report.target(), "level", "transformed", "registers", "spill bytes", "function");
        for (ObfuscationReport.FunctionRow row : report.functions()) {
            out.printf(
                    "  %-6s %10d%% %9s %11s  %s%n",
                    row.level(),
                    (int) (100 * row.share()),
                    change(row, ObfuscationReport.Cost::registers),
                    change(row, ObfuscationReport.Cost::spilledBytes),
                    readable(row.name()));
        }
        for (ObfuscationReport.TableRow table : report.tables()) {
            if (table.exposure().isEmpty()) {
                out.printf("  enciphered: %s, %d bytes%n", readable(table.name()), table.size());
            }
        }
    }

    /** What the user asked for and did not get. */
    static List<String> warnings(List<ObfuscationReport> reports) {
        Set<String> warnings = new LinkedHashSet<>();
        for (ObfuscationReport report : reports) {
            for (ObfuscationReport.FunctionRow row : report.functions()) {
                if (!row.shortfall().isEmpty()) {
                    warnings.add(readable(row.name()) + ": " + row.shortfall());
                }
                if (row.level() != Level.NONE && row.exposedConstants() > 0) {
                    warnings.add(readable(row.name()) + ": constants that stay exposed: " + row.exposedConstants());
                }
                if (row.level() == Level.VM && row.share() < 1) {
                    warnings.add(readable(row.name()) + ": " + (int) Math.ceil(100 * (1 - row.share()))
                            + "% of it stays machine code");
                }
            }
            report.tables().stream()
                    .filter(table -> !table.exposure().isEmpty()
                            && !MESSAGE.matcher(table.name()).matches())
                    .forEach(table -> warnings.add(
                            "the table " + readable(table.name()) + " stays exposed: " + table.exposure()));
        }
        return List.copyOf(warnings);
    }

    private static String change(ObfuscationReport.FunctionRow row, Function<ObfuscationReport.Cost, Integer> figure) {
        return row.before()
                .flatMap(before -> row.after().map(after -> figure.apply(before) + " > " + figure.apply(after)))
                .orElse("-");
    }

    private static String readable(String name) {
        return Display.printable(Demangler.demangle(name));
    }
}
