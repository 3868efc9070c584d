package dev.kernelveil.formats.fatbin;

import dev.kernelveil.formats.BadInputException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A GPU architecture, such as sm_90. The suffix is empty, "a" (that GPU only) or "f" (its family). */
public record Arch(int number, String suffix) implements Comparable<Arch> {
    /** The compute capabilities of the GPUs that CUDA 11 to 13 support. */
    public static final List<Integer> GPUS =
            List.of(35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121);

    /** SASS for desktop GPUs does not run on these system-on-chip GPUs, nor theirs on others. */
    private static final List<Integer> TEGRA = List.of(53, 62, 72, 87);

    /** Takes sm_90, compute_90a, 90 and 9.0, in any letter case. */
    public static Arch parse(String text) {
        Matcher parts = Pattern.compile("(?:sm_?|compute_)?(\\d{1,2})\\.?(\\d)([af]?)")
                .matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new BadInputException("'" + text + "' is not a GPU architecture; write it like sm_90");
        }
        return new Arch(Integer.parseInt(parts.group(1) + parts.group(2)), parts.group(3));
    }

    public static boolean isTegra(int gpu) {
        return TEGRA.contains(gpu);
    }

    public boolean sassRunsOn(int gpu) {
        return gpu == number || (!suffix.equals("a") && isLaterInFamily(gpu) && !isTegra(gpu) && !isTegra(number));
    }

    public boolean ptxCompilesFor(int gpu) {
        return gpu == number || (suffix.isEmpty() ? gpu > number : suffix.equals("f") && isLaterInFamily(gpu));
    }

    private boolean isLaterInFamily(int gpu) {
        return gpu / 10 == number / 10 && gpu > number;
    }

    @Override
    public int compareTo(Arch other) {
        return number != other.number ? Integer.compare(number, other.number) : suffix.compareTo(other.suffix);
    }

    @Override
    public String toString() {
        return "sm_" + number + suffix;
    }
}
