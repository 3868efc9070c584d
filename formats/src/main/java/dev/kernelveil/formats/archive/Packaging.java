package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import java.util.Optional;

/** The ways to wrap files up, known by their first bytes and never by a file's name. */
enum Packaging {
    AR("!<arch>\n", 0),
    ZIP("PK\3\4", 0),
    TAR("ustar", 257),
    GZIP("\37\213\10", 0),
    BZIP2("1AY&SY", 4),
    XZ("\3757zXZ\0", 0),
    ZSTD("\50\265\57\375", 0),
    LZ4("\4\42\115\30", 0),
    THIN_AR("!<thin>\n", "a thin archive, which only names its objects"),
    SEVEN_ZIP("7z\274\257\47\34", "a 7z archive"),
    RAR("Rar!\32\7", "a RAR archive"),
    CAB("MSCF\0\0\0\0", "a cabinet"),
    MSI("\320\317\21\340\241\261\32\341", "an installer or other compound document"),
    RPM("\355\253\356\333", "an RPM package"),
    SQUASHFS("hsqs", "a SquashFS image"),
    XAR("xar!\0", "a XAR archive"),
    BITCODE("BC\300\336", "LLVM bitcode");

    private final String magic;
    private final int offset;

    /** What the file is, for those that cannot be opened; otherwise empty. */
    final String unsupported;

    Packaging(String magic, int offset) {
        this.magic = magic;
        this.offset = offset;
        unsupported = "";
    }

    Packaging(String magic, String unsupported) {
        this.magic = magic;
        offset = 0;
        this.unsupported = unsupported;
    }

    static Optional<Packaging> of(Bytes bytes) {
        for (Packaging packaging : values()) {
            if (bytes.holdsAt(packaging.offset, Bytes.of(packaging.magic))) {
                return Optional.of(packaging);
            }
        }
        return Optional.empty();
    }
}
