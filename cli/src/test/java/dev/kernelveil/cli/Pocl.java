package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The OpenCL platform of the tests, and the compilers beside it. */
final class Pocl {
    static final Path EXAMPLE = Tools.ROOT.resolve("examples/opencl/enhance.cl");

    /** Some of the example's comments and private names. */
    static final String[] SECRETS = {"tone curve", "edge_weight", "SHOULDER_START", "toe_gain", "noisy_image"};

    private Pocl() {}

    private static Path prefix() {
        return Path.of(Tools.once("opencl_prefix"));
    }

    /** The prefix's other libraries would displace the system's. */
    private static Path loader() {
        return Path.of(
                Tools.once(
                        "d=$KERNELVEIL_CACHE/opencl-loader && mkdir -p \"$d\" && ln -sf \"$(opencl_prefix)\"/lib/libOpenCL.so* \"$d\" && echo \"$d\""));
    }

    static Map<String, String> environment() {
        return Map.of(
                "KERNELVEIL_KEY", Cli.SECRET,
                "OCL_ICD_VENDORS", prefix().resolve("etc/OpenCL/vendors").toString(),
                "POCL_CACHE_DIR", loader().resolveSibling("pocl-cache").toString(),
                "LD_LIBRARY_PATH", loader().toString(),
                "PATH", prefix().resolve("bin") + ":" + System.getenv("PATH"));
    }

    static List<String> compilerOptions() {
        return List.of("-I" + prefix().resolve("include"), "-L" + loader(), "-lOpenCL");
    }

    static Outcome kernelveil(Object... arguments) {
        return new Cli(environment(), "").run(arguments);
    }

    /** Returns the output. Marks and licences are recorded beside it. */
    static Path protect(Path input, Path output, Object... options) {
        new Cli(with(Map.of("KERNELVEIL_HOME", output.resolveSibling("vendor").toString())), "")
                .run(Stream.concat(Stream.of("protect", input, "-o", output), Stream.of(options))
                        .toArray())
                .succeeded();
        return output;
    }

    static Map<String, String> with(Map<String, String> more) {
        Map<String, String> environment = new HashMap<>(environment());
        environment.putAll(more);
        return environment;
    }

    static Outcome run(Path folder, Object... command) {
        return Tools.run(folder, environment(), command);
    }

    /** The environment of a customer who has this text as a licence. */
    static Map<String, String> holding(String licence, Path folder) {
        return with(Map.of(
                "KERNELVEIL_LICENSE",
                        write(folder.resolve("given"), new String(licence.getBytes(UTF_8), ISO_8859_1))
                                .toString(),
                "XDG_STATE_HOME", folder.toString()));
    }

    static Path tool(String name) {
        return prefix().resolve("bin").resolve(name);
    }

    static Path resource(String name) {
        return Tools.ROOT.resolve("cli/src/test/resources/opencl").resolve(name);
    }

    /** With one byte for each char. */
    static Path write(Path file, String text) {
        try {
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text, ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
