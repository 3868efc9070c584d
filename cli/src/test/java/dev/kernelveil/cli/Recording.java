package dev.kernelveil.cli;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.protect.image.OpenImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        Path folder = Files.createTempDirectory(scratch, "recording");
        Map<String, String> all = new HashMap<>(environment());
        all.putAll(environment);
        List<Object> command = new ArrayList<>(List.of(program));
        command.addAll(script);
        return new Recording(Tools.run(folder, all, command.toArray()).succeeded(), folder);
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
        return files("wrapper").stream()
                .flatMap(file -> Fatbin.read(Bytes.of(Tools.bytes(file))).entries().stream())
                .toList();
    }

    Set<String> definedNames() {
        return images().stream()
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
