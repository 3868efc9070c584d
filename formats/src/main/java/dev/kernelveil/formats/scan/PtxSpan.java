package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Limits;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the extent of PTX text that stands among other bytes. */
final class PtxSpan {
    static final Bytes SIGNATURE = Bytes.of(".version");

    private static final int LONGEST_HEAD = 512;

    /** Compiled on first use, which most files never reach. */
    private static final class Patterns {
        static final Pattern HEAD = Pattern.compile(
                "\\.version\\s+\\d+\\.\\d+(?:\\s|//[^\\n]*+|/\\*.*?\\*/)++\\.target\\s+(sm_\\d{2,3}[af]?)");
        static final Pattern PREAMBLE = Pattern.compile("(?s)(?:\\xEF\\xBB\\xBF)?(?:\\s|//[^\\n]*+|/\\*.*?\\*/)*+");
        static final Pattern CODE = Pattern.compile("\\.(?:entry|func|global|const)\\b");
    }

    private PtxSpan() {}

    /** The PTX whose .version directive stands at {@code version}. It starts no earlier than {@code limit}. */
    static Optional<Carrier> around(Bytes bytes, long version, long limit, Limits limits) {
        long next = version + SIGNATURE.size();
        if (!bytes.has(next, 1) || !Character.isWhitespace(bytes.u8(next))) {
            return Optional.empty();
        }
        Matcher head = Patterns.HEAD.matcher(bytes.text(version, Math.min(LONGEST_HEAD, bytes.size() - version)));
        if (!head.lookingAt()) {
            return Optional.empty();
        }
        long end = version;
        while (end < bytes.size() && isText(bytes.u8(end))) {
            end++;
        }
        // Unless a NUL or the end of the file says where the text stops, other data follows its last line.
        if (end < bytes.size() && bytes.u8(end) != 0) {
            while (end > version && bytes.u8(end - 1) != '\n' && bytes.u8(end - 1) != '}') {
                end--;
            }
        }
        Span span = new Span(startOfComments(bytes, version, limit), end);
        boolean wholeFile = span.start() == 0 && end == bytes.size();
        if (!wholeFile
                && !Patterns.CODE.matcher(bytes.text(version, end - version)).find()) {
            limits.misread(end - version);
            return Optional.empty();
        }
        Image.Bare image = new Image.Bare(ImageKind.PTX, Arch.parse(head.group(1)), bytes.slice(span));
        return Optional.of(new Carrier.OfImage(span, image));
    }

    /** Printable bytes before the text may be someone else's data, so only comments and white space are taken in. */
    private static long startOfComments(Bytes bytes, long version, long limit) {
        long start = version;
        while (start > limit && isText(bytes.u8(start - 1))) {
            start--;
        }
        String before = bytes.text(start, version - start);
        Matcher preamble = Patterns.PREAMBLE.matcher(before);
        boolean startsString = start == 0 || bytes.u8(start - 1) == 0;
        if (startsString && preamble.matches()) {
            return start;
        }
        int comment = before.indexOf("//");
        return comment >= 0 && preamble.region(comment, before.length()).matches() ? start + comment : version;
    }

    static boolean isText(int character) {
        return character >= ' ' || Character.isWhitespace(character);
    }
}
