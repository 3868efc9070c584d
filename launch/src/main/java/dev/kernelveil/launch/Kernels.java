package dev.kernelveil.launch;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.launch.decode.Packing;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.PtxIndex;
import dev.kernelveil.ptx.PtxModule;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds kernels and variables by the names that people call them. */
public final class Kernels {
    private static final int MOST_LISTED = 8;

    private Kernels() {}

    public static List<PtxFunction> of(PtxModule module) {
        return module.functions().stream()
                .filter(function -> function.kernel() && function.body() != null)
                .toList();
    }

    /** The size of each parameter of a kernel in PTX text. */
    public static List<Long> parameterSizes(Bytes ptx, String kernel) {
        return Packing.sizesOf(new PtxIndex(ptx.array())
                .body(kernel)
                .orElseThrow(() -> new BadInputException("there is no kernel " + kernel))
                .parse());
    }

    public static PtxFunction definition(PtxModule module, String kernel) {
        return of(module).stream()
                .filter(function -> function.name().equals(kernel))
                .findFirst()
                .orElseThrow(() -> new BadInputException("there is no kernel " + kernel));
    }

    /**
     * The one name that {@code wanted} means: as it stands, demangled, or demangled without its return type, its
     * parameters, its template arguments or its scopes. With nothing wanted, the only name there is.
     */
    public static String choose(String what, Collection<String> names, @Nullable String wanted) {
        if (wanted != null && names.contains(wanted)) {
            return wanted;
        }
        List<String> matches = names.stream()
                .distinct()
                .filter(name -> wanted == null || means(wanted, name))
                .toList();
        if (matches.size() == 1) {
            return matches.getFirst();
        }
        String called = wanted == null ? "" : " called " + wanted;
        if (matches.isEmpty()) {
            throw new BadInputException(
                    "there is no " + what + called + (names.isEmpty() ? "" : "; it has " + listed(names)));
        }
        throw new BadInputException(
                "there are " + matches.size() + " " + what + "s" + called + "; name one of " + listed(matches));
    }

    public static boolean means(String wanted, String name) {
        if (name.equals(wanted)) {
            return true;
        }
        String declaration = Demangler.demangle(name).replaceFirst("^void ", "").replace(" ", "");
        String text = wanted.replaceFirst("^void ", "").replace(" ", "");
        return declaration.equals(text)
                || declaration.startsWith(text + "(")
                || Demangler.qualifiedName(name)
                        .filter(scoped -> ("::" + scoped).endsWith("::" + text))
                        .isPresent();
    }

    private static String listed(Collection<String> names) {
        List<String> distinct = names.stream().distinct().toList();
        String first =
                distinct.stream().limit(MOST_LISTED).map(Demangler::demangle).collect(Collectors.joining("; "));
        return distinct.size() > MOST_LISTED ? first + "; and " + (distinct.size() - MOST_LISTED) + " more" : first;
    }
}
