package dev.kernelveil.launch.opencl;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.Result;
import dev.kernelveil.launch.opencl.Messages.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An OpenCL program for one device. Each method throws {@link BuildFailure} if it does not build. */
public final class Program {
    /** Drivers describe parameters only when built with this. */
    public static final String DESCRIBING = " -cl-kernel-arg-info";

    /** For the code that a driver generates at a kernel's first launch. */
    private static final Duration FIRST_LAUNCH = Duration.ofSeconds(5);

    private final OpenCl platform;
    private final Messages.Code code;

    Program(OpenCl platform, Messages.Code code) {
        this.platform = platform;
        this.code = code;
    }

    public List<Signature> kernels() {
        return List.of((Signature[])
                platform.ask(new Messages.ListKernels(code), OpenCl.BUILD_LIMIT).value());
    }

    /** The kernel of this name, or without one, the only kernel. */
    public Signature kernel(@Nullable String name) {
        List<Signature> all = kernels();
        List<Signature> found = all.stream()
                .filter(kernel -> name == null || kernel.name().equals(name))
                .toList();
        if (found.size() != 1) {
            throw new BadInputException((name == null ? "name a kernel with --kernel" : "has no kernel " + name)
                    + "; it has "
                    + (all.isEmpty()
                            ? "none"
                            : String.join(
                                    ", ",
                                    all.stream().limit(10).map(Signature::name).toList()))
                    + (all.size() > 10 ? " and more" : ""));
        }
        return found.getFirst();
    }

    public Bytes binary() {
        return Bytes.of((byte[])
                platform.ask(new Messages.GetBinary(code), OpenCl.BUILD_LIMIT).value());
    }

    /** The grid counts work-groups, and the block is their size. Throws KernelFault if the kernel does not finish. */
    public Result run(Launch launch) {
        return run(launch, kernel(launch.kernel()).parameters());
    }

    /** The same, for a compiled program, whose parameters the driver may not know. */
    public Result run(Launch launch, List<Parameter> parameters) {
        if (parameters.size() != launch.arguments().size()) {
            throw new BadInputException(launch.kernel() + " takes " + Display.count(parameters.size(), "argument")
                    + ", but got " + launch.arguments().size());
        }
        List<Value> values = new ArrayList<>();
        for (Argument argument : launch.arguments()) {
            values.add(BadInputException.naming(
                    "argument " + (values.size() + 1), () -> valueOf(argument, parameters.get(values.size()))));
        }
        int axes = launch.grid().z() * launch.block().z() > 1
                ? 3
                : launch.grid().y() * launch.block().y() > 1 ? 2 : 1;
        long[] local = IntStream.range(0, axes).mapToLong(launch.block()::axis).toArray();
        long[] global = IntStream.range(0, axes)
                .mapToLong(axis -> local[axis] * launch.grid().axis(axis))
                .toArray();
        OpenCl.Answer answer = platform.ask(
                new Messages.Run(code, launch.kernel(), global, local, values, launch.repeats()),
                launch.timeout().multipliedBy(launch.repeats()).plus(FIRST_LAUNCH));
        Messages.Ran ran = (Messages.Ran) answer.value();
        return new Result(
                ran.buffers().stream().map(Bytes::of).toList(),
                Map.of(),
                answer.printed(),
                ran.nanoseconds().stream().map(Duration::ofNanos).toList(),
                "");
    }

    private static Value valueOf(Argument argument, Parameter parameter) {
        Bytes buffer = argument.buffers().get(0);
        if (argument.buffers().size() > (buffer == null ? 0 : 1)
                || (buffer != null && argument.value().size() != Long.BYTES)) {
            throw new BadInputException("an OpenCL kernel cannot take a pointer inside a struct");
        }
        Parameter.Kind given = buffer != null
                ? Parameter.Kind.BUFFER
                : argument.localBytes() > 0 ? Parameter.Kind.LOCAL : Parameter.Kind.VALUE;
        Parameter.Kind kind = parameter.kind() == Parameter.Kind.UNKNOWN ? given : parameter.kind();
        if (given != (kind == Parameter.Kind.IMAGE ? Parameter.Kind.BUFFER : kind)) {
            throw new BadInputException("must be "
                    + switch (kind) {
                        case VALUE -> "a value";
                        case LOCAL -> "local:BYTES";
                        default -> "in:, out: or inout:";
                    });
        }
        boolean isOpaque = parameter.type().matches("image.*_t|sampler_t|queue_t");
        if (isOpaque && kind != Parameter.Kind.IMAGE) {
            throw new BadInputException("is of the type " + parameter.type() + ", which cannot be given");
        }
        Bytes bytes = buffer != null
                ? buffer
                : kind == Parameter.Kind.LOCAL ? Bytes.zeros(argument.localBytes()) : argument.value();
        return new Value(bytes.array(), kind);
    }
}
