package dev.kernelveil.formats.scan;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Limits;
import dev.kernelveil.formats.amd.CodeObject;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.scan.GpuCode.Kind;
import dev.kernelveil.formats.spirv.SpirvModule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Takes the {@link Inventory} of files. Unlike {@link Carriers}, it knows all makers' code, and goes on after damage. */
public final class Scanner {
    private enum Sign {
        CARRIER,
        SPIRV,
        GZIP,
        BUNDLE,
        ZIP_END,
        SOURCE,
        WIDE_TEXT,
        ARRAY,
        LITERAL,
        MARK
    }

    /** The signature with this {@code index} among those of its sign. */
    private record Meaning(Sign sign, int index) {}

    private static final List<String> WIDE_KEYWORDS =
            List.of(".target sm_", "__kernel", "kernel void", "__global__", "@triton.jit");
    private static final List<String> PROMISING_ENDINGS =
            List.of(".ptx", ".cubin", ".fatbin", ".ltoir", ".optixir", ".spv", ".hsaco");
    private static final Bytes LTO_MAGIC = Bytes.of("\355\103\116\177");

    private final List<Bytes> wanted = new ArrayList<>();
    private final List<Meaning> meanings = new ArrayList<>();
    private final List<String> markers;
    private final Signatures signatures;

    /** @param markers further texts of four bytes or more, whose places are wanted */
    public Scanner(List<String> markers) {
        this.markers = markers;
        for (int i = 0; i < Carriers.SIGNATURES.size(); i++) {
            add(Carriers.SIGNATURES.get(i), Sign.CARRIER, i);
        }
        add(SpirvModule.MAGIC, Sign.SPIRV, 0);
        add(Embedded.GZIP_SIGNATURE, Sign.GZIP, 0);
        add(Embedded.NAMED_GZIP_SIGNATURE, Sign.GZIP, 1);
        add(Embedded.BUNDLE_SIGNATURE, Sign.BUNDLE, 0);
        add(Embedded.ZIP_END_SIGNATURE, Sign.ZIP_END, 0);
        add(SpelledOut.ARRAY_SIGNATURE, Sign.ARRAY, 0);
        add(SpelledOut.LITERAL_SIGNATURE, Sign.LITERAL, 0);
        for (int i = 0; i < SourceText.CUES.size(); i++) {
            add(Bytes.of(SourceText.CUES.get(i).keyword()), Sign.SOURCE, i);
        }
        for (String keyword : WIDE_KEYWORDS) {
            add(Bytes.of(keyword.getBytes(UTF_16LE)), Sign.WIDE_TEXT, 0);
        }
        for (int i = 0; i < markers.size(); i++) {
            add(Bytes.of(markers.get(i)), Sign.MARK, i);
            add(Bytes.of(markers.get(i).getBytes(UTF_16LE)), Sign.WIDE_TEXT, 0);
        }
        signatures = new Signatures(wanted);
    }

    private void add(Bytes signature, Sign sign, int index) {
        wanted.add(signature);
        meanings.add(new Meaning(sign, index));
    }

    public Inventory scan(String fileName, Bytes bytes) {
        try {
            return scanWithinLimits(fileName, bytes);
        } catch (BadInputException e) {
            return new Inventory(List.of(), List.of(), List.of(), List.of(), List.of(String.valueOf(e.getMessage())));
        }
    }

    private Inventory scanWithinLimits(String fileName, Bytes bytes) {
        Pass pass = new Pass(bytes);
        if (bytes.holdsAt(0, LTO_MAGIC)) {
            pass.addPlain(new GpuCode.Plain(Kind.LTO, "", 0, bytes));
            return pass.found;
        }
        if (SourceText.isOpenClFile(fileName, bytes)) {
            pass.addSource(new GpuCode.Plain(Kind.OPENCL, "", 0, bytes));
        }
        signatures.search(bytes, pass);
        Inventory found = pass.found;
        if (found.code().isEmpty()
                && found.embedded().isEmpty()
                && found.damage().isEmpty()
                && bytes.size() > 0) {
            for (String ending : PROMISING_ENDINGS) {
                if (fileName.endsWith(ending)) {
                    found.damage()
                            .add("it is named " + ending + ", but is not in a form of that which kernelveil knows");
                }
            }
        }
        return found;
    }

    private final class Pass implements Signatures.Visitor {
        private final Bytes bytes;
        private final Inventory found = new Inventory(
                new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        private final Limits limits;
        private long done;

        /** Kept apart from {@code done}, since source text may hold PTX or a marker. */
        private long sourceDone;

        Pass(Bytes bytes) {
            this.bytes = bytes;
            limits = new Limits(bytes);
        }

        @Override
        public long visit(int signature, long start) {
            int index = meanings.get(signature).index;
            int known = found.code().size();
            try {
                switch (meanings.get(signature).sign) {
                    case CARRIER -> readCarrier(index, start);
                    case SPIRV -> readSpirv(start);
                    case GZIP -> addEmbedded(Embedded.gzipAt(bytes, start, limits));
                    case BUNDLE -> addEmbedded(Embedded.zlibBundleAt(bytes, start, limits));
                    case ZIP_END -> readZip(start);
                    case SOURCE -> readSource(index, start);
                    case WIDE_TEXT -> addEmbedded(Optional.of(Embedded.wideTextAround(bytes, start)));
                    case ARRAY -> addEmbedded(SpelledOut.arrayAt(bytes, start));
                    case LITERAL -> addEmbedded(SpelledOut.literalAround(bytes, start, done));
                    case MARK -> found.marks().add(new Inventory.Mark(markers.get(index), start));
                }
            } catch (BadInputException e) {
                found.damage().add(e.getMessage());
            }
            for (int i = known; i < found.code().size(); i++) {
                limits.count(found.code().get(i).size());
            }
            limits.requireFewMisread();
            Limits.requireFew(found.embedded().size()
                    + found.marks().size()
                    + found.damage().size());
            return done;
        }

        private void readCarrier(int signature, long start) {
            Bytes rest = bytes.from(start);
            if (rest.holdsAt(0, ZstdFrame.SIGNATURE)) {
                ZstdFrame.at(bytes, start, limits).ifPresent(this::addFrame);
            } else if (CodeObject.startsAt(rest)) {
                addPlain(BadInputException.naming("AMD code object at 0x" + Long.toHexString(start), () -> {
                    CodeObject object = CodeObject.read(rest);
                    return new GpuCode.Plain(
                            Kind.AMDGPU, object.target(), start, object.elf().bytes());
                }));
            } else {
                Carriers.at(bytes, signature, start, done, limits).ifPresent(this::addCarrier);
            }
        }

        private void addFrame(ZstdFrame frame) {
            frame.asPackedCubin()
                    .ifPresentOrElse(
                            this::addCarrier,
                            () -> addEmbedded(Optional.of(new Embedded(Embedded.Form.ZSTD, frame.span()))));
        }

        private void addCarrier(Carrier carrier) {
            found.carriers().add(carrier);
            if (carrier instanceof Carrier.Packed packed) {
                found.code().add(new GpuCode.Packed(packed, bytes.slice(packed.span())));
            }
            for (Image image : carrier.images()) {
                found.code().add(new GpuCode.Cuda(carrier, image));
            }
            done = carrier.span().end();
        }

        private void readSpirv(long start) {
            if (SpirvModule.startsAt(bytes.from(start))) {
                SpirvModule module = SpirvModule.read(bytes.from(start), limits)
                        .orElseThrow(
                                () -> new BadInputException("SPIR-V at 0x%x: truncated or damaged".formatted(start)));
                addPlain(new GpuCode.Plain(Kind.SPIRV, "spv" + module.version(), start, module.bytes()));
            }
        }

        /** A zip shows itself only at its end. What was found in it so far will be found again in its members. */
        private void readZip(long end) {
            Optional<Embedded> zip = Embedded.zipEndingAt(bytes, end);
            if (zip.isPresent()) {
                long start = zip.get().span().start();
                removeLast(found.carriers(), carrier -> carrier.span().start() >= start);
                removeLast(found.code(), code -> code.offset() >= start);
                removeLast(found.embedded(), embedded -> embedded.span().start() >= start);
                removeLast(found.marks(), mark -> mark.offset() >= start);
                addEmbedded(zip);
            }
        }

        private static <T> void removeLast(List<T> items, Predicate<T> which) {
            while (!items.isEmpty() && which.test(items.getLast())) {
                items.removeLast();
            }
        }

        private void readSource(int cue, long start) {
            if (start >= sourceDone) {
                SourceText.around(bytes, cue, start, done).ifPresent(this::addSource);
            }
        }

        private void addSource(GpuCode.Plain source) {
            found.code().add(source);
            sourceDone = source.offset() + source.size();
        }

        private void addPlain(GpuCode.Plain code) {
            found.code().add(code);
            done = code.offset() + code.size();
        }

        private void addEmbedded(Optional<Embedded> embedded) {
            if (embedded.isPresent()) {
                found.embedded().add(embedded.get());
                done = embedded.get().span().end();
            }
        }
    }
}
