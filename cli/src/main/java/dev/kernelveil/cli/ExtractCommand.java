package dev.kernelveil.cli;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.extract.Extractor;
import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.text.Display;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Writes out the GPU code of a file, folder or archive.",
        footer = {"", "Example:", "  kernelveil extract libsdk.so -o images --kind ptx --readable"})
final class ExtractCommand implements Callable<Integer> {
    @Parameters(paramLabel = "IN")
    private Path input = Path.of("");

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "DIR",
            description = "The folder to write to.")
    private Path output = Path.of("");

    @Option(
            names = "--kind",
            split = ",",
            paramLabel = "KIND",
            description = "Only these: ptx, cubin, lto, spirv, amdgpu, opencl, cuda, triton.")
    private List<GpuCode.Kind> kinds = new ArrayList<>();

    @Option(names = "--readable", description = "Tidy PTX up: names demangled, structure indented, tables in hex.")
    private boolean readable;

    @Option(
            names = "--variable",
            paramLabel = "NAME",
            description = "Write only this device variable's initial bytes, as NAME.bin.")
    private @Nullable String variable;

    private final Terminal terminal;

    ExtractCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Set<GpuCode.Kind> wanted = Set.copyOf(kinds.isEmpty() ? List.of(GpuCode.Kind.values()) : kinds);
        Extractor.Result result = Extractor.extract(input, output, new Extractor.Request(wanted, readable, variable));
        if (variable != null && result.written() == 0 && result.problems().isEmpty()) {
            throw new BadInputException(input + ": no cubin or PTX in it defines a variable called '" + variable + "'");
        }
        terminal.out().println(Display.printable("Wrote " + count(result.written(), "file") + " to " + output));
        return terminal.failIfAny(result.problems());
    }
}
