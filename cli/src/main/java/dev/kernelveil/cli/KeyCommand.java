package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.keys.SecretStore;
import dev.kernelveil.keys.VendorSecret;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Moves the vendor secret between machines.",
        footer = {"", "Example:", "  kernelveil key export | ssh builder kernelveil key import"})
final class KeyCommand {
    private final Terminal terminal;

    KeyCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Command(
            name = "export",
            description = "Prints the secret, making one if there is none. KERNELVEIL_KEY takes the same text.",
            footer = {"", "Example:", "  kernelveil key export -o /media/backup/kernelveil.key"})
    void export(
            @Option(
                            names = {"-o", "--output"},
                            paramLabel = "FILE",
                            description = "Write it to a file that only you can read.")
                    @Nullable
                    Path output) {
        String text = terminal.secrets().findOrCreate().export() + "\n";
        if (output == null) {
            terminal.out().print(text);
            return;
        }
        try (PendingFile file = PendingFile.create(output)) {
            file.output().write(Bytes.of(text));
            file.commit();
        }
    }

    @Command(
            name = "import",
            description = "Stores an exported secret. It never replaces another one.",
            footer = {"", "Example:", "  kernelveil key import /media/backup/kernelveil.key"})
    void store(
            @Parameters(arity = "0..1", paramLabel = "FILE", description = "Default: standard input.") @Nullable
                    Path input)
            throws IOException {
        VendorSecret secret;
        if (input == null || input.equals(Path.of("-"))) {
            String text = new String(terminal.in().readAllBytes(), UTF_8);
            secret = BadInputException.naming("standard input", () -> VendorSecret.parse(text));
        } else {
            secret = SecretStore.read(input);
        }
        terminal.secrets().store(secret);
        terminal.out()
                .println("Vendor secret " + secret.id() + " is in "
                        + terminal.secrets().file());
    }

    @Command(
            name = "id",
            description = "Prints the id of the secret in use.",
            footer = {"", "Example:", "  kernelveil key id"})
    void id() {
        terminal.out().println(terminal.secrets().require().id());
    }
}
