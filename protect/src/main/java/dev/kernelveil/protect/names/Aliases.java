package dev.kernelveil.protect.names;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.Alias;
import dev.kernelveil.keys.KeyedHash;
import dev.kernelveil.keys.VendorSecret;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;

/**
 * The meaningless name that stands for each real one. It depends only on the secret and the name, so it is the same
 * in every library and release of one vendor, and can be worked out again from the original alone.
 */
public final class Aliases {
    private final KeyedHash hash;
    private final Map<String, String> given = new ConcurrentHashMap<>();
    private final Map<String, String> originals = new ConcurrentHashMap<>();

    public Aliases(VendorSecret secret) {
        hash = new KeyedHash(secret.derive("names", ""));
    }

    public String of(String name) {
        return given.computeIfAbsent(name, this::derive);
    }

    /** An alias for a text that is no longer than the text. The shortest texts become "?", and cannot be retraced. */
    public String standInFor(String text) {
        if (text.length() < Alias.SHORTEST) {
            return "?";
        }
        String standIn = of(text).substring(0, Math.min(Alias.LENGTH, text.length()));
        originals.merge(standIn, text, BinaryOperator.minBy(Comparator.naturalOrder()));
        return standIn;
    }

    private String derive(String name) {
        StringBuilder alias = new StringBuilder(Alias.PREFIX);
        for (long bits = Bytes.of(hash.of(name.getBytes(ISO_8859_1))).u64(0);
                alias.length() < Alias.LENGTH;
                bits >>>= 5) {
            alias.append(Alias.DIGITS.charAt((int) (bits & 31)));
        }
        String other = originals.put(alias.toString(), name);
        if (other != null) {
            throw new BadInputException(name + " and " + other + " have the same alias; keep one of them with --keep");
        }
        return alias.toString();
    }

    /** What each alias that was given out stands for. */
    public Map<String, String> originals() {
        return new HashMap<>(originals);
    }
}
