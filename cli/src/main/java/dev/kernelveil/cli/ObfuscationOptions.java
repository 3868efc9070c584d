package dev.kernelveil.cli;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.Plan;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that say what to obfuscate, for the commands that mix this in. */
final class ObfuscationOptions {
    @Option(
            names = "--obfuscate",
            paramLabel = "light|strong|vm",
            description = "Make the code that the GPU runs hard to read.")
    private String level = "none";

    @Option(
            names = "--level",
            paramLabel = "GLOB=LEVEL",
            description =
                    "Another level, or none, for the kernels and functions that match. Repeatable; the last match wins.")
    private List<String> rules = new ArrayList<>();

    @Option(
            names = "--private-table",
            paramLabel = "GLOB",
            description = "Encipher these tables: the host and other modules never use them. Repeatable.")
    private List<String> privateTables = new ArrayList<>();

    Plan plan() {
        return new Plan(
                BadInputException.naming("--obfuscate", () -> Level.parse(level)),
                BadInputException.naming(
                        "--level",
                        () -> rules.reversed().stream().map(Plan.Rule::parse).toList()),
                privateTables);
    }
}
