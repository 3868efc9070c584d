package dev.kernelveil.protect;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.formats.Scratch;
import dev.kernelveil.formats.archive.StaticLibrary;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.ElfObject;
import dev.kernelveil.formats.elf.ObjectEditor;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.LinkedBinary;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.HostNames;
import dev.kernelveil.protect.names.LibraryNames;
import dev.kernelveil.protect.names.Neighbours;
import dev.kernelveil.protect.packages.PackagedFile;
import dev.kernelveil.protect.packages.Totals;
import dev.kernelveil.protect.seal.LicenceStatus;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Protects each object of a static library that holds GPU code, and lets the others call its stubs by their aliases. */
final class StaticLibraryJob implements Job {
    private final Bytes bytes;
    private final Aliases aliases;
    private final StaticLibrary library;
    private final List<Optional<LinkedFileJob>> jobs = new ArrayList<>();
    private final LibraryNames names = new LibraryNames();

    StaticLibraryJob(Bytes bytes, ProtectOptions options, VendorSecret secret, Aliases aliases) {
        this.aliases = aliases;
        this.bytes = bytes;
        library = StaticLibrary.read(bytes);
        for (StaticLibrary.Member member : library.members()) {
            jobs.add(BadInputException.naming(member.name(), () -> {
                Optional<LinkedFileJob> job = Optional.of(member.content())
                        .filter(LinkedBinary::needsProtection)
                        .map(content -> new LinkedFileJob(content, options, secret, aliases));
                if (job.isEmpty() && options.licensed().isPresent()) {
                    LicenceStatus.requireNoneIn(member.content());
                }
                names.add(member, job.flatMap(Job::hostNames));
                return job;
            }));
        }
        if (jobs.stream().allMatch(Optional::isEmpty)) {
            throw new BadInputException(
                    "holds no CUDA code that is not protected already: no fatbin, cubin or PTX was found;"
                            + " OpenCL strings are protected once they are linked");
        }
    }

    @Override
    public Optional<HostNames> hostNames() {
        return Optional.of(names);
    }

    @Override
    public List<String> beyondReach() {
        return List.copyOf(PackagedFile.beyondReachIn(bytes));
    }

    @Override
    public ProtectReport run(PendingFile result, Neighbours outside, Optional<Bytes> debugLink, Progress progress) {
        try (Scratch scratch = result.scratchSpace()) {
            Totals totals = new Totals();
            List<Bytes> contents = new ArrayList<>();
            List<Set<String>> hidden = new ArrayList<>();
            Map<String, String> renamed = new HashMap<>();
            for (StaticLibrary.Member member : library.members()) {
                List<ProtectReport> report = new ArrayList<>();
                contents.add(jobs.get(contents.size())
                        .map(job -> scratch.make(file -> report.add(BadInputException.naming(
                                member.name(),
                                () -> job.run(
                                        file,
                                        names.around(job.hostNames(), outside),
                                        Optional.empty(),
                                        Progress.NONE)))))
                        .orElse(member.content()));
                report.forEach(made -> totals.add(member.name(), made));
                hidden.add(report.isEmpty() ? Set.of() : report.getFirst().hiddenExports());
                hidden.getLast().forEach(name -> renamed.put(name, aliases.of(name)));
                progress.update(member.offset() + member.content().size(), bytes.size());
            }
            contents.replaceAll(content -> withCallsRenamed(content, renamed, scratch));
            library.write(
                    contents,
                    (member, symbol) -> hidden.get(member).contains(symbol) ? aliases.of(symbol) : symbol,
                    result.output());
            return totals.report(bytes.size(), result.output().position(), names.shownAmong(contents));
        }
    }

    private static Bytes withCallsRenamed(Bytes content, Map<String, String> renamed, Scratch scratch) {
        if (!ElfFile.isElf(content)) {
            return content;
        }
        ElfObject object = new ElfObject(ElfFile.read(content));
        if (object.linkSymbols().stream().noneMatch(symbol -> isCall(symbol, renamed))) {
            return content;
        }
        ObjectEditor editor = object.edit(List.of());
        editor.renameSymbols(
                symbol -> isCall(symbol, renamed) ? symbol.renamedBy(renamed) : Optional.of(symbol.name()));
        // Its debug data names the kernels that it calls.
        editor.stripDebugData();
        return scratch.make(file -> editor.write(file.output()));
    }

    private static boolean isCall(Symbol symbol, Map<String, String> renamed) {
        return !symbol.isDefined() && renamed.containsKey(symbol.name());
    }
}
