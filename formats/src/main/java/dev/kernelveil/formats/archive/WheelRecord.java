package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.text.Display;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The RECORD file of a wheel or installed Python package: a line of path, hash and size for each file. */
final class WheelRecord {
    static final String SUFFIX = ".dist-info/RECORD";

    /** A path is quoted if it has to be. One without a hash stays without. */
    private static final Pattern LINE =
            Pattern.compile("(?m)^(?:\"((?:[^\"]++|\"\")*+)\"|([^,\\r\\n]*+)),(\"?\\w++=[^,\\r\\n]*+,[^,\\r\\n]*+)");

    private WheelRecord() {}

    /** @param changed the new content of a path that the record lists, if it has any */
    static Bytes updated(Bytes record, Function<String, Optional<Bytes>> changed) {
        return Bytes.of(LINE.matcher(record.text(0, record.size())).replaceAll(line -> {
            String path = line.group(1) != null ? line.group(1).replace("\"\"", "\"") : line.group(2);
            String start = line.group().substring(0, line.start(3) - line.start());
            return Matcher.quoteReplacement(changed.apply(Display.decoded(path))
                    .map(content -> start + "sha256="
                            + Base64.getUrlEncoder().withoutPadding().encodeToString(content.sha256()) + ","
                            + content.size())
                    .orElse(line.group()));
        }));
    }
}
