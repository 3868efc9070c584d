package dev.kernelveil.cli;

import static dev.kernelveil.cli.LicenceSamples.SECRET;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.keys.BlobFile;
import dev.kernelveil.keys.Generation;
import dev.kernelveil.keys.Hkdf;
import dev.kernelveil.keys.Label;
import dev.kernelveil.keys.ProductKey;
import dev.kernelveil.keys.SealIndex;
import dev.kernelveil.keys.SealKey;
import dev.kernelveil.keys.SigningKey;
import dev.kernelveil.protect.Progress;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.Protector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a licensed file holds, and what it does not. */
class LicensedFileTest {
    private static final Generation FIRST = new Generation("imaging", 1);

    @TempDir
    Path folder;

    private Outcome protect(Path original, String name, Object... options) {
        List<Object> line =
                new ArrayList<>(List.of("protect", original, "-o", folder.resolve(name), "--licensed", "imaging"));
        line.addAll(List.of(options));
        return LicenceSamples.vendor(folder.resolve("vendor")).run(line.toArray());
    }

    private Path licensed(Path original, String name) {
        protect(original, name).succeeded();
        return folder.resolve(name);
    }

    private Recording load(Path library, String licence) throws IOException {
        Path file = Files.writeString(folder.resolve("given"), licence);
        return Recording.of(
                library, folder, Map.of("KERNELVEIL_LICENSE", file.toString(), "XDG_STATE_HOME", folder.toString()));
    }

    @Test
    void theDriverGetsTheSameCodeOrOnlyTraps() throws IOException {
        Path original = Samples.named("libshared.so");
        Path library = licensed(original, "libshared.so");
        Recording plain = Recording.of(original, folder);
        assertThat(load(library, LicenceSamples.licence(draft -> {})).machineCode())
                .isNotEmpty()
                .isEqualTo(plain.machineCode());
        LoaderTest.assertOnlyTraps(load(library, ""));
        assertThat(Samples.secretsIn(Tools.text(original))).isNotEmpty();
        assertThat(Samples.secretsIn(Tools.text(library))).isEmpty();
        assertThat(licensed(original, "again.so")).hasSameBinaryContentAs(library);
        assertThat(Cli.kernelveil("audit", library, "--verbose", "--fail-on", "high")
                        .succeeded()
                        .out())
                .contains("needs a licence for imaging, key generation 1");
        Path damaged = Samples.withBitFlipped(
                library, Samples.section(library, ".kernelveil.sealed").offset(), folder.resolve("damaged.so"));
        assertThat(Cli.kernelveil("verify", original, damaged).status()).isEqualTo(1);
    }

    @Test
    void theReportNamesTheGenerationAndAFreshStoreIsPointedOut() {
        Path original = Samples.named("wave.ptx");
        Outcome first = protect(original, "wave.h").succeeded();
        assertThat(first.out()).contains("needs a licence for imaging, key generation 1");
        assertThat(first.err()).contains("new to this store", "rotate --to");
        LicenceSamples.vendor(folder.resolve("vendor"))
                .run("license", "rotate", "--product", "imaging")
                .succeeded();
        Outcome later = protect(original, "wave.h", "--format", "json").succeeded();
        assertThat(JsonOutput.of(later).json().get("keyGeneration").intValue()).isEqualTo(2);
        assertThat(later.err()).isEmpty();
    }

    @Test
    void aLaterGenerationNeedsItsOwnKey() throws IOException {
        Path library = folder.resolve("liblater.so");
        ProtectOptions later =
                ProtectOptions.DEFAULTS.with(choices -> choices.licensed = Optional.of(new Generation("imaging", 12)));
        Protector.protect(Samples.named("libshared.so"), library, later, SECRET, Progress.NONE);
        assertThat(load(library, LicenceSamples.licence(draft -> {})).machineCode())
                .isNotEmpty();
        assertThat(load(library, LicenceSamples.licence(draft -> draft.generations = List.of(1)))
                        .outcome()
                        .err())
                .contains("without key generation 12");
    }

    /** How many runs of 32 bytes in the file turn the start of its first piece into that of a fatbin. */
    private static long keysIn(Path library) {
        Bytes file = Bytes.of(Tools.bytes(library));
        var index = Samples.section(library, ".kernelveil.index");
        SealKey key = Label.of(file).orElseThrow().imagesKey(SECRET);
        SealIndex.Piece piece = SealIndex.readPieces(file.slice(index.offset(), index.size() / 2), key)
                .orElseThrow()
                .getFirst();
        Bytes sealed = Program.read(file).at(piece.source());
        Bytes clear =
                key.open(new SealKey.Sealed(sealed, piece.seal()), Bytes.EMPTY).orElseThrow();
        return IntStream.rangeClosed(0, (int) file.size() - 32)
                .filter(at -> clear.holdsAt(
                        0, decrypted(file.slice(at, 32), piece.seal().slice(16, 12), sealed.slice(0, 16))))
                .count();
    }

    private static Bytes decrypted(Bytes key, Bytes nonce, Bytes text) {
        try {
            Cipher cipher = Cipher.getInstance("ChaCha20");
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    new SecretKeySpec(key.array(), "ChaCha20"),
                    new ChaCha20ParameterSpec(nonce.array(), 1));
            return Bytes.of(cipher.doFinal(text.array()));
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void noBytesOfALicensedLibraryOpenIt() {
        Path original = Samples.named("libtexture.so");
        assertThat(keysIn(Cli.protect(original, folder)))
                .as("once in each copy of the index")
                .isEqualTo(2);
        assertThat(keysIn(licensed(original, "licensed.so"))).isZero();
    }

    /** The file's key is HKDF of the product's, and that of the secret. So these are all that it can be derived from. */
    @ParameterizedTest
    @ValueSource(strings = {"lib.so", "lib.dll", "lib.o", "wave.h", "wave.py", "Wave.java", "wave.sealed"})
    void noKeyOnTheWayToTheFilesKeyIsInIt(String name) {
        Path original =
                switch (name) {
                    case "lib.so" -> Samples.foreign("arm-basic.so");
                    case "lib.dll" -> Samples.foreign("sample.dll");
                    case "lib.o" -> Samples.foreign("basic.o");
                    default -> Samples.named("wave.ptx");
                };
        Path result = licensed(original, name);
        Bytes file = Bytes.of(Tools.bytes(result));
        Bytes stored = BlobFile.holdsBlob(file) ? BlobFile.read(file).blob().bytes() : file;
        byte[] productKey = ProductKey.derive(SECRET, FIRST).bytes();
        byte[] fileKey = Hkdf.sha512(
                productKey, "images key", Label.of(file).orElseThrow().fileId());
        SigningKey vendor = SigningKey.ofVendor(SECRET);
        String content = stored.text(0, stored.size()) + Tools.text(result);
        assertThat(content).contains(new String(vendor.verifyingKey().bytes(), ISO_8859_1));
        for (byte[] key :
                List.of(fileKey, productKey, vendor.seed(), HexFormat.of().parseHex("5e".repeat(32)))) {
            for (int half = 0; half < key.length; half += 16) {
                assertThat(content.contains(new String(key, half, 16, ISO_8859_1)))
                        .isFalse();
                assertThat(content.contains(HexFormat.of().formatHex(key, half, half + 16)))
                        .isFalse();
            }
        }
    }

    @Test
    void aLicenceThatClaimsMoreThanItsKeyOpensNothing() throws IOException {
        Path library = licensed(Samples.named("libshared.so"), "libshared.so");
        String withWrongKey = LicenceSamples.resigned(
                LicenceSamples.licence(draft -> {}).replaceFirst("key 1 .*", "key 1 " + "00".repeat(32)),
                SigningKey.ofVendor(SECRET));
        Recording recording = load(library, withWrongKey);
        assertThat(recording.outcome().err()).contains("the file is damaged");
        LoaderTest.assertOnlyTraps(recording);
    }

    @Test
    void everyLibraryOfAPackageNeedsTheLicence() throws IOException {
        Path original = Samples.copy(Samples.named("libshared.so"), folder.resolve("in/lib/libshared.so"))
                .getParent()
                .getParent();
        Path result = licensed(original, "out");
        Cli.kernelveil("verify", original, result).succeeded();
        LoaderTest.assertOnlyTraps(load(result.resolve("lib/libshared.so"), ""));
        assertThat(load(result.resolve("lib/libshared.so"), LicenceSamples.licence(draft -> {}))
                        .machineCode())
                .isNotEmpty();
    }

    @Test
    void aDamagedLockOpensNothing() throws IOException {
        Path header = licensed(Samples.named("wave.ptx"), "wave.h");
        byte[] blob =
                BlobFile.read(Bytes.of(Tools.bytes(header))).blob().bytes().array();
        Path licence = Files.writeString(
                folder.resolve("given"), LicenceSamples.licence(draft -> draft.expires = Optional.empty()));
        ReaderCases cases =
                new ReaderCases(Map.of("KERNELVEIL_LICENSE", licence.toString(), "XDG_STATE_HOME", folder.toString()));
        cases.expect(ReaderCases.ACCEPTED, "unlock", blob);
        for (int at = 0; at < 170; at++) {
            byte[] damaged = blob.clone();
            damaged[at] ^= 1;
            cases.expect(ReaderCases.REFUSED, "unlock", damaged);
            cases.expect(ReaderCases.REFUSED, "unlock", Arrays.copyOf(blob, at));
        }
        cases.checkWith("h", folder);
    }

    @Test
    void anObjectThatGetsNoLoaderCannotAskForTheStatus() throws IOException {
        Path source = Files.writeString(
                folder.resolve("ask.c"),
                "#include \"kernelveil_license.h\"\nint ask(void) { return kernelveil_license_status()->state; }");
        Path library = folder.resolve("libasking.a");
        Tools.run("gcc", "-O2", "-Iruntime/embed", "-c", source, "-o", folder.resolve("ask.o"))
                .succeeded();
        Tools.run("ar", "rcD", library, Samples.foreign("basic.o"), folder.resolve("ask.o"))
                .succeeded();
        protect(library, "out.a").wasRefused("ask.o", "gets no loader");
    }

    @Test
    void whatCannotBeSealedIsRefused() {
        protect(Samples.named("wave.ptx"), "wave.ptx").wasRefused("no licence could guard it");
        protect(Samples.SDK, "libsdk.so", "--no-seal").wasRefused("--licensed cannot go with --no-seal");
        assertThat(folder.resolve("wave.ptx")).doesNotExist();
    }
}
