package dev.kernelveil.protect.packages;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.formats.PendingFolder;
import dev.kernelveil.formats.Scratch;
import dev.kernelveil.formats.archive.Member;
import dev.kernelveil.formats.archive.Repacker;
import dev.kernelveil.formats.archive.Unpacker;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.OpenClJob;
import dev.kernelveil.protect.Progress;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.ProtectReport;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.Importers;
import dev.kernelveil.protect.names.KeepRules;
import dev.kernelveil.protect.names.Mentions;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.opencl.SourcePasses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Protects the files in a folder or archive together, and writes the same kind of package. */
public final class PackageProtector {
    private final Member.Container root;
    private final Scratch scratch;
    private final List<Plan> plans;
    private final LooseSources loose;
    private final Importers usedBy;
    private final PackageNames names;
    private final Map<Member, Bytes> changes = new HashMap<>();
    private final Totals totals = new Totals();

    /** Makes all the checks that can be made before any file is rewritten. */
    private PackageProtector(
            Path input, ProtectOptions options, VendorSecret secret, Aliases aliases, Scratch scratch) {
        this.scratch = scratch;
        root = Unpacker.unpack(input, scratch);
        List<PackagedFile> files = PackagedFile.allIn(root);
        loose = new LooseSources(files, options.packages());
        boolean sealsOthers = options.licensed().isPresent()
                || (options.seal()
                        && files.stream().anyMatch(file -> !file.reachable().isEmpty()));
        plans = files.stream()
                .map(file -> loose.holds(file)
                        ? Plan.ofLooseSource(file, sealsOthers)
                        : Plan.of(file, options, secret, aliases))
                .toList();
        Plan.requireConsent(plans, options.packages());
        if (loose.files().isEmpty()
                && plans.stream().allMatch(plan -> plan.job().isEmpty())) {
            throw new BadInputException(input
                    + (plans.stream().anyMatch(plan -> plan.file().isProtected())
                            ? ": is already protected; start from the package that the build made"
                            : ": holds no CUDA code or OpenCL code that could be protected"));
        }
        usedBy = Importers.ofPackage(input, options.usedBy());
        names = new PackageNames(
                plans.stream().filter(plan -> !loose.holds(plan.file())).toList(),
                usedBy,
                new KeepRules(options.keep()),
                aliases);
        Set<Member> changing = plans.stream()
                .filter(plan -> plan.job().isPresent()
                        || loose.holds(plan.file())
                        || names.importer(plan).isPresent())
                .map(plan -> plan.file().member())
                .collect(Collectors.toSet());
        Repacker.requireUnsigned(root, changing::contains);
    }

    /** Runs {@code lastStep} when nothing is left to do but to move the output into place. */
    public static ProtectReport protect(
            Path input,
            Path output,
            ProtectOptions options,
            VendorSecret secret,
            Progress progress,
            Consumer<Aliases> lastStep) {
        boolean isFolder = Files.isDirectory(input);
        Aliases aliases = new Aliases(secret, options.customer());
        try (PendingFolder folder = isFolder ? PendingFolder.create(output) : null;
                PendingFile file = isFolder ? null : PendingFile.create(output);
                Scratch scratch =
                        new Scratch(output.toAbsolutePath().normalize().resolveSibling(""))) {
            PackageProtector protector = new PackageProtector(input, options, secret, aliases, scratch);
            protector.rewriteLooseSources(input, options, secret, aliases);
            protector.rewriteFiles(progress);
            Repacker repacker = new Repacker(protector.changes, options.bestCompression(), scratch);
            Member.Container root = protector.root;
            ProtectReport report;
            if (file != null) {
                repacker.writeArchive(root, file.output());
                report = protector.report(root.bytes().size(), file.output().position());
                file.takeModeOf(input);
                lastStep.accept(aliases);
                file.commit();
            } else {
                long size = repacker.writeFolder(root, Objects.requireNonNull(folder));
                report = protector.report(
                        root.members().stream()
                                .mapToLong(member -> member.bytes().size())
                                .sum(),
                        size);
                lastStep.accept(aliases);
                folder.commit();
                Repacker.finishFolder(root, output);
            }
            return report;
        } catch (IOException e) {
            throw BadInputException.cannot("write", output, e);
        }
    }

    /** Call it before any output is prepared, which would make its folder. */
    public static void checkPaths(Path input, Path output, ProtectOptions options) {
        if (options.debugFile().isPresent()) {
            throw new BadInputException(
                    input + ": --debug-file takes one library, not a package; keep the original for debugging");
        }
        if (Files.isDirectory(input)) {
            requireOutside(input, output);
            options.map().ifPresent(map -> List.of(input, output).forEach(folder -> requireOutside(folder, map)));
        }
    }

    private static void requireOutside(Path folder, Path path) {
        if (resolved(path).startsWith(resolved(folder))) {
            throw new BadInputException(path + ": lies inside " + folder + "; choose a place outside it");
        }
    }

    /** Follows the links in as much of the path as exists. */
    private static Path resolved(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (IOException _) {
            Path parent = absolute.getParent();
            return parent == null
                    ? absolute
                    : resolved(parent).resolve(parent.relativize(absolute)).normalize();
        }
    }

    private void rewriteLooseSources(Path input, ProtectOptions options, VendorSecret secret, Aliases aliases) {
        if (loose.files().isEmpty()) {
            return;
        }
        NamePolicy policy = new NamePolicy(aliases, new KeepRules(options.keep()));
        SourcePasses.Result result = BadInputException.naming(input, () -> {
            options.openCl().requireNoBundle();
            return new SourcePasses(options, secret, policy).apply(loose.sources(), loose.outside(usedBy));
        });
        for (int i = 0; i < loose.files().size(); i++) {
            changes.put(loose.files().get(i).member(), result.texts().get(i).orElseThrow());
        }
        totals.add(input.toString(), OpenClJob.report(0, 0, secret, policy, result.report()));
    }

    private void rewriteFiles(Progress progress) {
        long total = plans.stream()
                .filter(plan -> plan.job().isPresent())
                .mapToLong(plan -> plan.file().bytes().size())
                .sum();
        long done = 0;
        for (Plan plan : plans) {
            long before = done;
            long size = plan.file().bytes().size();
            Progress share = (part, whole) ->
                    progress.update(before + (long) ((double) size * part / Math.max(1, whole)), total);
            BadInputException.naming(plan.file().member().place(), () -> rewrite(plan, share))
                    .ifPresent(treatment -> totals.add(new FileOutcome(
                            plan.file().path(), treatment, size, resultOf(plan).size(), plan.exposed())));
            done += plan.job().isPresent() ? size : 0;
        }
    }

    private Optional<FileOutcome.Treatment> rewrite(Plan plan, Progress progress) {
        Member member = plan.file().member();
        if (loose.holds(plan.file())) {
            return Optional.of(FileOutcome.Treatment.RENAMED);
        } else if (plan.job().isPresent()) {
            List<ProtectReport> report = new ArrayList<>();
            changes.put(
                    member,
                    scratch.make(file -> report.add(
                            plan.job().get().run(file, names.neighboursOf(plan), Optional.empty(), progress))));
            totals.add(plan.file().path(), report.getFirst());
            member.bytes().release();
            return Optional.of(FileOutcome.Treatment.of(report.getFirst()));
        }
        Optional<Importer> importer = names.importer(plan);
        if (importer.isPresent()) {
            changes.put(member, scratch.make(file -> importer.get().write(names.sharedStubs(), file.output())));
            return Optional.of(FileOutcome.Treatment.RELINKED);
        }
        if (!plan.exposed().isEmpty()) {
            return Optional.of(plan.excluded() ? FileOutcome.Treatment.EXCLUDED : FileOutcome.Treatment.ACCEPTED);
        }
        return plan.file().isProtected() ? Optional.of(FileOutcome.Treatment.ALREADY_PROTECTED) : Optional.empty();
    }

    private Bytes resultOf(Plan plan) {
        return changes.getOrDefault(plan.file().member(), plan.file().bytes());
    }

    /** A name that no file looks up is renamed, but another file's symbols, debug data or messages may still show it. */
    private ProtectReport report(long inputSize, long outputSize) {
        Mentions shown = new Mentions();
        for (Plan plan : plans) {
            if (plan.job().isEmpty() && plan.file().parts().stream().anyMatch(ElfFile::isElf)) {
                shown.addEverything(plan.file().path(), resultOf(plan));
            }
        }
        return totals.report(inputSize, outputSize, name -> shown.fileWith(name).or(() -> names.mentionerOf(name)));
    }
}
