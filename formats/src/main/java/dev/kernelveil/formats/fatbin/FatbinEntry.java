package dev.kernelveil.formats.fatbin;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.elf.ElfFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One image of a fatbin. The payload lacks its padding once it has been replaced. */
public record FatbinEntry(Bytes header, Bytes payload) implements Image {
    private static final Layout LAYOUT = new Layout();
    private static final Field KIND = LAYOUT.u16();
    private static final Field VERSION = LAYOUT.u16();
    private static final Field HEADER_SIZE = LAYOUT.u32();
    private static final Field PAYLOAD_SIZE = LAYOUT.u64();
    private static final Field COMPRESSED_SIZE = LAYOUT.u32();
    private static final Field OPTIONS_LOCATOR = LAYOUT.u32();
    private static final Field CODE_VERSION = LAYOUT.u32();
    private static final Field ARCH = LAYOUT.u32();
    private static final Field SOURCE_OFFSET = LAYOUT.u32();
    private static final Field SOURCE_SIZE = LAYOUT.u32();
    private static final Field FLAGS = LAYOUT.u64();
    private static final Field LTO_ONLY = LAYOUT.u64();
    private static final Field CLEAR_SIZE = LAYOUT.u64();

    private static final Layout LOCATOR = new Layout();
    private static final Field OPTIONS_OFFSET = LOCATOR.u32();
    private static final Field OPTIONS_SIZE = LOCATOR.u32();

    private static final int ENTRY_VERSION = 0x0101;
    private static final int FIRST_WITH_COMPATIBILITY_DATA = 100;

    private static final long DEBUG = 0x2;
    private static final long LINUX_64_BIT = 0x11;
    private static final long HAS_COMPATIBILITY_DATA = 0x1000000;
    private static final long THIS_GPU_ONLY = 0x100000;
    private static final long THIS_FAMILY_ONLY = 0x200000;

    static final int ALIGNMENT = 8;

    /** A new entry, with the header that nvcc would give it. */
    public static FatbinEntry ofCubin(Bytes cubin, Arch arch) {
        ElfFile elf = ElfFile.read(cubin);
        boolean portable = arch.number() >= FIRST_WITH_COMPATIBILITY_DATA;
        Bytes header = newHeader(
                ImageKind.CUBIN, arch, 1, cubin.get(ElfFile.ABI_VERSION), portable ? HAS_COMPATIBILITY_DATA : 0);
        Bytes data = elf.section(".nv.compat")
                .filter(_ -> portable)
                .map(elf::content)
                .orElse(Bytes.EMPTY);
        return new FatbinEntry(header, cubin).withOptions(data.text(0, data.size()));
    }

    /** A new entry for PTX text that ends in a NUL. */
    public static FatbinEntry ofPtx(Bytes ptx, Arch arch) {
        Matcher version = Pattern.compile("(?m)^\\s*\\.version\\s+(\\d{1,3})\\.(\\d{1,3})")
                .matcher(ptx.string(0));
        if (!version.find()) {
            throw new BadInputException("its PTX has no line that starts with .version");
        }
        return new FatbinEntry(
                        newHeader(
                                ImageKind.PTX,
                                arch,
                                Long.parseLong(version.group(1)),
                                Long.parseLong(version.group(2)),
                                0),
                        ptx)

                // The driver reads the options of PTX without checking that there are any.
                .withOptionsStored("");
    }

    private static Bytes newHeader(ImageKind kind, Arch arch, long major, long minor, long flags) {
        long suffix = arch.suffix().equals("a") ? THIS_GPU_ONLY : arch.suffix().equals("f") ? THIS_FAMILY_ONLY : 0;
        return Bytes.zeros(LAYOUT.size())
                .set(KIND, kind.code)
                .set(VERSION, ENTRY_VERSION)
                .set(HEADER_SIZE, LAYOUT.size())
                .set(CODE_VERSION, major << Short.SIZE | minor)
                .set(ARCH, arch.number())
                .set(FLAGS, LINUX_64_BIT | suffix | flags);
    }

    static boolean startsAt(Bytes bytes) {
        return bytes.has(0, HEADER_SIZE.offset()) && bytes.get(VERSION) == ENTRY_VERSION;
    }

    static FatbinEntry read(Bytes entries, long offset) {
        long headerSize = entries.get(offset, HEADER_SIZE);
        if (headerSize < LAYOUT.size()) {
            throw new BadInputException("damaged: an entry has a header of only " + headerSize + " bytes");
        }
        return new FatbinEntry(
                entries.slice(offset, headerSize),
                entries.slice(offset + headerSize, entries.get(offset, PAYLOAD_SIZE)));
    }

    @Override
    public ImageKind kind() {
        return ImageKind.of(header.get(KIND));
    }

    @Override
    public Arch arch() {
        return new Arch((int) header.get(ARCH), has(THIS_GPU_ONLY) ? "a" : has(THIS_FAMILY_ONLY) ? "f" : "");
    }

    private boolean has(long flag) {
        return (header.get(FLAGS) & flag) != 0;
    }

    /** LTO IR is compressed in a way of its own, whatever its flags say. */
    @Override
    public Codec codec() {
        if (kind().isOpaque() || header.get(LTO_ONLY) != 0) {
            return Codec.NONE;
        }
        return has(Codec.ZSTD.flag) ? Codec.ZSTD : has(Codec.LZ4.flag) ? Codec.LZ4 : Codec.NONE;
    }

    @Override
    public long size() {
        return codec() == Codec.NONE ? payload.size() : header.get(CLEAR_SIZE);
    }

    @Override
    public long storedSize() {
        return Layout.alignUp(payload.size(), ALIGNMENT);
    }

    @Override
    public Bytes content() {
        return codec().decompress(stored(), size());
    }

    /** The payload, without the padding after compressed data. */
    public Bytes stored() {
        return codec() == Codec.NONE ? payload : payload.slice(0, header.get(COMPRESSED_SIZE));
    }

    /** The path that -lineinfo and -G record, or nothing. */
    public String sourceName() {
        return header.slice(header.get(SOURCE_OFFSET), header.get(SOURCE_SIZE)).string(0);
    }

    /** For PTX, what the driver passes to its compiler; for newer cubins, binary compatibility data. */
    public String options() {
        long locator = header.get(OPTIONS_LOCATOR);
        return locator == 0 ? "" : header.text(header.get(locator, OPTIONS_OFFSET), header.get(locator, OPTIONS_SIZE));
    }

    public FatbinEntry withContent(Bytes content, Codec codec, Codec.Effort effort) {
        Bytes stored = codec.compress(content, effort);
        Bytes changed = header.copy()
                .set(FLAGS, (header.get(FLAGS) & ~(Codec.LZ4.flag | Codec.ZSTD.flag)) | codec.flag)
                .set(COMPRESSED_SIZE, codec == Codec.NONE ? 0 : stored.size())
                .set(CLEAR_SIZE, codec == Codec.NONE ? 0 : content.size());
        return new FatbinEntry(changed, stored);
    }

    /** Drops the source name, and a cubin's debug flag. Whatever else the header holds stays at its offset. */
    public FatbinEntry withoutSource() {
        Bytes changed = header.copy();
        changed.slice(header.get(SOURCE_OFFSET), header.get(SOURCE_SIZE)).fill(0);
        changed.set(SOURCE_OFFSET, 0)
                .set(SOURCE_SIZE, 0)
                .set(FLAGS, header.get(FLAGS) & ~(kind() == ImageKind.CUBIN ? DEBUG : 0));
        return new FatbinEntry(changed, payload);
    }

    public FatbinEntry withOptions(String options) {
        return options.equals(options()) ? this : withOptionsStored(options);
    }

    private FatbinEntry withOptionsStored(String options) {
        ByteSink grown = new ByteSink().add(header);
        long locator = header.get(OPTIONS_LOCATOR);
        if (locator == 0) {
            locator = grown.size();
            grown.grow(LOCATOR.size());
        } else {
            grown.bytes()
                    .slice(header.get(locator, OPTIONS_OFFSET), header.get(locator, OPTIONS_SIZE))
                    .fill(0);
        }
        boolean fits = header.get(OPTIONS_LOCATOR) != 0 && options.length() <= header.get(locator, OPTIONS_SIZE);
        long offset = fits ? header.get(locator, OPTIONS_OFFSET) : grown.addString(options);
        Bytes changed = grown.align(ALIGNMENT).bytes().put(offset, Bytes.of(options));
        changed.set(locator, OPTIONS_OFFSET, offset).set(locator, OPTIONS_SIZE, options.length());
        return new FatbinEntry(changed.set(OPTIONS_LOCATOR, locator).set(HEADER_SIZE, changed.size()), payload);
    }

    /** Whether the headers agree in all but sizes, compression, the source name, the debug flag and the options. */
    public boolean sameTargetAs(FatbinEntry other) {
        long ignored = DEBUG | Codec.LZ4.flag | Codec.ZSTD.flag;
        return header.get(KIND) == other.header.get(KIND)
                && header.get(VERSION) == other.header.get(VERSION)
                && header.get(CODE_VERSION) == other.header.get(CODE_VERSION)
                && header.get(ARCH) == other.header.get(ARCH)
                && ((header.get(FLAGS) ^ other.header.get(FLAGS)) & ~ignored) == 0;
    }

    long encodedSize() {
        return header.size() + storedSize();
    }

    /** Fills all of {@code room}, which may be larger than needed. */
    void encode(Bytes room) {
        room.put(0, header).set(PAYLOAD_SIZE, room.size() - header.size()).put(header.size(), payload);
    }
}
