package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Placeholders;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Registrations.Registration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells which host symbols the compiler made to stand for a kernel, device function or device variable. */
public final class LaunchStubs {
    private static final String INNER_STUB = "__device_stub_";

    /** nvcc names these after a module id, which holds the source file's name. */
    private static final List<String> MODULE_SYMBOLS = List.of("__fatbinwrap_", "__cudaRegisterLinkedBinary_");

    private final Map<Long, String> byAddress = new HashMap<>();
    private final Map<String, String> byStubName = new HashMap<>();

    private final Program program;

    public LaunchStubs(LinkedBinary binary) {
        program = binary.program();
        for (Registration registration : binary.registrations().all()) {
            String name = registration.name();
            byAddress.put(registration.host(), name);
            byStubName.put(name, name);
            // The inner stub of an extern "C" kernel is named after the mangled form that the kernel never had.
            byStubName.putIfAbsent("_Z" + name.length() + name, name);
        }
    }

    /** Whether the symbol exists only for the sake of GPU code, and so is not part of the vendor's interface. */
    public boolean isGenerated(Symbol symbol) {
        return isAtRegisteredAddress(symbol)
                || symbol.name().contains(INNER_STUB)
                || isModuleSymbol(symbol.name())
                || Placeholders.isPlaceholder(program, symbol);
    }

    static boolean isModuleSymbol(String name) {
        return MODULE_SYMBOLS.stream().anyMatch(name::startsWith);
    }

    /** By address, because an ordinary function can have the same mangled name as a static kernel. */
    private boolean isAtRegisteredAddress(Symbol symbol) {
        return symbol.isDefined()
                && (symbol.type() == Symbol.FUNCTION || symbol.type() == Symbol.OBJECT)
                && byAddress.containsKey(symbol.value());
    }

    /** The device name that a generated symbol gives away, if that can be told. */
    Optional<String> deviceNameOf(Symbol symbol) {
        if (isAtRegisteredAddress(symbol)) {
            return Optional.ofNullable(byAddress.get(symbol.value()));
        }
        if (Placeholders.isPlaceholder(program, symbol)) {
            return Optional.of(symbol.name());
        }
        // As in _Z26__device_stub__Z6kernelPfPf: a length, the marker, and the kernel's name.
        String name = symbol.name();
        int marker = name.indexOf(INNER_STUB);
        int digits = marker;
        while (digits > 0 && marker - digits < 6 && Character.isDigit(name.charAt(digits - 1))) {
            digits--;
        }
        if (digits == marker) {
            return Optional.empty();
        }
        int end = Math.clamp(
                marker + Integer.parseInt(name, digits, marker, 10), marker + INNER_STUB.length(), name.length());
        String inner = name.substring(marker + INNER_STUB.length(), end);
        return Optional.ofNullable(byStubName.getOrDefault(inner, byStubName.get(firstIdentifier(inner))));
    }

    private static String firstIdentifier(String mangled) {
        int digits = 2;
        while (digits < Math.min(8, mangled.length()) && Character.isDigit(mangled.charAt(digits))) {
            digits++;
        }
        return digits == 2
                ? ""
                : mangled.substring(0, Math.min(mangled.length(), digits + Integer.parseInt(mangled, 2, digits, 10)));
    }
}
