package dev.kernelveil.cli;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.keys.Generation;
import dev.kernelveil.keys.SecretStore;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.licensing.Store;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.ProtectReport;
import dev.kernelveil.protect.image.Ptxas;
import dev.kernelveil.protect.obfuscate.Plan;
import dev.kernelveil.protect.packages.PackageOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        description = "Renames, strips and seals the GPU code in a finished library, executable or package.",
        footer = {"", "Example:", "  kernelveil protect libsdk.so -o dist/libsdk.so --map private/libsdk.map"})
final class ProtectCommand implements Callable<Integer> {
    enum Ptx {
        KEEP,
        DROP
    }

    enum Compress {
        FAST,
        BEST
    }

    enum Format {
        TEXT,
        JSON
    }

    @Parameters(
            paramLabel = "IN",
            description =
                    "An x86-64 ELF library or executable, a .fatbin, .cubin, .ptx, .cl or .spv file, or a wheel, jar, zip, tarball or folder.")
    private Path input = Path.of("");

    @Option(
            names = {"-o", "--output"},
            paramLabel = "OUT",
            description = "The protected file to write. Named .h, .py, .java or .sealed, it is a sealed blob to embed.")
    private @Nullable Path output;

    @Option(
            names = "--keep",
            paramLabel = "GLOB",
            description = "Keep the names that match, mangled or demangled. Repeatable.")
    private List<String> keep = new ArrayList<>();

    @Option(
            names = "--used-by",
            paramLabel = "FILE",
            description = "Keep the names that this file or folder uses. Repeatable.")
    private List<Path> usedBy = new ArrayList<>();

    @Option(names = "--map", paramLabel = "FILE", description = "Save what each new name stands for. Do not ship it.")
    private @Nullable Path map;

    @Option(
            names = "--licensed",
            paramLabel = "PRODUCT",
            description = "Leave the key out of the file: only a licence for this product opens it.")
    private @Nullable String licensed;

    @Option(
            names = "--debug-file",
            paramLabel = "FILE",
            description = "Save the host's symbols and debug data for gdb. Do not ship it.")
    private @Nullable Path debugFile;

    @Option(
            names = "--ptx",
            paramLabel = "keep|drop",
            description = "Keep PTX for future GPUs (the default), or remove it.")
    private Ptx ptx = Ptx.KEEP;

    @Option(
            names = "--arch",
            paramLabel = "LIST",
            split = "[,; ]+",
            splitSynopsisLabel = ",",
            description = "Carry SASS for these GPUs only, such as sm_80,sm_90.")
    private List<String> archs = new ArrayList<>();

    @Option(
            names = "--ptxas",
            paramLabel = "FILE",
            description = "The ptxas that compiles missing SASS. Default: the one on PATH.")
    private @Nullable Path ptxas;

    @Option(names = "--compress", paramLabel = "fast|best", description = "Best can take minutes. Default: fast.")
    private Compress compress = Compress.FAST;

    @Option(
            names = "--accept",
            paramLabel = "GLOB",
            description = "Let these files ship with GPU code that cannot be sealed. Repeatable.")
    private List<String> accept = new ArrayList<>();

    @Option(
            names = "--exclude",
            paramLabel = "GLOB",
            description = "In a package, leave these files as they are. Repeatable.")
    private List<String> exclude = new ArrayList<>();

    @Option(names = "--no-seal", description = "Only rename and strip.")
    private boolean noSeal;

    @Option(names = "--verify", description = "Then run verify on the output, with the same options.")
    private boolean verify;

    @Option(names = "--format", paramLabel = "text|json", description = "The form of the report.")
    private Format format = Format.TEXT;

    @Mixin
    private final ObfuscationOptions obfuscation = new ObfuscationOptions();

    @Mixin
    private final CustomerOptions customers = new CustomerOptions();

    @Mixin
    private final OpenClProtectOptions openCl = new OpenClProtectOptions();

    @Mixin
    final Config config = new Config();

    @Spec
    private @Nullable CommandSpec spec;

    private final Terminal terminal;
    private boolean productIsNew;

    ProtectCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        if (output == null) {
            throw new BadInputException("name the file to write with -o OUT");
        }
        Plan plan = obfuscation.plan();
        ProtectOptions options = ProtectOptions.DEFAULTS.with(choices -> choose(choices, plan));
        MarkedCopies copies = new MarkedCopies(customers.ids(), terminal);
        SecretStore secrets = terminal.secrets();
        Optional<VendorSecret> known = secrets.find();
        VendorSecret secret = known.orElseGet(secrets::findOrCreate);
        ProtectReport report;
        try (ProgressBar bar = new ProgressBar(terminal, "Protecting")) {
            report = copies.protect(input, output, options, secret, bar);
        }
        if (secrets.isThrowaway()) {
            terminal.note(
                    "the vendor secret in " + secrets.file() + " will be lost with this CI machine, and verify and"
                            + " retrace need it; set KERNELVEIL_KEY to what 'kernelveil key export' prints");
        } else if (known.isEmpty()) {
            terminal.note("made your vendor secret in " + secrets.file() + "; back it up with 'kernelveil key export'");
        }
        if (productIsNew && known.isPresent()) {
            terminal.note(licensed + " is new to this store, so this is key generation 1, which every past licensee"
                    + " can open; if you have rotated elsewhere, run 'kernelveil license rotate --to N' here");
        }
        report.idleGlobs().forEach(glob -> terminal.note("--keep '" + glob + "' matches no name in " + input));
        plan.idleRules(report.obfuscated())
                .forEach(rule -> terminal.note("--level '" + rule + "' matches no function in " + input));
        ObfuscationText.warnings(report.obfuscated()).forEach(terminal::note);
        if (!report.obfuscated().isEmpty() && options.ptxas().isEmpty()) {
            terminal.note("there is no ptxas, so the obfuscated kernels' registers and fused sums were not checked");
        }
        if (format == Format.JSON) {
            ProtectJson.print(report, options, copies, copies.outputs(output).getFirst(), terminal.out());
        } else {
            new ProtectText(report, terminal.out(), terminal.outIsScreen())
                    .print(input, copies.outputs(output).getFirst(), options);
            report.obfuscated().forEach(module -> ObfuscationText.print(module, terminal.out()));
            copies.print();
        }
        return verify ? verifyAll(copies.outputs(output)) : Main.DONE;
    }

    /** In this process, where the code that both commands share is compiled already. */
    private int verifyAll(List<Path> outputs) {
        Terminal shown = format == Format.JSON ? terminal.withoutResults() : terminal;
        CommandSpec verifying = new CommandLine(new VerifyCommand(shown)).getCommandSpec();
        List<String> words = new ArrayList<>(List.of("verify"));
        for (OptionSpec option :
                Objects.requireNonNull(spec).commandLine().getParseResult().matchedOptionsSet()) {
            if (verifying.findOption(option.longestName()) != null) {
                option.originalStringValues().forEach(value -> words.add(option.longestName() + "=" + value));
            }
        }
        words.addAll(List.of("--", input.toString()));
        return outputs.stream()
                .mapToInt(made -> Main.run(
                        shown,
                        Stream.concat(words.stream(), Stream.of(made.toString()))
                                .toArray(String[]::new)))
                .max()
                .orElseThrow();
    }

    private void choose(ProtectOptions.Choices choices, Plan plan) {
        choices.keep = keep;
        choices.usedBy = usedBy;
        choices.dropPtx = ptx == Ptx.DROP;
        choices.archs = archs.stream()
                .map(arch -> BadInputException.naming("--arch", () -> Arch.parse(arch)))
                .toList();
        choices.bestCompression = compress == Compress.BEST;
        choices.seal = !noSeal;
        choices.map = Optional.ofNullable(map);
        choices.debugFile = Optional.ofNullable(debugFile);
        choices.ptxas = Optional.ofNullable(ptxas)
                .or(() -> archs.isEmpty() && plan.isIdle() ? Optional.empty() : Ptxas.find(terminal.environment()));
        choices.packages = new PackageOptions(accept, exclude);
        choices.obfuscation = plan;
        choices.openCl = openCl.options(terminal);
        choices.licensed = Optional.ofNullable(licensed).map(this::currentGeneration);
    }

    private Generation currentGeneration(String product) {
        BadInputException.naming("--licensed", () -> Generation.requireProduct(product));
        try (Store store = Store.open(terminal.environment())) {
            productIsNew = store.products().find(product).isEmpty();
            return new Generation(product, store.products().generation(product));
        }
    }
}
