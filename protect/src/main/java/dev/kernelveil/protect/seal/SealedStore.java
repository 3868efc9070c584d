package dev.kernelveil.protect.seal;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.elf.Content;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Segment;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.keys.SealIndex;
import dev.kernelveil.keys.SealIndex.Piece;
import dev.kernelveil.keys.SealKey;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.binary.LinkedBinary;
import dev.kernelveil.protect.image.ModuleRewriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The seal pass. Modules that can move are sealed into a section of their own, and unsealed into zeroed memory that
 * is part of the file's image: their wrappers point there from the start, and dlclose frees it. The others are sealed
 * where they lie.
 */
public final class SealedStore implements ImageStore {
    public static final String INDEX_SECTION = ".kernelveil.index";
    public static final String IMAGES_SECTION = ".kernelveil.images";

    private static final long HUGE_PAGE = 2 << 20;

    /** Enough for the headers of a trap module, and for the declaration of one name in it. */
    private static final int TRAP_MODULE_BYTES = 192;

    private static final int TRAP_DECLARATION_BYTES = 96;

    private record SealedPiece(long clearSize, SealKey.Sealed sealed) {}

    private record Room(GpuModule module, Span offsets, List<DeviceSymbol> registered) {}

    private final LinkedBinary binary;
    private final ElfEditor editor;
    private final Output spool;
    private final SealKey key;
    private final Loader loader;

    /** With offsets into the two new sections, whose addresses are not known until the end. */
    private final List<Piece> moved = new ArrayList<>();

    private final List<Piece> inPlace = new ArrayList<>();
    private final List<Room> rooms = new ArrayList<>();
    private long imagesSize;

    public SealedStore(LinkedBinary binary, ElfEditor editor, Output spool, SealKey key) {
        this.binary = binary;
        this.editor = editor;
        this.spool = spool;
        this.key = key;
        loader = new Loader(binary.elf(), binary.pointers());
    }

    @Override
    public Runnable prepare(ModuleRewriter.Result result) {
        GpuModule module = result.module();
        Bytes clear = result.changed()
                .orElseGet(() -> binary.elf().bytes().slice(module.carrier().span()));
        // What the driver cannot be given compressed, the loader inflates for it.
        boolean deflate = module.canMove() && result.images().stream().anyMatch(image -> image.codec() == Codec.NONE);
        List<SealedPiece> pieces = new ArrayList<>();
        for (long at = 0; at < clear.size(); at += SealIndex.LARGEST_PIECE) {
            Bytes piece = clear.slice(at, Math.min(SealIndex.LARGEST_PIECE, clear.size() - at));
            Bytes packed = deflate ? Codec.LZ4.compress(piece, Codec.Effort.MEDIUM) : piece;
            pieces.add(new SealedPiece(
                    piece.size(), key.seal(packed.size() < piece.size() ? packed : piece, Bytes.EMPTY)));
        }
        return module.canMove() ? () -> move(result, pieces) : () -> leaveInPlace(module, pieces);
    }

    private void move(ModuleRewriter.Result result, List<SealedPiece> pieces) {
        long start = imagesSize;
        for (SealedPiece piece : pieces) {
            Bytes text = piece.sealed.text();
            moved.add(new Piece(
                    Span.of(spool.position(), text.size()), Span.of(imagesSize, piece.clearSize), piece.sealed.seal()));
            spool.write(text);
            imagesSize += piece.clearSize;
        }
        long trapSize = TRAP_MODULE_BYTES;
        for (DeviceSymbol symbol : result.registered()) {
            trapSize += TRAP_DECLARATION_BYTES + symbol.name().length();
        }
        imagesSize = Layout.alignUp(Math.max(imagesSize, start + trapSize), Long.BYTES);
        rooms.add(new Room(result.module(), new Span(start, imagesSize), result.registered()));
    }

    private void leaveInPlace(GpuModule module, List<SealedPiece> pieces) {
        long address = module.address();
        for (SealedPiece piece : pieces) {
            Span place = Span.of(address, piece.clearSize);
            editor.patch(address, Bytes.offHeap(piece.clearSize).put(0, piece.sealed.text()));
            inPlace.add(new Piece(place, place, piece.sealed.seal()));
            address = place.end();
        }
    }

    @Override
    public long finish(Map<String, Long> nameAddresses) {
        List<SealIndex.Region> regions = InPlaceRegions.of(
                binary.elf(), inPlace.stream().map(Piece::target).toList());
        int declarations =
                rooms.stream().mapToInt(room -> room.registered.size()).sum();
        long indexSize = SealIndex.size(moved.size() + inPlace.size(), regions.size(), rooms.size(), declarations);
        Bytes indexes = Bytes.zeros(2 * indexSize);
        long indexAddress = editor.append(INDEX_SECTION, 0, Long.BYTES, new Content.InMemory(indexes));
        long sealed = editor.append(".kernelveil.sealed", 0, Long.BYTES, new Content.Spooled(spool));
        loader.install(editor, Span.of(indexAddress, indexSize));
        editor.alignNextSegment(imagesSize >= HUGE_PAGE ? HUGE_PAGE : Segment.PAGE);
        long images = editor.append(
                IMAGES_SECTION, Section.WRITABLE, Segment.PAGE, new Content.Reserved(Math.max(1, imagesSize)));

        List<Piece> pieces = new ArrayList<>(inPlace);
        moved.forEach(piece -> pieces.add(
                new Piece(piece.source().shift(sealed), piece.target().shift(images), piece.seal())));
        List<SealIndex.Module> modules = new ArrayList<>();
        for (Room room : rooms) {
            room.module.wrappers().forEach(wrapper -> editor.redirect(wrapper.slot(), images + room.offsets.start()));
            modules.add(new SealIndex.Module(
                    room.offsets.shift(images),
                    room.registered.stream()
                            .map(symbol -> new SealIndex.Declaration(
                                    Objects.requireNonNull(nameAddresses.get(symbol.name())),
                                    symbol.kind(),
                                    symbol.size()))
                            .toList()));
        }
        Bytes index = new SealIndex(
                        Span.of(sealed, spool.position()), Span.of(images, imagesSize), pieces, regions, modules)
                .encode(key);
        indexes.put(0, index).put(indexSize, index);
        return pieces.stream().mapToLong(piece -> piece.target().size()).sum();
    }
}
