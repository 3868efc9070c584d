package dev.kernelveil.formats.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.scan.Embedded;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.ar.ArArchiveEntry;
import org.apache.commons.compress.archivers.ar.ArArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WalkerTest {
    private static final String PTX = ".version 8.0\n.target sm_80\n.entry k() { ret; }\n";
    private static final Bytes CODE = Bytes.of(PTX);

    @TempDir
    Path folder;

    private static Bytes zip(String name, Bytes content, int method) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(out)) {
            ZipEntry entry = new ZipEntry(name);
            CRC32 crc = new CRC32();
            crc.update(content.array());
            entry.setMethod(method);
            entry.setSize(content.size());
            entry.setCrc(crc.getValue());
            zip.putNextEntry(entry);
            zip.write(content.array());
        }
        return Bytes.of(out.toByteArray());
    }

    private static Bytes tar(String name, Bytes content) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(out)) {
            tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
            TarArchiveEntry entry = new TarArchiveEntry(name);
            entry.setSize(content.size());
            tar.putArchiveEntry(entry);
            tar.write(content.array());
            tar.closeArchiveEntry();
        }
        return Bytes.of(out.toByteArray());
    }

    private static Bytes compressed(String method, Bytes content) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (OutputStream packing = new CompressorStreamFactory().createCompressorOutputStream(method, out)) {
            packing.write(content.array());
        }
        return Bytes.of(out.toByteArray());
    }

    private static Bytes joined(Bytes... parts) {
        ByteSink all = new ByteSink();
        Stream.of(parts).forEach(all::add);
        return all.bytes();
    }

    /** A line for each image and for each thing that could not be read. */
    private static List<String> walk(Path input) {
        List<String> seen = new ArrayList<>();
        Walker.Visitor visitor = new Walker.Visitor() {
            @Override
            public void file(Place place, Bytes bytes, Inventory inventory) {
                inventory.code().forEach(code -> seen.add(place.relative() + " " + code.label()));
            }

            @Override
            public void unread(Place place, String reason) {
                seen.add(place.relative() + " unread: " + reason);
            }
        };
        new Walker(new Scanner(List.of()), visitor).walk(input);
        return seen;
    }

    private List<String> walk(Bytes content) throws IOException {
        return walk(Files.write(folder.resolve("in"), content.array()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "bzip2", "xz", "zstd", "lz4-framed"})
    void opensTarballsAndSaysWhenTheyAreCutOff(String method) throws IOException {
        String name = "long/".repeat(30) + "k.ptx";
        Bytes tarball = compressed(method, tar(name, CODE));
        assertThat(walk(tarball)).containsExactly("in!/" + name + " sm_80 ptx");
        assertThat(walk(tarball.slice(0, tarball.size() - 30)))
                .singleElement()
                .asString()
                .startsWith("in unread");
    }

    @Test
    void goesThroughAWheelInACondaPackage() throws IOException {
        Bytes wheel = zip("sdk/core.so", joined(Bytes.zeros(9 << 20), CODE), ZipEntry.DEFLATED);
        assertThat(walk(zip("pkg.tar.zst", compressed("zstd", tar("sdk.whl", wheel)), ZipEntry.STORED)))
                .containsExactly("in!/pkg.tar.zst!/sdk.whl!/sdk/core.so sm_80 ptx");
    }

    @Test
    void readsBsdArchives() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (ArArchiveOutputStream ar = new ArArchiveOutputStream(out)) {
            ar.setLongFileMode(ArArchiveOutputStream.LONGFILE_BSD);
            for (String name : List.of("a.o", "a rather long name.o")) {
                ar.putArchiveEntry(new ArArchiveEntry(name, CODE.size()));
                ar.write(CODE.array());
                ar.closeArchiveEntry();
            }
        }
        assertThat(walk(Bytes.of(out.toByteArray())))
                .containsExactly("in!/a.o sm_80 ptx", "in!/a rather long name.o sm_80 ptx");
    }

    @Test
    void findsCodeThatAProgramHoldsCompressedOrAsWideText() throws IOException {
        Bytes gap = Bytes.of("\1\2\3\0\0");
        Bytes bundleHeader = joined(Bytes.of("CCOB\2\0\0\0"), Bytes.zeros(16));
        Bytes program = joined(
                gap,
                compressed("gz", CODE),
                gap,
                compressed("zstd", CODE),
                gap,
                bundleHeader,
                compressed("deflate", CODE),
                gap,
                zip("k.ptx", CODE, ZipEntry.STORED),
                gap,
                Bytes.of(PTX.getBytes(UTF_16LE)),
                gap);
        assertThat(walk(program))
                .map(line -> line.replaceAll(" at 0x\\w+", ""))
                .containsExactly(
                        "in!/(gzip) sm_80 ptx",
                        "in!/(zstd) sm_80 ptx",
                        "in!/(zlib) sm_80 ptx",
                        "in!/(zip)!/k.ptx sm_80 ptx",
                        "in!/(utf16) sm_80 ptx");
    }

    @Test
    void findsCodeThatSourceTextSpellsOut() throws IOException {
        String bytes =
                HexFormat.ofDelimiter(",\n ").withPrefix("0x").formatHex((PTX + " ".repeat(40)).getBytes(ISO_8859_1));
        String literals = PTX.lines().map(line -> '"' + line + "\\n\"").collect(Collectors.joining("\n  "));
        String header = "char a[] = {\n" + bytes + "};\nchar b[] = {0x01, 0x02};\nchar *c = " + literals
                + ";\nchar *d = \".target sm_80\";";
        assertThat(walk(Bytes.of(header)))
                .map(line -> line.replaceAll(" at 0x\\w+", ""))
                .containsExactly("in!/(array) sm_80 ptx", "in!/(literal) sm_80 ptx");
    }

    @Test
    void aFileThatIsNotWhatItsNameSaysIsNotClean() throws IOException {
        assertThat(walk(Files.writeString(folder.resolve("k.cubin"), "scrambled")))
                .singleElement()
                .asString()
                .contains("unread: it is named .cubin");
    }

    @Test
    void readsWhatAnArchiveDoesNotList() throws IOException {
        Bytes empty = Bytes.of("nothing");
        assertThat(walk(joined(tar("a", empty), CODE))).containsExactly("in!/(bytes after the end) sm_80 ptx");
        assertThat(walk(joined(zip("a", empty, ZipEntry.STORED), Bytes.zeros(1), CODE)))
                .singleElement()
                .asString()
                .endsWith("sm_80 ptx");
        assertThat(walk(joined(zip("first", CODE, ZipEntry.DEFLATED), zip("a", empty, ZipEntry.STORED))))
                .containsExactly("in!/(unlisted bytes at 0x0)!/first sm_80 ptx");
    }

    @Test
    void reportsWhatItCannotOpen() throws IOException {
        Bytes encrypted = zip("k.ptx", CODE, ZipEntry.DEFLATED);
        Field flags = new Field(8, 2);
        long directory = encrypted.indexOf(Embedded.ZIP_DIRECTORY_SIGNATURE, 0);
        encrypted.set(directory, flags, encrypted.get(directory, flags) | 1);
        assertThat(walk(encrypted)).containsExactly("in!/k.ptx unread: it is encrypted");
        assertThat(walk(Bytes.of("7z\274\257\47\34...")))
                .singleElement()
                .asString()
                .contains("unread: it is a 7z archive");
        assertThat(walk(tar("k.ptx", CODE).slice(0, 520)))
                .singleElement()
                .asString()
                .contains("unread: truncated");
    }

    @Test
    void stopsAtItsLimits() throws IOException {
        Bytes nested = CODE;
        for (int i = 0; i < 13; i++) {
            nested = zip("z", nested, ZipEntry.STORED);
        }
        assertThat(walk(nested)).singleElement().asString().contains("nested 12 deep");

        Bytes megabytes = compressed("zstd", Bytes.zeros(16 << 20));
        Bytes bomb = joined(Collections.nCopies(400, megabytes).toArray(Bytes[]::new));
        assertThat(walk(compressed("gz", bomb))).singleElement().asString().contains("over the limit");
    }

    @Test
    void readsALinkedFileOnceAndFollowsNoLinkToAFolder() throws IOException {
        Path dist = Files.createDirectory(folder.resolve("dist"));
        Files.createSymbolicLink(dist.resolve("a.so"), Files.writeString(dist.resolve("a.so.1"), PTX));
        Files.createSymbolicLink(dist.resolve("b.so"), Files.writeString(folder.resolve("outside.so"), PTX));
        Files.createSymbolicLink(dist.resolve("dangling"), folder.resolve("absent"));
        Files.createSymbolicLink(dist.resolve("self"), dist);
        Files.createSymbolicLink(dist.resolve("up"), folder);
        assertThat(walk(dist))
                .containsExactly(
                        "a.so.1 sm_80 ptx",
                        "b.so sm_80 ptx",
                        "up unread: it links to a folder elsewhere; name that folder too");
    }
}
