package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.text.Display;
import dev.kernelveil.keys.SecretStore;
import java.io.BufferedOutputStream;
import java.io.Console;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A command's view of its process. Results go to {@link #out}, everything else to {@link #err}. */
public final class Terminal {
    private final InputStream in;
    private final WatchedOutput watched;
    private final OutputStream bytesOut;
    private final PrintWriter out;
    private final OutputStream bytesErr;
    private final PrintWriter err;
    private final Map<String, String> environment;
    private final boolean ownsProcess;

    public Terminal(InputStream in, OutputStream out, OutputStream err, Map<String, String> environment) {
        this(in, out, err, environment, false);
    }

    private Terminal(
            InputStream in, OutputStream out, OutputStream err, Map<String, String> environment, boolean ownsProcess) {
        this.in = in;
        this.watched = new WatchedOutput(out);
        this.bytesOut = new BufferedOutputStream(watched, 1 << 16);
        this.out = new PrintWriter(bytesOut, false, UTF_8);
        this.bytesErr = err;
        this.err = new PrintWriter(err, true, UTF_8);
        this.environment = environment;
        this.ownsProcess = ownsProcess;
    }

    static Terminal ofProcess() {
        Map<String, String> environment = System.getenv();
        if (File.separatorChar == '\\') {
            // Windows ignores the case of variables' names, and spells one of them Path.
            environment = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            environment.putAll(System.getenv());
        }
        return new Terminal(System.in, new FileOutputStream(FileDescriptor.out), System.err, environment, true);
    }

    /** For a step whose results must stay out of a report for programs. They go to standard error. */
    Terminal withoutResults() {
        return new Terminal(in, bytesErr, bytesErr, environment, ownsProcess);
    }

    InputStream in() {
        return in;
    }

    PrintWriter out() {
        return out;
    }

    /** Standard output, for a command that passes bytes through. */
    OutputStream bytesOut() {
        return bytesOut;
    }

    PrintWriter err() {
        return err;
    }

    Map<String, String> environment() {
        return environment;
    }

    SecretStore secrets() {
        return new SecretStore(environment);
    }

    boolean outIsScreen() {
        return isScreen(1);
    }

    boolean errIsScreen() {
        return isScreen(2);
    }

    /** Java's Console speaks only of standard input and output together. */
    private boolean isScreen(int descriptor) {
        try {
            String device = ownsProcess
                    ? Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                            .toString()
                    : "";
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
        } catch (IOException _) {
            return Optional.ofNullable(System.console())
                    .filter(Console::isTerminal)
                    .isPresent();
        }
    }

    void note(String message) {
        err.println("kernelveil: " + Display.printable(message));
    }

    int fail(String message, int status) {
        note(message);
        return status;
    }

    /** For a command that has done what it could with partly unreadable input. */
    int failIfAny(List<String> problems) {
        out.flush();
        problems.forEach(this::note);
        return problems.isEmpty() ? Main.DONE : Main.BAD_INPUT;
    }

    /** Whether writing to standard output is what caused this. */
    boolean explains(Throwable failure) {
        return watched.failure()
                .filter(own -> own.equals(failure) || own.equals(failure.getCause()))
                .isPresent();
    }

    /** Flushes, and returns the status to exit with. A reader that has seen enough, such as head, is no failure. */
    int finish(int status) {
        out.flush();
        err.flush();
        return watched.failure()
                .map(failure -> String.valueOf(failure.getMessage()))
                .filter(cause -> !cause.contains("pipe"))
                .map(cause -> fail("cannot write to standard output: " + cause, Main.BAD_INPUT))
                .orElse(status);
    }
}
