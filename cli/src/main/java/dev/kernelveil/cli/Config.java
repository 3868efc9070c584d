package dev.kernelveil.cli;

import dev.kernelveil.formats.BadInputException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.toml.TomlMapper;

/**
 * Options from kernelveil.toml, for the commands that mix this in. A key is an option's long name. It stands in the
 * command's own table, or at the top for every command that has it. The command line wins, and lists add up.
 */
final class Config {
    private static final Path DEFAULT = Path.of("kernelveil.toml");

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Read options from FILE instead of ./kernelveil.toml.")
    private @Nullable Path given;

    Optional<Path> file() {
        return Optional.ofNullable(given).or(() -> Optional.of(DEFAULT).filter(Files::exists));
    }

    /** Kept in a class of its own, so that a run without a file does not load the TOML library. */
    static final class Toml {
        private Toml() {}

        static JsonNode read(Path file) {
            try {
                String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
                return new TomlMapper().readTree(text.replace("\uFEFF", ""));
            } catch (IOException e) {
                throw BadInputException.cannot("read", file, e);
            } catch (JacksonException e) {
                String line =
                        e.getLocation() == null ? "" : "line " + e.getLocation().getLineNr() + ": ";
                throw new BadInputException(file + ": " + line + "not valid TOML: " + e.getOriginalMessage(), e);
            }
        }

        private static List<String> options(Path file, CommandLine command, CommandLine all) {
            List<String> options = new ArrayList<>();
            JsonNode root = read(file);
            for (Map.Entry<String, JsonNode> entry : root.properties()) {
                String key = entry.getKey();
                boolean known = entry.getValue().isObject()
                        ? all.getSubcommands().containsKey(key)
                        : all.getSubcommands().values().stream()
                                .anyMatch(other -> find(other, key).isPresent());
                if (!known) {
                    throw new BadInputException(file + ": there is no command or option called '" + key + "'");
                }
                if (!entry.getValue().isObject()) {
                    find(command, key).ifPresent(option -> add(file, option, entry.getValue(), options));
                }
            }
            for (Map.Entry<String, JsonNode> entry : table(root, command).properties()) {
                // Tables are the command's own business.
                if (!entry.getValue().isObject() && !entry.getValue().path(0).isObject()) {
                    OptionSpec option = find(command, entry.getKey())
                            .orElseThrow(() -> new BadInputException(file + ": " + command.getCommandName()
                                    + " has no option called '" + entry.getKey() + "'"));
                    add(file, option, entry.getValue(), options);
                }
            }
            return options;
        }

        /** Such as [protect] or [license.issue]. */
        private static JsonNode table(JsonNode root, CommandLine command) {
            return command.getParent() == null
                    ? root
                    : table(root, command.getParent()).path(command.getCommandName());
        }

        private static void add(Path file, OptionSpec option, JsonNode value, List<String> options) {
            if (value.isArray() && !option.isMultiValue()) {
                throw new BadInputException(
                        file + ": " + option.longestName().substring(2) + " takes one value, not a list");
            }
            for (JsonNode item : value.isArray() ? value.values() : List.of(value)) {
                if (!item.isValueNode()) {
                    throw new BadInputException(
                            file + ": " + option.longestName().substring(2) + " takes plain values");
                }
                boolean isPath = option.auxiliaryTypes()[0] == Path.class;
                options.add(
                        option.longestName() + "=" + (isPath ? file.resolveSibling(item.asString()) : item.asString()));
            }
        }
    }

    private static Optional<OptionSpec> find(CommandLine command, String key) {
        return Optional.ofNullable(command.getCommandSpec().findOption("--" + key.replace('_', '-')));
    }

    /** The arguments, with the file's options put directly after the command's name. */
    static String[] complete(ParseResult parsed, String[] arguments, Supplier<CommandLine> allCommands) {
        CommandLine command = parsed.asCommandLineList().getLast();
        Optional<Path> file = command.getMixins().values().stream()
                .filter(Config.class::isInstance)
                .findFirst()
                .flatMap(config -> ((Config) config).file());
        if (file.isEmpty()) {
            return arguments;
        }
        CommandLine all = allCommands.get();
        List<String> completed = new ArrayList<>(List.of(arguments));
        completed.addAll(completed.indexOf(command.getCommandName()) + 1, Toml.options(file.get(), command, all));
        try {
            all.parseArgs(completed.toArray(String[]::new));
        } catch (CommandLine.ParameterException e) {
            throw new BadInputException(file.get() + ": " + e.getMessage(), e);
        }
        return completed.toArray(String[]::new);
    }
}
