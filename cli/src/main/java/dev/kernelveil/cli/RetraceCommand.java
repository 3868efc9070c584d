package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.protect.Retracer;
import dev.kernelveil.protect.names.NameMap;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Puts the real names back into a crash log, sanitizer report, profile or build log.",
        footer = {"", "Example:", "  compute-sanitizer ./app 2>&1 | kernelveil retrace libsdk.so"})
final class RetraceCommand implements Callable<Integer> {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(
            index = "0",
            paramLabel = "ORIGINAL_OR_MAP",
            description = "The unprotected file, or the map that protect --map saved.")
    private Path source = Path.of("");

    @Parameters(index = "1", arity = "0..1", paramLabel = "LOG", description = "Default: standard input.")
    private Path log = STANDARD_INPUT;

    @Option(names = "--mangled", description = "Leave the names mangled.")
    private boolean mangled;

    @Option(
            names = {"-I", "--include-dir"},
            paramLabel = "DIR",
            description = "OpenCL: look for included files here too. Repeatable.")
    private List<Path> includeFolders = new ArrayList<>();

    private final Terminal terminal;
    private long lines;

    RetraceCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        NameMap map = Retracer.load(source, includeFolders, terminal.secrets()::require);
        try (InputStream in = log.equals(STANDARD_INPUT) ? terminal.in() : Files.newInputStream(log)) {
            copy(in, map);
        } catch (IOException e) {
            throw BadInputException.cannot("retrace", log, e);
        }
        if (!map.unknown().isEmpty()) {
            terminal.note(source + " does not explain " + map.unknown().getFirst()
                    + "; is the log from another build, or another vendor secret?");
        }
        return Main.DONE;
    }

    /** Works on bytes, line by line, so that any encoding and line end passes through and a live log keeps flowing. */
    private void copy(InputStream in, NameMap map) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        byte[] chunk = new byte[1 << 16];
        for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
            int start = 0;
            for (int i = 0; i < count; i++) {
                if (chunk[i] == '\n') {
                    line.write(chunk, start, i + 1 - start);
                    finish(line, map);
                    start = i + 1;
                }
            }
            line.write(chunk, start, count - start);
            terminal.bytesOut().flush();
        }
        finish(line, map);
    }

    private void finish(ByteArrayOutputStream line, NameMap map) throws IOException {
        String text = line.toString(ISO_8859_1);
        if (lines++ == 0 && (text.startsWith("\377\376") || text.startsWith("\376\377"))) {
            throw new BadInputException(log + ": is UTF-16, in which no alias would be found; save it as UTF-8");
        }
        terminal.bytesOut().write(map.retrace(text, !mangled).getBytes(ISO_8859_1));
        line.reset();
    }
}
