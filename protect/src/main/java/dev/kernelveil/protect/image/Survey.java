package dev.kernelveil.protect.image;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.PackedNames;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.binary.GpuModule.Reach;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.names.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A first look at the modules whose names bind others: those that are searched by name, and those that are linked to
 * each other. An ordinary registered module is not opened here, so most images are decompressed only once.
 */
public final class Survey {
    /** Only NVIDIA's device runtime, which dynamic parallelism links in, defines this. */
    private static final String DEVICE_RUNTIME_MARK = "__CNPRT_VERSION_NUMBER__";

    /** {@code readable} is false for embedded text that looks like PTX but does not parse, such as a template. */
    record Findings(
            Set<DeviceSymbol> symbols, Set<String> sourceNames, Map<String, Boolean> proofs, boolean readable) {}

    private final ProtectOptions options;
    private final Map<Long, Findings> findings = new HashMap<>();
    private final Set<String> linkedNames = new HashSet<>();
    private final Map<String, Boolean> linkedProofs = new HashMap<>();

    public Survey(Bytes file, List<GpuModule> modules, ProtectOptions options, NamePolicy names) {
        this.options = options;
        List<GpuModule> binding = modules.stream()
                .filter(module -> module.reach() != Reach.REGISTERED || module.separate() || keepsOpaque(module))
                .toList();
        // The driver may link separate modules anew, so what binds one of them binds all.
        Optional<Reason> shared = binding.stream()
                .filter(GpuModule::separate)
                .flatMap(module -> bond(module).stream())
                .findFirst();
        List<Findings> all = Parallel.map(binding, module -> look(file, module));
        for (int i = 0; i < binding.size(); i++) {
            GpuModule module = binding.get(i);
            Findings found = all.get(i);
            findings.put(module.address(), found);
            boolean deviceRuntime = !module.isLinkedByNvlink()
                    && module.separate()
                    && found.symbols.stream()
                            .anyMatch(
                                    symbol -> symbol.defined() && symbol.name().equals(DEVICE_RUNTIME_MARK));
            if (deviceRuntime) {
                found.sourceNames.forEach(name -> names.keep(name, Reason.DEVICE_RUNTIME));
            }
            (module.separate() ? shared : bond(module)).ifPresent(reason -> keepPublicNames(found, reason, names));
            if (module.separate()) {
                found.symbols.stream().filter(DeviceSymbol::defined).forEach(symbol -> linkedNames.add(symbol.name()));
                found.proofs.forEach((text, proof) -> linkedProofs.merge(text, proof, Boolean::logicalAnd));
            }
        }
    }

    private static void keepPublicNames(Findings found, Reason reason, NamePolicy names) {
        for (DeviceSymbol symbol : found.symbols) {
            if (symbol.isPublic()) {
                names.keep(symbol.name(), reason);
            }
        }
    }

    private boolean keepsOpaque(GpuModule module) {
        return module.carrier().images().stream()
                .anyMatch(image -> image.kind().isOpaque() && !(image.kind() == ImageKind.LTO && options.dropPtx()));
    }

    private Optional<Reason> bond(GpuModule module) {
        return switch (module.reach()) {
            case REGISTERED -> keepsOpaque(module) ? Optional.of(Reason.OPAQUE) : Optional.empty();
            case WRAPPED -> Optional.of(Reason.NOT_REGISTERED);
            case ADDRESSED, ENTANGLED -> Optional.of(Reason.NO_WRAPPER);
            case FILE -> Optional.of(Reason.PUBLIC);
        };
    }

    private static Findings look(Bytes file, GpuModule module) {
        Findings found = new Findings(new HashSet<>(), new HashSet<>(), new HashMap<>(), true);
        if (module.carrier() instanceof Carrier.Packed packed) {
            BadInputException.naming(packed.describe(), () -> PackedNames.of(file.slice(packed.span())))
                    .forEach(
                            name -> found.symbols.add(new DeviceSymbol(name, DeviceSymbol.Kind.KERNEL, true, true, 0)));
        }
        for (Image image : module.carrier().images()) {
            try {
                OpenImage open = OpenImage.of(image);
                found.symbols.addAll(open.symbols());
                found.sourceNames.addAll(open.sourceNames());
                SourceTexts.addProofs(open, found.proofs);
                if (isEmbeddedText(module)) {
                    // Only writing reads the bodies of the functions.
                    ((OpenImage.OfPtx) open).editor().stripDebug();
                    open.write();
                }
            } catch (BadInputException e) {
                if (isEmbeddedText(module)) {
                    return new Findings(Set.of(), Set.of(), Map.of(), false);
                }
                throw e.within(ModuleRewriter.placeOf(module, image));
            }
        }
        return found;
    }

    private static boolean isEmbeddedText(GpuModule module) {
        return module.reach() != Reach.FILE
                && module.carrier() instanceof Carrier.OfImage bare
                && bare.image().kind() == ImageKind.PTX;
    }

    Optional<Findings> of(GpuModule module) {
        return Optional.ofNullable(findings.get(module.address()));
    }

    boolean isDefinedBySeparateModule(String name) {
        return linkedNames.contains(name);
    }

    Map<String, Boolean> linkedProofs() {
        return linkedProofs;
    }
}
