package dev.kernelveil.launch.decode;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.ptx.Directive;
import dev.kernelveil.ptx.PtxFunction;
import org.jspecify.annotations.Nullable;

/** The block that a kernel's {@code .reqntid} or {@code .maxntid} asks for. */
public record Bounds(@Nullable Dim3 required, long mostThreads) {
    public static Bounds of(PtxFunction kernel) {
        Dim3 required = null;
        long most = Launch.MOST_THREADS;
        for (Directive directive : kernel.signature().directives()) {
            switch (directive.name()) {
                case ".reqntid" -> required = extent(directive);
                case ".maxntid" -> most = extent(directive).count();
                case ".reqnctapercluster", ".explicitcluster" ->
                    throw new BadInputException(
                            "line " + directive.line() + ": " + directive.name() + " is not supported");
                default -> {}
            }
        }
        return new Bounds(required, most);
    }

    private static Dim3 extent(Directive directive) {
        return BadInputException.naming(
                "line " + directive.line(), () -> Dim3.parse(String.join(",", directive.arguments()), 1));
    }

    public Dim3 fit(int threads) {
        return required != null ? required : Dim3.of((int) Math.min(threads, mostThreads));
    }

    void require(Dim3 block) {
        if (required != null && !required.equals(block)) {
            throw new BadInputException("the kernel needs the block " + required);
        }
        if (block.count() > mostThreads) {
            throw new BadInputException("the kernel takes at most " + mostThreads + " threads in a block");
        }
    }
}
