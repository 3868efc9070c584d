package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of package comes out as it went in, but for its libraries and the lists of their hashes. */
class PackageFormatsTest {
    private static final String LONG = "lib/" + "long-name-".repeat(12) + "/libsdk.so.1";

    private Packages packages;

    @BeforeEach
    void makeTree(@TempDir Path folder) {
        packages = new Packages(folder);
        packages.shell("""
                mkdir -p tree/$(dirname LONG) tree/empty tree/doc && cd tree
                cp "$SDK" LONG && chmod 751 LONG && ln -s ../LONG lib/libsdk.so && ln LONG lib/same.so
                seq 20000 >'doc/read me, é.txt' && chmod 440 doc/* && : >doc/nothing && ln -s absent doc/dangling
                find . -exec touch -h -d '2021-03-04 05:06:08' {} +
                """.replace("LONG", LONG));
    }

    private String listing(String folder) {
        return packages.shell("cd " + folder + " && find . -printf '%p %y %m %n %l %T@\\n' | sort");
    }

    private void assertOnlyLibrariesDiffer(String before, String after) throws IOException {
        packages.shell("diff -r --no-dereference -x '*.so*' " + before + " " + after);
        packages.assertProtected(after + "/" + LONG);
        packages.assertProtected(after + "/lib/same.so");
    }

    @Test
    void aFolderKeepsModesTimesAndLinks() throws IOException {
        packages.shell("chmod 2750 tree");
        assertThat(packages.protect("tree")).contains(LONG + ": sealed");
        assertThat(listing("out/tree")).isEqualTo(listing("tree"));
        assertOnlyLibrariesDiffer("tree", "out/tree");
    }

    @ParameterizedTest
    @CsvSource({"gnu, cat", "pax, gzip", "gnu, xz", "pax, zstd", "gnu, bzip2", "gnu, lz4"})
    void aTarballKeepsItsHeaders(String format, String compressor) throws IOException {
        packages.shell("tar -C tree --format=%s --owner=vendor:7 -c . | %s >sdk.tar".formatted(format, compressor));
        packages.protect("sdk.tar");
        String open = compressor.equals("cat") ? "cat" : compressor + " -d";
        String list = open + " <%s | tar -itv --full-time | awk '{ $3 = \"\"; print }'";
        assertThat(packages.shell(list.formatted("out/sdk.tar"))).isEqualTo(packages.shell(list.formatted("sdk.tar")));
        packages.shell("mkdir after && " + open + " <out/sdk.tar | tar -C after -ix");
        assertOnlyLibrariesDiffer("tree", "after");
    }

    @Test
    void aSizeInAnExtendedHeaderFollowsTheFile() throws IOException {
        packages.shell("""
                python - <<END
                import tarfile
                with tarfile.open("npm.tgz", "w:gz") as tar:
                    entry = tar.gettarinfo("$SDK", "libsdk.so")
                    entry.pax_headers = {"size": str(entry.size), "comment": "kept"}
                    tar.addfile(entry, open("$SDK", "rb"))
                    tar.add("tree/doc")
                END""");
        packages.protect("npm.tgz");
        packages.shell("tar -xzf out/npm.tgz libsdk.so && cmp -n 18 npm.tgz out/npm.tgz");
        packages.assertProtected("libsdk.so");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "zip -qry ../sdk.zip .",
                "zip -qry0 -fz ../sdk.zip .",
                "bsdtar --format zip -cf ../sdk.zip *",
                "bsdtar --format zip --options zip64 -cf ../sdk.zip *"
            })
    void aZipKeepsItsHeadersAndTheStoredBytesOfAllElse(String zip) throws IOException {
        packages.shell("cd tree && " + zip);
        packages.protect("sdk.zip");
        String list = """
                python - <<END
                import zipfile
                data = open("%1$s", "rb").read()
                entries = zipfile.ZipFile("%1$s").infolist()
                for entry, following in zip(entries, entries[1:] + [None]):
                    print(entry.filename, entry.date_time, entry.external_attr, entry.flag_bits, entry.compress_type)
                    if following and ".so" not in entry.filename:
                        print(data[entry.header_offset:following.header_offset].hex())
                END""";
        assertThat(packages.shell(list.formatted("out/sdk.zip"))).isEqualTo(packages.shell(list.formatted("sdk.zip")));
        // From a pipe, bsdtar has only the local headers and descriptors to go by.
        packages.shell("unzip -q out/sdk.zip -d after && { cat out/sdk.zip || true; } | bsdtar -xOf - >/dev/null");
        assertOnlyLibrariesDiffer("tree", "after");
    }

    @Test
    void packagesInPackagesAreProtectedAndUntouchedOnesKeepTheirBytes() throws IOException {
        packages.shell("""
                mkdir outer && tar -C tree -cJf outer/docs.tar.xz doc
                head -c 700000 /dev/urandom >noise && seq 200000 >>noise && tar -czf inner.tgz noise tree
                zip -q outer/sdk.zip inner.tgz && gzip -c "$SDK" >outer/libsdk.so.gz""");
        assertThat(packages.protect("outer", "--map", packages.at("map"))).contains("sdk.zip!/inner.tgz!/tree/lib/");
        packages.shell("""
                cmp outer/docs.tar.xz out/outer/docs.tar.xz && gzip -dc out/outer/libsdk.so.gz >libsdk.so
                mkdir after && unzip -p out/outer/sdk.zip | tar -C after -xz && cmp noise after/noise""");
        assertOnlyLibrariesDiffer("tree", "after/tree");
        packages.assertProtected("libsdk.so");

        String log = String.join(
                "\n", Recording.of(packages.at("libsdk.so"), packages.folder()).registeredNames());
        for (String source : List.of("outer", "outer/sdk.zip", "map")) {
            assertThat(Cli.VENDOR
                            .reading(log)
                            .run("retrace", packages.at(source))
                            .succeeded()
                            .out())
                    .contains("imaging::filmic_tone_curve")
                    .doesNotContain("kv");
        }
        kernelveil("retrace", packages.at("out/outer")).wasRefused("is protected");
        packages.run("out/outer", "twice").wasRefused("already protected");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sdk-1-0.conda", "sdk-1-0.tar.bz2"})
    void aCondaPackageListsTheNewHashes(String name) throws IOException {
        packages.shell("""
                cd tree && rm -r doc empty lib/same.so && mkdir info
                python - <<END
                import glob, hashlib, json, os
                files = [(path, open(path, "rb").read()) for path in glob.glob("lib/**/*.so*", recursive=True)]
                paths = [dict(_path=path, sha256=hashlib.sha256(data).hexdigest(), size_in_bytes=len(data)) for path, data in files]
                json.dump(dict(paths=paths, paths_version=1), open("info/paths.json", "w"), indent=2)
                END
                cph create . %s --out-folder ..""".formatted(name));
        packages.protect(name);
        String listed = packages.shell("""
                cph extract out/%s --dest after >&2 && cd after && python - <<END
                import hashlib, json
                for entry in json.load(open("info/paths.json"))["paths"]:
                    data = open(entry["_path"], "rb").read()
                    print(entry["sha256"] == hashlib.sha256(data).hexdigest() and entry["size_in_bytes"] == len(data))
                END""".formatted(name));
        assertThat(listed.lines()).containsExactly("True", "True");
        packages.assertProtected("after/" + LONG);
    }

    @Test
    void theExampleJarRegistersItsKernelsUnderAliases() {
        Tools.run("examples/jar/build", packages.at("enhance.jar")).succeeded();
        packages.protect("enhance.jar");
        // The recorder, without the part that takes over a program's main.
        packages.shell("$CC -shared -fPIC -D__libc_start_main=unused '%s/runtime/test/recorder.c' -ldl -o recorder.so"
                .formatted(Tools.ROOT));
        Map<String, String> environment = new HashMap<>(Recording.environment());
        environment.put("LD_PRELOAD", packages.at("recorder.so").toString());
        environment.put("CUDA_VISIBLE_DEVICES", "");
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        Outcome plain = Tools.run(packages.folder(), environment, java, "-jar", "enhance.jar");
        Outcome sealed = Tools.run(packages.folder(), environment, java, "-jar", "out/enhance.jar");

        assertThat(plain.after("name")).anyMatch(name -> name.contains("bilateral_denoise"));
        assertThat(sealed.after("name")).allMatch(name -> name.startsWith("kv"));
        assertThat(Cli.VENDOR
                        .reading(sealed.out())
                        .run("retrace", "--mangled", packages.at("enhance.jar"))
                        .out())
                .isEqualTo(plain.out())
                .contains("CUDA error");
    }

    @Test
    void librariesForWindowsAndArmComeOutAsTheyWouldAlone() {
        List<String> names = List.of("sample.dll", "arm-basic.so", "basic.o");
        packages.shell("cd '%s' && zip -q '%s' %s"
                .formatted(Samples.foreign(""), packages.at("all.jar"), String.join(" ", names)));
        packages.protect("all.jar");
        packages.shell("unzip -q out/all.jar -d after");
        for (String name : names) {
            assertThat(Samples.secretsIn(Tools.text(Samples.foreign(name)))).isNotEmpty();
            assertThat(Samples.secretsIn(Tools.text(packages.at("after/" + name))))
                    .isEmpty();
            assertThat(packages.at("after/" + name))
                    .hasSameBinaryContentAs(Cli.protect(Samples.foreign(name), packages.at("alone")));
        }
    }
}
