package dev.kernelveil.protect.names;

import java.util.Comparator;

/** Why a name can still be found, and what the vendor can do about it. */
public record Reason(String id, String cause, String remedy) implements Comparable<Reason> {
    public static final Reason ASKED = new Reason("asked", "--keep matches them", "narrow the glob");

    public static final Reason USED_BY_HOST = new Reason(
            "used-by-host",
            "host code uses them as strings, perhaps to look them up",
            "launch with <<<...>>>, take handles from cudaGetKernel, and keep the names out of host strings");

    public static final Reason NO_WRAPPER = new Reason(
            "no-wrapper",
            "their image is loaded by its address, and searched by name",
            "give them meaningless names in the source, or link the image in with nvcc");

    public static final Reason NOT_REGISTERED = new Reason(
            "not-registered",
            "no constructor was found that registers their fatbin, so they may be looked up by name",
            "let nvcc's own constructors register it, and build without -mcmodel=large");

    public static final Reason PUBLIC = new Reason(
            "public",
            "a program loads this file and looks them up by name",
            "give them meaningless names in the source, or link the image in with nvcc");

    public static final Reason OPAQUE = new Reason(
            "opaque-image",
            "LTO IR or an image of unknown kind holds them too, and cannot be renamed",
            "--ptx drop removes LTO IR");

    public static final Reason DEVICE_RUNTIME =
            new Reason("device-runtime", "they belong to NVIDIA's device runtime, where the driver looks them up", "");

    public static final Reason NOT_REWRITTEN = new Reason(
            "not-rewritten",
            "their image must stay in its slot, and was sealed as it is",
            "--compress best tries harder to make it fit");

    public static final Reason MENTIONED = new Reason(
            "mentioned",
            "they are renamed in the GPU code, but a message or a host function has the same name",
            "take them out of messages, and build with -fvisibility=hidden");

    private static final Comparator<Reason> ORDER =
            Comparator.comparing(Reason::id).thenComparing(Reason::cause);

    public static Reason importedBy(String file) {
        return new Reason(
                "imported",
                file + " imports their launch stubs",
                "launch them from a host function in this library, and export that instead");
    }

    public static Reason namedBy(String file) {
        return new Reason("named-elsewhere", file + " holds them, and may look them up", "take them out of that file");
    }

    public static Reason shownBy(String file) {
        return new Reason(
                MENTIONED.id,
                "they are renamed in the GPU code, but " + file + " shows them",
                "strip that file, or leave it out");
    }

    @Override
    public int compareTo(Reason other) {
        return ORDER.compare(this, other);
    }
}
