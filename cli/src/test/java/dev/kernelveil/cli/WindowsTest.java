package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.pe.CoffSection;
import dev.kernelveil.formats.pe.Export;
import dev.kernelveil.formats.pe.PeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows files, loaded under Wine with a recording stand-in for the CUDA runtime. */
class WindowsTest {
    @TempDir
    Path folder;

    @BeforeAll
    static void startWine() {
        Tools.once("scripts/samples foreign && start_wine");
    }

    private Recording load(Path file, Map<String, String> settings) throws IOException {
        Map<String, String> environment = new HashMap<>(settings);
        environment.putAll(Map.of(
                "WINEPREFIX",
                Tools.once("echo \"$KERNELVEIL_CACHE/wine\""),
                "WINEDEBUG",
                "-all",
                "WINEPATH",
                Samples.foreign("").toString()));
        return Recording.ofCommand(
                folder,
                environment,
                file.toString().endsWith(".exe")
                        ? List.of("wine", file)
                        : List.of("wine", Samples.foreign("windows_host.exe"), file));
    }

    private static PeFile pe(Path file) {
        return PeFile.read(Bytes.of(Tools.bytes(file)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sample.dll", "debug.dll", "sample.exe", "guarded.dll"})
    void loadsAndRegistersTheSameCodeUnderOtherNames(String name) throws IOException {
        Path original = Samples.foreign(name);
        Path result = Cli.protect(original, folder);
        Recording before = load(original, Map.of());
        Recording after = load(result, Map.of());
        Recording.assertProtects(original, result, before, after);

        assertThat(after.outcome().after("note"))
                .isEqualTo(before.outcome().after("note"))
                .containsAll(name.startsWith("guarded") ? List.of() : List.of("tls callback", "unwound"));
        assertThat(after.outcome().after("resource")).isEqualTo(before.outcome().after("resource"));
        assertThat(after.outcome().out()).doesNotContain("writable code");
        kernelveil("verify", Samples.named("wave.fatbin"), after.files("bytes").getLast())
                .succeeded();
        assertThat(pe(result).exports())
                .extracting(Export::name)
                .containsExactlyInAnyOrderElementsOf(pe(original).exports().stream()
                        .map(Export::name)
                        .filter(export -> !export.equals("secret_seed"))
                        .toList());
        assertThat(kernelveil("audit", result, "--fail-on", "high").succeeded().out())
                .contains("seal");
    }

    @Test
    void aDamagedFileAndForcedCompilationLeaveKernelsThatTrap() throws IOException {
        Path intact = Cli.protect(Samples.foreign("sample.dll"), folder);
        CoffSection sealed = pe(intact).coff().section(".kvseal").orElseThrow();
        Recording damaged =
                load(Samples.withBitFlipped(intact, sealed.offset() + 30, folder.resolve("damaged.dll")), Map.of());
        assertThat(damaged.outcome().err()).contains("damaged.dll: GPU code withheld: the file is damaged");
        Recording forced = load(intact, Map.of("CUDA_FORCE_PTX_JIT", "1"));
        assertThat(forced.outcome().err()).contains("CUDA_FORCE_PTX_JIT is set");
        for (Recording recording : List.of(damaged, forced)) {
            assertThat(recording.machineCode()).isEmpty();
            assertThat(recording.everything()).contains("{trap;}").contains(recording.registeredNames());
        }
        assertThat(load(intact, Map.of("CUDA_FORCE_JIT", "0")).machineCode()).isNotEmpty();
    }

    @Test
    void controlFlowGuardAllowsTheLoaderAndThePdbKeepsOnlyItsName() {
        Path original = Samples.foreign("guarded.dll");
        Path result = Cli.protect(original, folder);
        String before = headers(original);
        String after = headers(result);
        assertThat(before).contains("PDBFileName: C:\\secret_project", "GUARD_CF");
        assertThat(after).contains("PDBFileName: guarded.pdb");
        assertThat(after.lines().filter(line -> line.matches(".*(PDBGUID|IMAGE_DLL_CHARACTERISTICS_).*")))
                .containsExactlyElementsOf(before.lines()
                        .filter(line -> line.matches(".*(PDBGUID|IMAGE_DLL_CHARACTERISTICS_).*"))
                        .toList());
        String entry = "  0x%X\n".formatted(pe(result).imageBase() + pe(result).entry());
        assertThat(guardTable(after)).isEqualTo(guardTable(before) + entry);
    }

    private static String headers(Path file) {
        return Tools.run(
                        Tools.workbench("llvm-readobj"),
                        "--file-headers",
                        "--coff-debug-directory",
                        "--coff-load-config",
                        "--unwind",
                        file)
                .succeeded()
                .out();
    }

    private static String guardTable(String headers) {
        int start = headers.indexOf("GuardFidTable [");
        return headers.substring(start, headers.indexOf(']', start));
    }

    @Test
    void theOutputCanBeSignedButASignedInputIsRefused() throws IOException {
        Path key = folder.resolve("key.pem");
        Path certificate = folder.resolve("certificate.pem");
        Tools.run(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=test",
                        "-addext",
                        "extendedKeyUsage=codeSigning",
                        "-keyout",
                        key,
                        "-out",
                        certificate)
                .succeeded();
        Path original = Samples.foreign("sample.dll");
        Path result = Cli.protect(original, folder);
        assertThat(Tools.run("osslsigncode", "verify", "-in", result).out())
                .contains("PE checksum")
                .doesNotContain("invalid PE checksum", "MISMATCH", "checksum   : 00000000");

        Path signed = folder.resolve("signed.dll");
        Tools.run("osslsigncode", "sign", "-certs", certificate, "-key", key, "-in", result, "-out", signed)
                .succeeded();
        Tools.run("osslsigncode", "verify", "-CAfile", certificate, "-in", signed)
                .succeeded();
        kernelveil("verify", original, signed).succeeded();
        assertThat(load(signed, Map.of()).machineCode()).isNotEmpty();

        Path signedFirst = folder.resolve("signed-first.dll");
        Tools.run("osslsigncode", "sign", "-certs", certificate, "-key", key, "-in", original, "-out", signedFirst)
                .succeeded();
        kernelveil("protect", signedFirst, "-o", folder.resolve("none")).wasRefused("protect it first, then sign");
    }

    @Test
    void retraceWorksFromTheOriginal() throws IOException {
        Path original = Samples.foreign("sample.dll");
        String names = String.join(
                " ",
                load(Cli.protect(original, folder), Map.of()).registeredNames().subList(0, 3));
        assertThat(Cli.VENDOR.reading(names).run("retrace", original).out())
                .isEqualTo("secret_seed secret_weigh secret_weights");
    }

    @Test
    void aSectionThatStoresMoreThanItsRoomIsRefused() throws IOException {
        Path original = Samples.foreign("guarded.dll");
        byte[] bytes = Tools.bytes(original);
        int sizeOfRawData = Tools.text(original).indexOf(".text\0") + 16;
        bytes[sizeOfRawData + 1] = 0x2c;
        kernelveil("protect", Files.write(folder.resolve("long.dll"), bytes), "-o", folder.resolve("none"))
                .wasRefused("impossible place");
    }

    @Test
    void whatIsNotAnX64ImageIsRefused() throws IOException {
        Path original = Samples.foreign("sample.dll");
        long machine = Bytes.of(Tools.bytes(original)).i32(0x3c) + 4L;
        kernelveil(
                        "protect",
                        Samples.withBitFlipped(original, machine, folder.resolve("other.dll")),
                        "-o",
                        folder.resolve("none"))
                .wasRefused("another CPU");
        kernelveil("protect", Samples.foreign("guarded.obj"), "-o", folder.resolve("none"))
                .wasRefused("Windows object file");
    }
}
