package dev.kernelveil.audit.image;

import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.SourceText;
import java.util.List;

/** OpenCL C, CUDA C++ or Triton. The text has one char for each byte. */
public record SourceReading(GpuCode code, String text) implements Reading {
    @Override
    public List<Code> functions() {
        return SourceText.kernelsIn(code.kind(), text).stream()
                .map(kernel -> new Code(kernel.name(), true, 0))
                .toList();
    }

    /** From the first kernel on, since a file usually starts with its licence. */
    public String excerpt() {
        List<SourceText.Kernel> kernels = SourceText.kernelsIn(code.kind(), text);
        return Excerpts.of(
                code.content().from(kernels.isEmpty() ? 0 : kernels.getFirst().start()));
    }
}
