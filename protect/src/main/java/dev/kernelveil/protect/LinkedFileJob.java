package dev.kernelveil.protect;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.formats.elf.Content;
import dev.kernelveil.formats.elf.DebugFile;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.keys.Label;
import dev.kernelveil.keys.SealKey;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.binary.HostRename;
import dev.kernelveil.protect.binary.HostStrip;
import dev.kernelveil.protect.binary.LinkedBinary;
import dev.kernelveil.protect.binary.Vacancies;
import dev.kernelveil.protect.image.Coverage;
import dev.kernelveil.protect.image.ModuleRewriter;
import dev.kernelveil.protect.image.Survey;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.Importers;
import dev.kernelveil.protect.names.KeepRules;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.seal.ClearStore;
import dev.kernelveil.protect.seal.FileId;
import dev.kernelveil.protect.seal.ImageStore;
import dev.kernelveil.protect.seal.Manifest;
import dev.kernelveil.protect.seal.SealedStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Protects a linked ELF library or executable: decides the names, rewrites and seals the images, edits the host. */
final class LinkedFileJob implements Job {
    private final Path path;
    private final ProtectOptions options;
    private final VendorSecret secret;
    private final Aliases aliases;
    private final LinkedBinary binary;

    LinkedFileJob(Path path, Bytes bytes, ProtectOptions options, VendorSecret secret, Aliases aliases) {
        this.path = path;
        this.options = options;
        this.secret = secret;
        this.aliases = aliases;
        binary = LinkedBinary.readUnprotected(bytes);
    }

    ElfFile elf() {
        return binary.elf();
    }

    @Override
    public ProtectReport run(PendingFile result, Optional<Bytes> debugLink, Progress progress) {
        Parallel.Job<String> hashing = Parallel.start(() -> FileId.of(elf().bytes(), options.fingerprint(), secret));
        List<GpuModule> modules = binary.modules();
        NamePolicy names = new NamePolicy(aliases, new KeepRules(options.keep()));
        HostRename hostRename = new HostRename(binary, names, new Importers(path, options.usedBy()));
        ModuleRewriter rewriter = new ModuleRewriter(
                modules, elf().bytes().size(), options, names, new Survey(elf().bytes(), modules, options, names));
        String fileId = hashing.result();

        Vacancies vacancies = new Vacancies(binary);
        ElfEditor editor = new ElfEditor(elf(), binary.pointers(), vacancies.cuts());
        vacancies.clear(editor);
        ImageStore store = options.seal()
                ? new SealedStore(binary, editor, result.scratch(), SealKey.forImages(secret, fileId))
                : new ClearStore(editor, result.scratch());
        Tally tally = new Tally(modules, progress);
        Parallel.stream(
                modules,
                module -> module.carrier().span().size(),
                module -> {
                    ModuleRewriter.Result rewritten = rewriter.rewrite(module);
                    Runnable storing = store.prepare(rewritten);
                    return (Runnable) () -> {
                        storing.run();
                        tally.add(rewritten);
                    };
                },
                Runnable::run);

        HostRename.Result renamed = hostRename.apply(editor);
        boolean hadDebugData = HostStrip.apply(elf(), editor);
        debugLink.ifPresent(link -> {
            editor.dropUnloadedSections(section -> section.name().equals(DebugFile.LINK_SECTION));
            editor.addUnloadedSection(DebugFile.LINK_SECTION, DebugFile.LINK_ALIGNMENT, link);
        });
        addLabel(editor, fileId, tally.coverage(), names);
        long sealedBytes = store.finish(renamed.nameAddresses());
        editor.write(result.output());
        Tally.Host host =
                new Tally.Host(renamed.hiddenExports(), HostStrip.sourcePaths(binary), hadDebugData, sealedBytes);
        return tally.report(
                elf().bytes().size(), result.output().position(), secret.id(), names, rewriter.texts(), host);
    }

    private void addLabel(ElfEditor editor, String fileId, Coverage coverage, NamePolicy names) {
        List<String> layers =
                options.seal() ? List.of("rename", "strip", Label.SEAL_LAYER) : List.of("rename", "strip");
        Bytes label = new Label(layers, secret.id(), fileId, coverage.sass(), coverage.jit()).encode();
        editor.append(Label.SECTION, 0, 1, new Content.InMemory(label));
        Bytes manifest = Manifest.of(options, names).seal(SealKey.forVendor(secret, fileId), label);
        editor.append(Manifest.SECTION, 0, 1, new Content.InMemory(manifest));
    }
}
