package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.host.Wrapper;
import dev.kernelveil.keys.Label;
import dev.kernelveil.keys.SealIndex;
import dev.kernelveil.keys.SealIndex.Piece;
import dev.kernelveil.keys.SealKey;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.seal.Manifest;
import dev.kernelveil.protect.seal.SealedStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A protected file as its loader would leave it in memory, opened with keys derived from the vendor's secret. */
public final class ProtectedFile {
    private static final int FATBIN_HEADER = 16;

    private final ElfFile elf;
    private final Pointers pointers;
    private final boolean sealed;
    private final SealKey key;
    private final Manifest manifest;
    private final Map<Long, Piece> byTarget = new HashMap<>();

    public ProtectedFile(ElfFile elf, Label label, VendorSecret secret) {
        this.elf = elf;
        pointers = new Pointers(elf, elf.symbolsOfType(Section.DYNSYM));
        sealed = label.isSealed();
        key = SealKey.forImages(secret, label.fileId());
        manifest = Manifest.open(
                        elf.content(section(Manifest.SECTION)),
                        SealKey.forVendor(secret, label.fileId()),
                        elf.content(section(Label.SECTION)))
                .orElseThrow(() -> new Mismatch("the label or the manifest is damaged"));
        if (sealed) {
            Bytes index = elf.at(index());
            Mismatch.unless(index.sameAs(elf.at(index().shift(index.size()))), "the loader's index is damaged");
            SealIndex.readPieces(index, key)
                    .orElseThrow(() -> new Mismatch("the loader's index is damaged"))
                    .forEach(piece -> byTarget.put(piece.target().start(), piece));
        }
    }

    Section section(String name) {
        return elf.section(name).orElseThrow(() -> new Mismatch("the section " + name + " is missing"));
    }

    /** The addresses of the first of the index's two copies. */
    Span index() {
        Section both = section(SealedStore.INDEX_SECTION);
        return Span.of(both.address(), both.size() / 2);
    }

    ElfFile elf() {
        return elf;
    }

    Pointers pointers() {
        return pointers;
    }

    boolean isSealed() {
        return sealed;
    }

    public Manifest manifest() {
        return manifest;
    }

    /** The file offsets that hold cipher text. */
    List<Span> sealedOffsets() {
        return Span.joined(
                byTarget.values().stream()
                        .map(piece -> Span.of(
                                elf.offsetOf(piece.source().start()),
                                piece.source().size()))
                        .toList(),
                0);
    }

    /** What the program finds where the original had this module. */
    public Bytes asLoaded(GpuModule module) {
        if (!module.canMove()) {
            return read(module.addresses(), module);
        }
        long address = pointers.targetOf(module.wrappers().getFirst().slot());
        for (Wrapper wrapper : module.wrappers()) {
            Mismatch.unless(
                    pointers.targetOf(wrapper.slot()) == address,
                    module.carrier().describe() + ": its wrappers disagree");
        }
        return read(Span.of(address, Fatbin.sizeAt(read(Span.of(address, FATBIN_HEADER), module))), module);
    }

    private Bytes read(Span addresses, GpuModule module) {
        if (!sealed) {
            return elf.at(addresses);
        }
        String place = module.carrier().describe();
        ByteSink clear = new ByteSink(addresses.size());
        while (clear.size() < addresses.size()) {
            Piece piece = byTarget.get(addresses.start() + clear.size());
            if (piece == null) {
                throw new Mismatch(place + ": the protected file does not seal it");
            }
            Bytes opened = key.open(new SealKey.Sealed(elf.at(piece.source()), piece.seal()), Bytes.EMPTY)
                    .orElseThrow(() -> new Mismatch(place + ": its sealed bytes are damaged"));
            clear.add(
                    opened.size() == piece.target().size()
                            ? opened
                            : Codec.LZ4.decompress(opened, piece.target().size()));
        }
        return clear.bytes().slice(0, addresses.size());
    }
}
