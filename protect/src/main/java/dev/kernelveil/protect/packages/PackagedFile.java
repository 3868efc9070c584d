package dev.kernelveil.protect.packages;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.archive.Entry;
import dev.kernelveil.formats.archive.Member;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.StaticLibrary;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.scan.Carriers;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import dev.kernelveil.formats.text.Glob;
import dev.kernelveil.keys.Label;
import dev.kernelveil.protect.binary.OtherCode;
import dev.kernelveil.protect.names.NameMap;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * A file in a package, and what {@code audit} would find in it.
 *
 * @param parts the file itself, or the objects of a static library
 * @param reachable the kinds of GPU code that stand in the parts, where the passes can reach them
 * @param beyondReach all other GPU code, and whatever could not be read
 */
public record PackagedFile(
        Member member, List<Bytes> parts, SortedSet<String> reachable, SortedSet<String> beyondReach) {
    static final String OPENCL = GpuCode.Kind.OPENCL.description();

    /** In the package's order. */
    public static List<PackagedFile> allIn(Member.Container root) {
        Scanner scanner = new Scanner(List.of());
        return Parallel.map(root.leaves().toList(), member -> scan(member, scanner));
    }

    /** For a file that is in no package. */
    public static SortedSet<String> beyondReachIn(Bytes file) {
        return scan(new Member.File(Place.NONE, Entry.unlisted(""), file, true), new Scanner(List.of())).beyondReach;
    }

    private static PackagedFile scan(Member member, Scanner scanner) {
        PackagedFile file = new PackagedFile(member, new ArrayList<>(), new TreeSet<>(), new TreeSet<>());
        if (member instanceof Member.Unread unread) {
            file.addUnread(member.place(), unread.reason());
        } else if (NameMap.isMap(member.bytes())) {
            file.beyondReach.add("a name map, which undoes the renaming");
        } else {
            new Walker(scanner, new Walker.Visitor() {
                        @Override
                        public void file(Place place, Bytes bytes, Inventory inventory) {
                            file.add(place, bytes, inventory);
                        }

                        @Override
                        public void unread(Place place, String reason) {
                            file.addUnread(place, reason);
                        }
                    })
                    .walk(member.place(), member.bytes());
            file.reachOtherCode();
        }
        return file;
    }

    /** In a program, {@link OtherCode} has the last word on all that is not a CUDA image. */
    private void reachOtherCode() {
        if (beyondReach.isEmpty() || !Program.isProgram(bytes())) {
            return;
        }
        try {
            List<OtherCode.Piece> pieces = OtherCode.in(Program.read(bytes()), Carriers.in(bytes()));
            beyondReach.clear();
            pieces.forEach(piece -> (piece.canBeSealed() ? reachable : beyondReach).add(piece.what()));
        } catch (BadInputException _) {
            // Then nothing in it can be sealed.
        }
    }

    private void add(Place place, Bytes bytes, Inventory inventory) {
        boolean isPart =
                place.depth() == member.place().depth() + (StaticLibrary.isStaticLibrary(member.bytes()) ? 1 : 0);
        if (isPart) {
            parts.add(bytes);
        }
        for (GpuCode code : inventory.code()) {
            if (!isPart) {
                beyondReach.add(code.kind().description() + " in " + within(place));
            } else {
                (isReachable(code) ? reachable : beyondReach).add(code.kind().description());
            }
        }
    }

    private boolean isReachable(GpuCode code) {
        return code.cudaCarrier().isPresent() || (code.kind() == GpuCode.Kind.SPIRV && code.size() == bytes().size());
    }

    private void addUnread(Place place, String reason) {
        beyondReach.add(
                OtherCode.unknown(reason) + (place.depth() == member.place().depth() ? "" : " in " + within(place)));
    }

    private String within(Place place) {
        String rest = place.path().substring(member.place().path().length()).replaceFirst("^!/", "");
        return rest.isEmpty() ? "compressed form" : rest;
    }

    /** From the package's root, with "!/" after each inner archive. What a compressed file holds goes by its name. */
    public String path() {
        String path = member.place().relative().replace("!/./", "!/");
        path = path.startsWith("./") ? path.substring(2) : path;
        return path.isEmpty() ? String.valueOf(member.place().onDisk().getFileName()) : path;
    }

    /** A glob that matches an inner archive matches all that is in it. */
    boolean matches(String glob) {
        for (String path = path(); !path.isEmpty(); path = path.substring(0, Math.max(0, path.lastIndexOf("!/")))) {
            if (Glob.matches(glob, path) || Glob.matches(glob, path.substring(path.lastIndexOf('/') + 1))) {
                return true;
            }
        }
        return false;
    }

    public Bytes bytes() {
        return member.bytes();
    }

    public boolean isReplaceable() {
        return member instanceof Member.File file && file.replaceable();
    }

    /** The parts that could be linked with a protected file, which one that is damaged or for another CPU cannot. */
    public List<Program> programs() {
        List<Program> programs = new ArrayList<>();
        for (Bytes part : parts) {
            try {
                if (Program.isProgram(part)) {
                    programs.add(Program.read(part));
                }
            } catch (BadInputException _) {
                // If it holds GPU code, the user hears of it.
            }
        }
        return programs;
    }

    public boolean isProtected() {
        try {
            return parts.stream().anyMatch(part -> Label.of(part).isPresent());
        } catch (BadInputException _) {
            return false;
        }
    }
}
