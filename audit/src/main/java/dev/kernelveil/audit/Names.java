package dev.kernelveil.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Spells evidence for people. It remembers, since several rules list the same long names. */
public final class Names {
    private static final int BATCH = 256;

    private final Map<String, String> demangled = new ConcurrentHashMap<>();
    private final Map<String, String> fingerprints = new ConcurrentHashMap<>();

    public String ofSymbol(String symbol) {
        return demangled.computeIfAbsent(symbol, _ -> Display.decoded(Demangler.demangle(symbol)));
    }

    public String of(Evidence evidence) {
        return evidence.isSymbol() ? ofSymbol(evidence.subject()) : evidence.subject();
    }

    /** Stays the same from build to build: it depends on no offset, and on no hash that nvcc puts into a name. */
    public String fingerprint(Evidence evidence) {
        return fingerprints.computeIfAbsent(evidence.subject(), _ -> digest(of(evidence)));
    }

    /** Does on all cores what a report that lists everything would otherwise do on one. */
    public void prepare(List<Finding> findings) {
        List<List<Evidence>> batches = new ArrayList<>();
        for (Finding finding : findings) {
            for (int at = 0; at < finding.evidence().size(); at += BATCH) {
                batches.add(finding.evidence()
                        .subList(at, Math.min(finding.evidence().size(), at + BATCH)));
            }
        }
        Parallel.map(batches, batch -> batch.stream().map(this::fingerprint).toList());
    }

    public static String digest(String text) {
        return HexFormat.of().formatHex(sha256(text), 0, Long.BYTES);
    }

    public static byte[] sha256(String text) {
        return Bytes.of(text.getBytes(UTF_8)).sha256();
    }
}
