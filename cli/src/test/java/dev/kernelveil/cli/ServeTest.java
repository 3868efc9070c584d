package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.Licence;
import dev.kernelveil.keys.SigningKey;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.licensing.Activation;
import dev.kernelveil.licensing.TextFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServeTest {
    @TempDir
    Path folder;

    private Path grant;
    private Path serverKey;
    private Path serverHome;

    @BeforeEach
    void provision() {
        grant = folder.resolve("imaging.grant");
        serverKey = folder.resolve("vendor/server.key");
        serverHome = folder.resolve("server");
        new Cli(
                        Map.of(
                                "KERNELVEIL_KEY",
                                Cli.SECRET,
                                "KERNELVEIL_HOME",
                                folder.resolve("vendor").toString()),
                        "")
                .run("license", "provision", "--product", "imaging", "-o", grant)
                .succeeded();
    }

    /** Through the launcher, because the shaded jar holds only a part of some libraries. */
    @Test
    void aServerWithoutTheVendorSecretSellsAndLeasesOnLoopbackAndStopsCleanly() throws Exception {
        Map<String, String> environment =
                Map.of("KERNELVEIL_HOME", serverHome.toString(), "KERNELVEIL_SERVER_KEY", Files.readString(serverKey));
        var builder = new ProcessBuilder(
                FreshClone.folder().resolve("kernelveil").toString(),
                "serve",
                "--port",
                "0",
                "--grant",
                grant.toString());
        builder.environment().remove("KERNELVEIL_KEY");
        builder.environment().putAll(environment);
        Process server =
                builder.redirectError(folder.resolve("errors").toFile()).start();
        try {
            Map<String, String> said = new HashMap<>();
            var lines = server.inputReader().lines().iterator();
            while (!said.containsKey("Listening") && lines.hasNext()) {
                String[] words = lines.next().split(" +", -1);
                said.put(words[0], words[1]);
            }
            assertThat(said).as(Tools.text(folder.resolve("errors"))).containsKey("Listening");
            URI url = URI.create(said.get("Listening"));
            URI admin = URI.create(said.get("Admin"));
            String sockets = Files.readString(Path.of("/proc/net/tcp")) + Files.readString(Path.of("/proc/net/tcp6"));
            assertThat(sockets)
                    .contains("0100007F:%04X".formatted(url.getPort()), "0100007F:%04X".formatted(admin.getPort()));

            Cli operator = new Cli(environment, "");
            Path file = folder.resolve("acme.activation");
            operator.run("license", "issue", "--product", "imaging", "--customer", "acme", "--seats", 1, "-o", file)
                    .succeeded();
            String lease = new PretendMachine("lab")
                    .lease(url, Activation.parse(TextFile.bytes(file)))
                    .text();
            assertThat(Licence.parse(Bytes.of(lease)).vendor())
                    .isEqualTo(
                            SigningKey.ofVendor(VendorSecret.parse(Cli.SECRET)).verifyingKey());
            assertThat(operator.run("license", "seats").out()).containsPattern("acme +lab +127.0.0.1");
            assertThat(admin.resolve("/metrics").toURL().openStream())
                    .asString(UTF_8)
                    .contains("kernelveil_seats_held 1.0");

            operator.run("license", "issue", "--product", "other", "--customer", "acme", "--seats", 1, "-o", file)
                    .wasRefused("lacks the keys of other");
            operator.run("license", "issue", "--product", "imaging", "--customer", "acme", "-o", file)
                    .wasRefused("no vendor secret");
        } finally {
            server.destroy();
            server.waitFor();
        }
        assertThat(serverHome.toFile().list()).containsExactly("store.db");
        assertThat(Tools.text(folder.resolve("errors"))).doesNotContain("kernelveil:", "Exception", "SLF4J");
    }

    @Test
    void whatCannotWorkIsRefusedAtTheStart() throws IOException {
        Cli operator = Cli.with("KERNELVEIL_HOME", serverHome);
        operator.run("serve", "--port", 0, "--grant", grant).wasRefused("there is no server key here");
        operator.run("serve", "--port", 70_000).wasRefused("--port", "not a port");
        try (var taken = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            operator.run("serve", "--port", 0, "--admin-port", taken.getLocalPort())
                    .wasRefused("cannot listen on 127.0.0.1 port " + taken.getLocalPort());
        }
        operator.run("serve", "--port", 0, "--grant", grant).wasRefused("imaging.grant: is for server key");
        operator.run("serve", "--port", 0, "--store", folder.resolve("vendor/store.db"))
                .wasRefused("was provisioned for");

        Files.writeString(grant, Files.readString(grant).replace("product imaging", "product other"));
        operator.run("serve", "--port", 0, "--grant", grant, "--server-key", serverKey)
                .wasRefused("the grant of other is damaged");
    }
}
