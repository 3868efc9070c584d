package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Registrations.Registration;
import dev.kernelveil.protect.names.NamePolicy;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Renames what the static symbol table tells of the GPU code. The rest stays, so that host backtraces read as before. */
final class SymbolTableNames {
    /** Parts of the names that nvcc builds from a source file's name. */
    private static final List<String> SOURCE_MARKS = List.of("_cu_", "tmpxft_", "module_id_str_", "__nv_static_");

    private final NamePolicy names;
    private final LaunchStubs stubs;
    private final Set<String> exported;

    /** As they stand inside other mangled names, such as those of a kernel's lambdas: 6kernel. */
    private final Set<String> identifiers = new HashSet<>();

    SymbolTableNames(LinkedBinary binary, NamePolicy names, LaunchStubs stubs, Set<String> exported) {
        this.names = names;
        this.stubs = stubs;
        this.exported = exported;
        if (!binary.program().debugSymbols().isEmpty()) {
            for (Registration registration : binary.registrations().all()) {
                if (!names.isKept(registration.name())) {
                    String qualified =
                            Demangler.qualifiedName(registration.name()).orElse(registration.name());
                    identifiers.add(qualified.substring(qualified.lastIndexOf(':') + 1));
                }
            }
        }
    }

    Optional<String> newName(Symbol symbol) {
        if (symbol.type() == Symbol.FILE) {
            return Optional.empty();
        }
        String name = symbol.name();
        boolean isPublic = !symbol.isDefined() || (!symbol.isLocal() && exported.contains(name));
        return Optional.of(!isPublic && revealsGpuCode(symbol) ? names.aliases().of(name) : name);
    }

    private boolean revealsGpuCode(Symbol symbol) {
        String name = symbol.name();
        if (stubs.isGenerated(symbol)) {
            return stubs.deviceNameOf(symbol).filter(names::isKept).isEmpty();
        }
        int suffix = name.indexOf('.');
        return names.isRenamed(suffix < 0 ? name : name.substring(0, suffix))
                || name.endsWith(".cu")
                || SOURCE_MARKS.stream().anyMatch(name::contains)
                || name.contains("__cudaRegisterLinkedBinary_")
                || containsIdentifier(name);
    }

    private boolean containsIdentifier(String mangled) {
        for (int start = 0; start < mangled.length(); start++) {
            int length = 0;
            int end = start;
            for (;
                    end < mangled.length() && Character.isDigit(mangled.charAt(end)) && length < mangled.length();
                    end++) {
                length = length * 10 + mangled.charAt(end) - '0';
            }
            if (length > 0
                    && end + length <= mangled.length()
                    && identifiers.contains(mangled.substring(end, end + length))) {
                return true;
            }
        }
        return false;
    }
}
