package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.CubinReading;
import dev.kernelveil.audit.image.Excerpts;
import dev.kernelveil.audit.image.PtxReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.audit.secrets.FoldedKey;
import dev.kernelveil.audit.secrets.KeyFlow;
import dev.kernelveil.audit.secrets.KnownConstants;
import dev.kernelveil.audit.secrets.Permutation;
import dev.kernelveil.audit.secrets.Randomness;
import dev.kernelveil.formats.Bytes;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

public record SecretKeyRule() implements Rule {
    private static final int SHORTEST = 8;
    private static final int LONGEST = 512;
    private static final int SHORTEST_TOKEN = 16;

    @Override
    public About about() {
        return new About(
                "secret-key",
                Severity.HIGH,
                "A hard-coded key in device data or code",
                "Treat the key as public and replace it. Check a signature instead of comparing with a secret, or pass the key in at run time.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image instanceof PtxReading ptx) {
            inspectTables(ptx, found);
            inspectCode(ptx, found);
        } else if (image instanceof CubinReading cubin && !cubin.tables().isEmpty() && !cubin.hasPtxBesideIt()) {
            for (Reading.Table table : image.tables()) {
                if (couldBeKey(table, SecretKeyRule::isToken)) {
                    found.accept(Secrets.inTable(image, table, "looks like a key; its use cannot be told from SASS"));
                }
            }
        }
    }

    private static boolean couldBeKey(Reading.Table table, Predicate<String> isKeyText) {
        Bytes bytes = table.bytes();
        return bytes.size() >= SHORTEST
                && bytes.size() <= LONGEST
                && table.text()
                        .map(text -> text.length() >= SHORTEST && isKeyText.test(text))
                        .orElseGet(() -> Randomness.looksRandom(bytes))
                && Permutation.scrambledEntries(bytes) == 0
                && KnownConstants.algorithmsInTable(bytes).isEmpty();
    }

    /** With no use to go by, text counts only if it is one long word of letters and several digits. */
    private static boolean isToken(String text) {
        return text.length() >= SHORTEST_TOKEN
                && text.chars().filter(Character::isDigit).count() >= 3
                && text.matches("[A-Za-z0-9+/=!#$@-]+")
                && Randomness.looksLikePassword(text)
                && !"0123456789abcdefghijklmnopqrstuvwxyz".startsWith(text.toLowerCase(Locale.ROOT))
                && !text.contains("ABCDEFGH");
    }

    private static void inspectTables(PtxReading ptx, Consumer<Evidence> found) {
        for (Reading.Table table : ptx.tables()) {
            if (couldBeKey(table, text -> Randomness.looksLikePassword(text) && !isMessage(table, text, ptx))) {
                Set<KeyFlow.Use> uses = KeyFlow.ofVariable(ptx.index(), table.symbol());
                if (table.text().isPresent()) {
                    uses.remove(KeyFlow.Use.ADD);
                }
                if (!uses.isEmpty()) {
                    found.accept(Secrets.inTable(ptx, table, "a key that feeds " + listed(uses)));
                }
            }
        }
    }

    /** Following the text of each assert through its kernels would mean parsing them all. */
    private static boolean isMessage(Reading.Table table, String text, PtxReading ptx) {
        boolean token = text.matches("[^ ().<>]*\\d[^ ().<>]*") && !text.contains("_");
        return AssertTextRule.isCompilerMade(table.symbol())
                && (text.contains("%") || (!token && ptx.refersTo("__assertfail")));
    }

    private static void inspectCode(PtxReading ptx, Consumer<Evidence> found) {
        ptx.immediates().forEach((function, immediates) -> {
            for (FoldedKey key : FoldedKey.in(ptx.index(), function, immediates)) {
                String subject = "constants in code (%s, %s): a key that feeds %s"
                        .formatted(
                                count(key.bytes().size(), "byte"), Secrets.checksum(key.bytes()), listed(key.uses()));
                String detail = Excerpts.hex(key.bytes()) + "\n" + Secrets.statements(key.parts());
                found.accept(new Evidence(subject, false, ptx.where(), detail, ptx.usersOf(function)));
            }
        });
    }

    private static String listed(Set<KeyFlow.Use> uses) {
        return uses.stream().map(KeyFlow.Use::label).collect(Collectors.joining(" and "));
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return Secrets.eachApart(about(), file, evidence);
    }
}
