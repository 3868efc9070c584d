package dev.kernelveil.formats.fatbin;

import dev.kernelveil.formats.Bytes;

/** GPU code for one architecture: an entry of a fatbin, or a cubin or PTX text that stands alone. */
public sealed interface Image permits FatbinEntry, Image.Bare {
    ImageKind kind();

    Arch arch();

    Codec codec();

    /** The size once it is decompressed. */
    long size();

    long storedSize();

    /** Decompresses the image anew on each call. PTX may end in NULs. */
    Bytes content();

    default boolean runsOn(int gpu) {
        return kind() == ImageKind.CUBIN
                ? arch().sassRunsOn(gpu)
                : kind() == ImageKind.PTX && arch().ptxCompilesFor(gpu);
    }

    default String describe() {
        return arch() + " " + kind().label();
    }

    record Bare(ImageKind kind, Arch arch, Bytes content) implements Image {
        @Override
        public Codec codec() {
            return Codec.NONE;
        }

        @Override
        public long size() {
            return content.size();
        }

        @Override
        public long storedSize() {
            return content.size();
        }
    }
}
