package dev.kernelveil.protect.nvcc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A folder that only its owner can read, and the processes that work in it. Neither outlives the run. */
final class Workshop implements AutoCloseable {
    record Finished(int status, String out, String err) {}

    final Path folder;
    final Map<String, String> environment;
    private final Set<Process> running = new HashSet<>();
    private final Thread onSignal = new Thread(this::clear);
    private boolean cleared;

    Workshop(Map<String, String> outer) throws IOException {
        folder = Files.createTempDirectory(
                        Path.of(outer.getOrDefault("TMPDIR", System.getProperty("java.io.tmpdir"))), "kernelveil")
                .toAbsolutePath();
        environment = new HashMap<>(outer);
        environment.put("TMPDIR", folder.toString());
        environment.remove("KERNELVEIL_KEY");
        Runtime.getRuntime().addShutdownHook(onSignal);
    }

    Finished run(Step step) {
        return run(List.of("/bin/sh", "-c", step.text()));
    }

    Finished run(List<String> command) {
        try {
            Path out = newFile(".out");
            Path err = newFile(".err");
            ProcessBuilder builder =
                    new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
            builder.environment().clear();
            builder.environment().putAll(environment);
            Process process = start(builder);
            process.getOutputStream().close();
            int status = process.onExit().join().exitValue();
            return new Finished(
                    status, new String(Files.readAllBytes(out), UTF_8), new String(Files.readAllBytes(err), UTF_8));
        } catch (IOException e) {
            throw BadInputException.cannot("run", Path.of(command.getFirst()), e);
        }
    }

    synchronized Path newFile(String suffix) throws IOException {
        return Files.createTempFile(folder, "", suffix);
    }

    private synchronized Process start(ProcessBuilder builder) throws IOException {
        if (cleared) {
            throw new IOException("the build was stopped");
        }
        Process process = builder.start();
        running.add(process);
        return process;
    }

    private synchronized void clear() {
        cleared = true;
        for (Process process : running.stream().filter(Process::isAlive).toList()) {
            List<ProcessHandle> children = process.descendants().toList();
            process.destroyForcibly().onExit().join();
            children.forEach(ProcessHandle::destroyForcibly);
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.toList().reversed()) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            throw BadInputException.cannot("remove", folder, e);
        }
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(onSignal);
        clear();
    }
}
