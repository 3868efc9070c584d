package dev.kernelveil.protect.image;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.protect.obfuscate.Assembled;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** NVIDIA's PTX assembler, where one is installed. */
public record Ptxas(Path command) {
    /** The options that shape the code. The rest come from the file too, and must not make ptxas write anywhere. */
    private static final Pattern CODE_OPTION = Pattern.compile(
            "-g|-O\\d|\\d+|true|false|ca|cg|cs|cv|wb|wt|--?(?:opt-level|maxrregcount|fmad|def-load-cache|def-store-cache|dlcm|dscm"
                    + "|flcm|fscm|force-load-cache|force-store-cache|dont-merge-basicblocks|return-at-end"
                    + "|allow-expensive-optimizations|register-usage-level|maxntid|minnctapersm)(?:=[\\w,]+)?");

    /** Looks on PATH, then in CUDA_HOME, CUDA_PATH and the usual place of a toolkit. */
    public static Optional<Path> find(Map<String, String> environment) {
        return findTool("ptxas", environment);
    }

    /** Looks for another program of the toolkit in the same places. */
    public static Optional<Path> findTool(String name, Map<String, String> environment) {
        List<String> folders =
                new ArrayList<>(List.of(environment.getOrDefault("PATH", "").split(File.pathSeparator, -1)));
        for (String variable : List.of("CUDA_HOME", "CUDA_PATH")) {
            folders.add(environment.getOrDefault(variable, "/usr/local/cuda") + "/bin");
        }
        return folders.stream()
                .filter(folder -> !folder.isEmpty())
                // File, unlike Path, takes the malformed entries that a PATH on Windows often has.
                .flatMap(folder -> Stream.of(new File(folder, name), new File(folder, name + ".exe")))
                .filter(File::canExecute)
                .map(File::toPath)
                .findFirst();
    }

    /** The PTX is written to a folder that only its owner can read, and removed again. */
    public Bytes assemble(Bytes ptx, String options, Arch arch) {
        return assembleWith(ptx, options, arch, List.of()).cubin();
    }

    /** The same with {@code more} options, and with what ptxas printed. */
    public Assembled assembleWith(Bytes ptx, String options, Arch arch, List<String> more) {
        try {
            Path folder = Files.createTempDirectory("kernelveil");
            Path source = folder.resolve("in.ptx");
            Path cubin = folder.resolve("out.cubin");
            try {
                Files.write(source, ptx.slice(0, ptx.endOfString(0)).array());
                String log = run(options, arch, more, folder);
                return new Assembled(Bytes.of(Files.readAllBytes(cubin)), log);
            } finally {
                Files.deleteIfExists(source);
                Files.deleteIfExists(cubin);
                Files.delete(folder);
            }
        } catch (IOException e) {
            throw BadInputException.cannot("run", command, e);
        }
    }

    private String run(String options, Arch arch, List<String> more, Path folder) throws IOException {
        List<String> words = new ArrayList<>(
                List.of(command.toAbsolutePath().toString(), "-arch=" + arch, "in.ptx", "-o", "out.cubin"));
        words.addAll(more);
        boolean afterCodeOption = false;
        for (String word : options.strip().split("\\s+", -1)) {
            afterCodeOption = CODE_OPTION.matcher(word).matches() && (word.startsWith("-") || afterCodeOption);
            if (afterCodeOption) {
                words.add(word);
            }
        }
        Process process = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), Charset.defaultCharset());
        if (process.onExit().join().exitValue() != 0) {
            String cause = output.lines()
                    .filter(line -> !line.contains("warning") && !line.startsWith("ptxas info"))
                    .findFirst()
                    .orElse("it gave no reason");
            throw new BadInputException(command + " cannot compile it for " + arch + ": " + cause);
        }
        return output;
    }
}
