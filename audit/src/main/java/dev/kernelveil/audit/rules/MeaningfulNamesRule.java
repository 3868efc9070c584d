package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.cubin.ToolchainNames;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Registrations;
import dev.kernelveil.formats.host.Wrapper;
import dev.kernelveil.keys.Alias;
import dev.kernelveil.keys.BlobFile;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

public record MeaningfulNamesRule() implements Rule {
    public static final String ID = "meaningful-names";

    private static final int SHORTEST_WORD = 3;
    private static final int SHORTEST_HASH = 12;
    private static final String NESTED = "_ZN";
    private static final String MODULE_ID = "_INTERNAL_";
    private static final String LAUNCH_STUB = "__device_stub_";

    @Override
    public About about() {
        return new About(
                ID,
                Severity.MEDIUM,
                "Names that say what the code does",
                "'kernelveil protect' renames them, and says why it has to keep any.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        String where = image.where();
        for (String name : image.names()) {
            if (isMeaningful(name)) {
                found.accept(Evidence.ofSymbol(name, where, ""));
            }
        }
    }

    /** Sealing hides the images, but not the names that the host code registers or has symbols for. */
    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        if (file.label().isEmpty() || BlobFile.holdsBlob(file.bytes())) {
            return;
        }
        Program program = Program.read(file.bytes());
        for (Registrations.Registration registration :
                new Registrations(program, Wrapper.inTheirSection(program)).all()) {
            if (isMeaningful(registration.name())) {
                found.accept(Evidence.ofSymbol(registration.name(), "the host's registration strings", ""));
            }
        }
        for (List<Symbol> table : List.of(program.linkSymbols(), program.debugSymbols())) {
            for (Symbol symbol : table) {
                if (symbol.name().contains(LAUNCH_STUB)) {
                    found.accept(Evidence.ofSymbol(symbol.name(), "the host's symbols", ""));
                }
            }
        }
    }

    /** Demangling every name would be most of an audit's work, so a mangled name's identifiers are picked out. */
    private static boolean isMeaningful(String name) {
        if (name.startsWith(".") || name.startsWith("$L__") || ToolchainNames.contains(name) || Alias.isOne(name)) {
            return false;
        }
        if (!name.startsWith("_Z")) {
            return hasWord(name, 0, name.length());
        }
        int length = 0;
        for (int at = 0; at < name.length(); at++) {
            if (Character.isDigit(name.charAt(at))) {
                length = Math.min(name.length(), length * 10 + name.charAt(at) - '0');
            } else if (length > 0) {
                int end = Math.min(name.length(), at + length);
                if (hasWord(name, at, end)) {
                    return true;
                }
                at = end - 1;
                length = 0;
            }
        }
        return false;
    }

    /** Three letters in a row, unless all but a short prefix is a hash in hex. */
    private static boolean hasWord(String name, int from, int to) {
        int hash = to;
        while (hash > from && HexFormat.isHexDigit(name.charAt(hash - 1))) {
            hash--;
        }
        int end = to - hash >= SHORTEST_HASH ? hash : to;
        int letters = 0;
        for (int at = from; at < end && letters < SHORTEST_WORD; at++) {
            letters = Character.isLetter(name.charAt(at)) || name.charAt(at) > '~' ? letters + 1 : 0;
        }
        return letters == SHORTEST_WORD;
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        Set<String> seen = new HashSet<>();
        List<Evidence> distinct = evidence.stream()
                .filter(name -> seen.add(withoutModuleId(name.subject())))
                .toList();
        return one(file, count(distinct.size(), "name") + " of kernels, functions or variables", distinct);
    }

    /** nvcc gives each module its own copy of a header's static variables, which all demangle to the same name. */
    private static String withoutModuleId(String name) {
        int id = name.startsWith(NESTED) ? name.indexOf(MODULE_ID) : -1;
        if (id != NESTED.length() + 2
                || !Character.isDigit(name.charAt(id - 2))
                || !Character.isDigit(name.charAt(id - 1))) {
            return name;
        }
        return name.substring(Math.min(name.length(), id + Integer.parseInt(name, NESTED.length(), id, 10)));
    }
}
