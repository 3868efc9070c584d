package dev.kernelveil.protect.nvcc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.protect.obfuscate.Obfuscator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells from the host code that nvcc generates whether the program can reach a device variable. */
final class HostSource implements Obfuscator.Host {
    /** The bodies of device functions stand in the host code too, switched off. */
    private static final String SWITCHED_OFF = "#if 0";

    private final Optional<Path> source;
    private final Optional<Path> stub;
    private final Map<String, Optional<String>> answers = new HashMap<>();
    private List<String> live = List.of();

    HostSource(Optional<Path> source, Optional<Path> stub) {
        this.source = source;
        this.stub = stub;
    }

    @Override
    public Optional<String> reach(String variable) {
        return answers.computeIfAbsent(variable, this::search);
    }

    /**
     * The runtime finds a variable only through the host's static shadow of it. So a variable is out of reach if it has
     * no shadow, or if nothing after the shadow's declaration spells its name.
     */
    private Optional<String> search(String variable) {
        if (source.filter(Files::exists).isEmpty() || stub.filter(Files::exists).isEmpty()) {
            return UNKNOWN.reach(variable);
        }
        String registrations = String.join("\n", lines(stub.get()));
        if (!registrations.contains(variable)) {
            return Optional.empty();
        }
        Matcher shadow = Pattern.compile("__shadow_var\\(" + Pattern.quote(variable) + ",[\\w: ]*?(\\w+)\\)")
                .matcher(registrations);
        if (!shadow.find()) {
            return UNKNOWN.reach(variable);
        }
        String name = shadow.group(1);
        Pattern use = Pattern.compile("\\b" + name + "\\b");
        Pattern declaration = Pattern.compile("\\b(static|extern)\\b[^(=]*\\b" + name + "\\b");
        if (live.isEmpty()) {
            live = liveLines();
        }
        List<String> mentions = live.stream()
                .filter(line -> line.contains(name) && use.matcher(line).find())
                .dropWhile(line -> !declaration.matcher(line).find())
                .toList();
        return mentions.size() == 1
                        && mentions.getFirst().contains("static ")
                        && use.matcher(mentions.getFirst()).results().count() == 1
                ? Optional.empty()
                : Optional.of("the host code mentions it");
    }

    private List<String> liveLines() {
        List<String> kept = new ArrayList<>();
        int depth = 0;
        for (String line : lines(source.orElseThrow())) {
            if (line.equals(SWITCHED_OFF) || (depth > 0 && line.startsWith("#if"))) {
                depth++;
            } else if (depth > 0 && (line.startsWith("#endif") || (depth == 1 && line.startsWith("#el")))) {
                depth--;
            } else if (depth == 0 && !line.startsWith("# ")) {
                kept.add(line);
            }
        }
        return kept;
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file, ISO_8859_1);
        } catch (IOException e) {
            throw BadInputException.cannot("read", file, e);
        }
    }
}
