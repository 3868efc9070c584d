package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.protect.image.OpenImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What a program handed over when it was really loaded, under runtime/test/recorder.c. */
record Recording(Outcome outcome, Path folder) {
    private static final int WRAPPER_BYTES = 24;

    /** Loads a library or executable, and reads back every wrapper. */
    static Recording of(Path file, Path scratch) throws IOException {
        return of(file, scratch, Map.of());
    }

    static Recording of(Path file, Path scratch, Map<String, String> environment) throws IOException {
        boolean library = file.getFileName().toString().contains(".so");
        List<Object> script = new ArrayList<>(library ? List.of("open", file) : List.of());
        script.addAll(readingWrappers(file));
        return ofScript(library ? Samples.named("host") : file, scratch, environment, script);
    }

    static List<Object> readingWrappers(Path file) {
        Section wrappers = Samples.section(file, ".nvFatBinSegment");
        List<Object> script = new ArrayList<>();
        for (long at = 0; at < wrappers.size(); at += WRAPPER_BYTES) {
            script.addAll(List.of("wrapper", wrappers.address() + at));
        }
        return script;
    }

    static Recording ofScript(Path scratch, Object... script) throws IOException {
        return ofScript(Samples.named("host"), scratch, Map.of(), List.of(script));
    }

    static Recording ofScript(Path program, Path scratch, Map<String, String> environment, List<Object> script)
            throws IOException {
        Map<String, String> all = new HashMap<>(environment());
        all.putAll(environment);
        List<Object> command = new ArrayList<>(List.of(program));
        command.addAll(script);
        return ofCommand(scratch, all, command);
    }

    static Recording ofCommand(Path scratch, Map<String, String> environment, List<Object> command) throws IOException {
        Path folder = Files.createTempDirectory(scratch, "recording");
        return new Recording(Tools.run(folder, environment, command.toArray()).succeeded(), folder);
    }

    /** The four things that a protection test shows, given how both files were loaded. */
    static void assertProtects(Path original, Path result, Recording before, Recording after) {
        assertThat(after.outcome.err()).doesNotContain("kernelveil");
        assertThat(after.machineCode()).isEqualTo(before.machineCode()).isNotEmpty();
        assertThat(after.registeredNames())
                .hasSameSizeAs(before.registeredNames())
                .isNotEmpty();
        assertThat(after.definedNames(_ -> true)).containsAll(after.registeredNames());
        Cli.kernelveil("verify", original, result).succeeded();
        assertThat(Samples.secretsIn(Tools.text(original))).isNotEmpty();
        assertThat(Samples.secretsIn(Tools.text(result) + after.everything())).isEmpty();
        assertThat(Cli.protect(original, result.resolveSibling("again"))).hasSameBinaryContentAs(result);
    }

    static Path built(String name) {
        Tools.once("runtime/test/build");
        return Tools.ROOT.resolve("build/runtime").resolve(name);
    }

    static Map<String, String> environment() {
        return Map.of(
                "LD_PRELOAD",
                built("librecorder.so").toString(),
                "LD_LIBRARY_PATH",
                Tools.cuda().resolve("lib") + ":" + built(""));
    }

    /** Only the shared runtime can be stood in for, so with the static one there are none. */
    List<String> registeredNames() {
        return outcome.after("name");
    }

    List<Path> files(String event) {
        return outcome.after(event).stream().map(folder::resolve).toList();
    }

    List<String> contents(String event) {
        return files(event).stream().map(Tools::text).toList();
    }

    List<FatbinEntry> images() {
        return files(files("wrapper").isEmpty() ? "fatbin" : "wrapper").stream()
                .flatMap(file -> Fatbin.read(Bytes.of(Tools.bytes(file))).entries().stream())
                .toList();
    }

    List<String> machineCode() {
        List<String> code = new ArrayList<>();
        for (FatbinEntry image : images()) {
            if (image.kind() == ImageKind.CUBIN) {
                ElfFile elf = Cubin.read(image.content()).elf();
                elf.sections().stream()
                        .filter(section -> section.name().startsWith(".text.")
                                || section.name().startsWith(".nv.constant"))
                        .forEach(section -> code.add(image.arch()
                                + elf.content(section)
                                        .text(0, elf.content(section).size())));
            }
        }
        return code;
    }

    Set<String> definedNames(Predicate<FatbinEntry> in) {
        return images().stream()
                .filter(in)
                .flatMap(image -> OpenImage.of(image).symbols().stream())
                .filter(DeviceSymbol::defined)
                .map(DeviceSymbol::name)
                .collect(Collectors.toSet());
    }

    /** Every cubin and PTX image decompressed, with its header, as text to search. */
    String everything() {
        StringBuilder all = new StringBuilder();
        for (FatbinEntry image :
                images().stream().filter(image -> !image.kind().isOpaque()).toList()) {
            Bytes content = image.content();
            all.append(image.header().text(0, image.header().size())).append(content.text(0, content.size()));
        }
        return all.toString();
    }
}
