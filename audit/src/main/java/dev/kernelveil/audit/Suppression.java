package dev.kernelveil.audit;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The user's word that some findings are acceptable. {@code file} and {@code subject} are globs. */
public record Suppression(String rule, String file, String subject, String reason) {
    private static final List<String> KEYS = List.of("rule", "file", "subject", "reason");

    /** Reads the tables of {@code [[audit.suppress]]}. */
    public static List<Suppression> allIn(JsonNode tables) {
        if (!tables.isMissingNode() && !tables.isArray()) {
            throw new BadInputException("write each suppression as [[audit.suppress]], with two brackets");
        }
        List<Suppression> all = new ArrayList<>();
        for (JsonNode table : tables) {
            all.add(BadInputException.naming("suppression " + (all.size() + 1), () -> read(table)));
        }
        return all;
    }

    private static Suppression read(JsonNode table) {
        for (Map.Entry<String, JsonNode> entry : table.properties()) {
            if (!KEYS.contains(entry.getKey()) || !entry.getValue().isString()) {
                throw new BadInputException(
                        "'" + entry.getKey() + "' is not one of the strings " + String.join(", ", KEYS));
            }
        }
        String rule = table.path("rule").asString("");
        if (Rules.descriptions().stream().noneMatch(about -> about.id().equals(rule))) {
            throw new BadInputException(rule.isEmpty() ? "it needs a rule" : "there is no rule called '" + rule + "'");
        }
        String reason = table.path("reason").asString("").strip();
        if (reason.isEmpty()) {
            throw new BadInputException("it needs a reason");
        }
        return new Suppression(
                rule,
                table.path("file").asString("*").replace('\\', '/'),
                table.path("subject").asString("*"),
                reason);
    }

    /** The glob may match the whole path, or from any folder or archive on. */
    boolean concerns(Finding finding) {
        String path = finding.place().path().replace('\\', '/');
        return rule.equals(finding.rule().id()) && (Glob.matches(file, path) || Glob.matches("*/" + file, path));
    }

    boolean covers(Evidence evidence, Names names) {
        return subject.equals("*")
                || Glob.matches(subject, evidence.subject())
                || Glob.matches(subject, names.of(evidence));
    }
}
