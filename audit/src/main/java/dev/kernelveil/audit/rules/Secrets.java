package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Excerpts;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.ptx.Immediate;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

/** What the three rules about secrets share: a finding for each, which names it and its kernels. */
final class Secrets {
    private Secrets() {}

    /** The bytes are part of the subject, so that two modules' variables of one name stay apart. */
    static Evidence inTable(Reading image, Reading.Table table, String what) {
        String name = Display.decoded(Demangler.qualifiedName(table.symbol()).orElse(table.symbol()));
        String subject =
                "%s (%s, %s): %s".formatted(name, count(table.bytes().size(), "byte"), checksum(table.bytes()), what);
        return new Evidence(subject, false, image.where(), Excerpts.hex(table.bytes()), image.usersOf(table.symbol()));
    }

    static String checksum(Bytes bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes.array());
        return "CRC " + HexFormat.of().toHexDigits((int) crc.getValue());
    }

    static String statements(List<Immediate> immediates) {
        return Excerpts.of(
                Bytes.of(immediates.stream().map(Immediate::statement).collect(Collectors.joining("\n"))));
    }

    static List<Finding> eachApart(Rule.About rule, ShippedFile file, List<Evidence> evidence) {
        return evidence.stream()
                .map(secret -> rule.finding(file.place(), secret.subject() + usedBy(secret), List.of(secret)))
                .toList();
    }

    private static String usedBy(Evidence secret) {
        if (secret.users().isEmpty()) {
            return "";
        }
        String first = secret.users().getFirst();
        int others = secret.users().size() - 1;
        return "; used by " + Display.decoded(Demangler.qualifiedName(first).orElse(first))
                + (others == 0 ? "" : " and " + others + " more");
    }
}
