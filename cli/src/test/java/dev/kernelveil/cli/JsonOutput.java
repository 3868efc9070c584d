package dev.kernelveil.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What a command printed with --format json. */
record JsonOutput(JsonNode json) {
    static JsonOutput of(Outcome outcome) {
        return new JsonOutput(new JsonMapper().readTree(outcome.out()));
    }

    static JsonOutput audit(Path input) {
        return of(Cli.kernelveil("audit", input, "--format", "json").succeeded());
    }

    static JsonNode list(Path input) {
        return of(Cli.kernelveil("list", input, "--format", "json").succeeded()).json;
    }

    List<String> strings(String property) {
        return json.get(property).valueStream().map(JsonNode::asString).toList();
    }

    List<JsonNode> findings(String rule) {
        return json.get("findings")
                .valueStream()
                .filter(finding -> finding.get("rule").asString().equals(rule))
                .toList();
    }

    List<String> messages(String rule) {
        return findings(rule).stream()
                .map(finding -> finding.get("message").asString())
                .toList();
    }

    List<String> subjects(String rule) {
        return findings(rule).stream()
                .flatMap(finding -> finding.findValuesAsString("subject").stream())
                .toList();
    }

    Set<String> rules() {
        return Set.copyOf(json.get("findings").findValuesAsString("rule"));
    }
}
