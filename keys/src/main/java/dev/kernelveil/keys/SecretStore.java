package dev.kernelveil.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;

/** Where the vendor secret comes from: {@code KERNELVEIL_KEY}, or a file in {@code KERNELVEIL_HOME}. */
public final class SecretStore {
    private static final String KEY_VARIABLE = "KERNELVEIL_KEY";
    private static final String HOME_VARIABLE = "KERNELVEIL_HOME";

    private final Map<String, String> environment;

    public SecretStore(Map<String, String> environment) {
        this.environment = environment;
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
    }

    public Path home() {
        return variable(HOME_VARIABLE)
                .map(Path::of)
                .orElseGet(() -> configFolder().resolve("kernelveil"));
    }

    private Path configFolder() {
        Path user = Path.of(variable("HOME").orElse(System.getProperty("user.home")));
        String system = System.getProperty("os.name");
        if (system.startsWith("Windows")) {
            return variable("APPDATA").map(Path::of).orElse(user);
        }
        return system.startsWith("Mac")
                ? user.resolve("Library/Application Support")
                : variable("XDG_CONFIG_HOME").map(Path::of).orElse(user.resolve(".config"));
    }

    public Path file() {
        return home().resolve("secret");
    }

    /** Whether this is a CI machine on which nobody chose where the secret lives, so that it will be lost. */
    public boolean isThrowaway() {
        return variable("CI").isPresent()
                && variable(KEY_VARIABLE).isEmpty()
                && variable(HOME_VARIABLE).isEmpty();
    }

    public Optional<VendorSecret> find() {
        Optional<String> given = variable(KEY_VARIABLE);
        if (given.isPresent()) {
            return Optional.of(BadInputException.naming(KEY_VARIABLE, () -> VendorSecret.parse(given.get())));
        }
        return stored();
    }

    private Optional<VendorSecret> stored() {
        return Files.exists(file()) ? Optional.of(read(file())) : Optional.empty();
    }

    public static VendorSecret read(Path file) {
        try {
            String text = new String(Files.readAllBytes(file), UTF_8);
            return BadInputException.naming(file, () -> VendorSecret.parse(text));
        } catch (IOException e) {
            throw BadInputException.cannot("read", file, e);
        }
    }

    public VendorSecret require() {
        return find().orElseThrow(() -> new BadInputException("there is no vendor secret in " + file() + "; set "
                + KEY_VARIABLE + " or run 'kernelveil key import'"));
    }

    /** Two first runs at once end up with the same secret. */
    public VendorSecret findOrCreate() {
        return find().orElseGet(() -> storeIfAbsent(VendorSecret.generate()));
    }

    /** Never replaces another secret, since what was protected with that would be beyond verifying. */
    public void store(VendorSecret secret) {
        VendorSecret present = storeIfAbsent(secret);
        if (!present.id().equals(secret.id())) {
            throw new BadInputException(file() + ": holds another secret, " + present.id()
                    + "; move it away first, or set " + HOME_VARIABLE);
        }
    }

    private VendorSecret storeIfAbsent(VendorSecret secret) {
        try {
            if (!Files.isDirectory(home())
                    && FileSystems.getDefault().supportedFileAttributeViews().contains("posix")) {
                Files.setPosixFilePermissions(
                        Files.createDirectories(home()), PosixFilePermissions.fromString("rwx------"));
            }
        } catch (IOException e) {
            throw BadInputException.cannot("write", home(), e);
        }
        try (PendingFile pending = PendingFile.create(file())) {
            pending.output().write(Bytes.of(secret.export() + "\n"));
            pending.commitIfAbsent();
        }
        return read(file());
    }
}
