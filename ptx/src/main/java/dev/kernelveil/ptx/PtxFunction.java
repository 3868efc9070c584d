package dev.kernelveil.ptx;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A kernel or a device function.
 *
 * @param attributes as written, such as {@code .attribute(.unified(1,2))}
 * @param body null where the function is only declared
 */
public record PtxFunction(
        Linkage linkage,
        boolean kernel,
        List<String> attributes,
        String name,
        Signature signature,
        Statement.@Nullable Block body,
        int line)
        implements Statement {
    public PtxFunction {
        attributes = List.copyOf(attributes);
    }

    public PtxFunction withSignature(Signature newSignature) {
        return new PtxFunction(linkage, kernel, attributes, name, newSignature, body, line);
    }

    public PtxFunction withBody(Statement.Block newBody) {
        return new PtxFunction(linkage, kernel, attributes, name, signature, newBody, line);
    }
}
