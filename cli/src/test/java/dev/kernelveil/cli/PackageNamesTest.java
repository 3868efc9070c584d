package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The libraries of a package agree on their names. */
class PackageNamesTest {
    private static final String STUB = "_Z17customer_launchedPf";

    /** Has no GPU code, and tells how far apart the stubs are that the dynamic linker has bound it to. */
    private static final String PLAIN_CUSTOMER = """
            extern void _Z17customer_launchedPf(void), tail_kernel(void), message_length(void);
            int distance(void) {
                return ((char *)message_length - (char *)_Z17customer_launchedPf) * 10007 + ((char *)message_length - (char *)tail_kernel);
            }""";

    private Packages packages;

    @BeforeEach
    void makeTree(@TempDir Path folder) throws IOException {
        packages = new Packages(folder);
        Files.writeString(packages.at("plain.c"), PLAIN_CUSTOMER);
        packages.shell("""
                mkdir -p tree/sdk && cp "$SAMPLES"/{libstrings.so,parts/libcustomer.so} tree/sdk && cd tree/sdk
                patchelf --add-needed libstrings.so --set-rpath '$ORIGIN' libcustomer.so
                $CC -g -shared -fPIC ../../plain.c -L. -lstrings -Wl,-rpath,'$ORIGIN' -o libplain.so""");
    }

    private Outcome load(String folder) throws IOException {
        return Recording.ofScript(
                        Samples.named("host"),
                        packages.folder(),
                        Map.of("LD_BIND_NOW", "1"),
                        List.of(
                                "open",
                                packages.at(folder + "/libcustomer.so"),
                                "open",
                                packages.at(folder + "/libplain.so"),
                                "call",
                                "distance"))
                .outcome();
    }

    private String filesShowing(String name, String folder) {
        return packages.shell("cd " + folder + " && { grep -rl " + name + " . || true; } | sort | xargs");
    }

    private void assertHiddenAndLinked(String plain, String result) throws IOException {
        assertThat(filesShowing("customer_launched", plain)).contains("libstrings", "libcustomer", "libplain");
        assertThat(filesShowing("customer_launched", result)).isBlank();
        assertThat(load(result).after("returned"))
                .isEqualTo(load(plain).after("returned"))
                .hasSize(1);
        assertThat(load(result).after("name")).hasSize(4).allMatch(name -> name.startsWith("kv"));
    }

    @Test
    void aStubThatOneLibraryExportsAndOthersImportIsHiddenInAll() throws IOException {
        assertThat(packages.protect("tree")).contains("sdk/libplain.so: imports renamed", "sdk/libcustomer.so: sealed");
        assertHiddenAndLinked("tree/sdk", "out/tree/sdk");
        String imports = packages.shell("nm --dynamic --undefined-only out/tree/sdk/libplain.so");
        assertThat(imports).doesNotContain("tail_kernel");
        assertThat(Cli.VENDOR
                        .reading(imports)
                        .run("retrace", packages.at("tree"))
                        .out())
                .contains("customer_launched(float *)", "tail_kernel");
    }

    /** With only one of the two hash tables left, the dynamic linker has to use that one. */
    @ParameterizedTest
    @ValueSource(strings = {"4", "0x6ffffef5"})
    void bothHashTablesFindTheNewNames(String tagToDrop) throws IOException {
        packages.run("tree", "out").succeeded();
        Path library = packages.at("out/sdk/libstrings.so");
        Bytes bytes = Bytes.of(Tools.bytes(library));
        long at = Samples.section(library, ".dynamic").offset();
        while (bytes.u64(at) != Long.decode(tagToDrop)) {
            at += 2 * Long.BYTES;
        }
        long debugTag = 21;
        Files.write(library, bytes.set(at, new Field(0, Long.BYTES), debugTag).array());
        assertHiddenAndLinked("tree/sdk", "out/sdk");
    }

    private void makeWheel() {
        packages.shell("""
                mkdir tree/sdk-1.dist-info && cd tree/sdk-1.dist-info && : >../sdk/__init__.py
                printf 'Metadata-Version: 2.1\\nName: sdk\\nVersion: 1\\n' >METADATA
                printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: py3-none-linux_x86_64\\n' >WHEEL
                cd ../.. && cp "$SDK" 'tree/sdk/a, "quoted" é.so' && wheel pack tree""");
    }

    private String repair(String wheel, String folder) {
        return packages.shell("auditwheel repair --exclude 'libcudart*' --strip -w %2$s %1$s >&2 && ls %2$s/*.whl"
                        .formatted(wheel, folder))
                .strip();
    }

    /** pip does not check the hashes in RECORD, but "wheel unpack" does. */
    private void install(String wheel) throws IOException {
        packages.shell("wheel unpack -d unpacked %1$s && pip install -q --no-index --no-compile --target site %1$s"
                .formatted(wheel));
        assertHiddenAndLinked("tree/sdk", "site/sdk");
    }

    @Test
    void aWheelIsProtectedBeforeAuditwheel() throws IOException {
        makeWheel();
        packages.protect("sdk-1-py3-none-linux_x86_64.whl");
        packages.shell("wheel unpack -d unrepaired out/*.whl");
        install(repair("out/*.whl", "repaired"));
    }

    @Test
    void aWheelIsProtectedAfterAuditwheelHasGraftedALibrary() throws IOException {
        packages.shell(
                "mkdir outside && mv tree/sdk/libstrings.so outside && patchelf --set-rpath \"$PWD/outside\" tree/sdk/*.so");
        makeWheel();
        String wheel = repair("*.whl", "repaired");
        assertThat(packages.protect(wheel)).containsPattern("sdk.libs/libstrings-\\w+.so: sealed");
        packages.shell("cp outside/* tree/sdk");
        install("out/" + wheel);
        assertThat(filesShowing("customer_launched", "site")).isBlank();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'getattr(library, \"head_then_suffix\")' >tree/user",
                "echo 'x = library.head_then_suffix.restype' >u.py && python -m compileall -qb u.py && mv u.pyc tree/user",
                "echo 'const char *name = \"head_then_suffix\";' | $CC -shared -xc - -o tree/user",
                "echo 'void head_then_suffix(void), *p = head_then_suffix;' | $CC -c -xc - -o tree/user"
            })
    void aNameThatAnotherFileUsesStays(String user) throws IOException {
        packages.shell(user);
        assertThat(packages.protect("tree"))
                .containsPattern("user (imports|holds)")
                .contains("head_then_suffix");
        assertThat(packages.shell("nm --dynamic out/tree/sdk/libstrings.so")).contains(" T head_then_suffix");
        assertThat(load("out/tree/sdk").after("name"))
                .filteredOn(name -> !name.startsWith("kv"))
                .containsExactly("head_then_suffix");
    }

    @ParameterizedTest
    @CsvSource({"--exclude, libplain.so", "--keep, customer_launched"})
    void aStubStaysInAllFilesOrNone(String option, String glob) throws IOException {
        packages.run("tree", "out", option, glob).succeeded();
        kernelveil("verify", packages.at("tree"), packages.at("out")).succeeded();
        assertThat(load("out/sdk").after("name")).contains(STUB);
        assertThat(load("out/sdk").after("returned")).isEqualTo(load("tree/sdk").after("returned"));
    }

    @Test
    void aStubWithoutRoomForAnAliasStays() {
        packages.shell("""
                echo 'void tail_kernel(void), *p = tail_kernel; void long_tail_kernel(void) {}' | $CC -shared -fPIC -xc - -o tree/tail.so""");
        assertThat(packages.protect("tree")).contains("imports their launch stubs");
        assertThat(packages.shell("nm --dynamic out/tree/tail.so")).contains(" U tail_kernel", " T long_tail_kernel");
        assertThat(filesShowing("customer_launched", "out")).isBlank();
    }

    @Test
    void twinsHideTheirNamesUnlessADebugFileShowsThem() {
        packages.shell("mkdir twins && cp \"$SDK\" twins/a.so && cp \"$SDK\" twins/b.so");
        packages.run("twins", "hidden").succeeded();
        assertThat(filesShowing("bilateral_denoise", "hidden")).isBlank();
        packages.shell("objcopy --only-keep-debug twins/a.so twins/a.debug");
        assertThat(packages.protect("twins")).contains("Still visible", "a.debug shows them", "bilateral_denoise");
        assertThat(filesShowing("bilateral_denoise", "out/twins").strip()).isEqualTo("./a.debug");
    }

    @Test
    void verifyRunsTheKernelsOfEachLibrary() {
        packages.shell("mkdir twins && cp \"$SDK\" twins/a.so && cp \"$SDK\" twins/b.so");
        packages.run("twins", "out").succeeded();
        assertThat(kernelveil("verify", packages.at("twins"), packages.at("out"), "--run")
                        .succeeded()
                        .out())
                .contains("4 kernels");
    }

    @Test
    void verifyNoticesAnImporterThatWasLeftBehind() {
        packages.run("tree", "out").succeeded();
        packages.shell("cp tree/sdk/libplain.so out/sdk");
        Outcome outcome = kernelveil("verify", packages.at("tree"), packages.at("out"));
        assertThat(outcome.status()).isOne();
        assertThat(outcome.out()).contains("sdk/libplain.so: its import " + STUB + " no longer leads");
    }

    @Test
    void aShortNameThatAScriptUsesStaysToo() {
        packages.shell("""
                mkdir short && echo 'extern "C" __global__ void saxpy() {} extern "C" __global__ void daxpy() {}' >short.cu
                '%s/bin/nvcc' -shared -Xcompiler -fPIC -cudart shared short.cu -o short/libshort.so
                echo 'library.saxpy' >short/user.py""".formatted(Tools.cuda()));
        assertThat(packages.protect("short")).contains("Kept, 1 name: user.py holds them", "    saxpy");
        assertThat(filesShowing("daxpy", "out")).isBlank();
    }
}
