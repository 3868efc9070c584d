package dev.kernelveil.formats.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/** Prepares text for people. */
public final class Display {
    private Display() {}

    /** Text from a binary, which is held as one char for each byte, as its author wrote it. */
    public static String decoded(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    /** Spells out control characters, so that text from a file cannot steer the terminal or break a line. */
    public static String printable(String text) {
        StringBuilder safe = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if (Character.isISOControl(character)
                    || (character > '~' && Character.getType(character) == Character.FORMAT)) {
                safe.append("\\u%04x".formatted((int) character));
            } else {
                safe.append(character);
            }
        }
        return safe.toString();
    }

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    public static String cut(String text, int limit) {
        return text.length() <= limit ? text : text.substring(0, limit - 3) + "...";
    }
}
