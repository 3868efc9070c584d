package dev.kernelveil.protect.seal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.keys.SealKey;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.image.Selection;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.obfuscate.Plan;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * What the vendor asked for and was told, kept in the file for {@code verify}. Only the vendor's secret opens it.
 *
 * @param loaderChecksum lets a later release, whose own loader differs, still tell that this one is intact
 * @param visibleNames the hashes of the names that were reported as staying
 */
public record Manifest(Selection selection, Plan obfuscation, long loaderChecksum, SortedSet<Long> visibleNames) {
    private static final Field HASH = new Field(0, Long.BYTES);
    private static final String DROP = "drop";

    public static Manifest of(ProtectOptions options, NamePolicy names, Cpu cpu) {
        return of(options, names, Loader.codeFor(cpu, options.licensed().isPresent()));
    }

    public static Manifest of(ProtectOptions options, NamePolicy names, Bytes loaderCode) {
        SortedSet<Long> hashes = new TreeSet<>();
        names.visibleNames().forEach(name -> hashes.add(Identifiers.hash(name)));
        return new Manifest(
                new Selection(options.dropPtx(), options.archs()), options.obfuscation(), loaderCode.crc32(), hashes);
    }

    public boolean isLoader(Bytes code) {
        return code.crc32() == loaderChecksum;
    }

    public boolean reports(String name) {
        return visibleNames.contains(Identifiers.hash(name));
    }

    public Bytes seal(SealKey key, Bytes label) {
        StringBuilder words = new StringBuilder(selection.dropPtx() ? DROP : "keep");
        selection.archs().forEach(arch -> words.append(' ').append(arch));
        ByteSink clear = new ByteSink();
        // In hex, since a glob may hold any character.
        clear.addString(
                words + "\n" + HexFormat.of().formatHex(obfuscation.encode().getBytes(UTF_8)));
        clear.grow(HASH.size()).set(HASH, loaderChecksum);
        visibleNames.forEach(hash -> clear.grow(HASH.size()).set(HASH, hash));
        SealKey.Sealed sealed = key.seal(clear.bytes(), label);
        return sealed.joined();
    }

    public static Optional<Manifest> open(Bytes section, SealKey key, Bytes label) {
        return key.open(SealKey.Sealed.split(section), label).map(clear -> {
            String[] lines = clear.string(0).split("\n", -1);
            List<String> words = List.of(lines[0].split(" ", -1));
            Plan plan = lines.length == 1
                    ? Plan.NONE
                    : Plan.decode(new String(HexFormat.of().parseHex(lines[1]), UTF_8));
            SortedSet<Long> hashes = new TreeSet<>();
            long checksumAt = clear.endOfString(0) + 1;
            for (long at = checksumAt + HASH.size(); at < clear.size(); at += HASH.size()) {
                hashes.add(clear.get(at, HASH));
            }
            List<Arch> archs = words.stream().skip(1).map(Arch::parse).toList();
            return new Manifest(
                    new Selection(words.getFirst().equals(DROP), archs), plan, clear.get(checksumAt, HASH), hashes);
        });
    }
}
