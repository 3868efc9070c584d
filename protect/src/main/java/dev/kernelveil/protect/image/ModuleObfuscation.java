package dev.kernelveil.protect.image;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.cubin.ToolchainNames;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.obfuscate.Assembled;
import dev.kernelveil.protect.obfuscate.CheckedBuild;
import dev.kernelveil.protect.obfuscate.Obfuscated;
import dev.kernelveil.protect.obfuscate.ObfuscationReport;
import dev.kernelveil.protect.obfuscate.Obfuscator;
import dev.kernelveil.protect.obfuscate.Plan;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Obfuscates the PTX of a finished module, and makes its cubins anew from that. This comes before all other passes, which
 * then see the result as if nvcc had built it.
 */
public final class ModuleObfuscation {
    private static final String ADVICE = "; build it with 'kernelveil nvcc' instead";
    /** The oldest GPU that every supported ptxas knows. */
    private static final int OLDEST = 75;

    private final Plan plan;
    private final Selection selection;
    private final Optional<Ptxas> ptxas;
    private final VendorSecret secret;
    private final List<ObfuscationReport> reports = new ArrayList<>();

    public ModuleObfuscation(Plan plan, Selection selection, Optional<Path> ptxas, VendorSecret secret) {
        this.plan = plan;
        this.selection = selection;
        this.ptxas = ptxas.map(Ptxas::new);
        this.secret = secret;
    }

    public ModuleObfuscation(ProtectOptions options, VendorSecret secret) {
        this(options.obfuscation(), new Selection(options.dropPtx(), options.archs()), options.ptxas(), secret);
    }

    public List<ObfuscationReport> reports() {
        return List.copyOf(reports);
    }

    public GpuModule apply(GpuModule module) {
        if (!hasWork(module)) {
            return module;
        }
        Carrier carrier = BadInputException.naming(module.carrier().describe(), () -> switch (module.carrier()) {
            case Carrier.OfImage(Span span, Image.Bare image)
            when image.kind() == ImageKind.PTX && module.canGrow() ->
                new Carrier.OfImage(
                        span,
                        new Image.Bare(
                                image.kind(),
                                image.arch(),
                                obfuscate(image, "", Map.of()).ptx()));
            case Carrier.OfFatbin(Span span, Fatbin fatbin)
            when module.canGrow() && !module.separate() ->
                new Carrier.OfFatbin(span, obfuscate(module, fatbin.entries()));
            default ->
                throw new BadInputException("cannot be obfuscated, since it "
                        + (module.separate()
                                ? "is relocatable device code"
                                : module.canGrow() ? "has no PTX" : "cannot grow")
                        + ADVICE);
        });
        return new GpuModule(carrier, module.address(), module.reach(), module.wrappers(), module.separate());
    }

    /** A module that could not be rewritten is shipped as it was in the input, and so in plain. */
    public void requireApplied(ModuleRewriter.Result result) {
        if (!result.rewritten() && hasWork(result.module())) {
            throw new BadInputException(result.module().carrier().describe()
                    + ": cannot be rewritten, so it cannot be obfuscated" + ADVICE);
        }
    }

    private boolean hasWork(GpuModule module) {
        return !plan.isIdle()
                && (module.carrier() instanceof Carrier.Packed
                        || !module.carrier().images().stream().allMatch(ModuleObfuscation::isEmpty));
    }

    /** nvcc links an empty module into every program. */
    private static boolean isEmpty(Image image) {
        return !image.kind().isOpaque()
                && OpenImage.of(image).symbols().stream()
                        .noneMatch(symbol -> symbol.defined() && !ToolchainNames.contains(symbol.name()));
    }

    private Fatbin obfuscate(GpuModule module, List<FatbinEntry> entries) {
        Map<Integer, Map<Arch, Assembled>> plainBySource = new TreeMap<>();
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).kind() == ImageKind.PTX) {
                plainBySource.put(i, new TreeMap<>());
            }
        }
        List<FatbinEntry> kept = new ArrayList<>();
        for (FatbinEntry entry : entries) {
            if (entry.kind().isOpaque()) {
                throw new BadInputException("holds " + entry.describe() + ", which cannot be obfuscated" + ADVICE);
            }
            if (entry.kind() == ImageKind.CUBIN && selection.keeps(entry, module)) {
                int source = plainBySource.keySet().stream()
                        .filter(index -> entries.get(index).runsOn(entry.arch().number()))
                        .max(Comparator.comparing(index -> entries.get(index).arch()))
                        .orElseThrow(() -> new BadInputException("has no PTX from which its cubin for " + entry.arch()
                                + " could be made again; leave that GPU out with --arch, or" + ADVICE.substring(1)));
                plainBySource
                        .computeIfAbsent(source, _ -> new TreeMap<>())
                        .put(entry.arch(), reproduce(entries.get(source), entry));
            }
        }
        for (Selection.Addition addition : selection.additions(module, entries)) {
            FatbinEntry source = entries.get(addition.source());
            plainBySource
                    .computeIfAbsent(addition.source(), _ -> new TreeMap<>())
                    .put(addition.arch(), assemble(source.content(), source.options(), addition.arch()));
        }
        plainBySource.forEach((index, plain) -> {
            FatbinEntry source = entries.get(index);
            Obfuscated result = obfuscate(source, source.options(), plain);
            int made = 0;
            for (Arch arch : plain.keySet()) {
                Bytes cubin = result.cubins().get(made++).cubin();
                kept.add(FatbinEntry.ofCubin(cubin, arch));
            }
            // The driver reads PTX up to a NUL.
            kept.add(source.withContent(
                    Bytes.zeros(result.ptx().size() + 1).put(0, result.ptx()), source.codec(), Codec.Effort.FAST));
        });
        return new Fatbin(kept);
    }

    /** Only a ptxas that makes the same code of the PTX can be trusted to round as the original does. */
    private Assembled reproduce(FatbinEntry ptx, FatbinEntry cubin) {
        Assembled again = assemble(ptx.content(), ptx.options(), cubin.arch());
        Map<String, Bytes> expected = new Assembled(cubin.content(), "").code();
        Map<String, Bytes> made = again.code();
        if (!made.keySet().equals(expected.keySet())
                || expected.entrySet().stream()
                        .anyMatch(code -> !code.getValue().sameAs(made.getOrDefault(code.getKey(), Bytes.EMPTY)))) {
            throw new BadInputException("this ptxas does not reproduce its cubin for " + cubin.arch()
                    + "; name the one that built it with --ptxas, or" + ADVICE.substring(1));
        }
        return again;
    }

    private Assembled assemble(Bytes ptx, String options, Arch arch) {
        return ptxas.orElseThrow(
                        () -> new BadInputException(
                                "obfuscated cubins need the ptxas that built the original; put it on PATH, or name it with --ptxas"))
                .assembleWith(ptx, options, arch, List.of("-v"));
    }

    private Obfuscated obfuscate(Image image, String options, Map<Arch, Assembled> plain) {
        Bytes content = image.content();
        Bytes text = content.slice(0, content.endOfString(0));
        Obfuscator obfuscator = new Obfuscator(text.array(), plan, Obfuscator.Host.UNKNOWN, secret);
        List<CheckedBuild.Target> targets = new ArrayList<>();
        plain.forEach((arch, cubin) ->
                targets.add(new CheckedBuild.Target(ptx -> assemble(ptx, options, arch), () -> cubin)));
        if (targets.isEmpty() && ptxas.isPresent()) {
            Arch arch = image.arch().number() < OLDEST ? new Arch(OLDEST, "") : image.arch();
            List<String> more = Obfuscator.needsLinking(text.array()) ? List.of("-v", "-c") : List.of("-v");
            Function<Bytes, Assembled> assembler = ptx -> ptxas.get().assembleWith(ptx, options, arch, more);
            targets.add(new CheckedBuild.Target(assembler, Parallel.start(() -> assembler.apply(text))::result));
        }
        Obfuscated result = CheckedBuild.run(obfuscator, targets);
        reports.add(result.report());
        return result;
    }
}
