package dev.kernelveil.cli;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

@Command(
        description = "Prints the completion script for bash and zsh.",
        footer = {"", "Example:", "  source <(kernelveil completion)"})
final class CompletionCommand implements Callable<Integer> {
    private final Terminal terminal;

    CompletionCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        CommandLine all = Main.commandLine(terminal, "");
        all.getSubcommands().values().forEach(command -> offerLowerCase(command.getCommandSpec()));
        terminal.out().print(AutoComplete.bash("kernelveil", all));
        return Main.DONE;
    }

    /** Picocli would offer an enum's constants in capitals, which is not how anyone types them. */
    private static void offerLowerCase(CommandSpec command) {
        for (OptionSpec option : List.copyOf(command.options())) {
            if (option.type().isEnum()) {
                List<String> values = option.typeInfo().getEnumConstantNames().stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .toList();
                command.remove(option)
                        .add(option.toBuilder().completionCandidates(values).build());
            }
        }
    }
}
