package dev.kernelveil.audit;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * An audit, held against a baseline and the user's suppressions.
 *
 * @param idle the suppressions that matched nothing
 */
public record Verdict(Audit audit, Names names, List<Judged> findings, List<Suppression> idle) {
    public enum State {
        OPEN,
        BASELINE,
        SUPPRESSED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * A finding stays open while any of its evidence is neither suppressed nor in the baseline.
     *
     * @param open that evidence
     * @param reasons those of the suppressions that cover some of the rest
     */
    public record Judged(Finding finding, List<Evidence> open, List<String> reasons) {
        public State state() {
            return !open.isEmpty() ? State.OPEN : reasons.isEmpty() ? State.BASELINE : State.SUPPRESSED;
        }

        /** The evidence that matters. */
        public List<Evidence> shown() {
            return open.isEmpty() ? finding.evidence() : open;
        }

        public String message() {
            boolean partly = !open.isEmpty() && open.size() < finding.evidence().size();
            return finding.message() + (partly ? " (" + open.size() + " not accepted yet)" : "");
        }
    }

    public static Verdict of(Audit audit, Baseline baseline, List<Suppression> suppressions) {
        Names names = new Names();
        Set<Suppression> idle = new LinkedHashSet<>(suppressions);
        List<Judged> judged = new ArrayList<>();
        for (Finding finding : audit.findings()) {
            List<Evidence> open = new ArrayList<>(finding.evidence());
            List<String> reasons = new ArrayList<>();
            for (Suppression suppression : suppressions) {
                if (suppression.concerns(finding) && open.removeIf(evidence -> suppression.covers(evidence, names))) {
                    reasons.add(suppression.reason());
                    idle.remove(suppression);
                }
            }
            Set<String> known = baseline.known(finding);
            if (!known.isEmpty()) {
                open.removeIf(evidence -> known.contains(names.fingerprint(evidence)));
            }
            judged.add(new Judged(finding, open, reasons));
        }
        return new Verdict(audit, names, judged, List.copyOf(idle));
    }

    public List<Judged> inState(State state) {
        return findings.stream().filter(judged -> judged.state() == state).toList();
    }

    public long openCount(Severity severity) {
        return inState(State.OPEN).stream()
                .filter(judged -> judged.finding.severity() == severity)
                .count();
    }

    public boolean fails(Severity threshold) {
        return inState(State.OPEN).stream()
                .anyMatch(judged -> judged.finding.severity().compareTo(threshold) >= 0);
    }
}
