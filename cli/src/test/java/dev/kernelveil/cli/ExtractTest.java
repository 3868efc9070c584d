package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Sass;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.pe.CoffFile;
import dev.kernelveil.formats.pe.CoffSection;
import dev.kernelveil.formats.pe.CoffSymbol;
import dev.kernelveil.formats.pe.PeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ExtractTest {
    @TempDir
    Path folder;

    private List<Path> filesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    private List<Path> extract(Path input, String... options) throws IOException {
        Path out = Files.createTempDirectory(folder, "out");
        kernelveil(Stream.concat(Stream.of("extract", input, "-o", out), Stream.of(options))
                        .toArray())
                .succeeded();
        return filesIn(out);
    }

    private static List<String> contents(List<Path> files) throws IOException {
        List<String> contents = new ArrayList<>();
        for (Path file : files) {
            contents.add(Files.readString(file, ISO_8859_1));
        }
        return contents;
    }

    @ParameterizedTest
    @ValueSource(strings = {"planted.fatbin", "silent-static", "asks.o", "objects.a"})
    void writesTheSameImagesAsCuobjdump(String sample) throws IOException {
        Path theirs = Files.createDirectory(folder.resolve("theirs"));
        Tools.run(theirs, Map.of(), Tools.peer("cuobjdump"), "-xelf", "all", AuditSamples.get(sample))
                .succeeded();
        assertThat(contents(extract(AuditSamples.get(sample), "--kind", "cubin")))
                .isNotEmpty()
                .hasSameElementsAs(contents(filesIn(theirs)));
    }

    @ParameterizedTest
    @CsvSource({
        "asks.dll, ptx cubin",
        "asks.obj, ptx cubin",
        "windows.lib, ptx cubin",
        "amd.hsaco, amdgpu",
        "lto.fatbin, lto",
        "amd.cl, opencl"
    })
    void listsAndWritesEveryKindOfFile(String sample, String kinds) throws IOException {
        JsonNode images = JsonOutput.list(AuditSamples.get(sample)).get("images");
        assertThat(images.findValuesAsString("kind")).containsExactlyInAnyOrder(kinds.split(" ", -1));
        assertThat(extract(AuditSamples.get(sample))).hasSize(images.size());
    }

    @Test
    void listsArchitecturesSizesAndFatbins() throws IOException {
        JsonNode fatbin = JsonOutput.list(AuditSamples.get("planted.fatbin"));
        assertThat(fatbin.get("fatbins").asInt()).isOne();
        assertThat(fatbin.findValuesAsString("arch")).containsExactlyInAnyOrder("sm_75", "sm_75", "sm_90", "sm_120");
        assertThat(kernelveil("list", AuditSamples.get("amd.hsaco")).out())
                .contains("gfx90a", " " + Files.size(AuditSamples.get("amd.hsaco")) + " ", "1 image, 0 fatbins");
    }

    @Test
    void seesIntoCubinsThatTheApplicationUnpacks() throws IOException {
        Bytes cubin = Bytes.of(AuditSamples.bytes("planted-90.cubin"));
        Bytes data = new ByteSink()
                .add(Bytes.of("odd"))
                .add(Codec.ZSTD.compress(cubin, Codec.Effort.FAST))
                .add(Bytes.of("rest"))
                .bytes();
        Path file = Files.write(folder.resolve("packed.bin"), data.array());
        JsonNode listed = JsonOutput.list(file);
        assertThat(listed.get("images")).isEmpty();
        assertThat(listed.get("packed").findValuesAsString("arch")).containsExactly("sm_90");
        assertThat(extract(file))
                .singleElement()
                .satisfies(written -> assertThat(written).hasBinaryContent(cubin.array()));
        assertThat(JsonOutput.audit(file).rules()).contains("readable-sass", "secret-key");
    }

    @Test
    void readsImportsExportsAndSymbolsOfWindowsFiles() throws IOException {
        PeFile library = PeFile.read(Bytes.of(AuditSamples.bytes("asks.dll")));
        assertThat(library.imports())
                .map(one -> one.library() + " " + one.name())
                .containsExactlyInAnyOrder("cudart64_13.dll cudaLaunchKernel", "cudart64_13.dll cudaGetLastError");
        assertThat(library.imports())
                .allMatch(
                        one -> library.directory(PeFile.Directory.IMPORT_SLOTS).contains(one.slot()));
        CoffSection code = library.coff().section(".text").orElseThrow();
        assertThat(library.exports())
                .singleElement()
                .matches(one ->
                        one.name().equals("sdk_run") && code.storedAddresses().contains(one.address()));
        assertThat(library.imageBase()).isEqualTo(0x180000000L);
        assertThat(code.storedAddresses().contains(library.entry())).isTrue();

        CoffFile object = CoffFile.readObject(Bytes.of(AuditSamples.bytes("asks.obj")));
        assertThat(object.content(object.section(".nv_fatb").orElseThrow()).array())
                .isEqualTo(AuditSamples.bytes("innocent.fatbin"));
        assertThat(object.symbols())
                .filteredOn(symbol -> !symbol.isDefined())
                .map(CoffSymbol::name)
                .contains("__imp_cudaGetLastError");
    }

    /** The machine code of each function, whatever its name. */
    private List<String> assembled(Path ptx) throws IOException {
        Path cubin = folder.resolve("assembled.cubin");
        Tools.run(Tools.cuda().resolve("bin/ptxas"), "-arch=sm_90", ptx, "-o", cubin)
                .succeeded();
        ElfFile elf = ElfFile.read(Bytes.of(Files.readAllBytes(cubin)));
        return elf.sections().stream()
                .filter(section ->
                        section.name().startsWith(".text.") || section.name().equals(".nv.constant3"))
                .map(section -> HexFormat.of().formatHex(elf.content(section).array()))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"planted.ptx", "planted.fatbin", "innocent.fatbin"})
    void readablePtxAssemblesToTheSameCode(String sample) throws IOException {
        Path plain = extract(AuditSamples.get(sample), "--kind", "ptx").getFirst();
        Path readable =
                extract(AuditSamples.get(sample), "--kind", "ptx", "--readable").getFirst();
        assertThat(assembled(readable)).isNotEmpty().containsExactlyInAnyOrderElementsOf(assembled(plain));
    }

    /** With -G, ptxas gives out registers in an order that depends on names, so the code is not quite the same. */
    @Test
    void readablePtxOfADebugBuildAssembles() throws IOException {
        Path plain = AuditSamples.get("planted-debug.ptx");
        assertThat(assembled(extract(plain, "--readable").getFirst()))
                .isNotEmpty()
                .hasSameSizeAs(assembled(plain));
    }

    @Test
    void readablePtxIsDemangledIndentedAndAnnotated() throws IOException {
        assertThat(extract(AuditSamples.get("planted.ptx"), "--readable").getFirst())
                .content()
                .contains("// licence::decrypt(unsigned int *, int)\n", ".entry licence$decrypt(\n    .param")
                .contains("[licence$decrypt_param_0];  // parameter 0: unsigned int *")
                .contains("0x3a, 0x91, 0xc4, 0x5e", "// \"count % 4 == 0\"")
                .containsPattern("// calls licence::same\\(.*\\) with %rd\\d+, %r")
                .containsPattern("\n( +)\\$L__\\w+:  // loop\n\\1    \\w")
                .doesNotContainPattern("(?m)^[^/\n]*_ZN7licence");
    }

    @ParameterizedTest
    @ValueSource(strings = {"planted.ptx", "planted-90.cubin", "planted.fatbin"})
    void writesAVariablesInitialBytesOnce(String sample) throws IOException {
        for (String name : List.of("stream_key", "licence::stream_key", "_ZN7licence10stream_keyE")) {
            assertThat(extract(AuditSamples.get(sample), "--variable", name))
                    .singleElement()
                    .satisfies(file -> assertThat(file)
                            .hasBinaryContent(HexFormat.of().parseHex("c5613a8fe0947d2b974ac6d1f2b3085e")));
        }
        assertThat(extract(AuditSamples.get(sample), "--variable", "counter").getFirst())
                .hasBinaryContent(new byte[20]);
        kernelveil("extract", AuditSamples.get(sample), "--variable", "key", "-o", folder)
                .wasRefused(sample, "'key'");
    }

    @Test
    void noNameLeadsOutOfTheFolderOrOverAnotherImage() throws IOException {
        byte[] ptx = AuditSamples.bytes("planted.ptx");
        List<String> names = List.of(
                "../../up.ptx",
                folder + "/absolute.ptx",
                "..\\..\\back.ptx",
                "a/..",
                "a/same.ptx",
                "b/SAME.ptx",
                "\33[2J\n.ptx");
        Path archive = AuditSamples.zip(
                folder.resolve("in.zip"), names.stream().collect(Collectors.toMap(name -> name, _ -> ptx)));
        Path out = Files.createDirectories(folder.resolve("deep/er/out"));
        Path victim = Files.writeString(folder.resolve("victim"), "untouched");
        Files.createSymbolicLink(out.resolve("up.1.sm_90.ptx"), victim);

        kernelveil("extract", archive, "-o", out).succeeded();

        assertThat(filesIn(out))
                .hasSameSizeAs(names)
                .allMatch(file -> file.getParent().equals(out));
        assertThat(filesIn(folder)).hasSize(names.size() + 2);
        assertThat(victim).hasContent("untouched");
    }

    @Test
    void leavesItsOwnOutputsAloneAndRefusesAFileInTheWay() throws IOException {
        Path input = Files.copy(AuditSamples.get("planted.ptx"), folder.resolve("a.ptx"));
        kernelveil("extract", folder, "-o", folder.resolve("out")).succeeded();
        assertThat(filesIn(folder.resolve("out"))).hasSize(1);
        kernelveil("extract", Samples.SDK, "-o", input).wasRefused("a.ptx", "cannot write");
    }

    @ParameterizedTest
    @ValueSource(ints = {75, 90, 120})
    void decodesJumpsAsNvdisasmDoes(int gpu) throws IOException {
        Path file = AuditSamples.get("planted-" + gpu + ".cubin");
        ElfFile elf = ElfFile.read(Bytes.of(Files.readAllBytes(file)));
        Matcher line = Pattern.compile("Function : (\\S+)|/\\*(\\w{4})\\*/ +(@\\S+ )?(\\w+)([^;]*);")
                .matcher(Tools.run(
                                folder,
                                Map.of("PATH", Tools.peer("").toString()),
                                Tools.peer("cuobjdump"),
                                "-sass",
                                file)
                        .succeeded()
                        .out());
        Bytes code = Bytes.EMPTY;
        int jumps = 0;
        while (line.find()) {
            if (line.group(1) != null) {
                code = elf.content(elf.section(".text." + line.group(1)).orElseThrow());
                continue;
            }
            Sass decoded = Sass.at(code, Long.parseLong(line.group(2), 16), new Arch(gpu, ""));
            Map<String, Sass.Flow> flows = Map.of("BRA", Sass.Flow.BRANCH, "EXIT", Sass.Flow.END, "RET", Sass.Flow.END);
            assertThat(decoded.flow()).as(line.group()).isEqualTo(flows.getOrDefault(line.group(4), Sass.Flow.NEXT));
            if (decoded.flow() == Sass.Flow.BRANCH) {
                assertThat(line.group(5).strip()).endsWith("0x" + Long.toHexString(decoded.target()));
                assertThat(decoded.isConditional())
                        .as(line.group())
                        .isEqualTo(line.group(3) != null || line.group(5).contains(","));
                jumps++;
            }
        }
        assertThat(jumps).isGreaterThan(10);
    }
}
