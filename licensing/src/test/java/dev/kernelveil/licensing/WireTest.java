package dev.kernelveil.licensing;

import static dev.kernelveil.licensing.protocol.LeaseRequest.Action.LEASE;
import static dev.kernelveil.licensing.protocol.LeaseRequest.Action.RELEASE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.kernelveil.keys.Fingerprint;
import dev.kernelveil.keys.Generation;
import dev.kernelveil.keys.Licence;
import dev.kernelveil.keys.ProductKey;
import dev.kernelveil.licensing.protocol.ActivationKey;
import dev.kernelveil.licensing.protocol.Exchange;
import dev.kernelveil.licensing.protocol.LeaseReply;
import dev.kernelveil.licensing.protocol.LeaseReply.Status;
import dev.kernelveil.licensing.protocol.LeaseRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a proxy between a machine and a real server can do, with no TLS in its way. */
class WireTest {
    private static final Machine LAB = Machine.named("labworkstation");
    private static final List<byte[]> recorded = new CopyOnWriteArrayList<>();

    private static Shop shop;
    private static URI server;
    private static HttpServer proxy;
    private static URI proxied;
    private static volatile UnaryOperator<byte[]> onRequest;
    private static volatile UnaryOperator<byte[]> onReply;

    private ActivationKey key;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        shop = new Shop(Backend.SQLITE.fresh(folder)).provisioned();
        server = shop.serve();
        System.setProperty("sun.net.httpserver.nodelay", "true");
        proxy = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", call -> {
            byte[] request = call.getRequestBody().readAllBytes();
            var response = Machine.post(server, onRequest.apply(request.clone()));
            recorded.addAll(List.of(request, response.body()));
            byte[] reply = onReply.apply(response.body().clone());
            call.sendResponseHeaders(response.statusCode(), reply.length);
            call.getResponseBody().write(reply);
            call.close();
        });
        proxy.start();
        proxied = URI.create("http://127.0.0.1:" + proxy.getAddress().getPort());
    }

    @AfterAll
    static void stop() {
        proxy.stop(0);
        shop.close();
        assertThat(shop.failures).isEmpty();
    }

    @BeforeEach
    void passEverythingOn() {
        onRequest = UnaryOperator.identity();
        onReply = UnaryOperator.identity();
        recorded.clear();
        key = shop.sell(Shop.floating(1));
    }

    private Optional<LeaseReply> throughProxy(Machine machine) {
        var exchange = new Exchange.Asking(key, machine.request(LEASE));
        return exchange.read(Machine.post(proxied, exchange.body()).body());
    }

    private static UnaryOperator<byte[]> flipping(int position) {
        return message -> {
            message[position] ^= (byte) (1 << position % 8);
            return message;
        };
    }

    private long held() {
        return shop.store.seats().heldOf(key.licence());
    }

    @Test
    void aListenerSeesNoKeyAndNoName() {
        Licence lease = LAB.leased(proxied, key);
        byte[] productKey =
                ProductKey.derive(Shop.SECRET, new Generation(Shop.PRODUCT, 1)).bytes();
        assertThat(lease.keys(Optional.of(LAB.key())).getFirst().bytes()).isEqualTo(productKey);

        String secret = key.export().substring(key.export().lastIndexOf('-') + 1);
        String wrapped = lease.text().replaceAll("(?s).*\nkey 1 (\\w+).*", "$1");
        assertThat(recorded).hasSize(2);
        assertThat(HexFormat.of().formatHex(recorded.getFirst())).contains(key.licence());
        for (byte[] message : recorded) {
            for (String hex : List.of(
                    HexFormat.of().formatHex(productKey),
                    secret,
                    wrapped,
                    HexFormat.of().formatHex(LAB.fingerprint().publicKey()))) {
                assertThat(HexFormat.of().formatHex(message)).doesNotContain(hex.substring(0, 16));
                assertThat(new String(message, ISO_8859_1))
                        .doesNotContain(hex.substring(0, 16), "Labs", Shop.PRODUCT, LAB.name());
            }
        }
    }

    @Test
    void everyChangedByteOfARequestIsRefusedAndChangesNothing() {
        int size = new Exchange.Asking(key, LAB.request(LEASE)).body().length;
        for (int position = 0; position < size; position++) {
            onRequest = flipping(position);
            assertThat(Machine.post(proxied, new Exchange.Asking(key, LAB.request(LEASE)).body())
                            .statusCode())
                    .as("byte %d", position)
                    .isEqualTo(403);
        }
        assertThat(shop.actions(key)).containsExactly(Log.Action.ISSUED);
    }

    @Test
    void aChangeToAnyPartOfAReplyIsRefused() {
        assertThat(throughProxy(LAB)).isPresent();
        int size = recorded.getLast().length;
        // Each needs an exchange of its own, so the ciphertext between the key and the tag is sampled.
        for (int position = 0; position < size; position += position < 48 || position > size - 48 ? 1 : 17) {
            onReply = flipping(position);
            assertThat(throughProxy(LAB)).as("byte %d", position).isEmpty();
        }
        for (int length : List.of(1, 32, 47, 48, size - 1, size + 1)) {
            onReply = reply -> Arrays.copyOf(reply, length);
            assertThat(throughProxy(LAB)).isEmpty();
        }
    }

    @Test
    void aRecordedReplyIsUselessLaterAndElsewhere() {
        Licence lease = LAB.leased(proxied, key);
        byte[] reply = recorded.getLast();
        shop.store.licences().revoke(key.licence(), "");
        Machine other = Machine.named("other");

        onReply = _ -> reply;
        assertThat(throughProxy(LAB)).isEmpty();
        assertThat(throughProxy(other)).isEmpty();
        assertThatThrownBy(() -> lease.keys(Optional.of(other.key()))).hasMessageContaining("another machine");
    }

    @Test
    void aRecordedRequestNeitherTakesNorFreesASeat() {
        LAB.leased(proxied, key);
        byte[] take = recorded.getFirst();
        assertThat(LAB.release(proxied, key).status()).isEqualTo(Status.RELEASED);
        byte[] free = recorded.get(2);

        assertThat(Machine.post(server, take).statusCode()).isEqualTo(200);
        assertThat(held()).isZero();
        LAB.leased(server, key);
        assertThat(Machine.post(server, free).statusCode()).isEqualTo(200);
        assertThat(held()).isOne();

        recorded.clear();
        assertThat(Machine.named("waiting").lease(proxied, key).status()).isEqualTo(Status.FULL);
        LAB.release(server, key);
        Machine.post(server, recorded.getFirst());
        assertThat(held()).isZero();
    }

    @Test
    void anOldRequestIsStaleAndAMachineWithAWrongClockStillGetsThrough() {
        LeaseRequest late =
                stamped(LAB.request(LEASE), LeaseRequest.stampAt(Instant.now().minus(Duration.ofMinutes(6))));
        LeaseReply stale = Machine.ask(server, key, late);
        assertThat(stale.status()).isEqualTo(Status.STALE);
        assertThat(held()).isZero();
        assertThat(Machine.ask(server, key, stamped(late, stale.stamp())).status())
                .isEqualTo(Status.LEASED);

        LeaseRequest early = stamped(late, LeaseRequest.stampAt(Instant.now().plus(Duration.ofDays(9))));
        assertThat(Machine.ask(server, key, early).status()).isEqualTo(Status.LEASED);
        LeaseReply corrected = LAB.release(server, key);
        assertThat(corrected.status()).isEqualTo(Status.STALE);
        assertThat(Machine.ask(server, key, stamped(LAB.request(RELEASE), corrected.stamp()))
                        .status())
                .isEqualTo(Status.RELEASED);
    }

    @Test
    void anotherCustomersKeyServesNeitherToAskNorToAnswer() {
        ActivationKey theirs = shop.sell(Shop.floating(1));
        ActivationKey borrowed = ActivationKey.parse(theirs.export().replace(theirs.licence(), key.licence()));
        var forged = new Exchange.Asking(borrowed, LAB.request(LEASE));
        assertThat(Machine.post(server, forged.body()).statusCode()).isEqualTo(403);

        onRequest = _ -> new Exchange.Asking(theirs, LAB.request(LEASE)).body();
        assertThat(throughProxy(LAB)).isEmpty();
        assertThat(shop.store.seats().heldOf(theirs.licence())).isOne();
    }

    @Test
    void noKeyIsWrappedForAFingerprintThatAnyoneCouldOpen() {
        Fingerprint smallOrder = new Fingerprint(Fingerprint.Kind.HOST, "00".repeat(32));
        LeaseReply reply = Machine.ask(server, key, LeaseRequest.now(LEASE, smallOrder, "lab"));
        assertThat(reply.status()).isEqualTo(Status.REFUSED);
        assertThat(reply.text()).contains("no machine's");
    }

    @Test
    void whatIsNoRequestIsRefused() {
        Random random = new Random(1);
        byte[] start = Arrays.copyOf(new Exchange.Asking(key, LAB.request(LEASE)).body(), 9);
        for (int size : List.of(0, 1, 8, 9, 10, 41, 56, 57, 1024, 1025)) {
            byte[] body = new byte[size];
            random.nextBytes(body);
            System.arraycopy(start, 0, body, 0, Math.min(size, start.length));
            assertThat(Machine.post(server, body).statusCode()).isEqualTo(403);
        }
        assertThat(Machine.ask(server, key, stamped(LAB.request(LEASE), Long.MAX_VALUE))
                        .status())
                .isEqualTo(Status.REFUSED);
    }

    private static LeaseRequest stamped(LeaseRequest request, long stamp) {
        return new LeaseRequest(request.action(), stamp, request.machine(), request.host());
    }
}
