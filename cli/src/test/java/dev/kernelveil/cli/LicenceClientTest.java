package dev.kernelveil.cli;

import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.Fingerprint;
import dev.kernelveil.keys.MachineKey;
import dev.kernelveil.licensing.ServerKeySource;
import dev.kernelveil.licensing.Store;
import dev.kernelveil.licensing.server.LicenceServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The native client and a licensed library, against the real server on loopback. */
class LicenceClientTest {
    private static final Path CLIENT = Tools.ROOT.resolve("build/client");

    @TempDir
    static Path shared;

    private static Cli vendor;

    @AutoClose
    private static LicenceServer server;

    @AutoClose
    private static Store store;

    private static LicensedProgram program;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() throws IOException {
        Tools.once("runtime/client/build build/client linux-x86_64 windows-x86_64");
        LicensedProgram.startWine();
        program = LicensedProgram.of("so", shared);
        vendor = LicenceSamples.vendor(shared.resolve("vendor"));
        vendor.run(
                        "license",
                        "issue",
                        "--product",
                        "imaging",
                        "--customer",
                        "first",
                        "--seats",
                        1,
                        "-o",
                        shared.resolve("first"))
                .succeeded();
        store = Store.open(vendor.environment());
        server = new LicenceServer(
                store,
                new ServerKeySource(vendor.environment(), Optional.empty()).findFor(store),
                LicenceServer.Options.onFreePorts(),
                Throwable::printStackTrace);
    }

    /** A customer's machine, with its own site file and state folder. */
    private record Machine(Path home, boolean windows) {
        Map<String, String> settings() {
            return Map.of("KERNELVEIL_SITE", home.resolve("site").toString());
        }

        List<Object> command(Object... arguments) {
            Stream<Object> client = windows
                    ? Stream.of("wine", CLIENT.resolve("windows-x86_64/kernelveil-license.exe"))
                    : Stream.of(CLIENT.resolve("linux-x86_64/kernelveil-license"));
            return Stream.concat(client, Stream.of(arguments)).toList();
        }

        Outcome client(Object... arguments) throws IOException {
            return LicensedProgram.runAs(home, settings(), command(arguments));
        }

        String state() throws IOException {
            return LicensedProgram.stateIn(LicensedProgram.runAs(home, settings(), program.command()));
        }

        Path lease() {
            return home.resolve("kernelveil/imaging.lease");
        }
    }

    private Machine machine(String name, boolean windows) throws IOException {
        Machine machine = new Machine(folder.resolve(name), windows);
        machine.client("site", "site").succeeded();
        return machine;
    }

    private Path issue(Object... options) {
        Path file = folder.resolve("issued");
        Stream<Object> line = Stream.of("license", "issue", "--product", "imaging", "--customer", "acme", "-o", file);
        vendor.run(Stream.concat(line, Stream.of(options)).toArray()).succeeded();
        return file;
    }

    private static void assertSaysNo(Outcome outcome, String cause) {
        assertThat(outcome.status()).as(outcome.err()).isEqualTo(1);
        assertThat(outcome.err()).containsIgnoringCase(cause);
    }

    private static void await(Callable<Boolean> condition) throws Exception {
        for (Instant deadline = Instant.now().plusSeconds(30);
                !condition.call();
                Thread.sleep(Duration.ofMillis(100))) {
            assertThat(Instant.now()).isBefore(deadline);
        }
    }

    /** Stands between client and server. A reply that it turns to null becomes an outage. */
    private static final class Proxy implements AutoCloseable {
        final HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        final List<byte[]> replies = new CopyOnWriteArrayList<>();
        volatile URI asked;
        volatile UnaryOperator<byte[]> change = reply -> reply;

        Proxy() throws IOException {
            http.createContext("/licences/", exchange -> {
                asked = exchange.getRequestURI();
                var onward = (HttpURLConnection)
                        server.url().resolve("/v1/lease").toURL().openConnection(java.net.Proxy.NO_PROXY);
                onward.setDoOutput(true);
                onward.setRequestProperty("Content-Type", "application/octet-stream");
                exchange.getRequestBody().transferTo(onward.getOutputStream());
                replies.add(onward.getInputStream().readAllBytes());
                byte[] reply = change.apply(replies.getLast().clone());
                exchange.sendResponseHeaders(reply == null ? 503 : 200, reply == null ? -1 : reply.length);
                try (OutputStream out = exchange.getResponseBody()) {
                    out.write(reply == null ? new byte[0] : reply);
                }
            });
            http.start();
        }

        String url() {
            return "http://127.0.0.1:" + http.getAddress().getPort() + "/licences/";
        }

        @Override
        public void close() {
            http.stop(0);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSeatIsTakenRenewedAndGivenBack(boolean windows) throws IOException {
        Path activation = issue("--seats", 1, "--floating", "--server", server.url());
        Files.writeString(
                activation, "\uFEFF\r\n" + Files.readString(activation).replace("\n", " \r\n\t"));
        Machine first = machine("first", windows);
        Machine second = machine("second", false);
        assertThat(first.state()).isEqualTo("missing");
        first.client("activate", activation).succeeded();
        assertThat(first.state()).isEqualTo("valid");
        assertThat(first.client("status", "imaging").succeeded().out()).contains("licence valid", "customer: acme");
        assertSaysNo(second.client("activate", activation), "seat");

        Samples.copy(first.lease(), second.lease());
        assertThat(second.state()).isEqualTo("other-machine");

        first.client("renew", "imaging").succeeded();
        first.client("release", "imaging").succeeded();
        assertThat(first.state()).isEqualTo("missing");
        second.client("activate", activation).succeeded();
        assertThat(second.state()).isEqualTo("valid");
    }

    @Test
    void aServiceBehindAProxyKeepsTheLeaseWhereAllUsersCanReadIt() throws IOException {
        Machine machine = machine("customer", false);
        Path common = folder.resolve("common/leases");
        String url = server.url() + "/licences";
        try (Proxy proxy = new Proxy()) {
            Map<String, String> settings = new HashMap<>(machine.settings());
            settings.put("KERNELVEIL_PROXY", proxy.url());
            LicensedProgram.runAs(
                            machine.home,
                            settings,
                            machine.command("activate", issue("--seats", 1, "--server", url), "--folder", common))
                    .succeeded();
            assertThat(proxy.asked).hasToString(url + "/v1/lease");
        }
        Path usual = Files.createDirectory(folder.resolve("usual"));
        for (Path made : List.of(common, common.getParent())) {
            assertThat(Files.getPosixFilePermissions(made).contains(OTHERS_EXECUTE))
                    .isEqualTo(Files.getPosixFilePermissions(usual).contains(OTHERS_EXECUTE));
        }
        assertThat(Files.getPosixFilePermissions(common.resolve("imaging.lease")))
                .contains(OTHERS_READ);
        assertThat(Files.getPosixFilePermissions(common.resolve("imaging.activation")))
                .doesNotContain(OTHERS_READ);
    }

    @Test
    void aRevokedLicenceLosesItsLease() throws IOException {
        Path activation = issue("--seats", 1, "--server", server.url());
        Machine machine = machine("customer", false);
        machine.client("activate", activation).succeeded();
        vendor.run("license", "revoke", activation).succeeded();
        assertSaysNo(machine.client("renew", "imaging", "--keep"), "revoked");
        assertThat(machine.state()).isEqualTo("missing");
    }

    @Test
    void aReplayedOrChangedReplyIsRefusedAndCostsNoLease() throws IOException {
        Machine machine = machine("customer", false);
        try (Proxy proxy = new Proxy()) {
            machine.client("activate", issue("--seats", 1), "--server", proxy.url())
                    .succeeded();
            byte[] lease = Tools.bytes(machine.lease());
            byte[] recorded = proxy.replies.getLast();
            assertThat(Bytes.of(recorded).text(0, recorded.length)).doesNotContain("acme", "imaging");
            List<UnaryOperator<byte[]>> changes =
                    new ArrayList<>(List.of(_ -> recorded, _ -> new byte[48], _ -> new byte[20_000]));
            for (int at : new int[] {0, 31, 32, 45, 400, recorded.length - 1}) {
                changes.add(reply -> {
                    reply[at] ^= 1;
                    return reply;
                });
            }
            for (UnaryOperator<byte[]> change : changes) {
                proxy.change = change;
                assertSaysNo(machine.client("renew", "imaging"), "not authentic");
            }
            assertThat(machine.lease()).hasBinaryContent(lease);
        }
        assertSaysNo(machine.client("renew", "imaging"), "takes no connection");
        assertThat(machine.state()).isEqualTo("valid");
    }

    @Test
    void aLeaseOutlastsAnOutageUntilItEndsAndIsThenRenewed() throws Exception {
        Machine machine = machine("customer", false);
        try (Proxy proxy = new Proxy()) {
            Path activation = issue("--seats", 1, "--floating", "--lease", "3s", "--server", proxy.url());
            var keeper = new ProcessBuilder(machine.command("activate", activation, "--keep").stream()
                    .map(String::valueOf)
                    .toList());
            keeper.environment().putAll(LicensedProgram.user(machine.home));
            keeper.environment().putAll(machine.settings());
            Process keeping = keeper.start();
            try {
                await(() -> proxy.replies.size() >= 2);
                proxy.change = _ -> null;
                assertThat(machine.state()).isEqualTo("valid");
                await(() -> machine.state().equals("expired"));
                proxy.change = reply -> reply;
                await(() -> machine.state().equals("valid"));
            } finally {
                keeping.destroy();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSiteWithoutANetworkExchangesFiles(boolean windows) throws IOException {
        Machine machine = machine("customer", windows);
        String site = Files.readString(machine.home.resolve("site"));
        assertThat(machine.client("fingerprint").succeeded().out().strip())
                .isEqualTo(new MachineKey(Fingerprint.Kind.SITE, site)
                        .fingerprint()
                        .toString());
        machine.client("request", "imaging").succeeded();
        Path licence = Samples.copy(
                issue("--request", machine.home.resolve("imaging.request")),
                machine.home.resolve("kernelveil/imaging.lic"));
        assertThat(machine.state()).isEqualTo("valid");
        Outcome elsewhere = machine("other", false).client("status", licence);
        assertThat(elsewhere.status()).isEqualTo(1);
        assertThat(elsewhere.out()).contains("another machine");
    }

    @Test
    void aWindowsHostIsKnownByItsFingerprint() throws IOException {
        Machine machine = new Machine(folder.resolve("customer"), true);
        String fingerprint = LicensedProgram.runAs(machine.home, Map.of(), machine.command("fingerprint"))
                .succeeded()
                .out();
        assertThat(fingerprint).startsWith("host-");
        LicensedProgram.runAs(machine.home, Map.of(), machine.command("status", issue("--machine", fingerprint)))
                .succeeded();
    }

    @Test
    void badInputIsNamedAndNothingIsLost() throws IOException {
        Machine machine = machine("customer", false);
        String site = Files.readString(machine.home.resolve("site"));
        Path activation = issue("--seats", 1);
        Path cut = Files.writeString(
                folder.resolve("cut"), Files.readString(activation).replaceFirst("(key kv1-).", "$1"));
        Map<List<Object>, String> causes = Map.of(
                List.of("site", "site"), "exists already",
                List.of("activate", activation), "names no server",
                List.of("activate", cut), "its key is damaged",
                List.of("activate", "site"), "does not start with",
                List.of("activate", activation, "--server", "https://127.0.0.1"), "must be like http://",
                List.of("renew", "imaging"), "is not activated",
                List.of("request", "../imaging"), "no product's name",
                List.of("release", "imaging", "--keep"), "unexpected --keep",
                List.of("status"), "name a product");
        for (var cause : causes.entrySet()) {
            Outcome outcome = machine.client(cause.getKey().toArray());
            assertThat(outcome.status()).isEqualTo(2);
            assertThat(outcome.err().lines()).singleElement().asString().contains(cause.getValue());
        }
        assertThat(machine.home.resolve("site")).hasContent(site);
        assertThat(machine.client("--help").succeeded().out()).contains("Example");
    }
}
