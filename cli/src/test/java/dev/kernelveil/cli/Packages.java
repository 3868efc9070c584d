package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;

/** Makes and opens packages with the tools that vendors and their customers use, and never with kernelveil's own. */
record Packages(Path folder) {
    static Path bin() {
        return Path.of(Tools.once("packaging_prefix"), "bin");
    }

    /** Runs a script in the folder. $SDK, $SAMPLES and $CC name the example library, the samples and a C compiler. */
    String shell(String script) {
        Map<String, String> environment = Map.of(
                "PATH", bin() + ":" + Tools.workbench("") + ":" + System.getenv("PATH"),
                "SDK", Samples.SDK.toString(),
                "SAMPLES", Samples.named("").toString(),
                "CC", Tools.cuda().resolve("bin/x86_64-conda-linux-gnu-gcc").toString(),
                "LC_ALL", "C.UTF-8");
        return Tools.run(folder, environment, "bash", "-euo", "pipefail", "-c", script)
                .succeeded()
                .out();
    }

    Path at(String name) {
        return folder.resolve(name);
    }

    /** Protects the package into out/, checks that this verifies and gives the same bytes twice, and returns the report. */
    String protect(String name, Object... options) {
        String report = run(name, "out/" + name, options).succeeded().out();
        run(name, "again/" + name, options).succeeded();
        shell("diff -r --no-dereference 'out/%1$s' 'again/%1$s'".formatted(name));
        Cli.kernelveil("verify", at(name), at("out/" + name)).succeeded();
        return report;
    }

    Outcome run(String input, String output, Object... options) {
        return Cli.kernelveil(Stream.concat(Stream.of("protect", at(input), "-o", at(output)), Arrays.stream(options))
                .toArray());
    }

    /** The unpacked copy of the example library registers the same images, by other names, and shows none. */
    void assertProtected(String library) throws IOException {
        Recording plain = Recording.of(Samples.SDK, folder);
        Recording sealed = Recording.of(at(library), folder);
        assertThat(Tools.text(Samples.SDK)).contains("bilateral_denoise");
        assertThat(Tools.text(at(library)) + sealed.everything()).doesNotContain("bilateral_denoise");
        assertThat(sealed.machineCode()).isEqualTo(plain.machineCode()).isNotEmpty();
        assertThat(sealed.registeredNames()).hasSameSizeAs(plain.registeredNames());
        assertThat(sealed.definedNames(_ -> true)).containsAll(sealed.registeredNames());
    }
}
