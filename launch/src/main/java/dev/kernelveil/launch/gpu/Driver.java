package dev.kernelveil.launch.gpu;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kernelveil.formats.BadInputException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The CUDA driver's library. Every call's status is checked. */
final class Driver {
    static final int SUCCESS = 0;

    /** A call that the driver answered with an error. */
    static final class Failure extends RuntimeException {
        Failure(String message) {
            super(message);
        }
    }

    private final SymbolLookup library;
    private final Map<String, MethodHandle> functions = new HashMap<>();

    @SuppressWarnings("restricted")
    Driver(String name) {
        try {
            library = SymbolLookup.libraryLookup(name, Arena.global());
        } catch (IllegalArgumentException e) {
            throw new BadInputException("no CUDA driver: " + name + " cannot be loaded; --device cpu needs none", e);
        }
    }

    /** Arguments are ints, longs for handles, sizes and device addresses, and segments for host addresses. */
    int status(String function, Object... arguments) {
        MethodHandle handle = functions.computeIfAbsent(
                function,
                _ -> link(
                        library.find(function)
                                .orElseThrow(() -> new Failure("the driver is too old to have " + function)),
                        arguments));
        return invoke(handle, arguments);
    }

    @SuppressWarnings("restricted")
    private static MethodHandle link(MemorySegment function, Object... arguments) {
        MemoryLayout[] layouts = Arrays.stream(arguments)
                .map(argument -> argument instanceof Integer
                        ? JAVA_INT
                        : argument instanceof Long ? JAVA_LONG : ValueLayout.ADDRESS)
                .toArray(MemoryLayout[]::new);
        return Linker.nativeLinker().downcallHandle(function, FunctionDescriptor.of(JAVA_INT, layouts));
    }

    private static int invoke(MethodHandle handle, Object... arguments) {
        try {
            return (int) handle.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    void invoke(String function, Object... arguments) {
        check(function, status(function, arguments));
    }

    /** Calls a function whose first parameter receives a handle, an address or an int. */
    long fetch(String function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_LONG);
            invoke(
                    function,
                    Stream.concat(Stream.of(result), Arrays.stream(arguments)).toArray());
            return result.get(JAVA_LONG, 0);
        }
    }

    void check(String function, int status) {
        if (status != SUCCESS) {
            throw new Failure(
                    function + ": " + text("cuGetErrorName", status) + " (" + text("cuGetErrorString", status) + ")");
        }
    }

    @SuppressWarnings("restricted")
    private String text(String function, int status) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(ValueLayout.ADDRESS);
            return status(function, status, text) == SUCCESS
                    ? text.get(ValueLayout.ADDRESS, 0)
                            .reinterpret(Integer.MAX_VALUE)
                            .getString(0)
                    : "error " + status;
        }
    }

    /** A kernel's printf goes through the C library's buffer, of which Java knows nothing. */
    static void flushPrinted() {
        Linker.nativeLinker().defaultLookup().find("fflush").ifPresent(fflush -> invoke(link(fflush, 0L), 0L));
    }
}
