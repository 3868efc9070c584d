package dev.kernelveil.audit;

import dev.kernelveil.formats.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What an earlier JSON report already showed. */
public final class Baseline {
    public static final String FORMAT = "kernelveil-audit";
    public static final int VERSION = 1;
    public static final Baseline NONE = new Baseline(Map.of());

    /** By rule and file. */
    private final Map<String, Set<String>> fingerprints;

    private Baseline(Map<String, Set<String>> fingerprints) {
        this.fingerprints = fingerprints;
    }

    public static Baseline read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            JsonNode report = new JsonMapper().readTree(in);
            return BadInputException.naming(file, () -> of(report));
        } catch (IOException e) {
            throw BadInputException.cannot("read", file, e);
        } catch (JacksonException e) {
            String line =
                    e.getLocation() == null ? "" : "line " + e.getLocation().getLineNr() + ": ";
            throw new BadInputException(
                    file + ": " + line + "not a report of 'audit --format json': " + e.getOriginalMessage(), e);
        }
    }

    private static Baseline of(JsonNode report) {
        if (!report.path("format").asString("").equals(FORMAT)) {
            throw new BadInputException("not a baseline; make one with 'kernelveil audit --format json'");
        }
        if (report.path("version").asInt(0) != VERSION) {
            throw new BadInputException("was written by a newer kernelveil, in a format that this one cannot read");
        }
        Map<String, Set<String>> fingerprints = new HashMap<>();
        for (JsonNode finding : report.path("findings")) {
            String key = key(
                    finding.path("rule").asString(""),
                    finding.path("relativePath").asString(""));
            finding.path("fingerprints")
                    .forEach(print -> fingerprints
                            .computeIfAbsent(key, _ -> new HashSet<>())
                            .add(print.asString("")));
        }
        return new Baseline(fingerprints);
    }

    /** Leaves version numbers and offsets out of the path, so that the next release's file counts as the same. */
    public static String key(String rule, String relativePath) {
        return rule + " " + relativePath.replaceAll("(?<=[-_.])v?\\d+(\\.\\d+)+|(?<= at )0x\\p{XDigit}+", "*");
    }

    /** The fingerprints that were known for this finding's rule and file. */
    Set<String> known(Finding finding) {
        return fingerprints.isEmpty()
                ? Set.of()
                : fingerprints.getOrDefault(
                        key(finding.rule().id(), finding.place().relative()), Set.of());
    }
}
