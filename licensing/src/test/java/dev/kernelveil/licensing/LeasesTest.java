package dev.kernelveil.licensing;

import static dev.kernelveil.licensing.Log.Action.ACTIVATED;
import static dev.kernelveil.licensing.Log.Action.DENIED;
import static dev.kernelveil.licensing.Log.Action.FREED;
import static dev.kernelveil.licensing.Log.Action.ISSUED;
import static dev.kernelveil.licensing.Log.Action.REKEYED;
import static dev.kernelveil.licensing.Log.Action.RELEASED;
import static dev.kernelveil.licensing.Log.Action.REVOKED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.keys.Licence;
import dev.kernelveil.keys.SigningKey;
import dev.kernelveil.keys.Terms;
import dev.kernelveil.licensing.protocol.ActivationKey;
import dev.kernelveil.licensing.protocol.LeaseReply;
import dev.kernelveil.licensing.protocol.LeaseReply.Status;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The life of a seat, on a real server. */
@ParameterizedClass
@EnumSource
class LeasesTest {
    private static final Machine FIRST = Machine.named("first");
    private static final Machine SECOND = Machine.named("second");

    @Parameter
    Backend backend;

    @AutoClose
    private Shop shop;

    private URI server;

    @BeforeEach
    void start(@TempDir Path folder) {
        shop = new Shop(backend.fresh(folder)).provisioned();
        server = shop.serve();
    }

    @AfterEach
    void theServerNeverFailed() {
        assertThat(shop == null ? List.of() : shop.failures).isEmpty();
    }

    private static Optional<Instant> inDays(int days) {
        return Optional.of(Instant.now().truncatedTo(ChronoUnit.SECONDS).plus(Duration.ofDays(days)));
    }

    @Test
    void aLeaseIsSignedForOneMachineAndRenewingItLogsNothing() {
        ActivationKey key = shop.sell(Shop.floating(1));
        Licence lease = FIRST.leased(server, key);
        assertThat(lease.vendor()).isEqualTo(SigningKey.ofVendor(Shop.SECRET).verifyingKey());
        assertThat(lease.certificate().orElseThrow().products()).containsExactly(Shop.PRODUCT);
        Terms terms = lease.terms();
        assertThat(terms.customer()).isEqualTo("Ångström Labs");
        assertThat(terms.machine()).contains(FIRST.fingerprint());
        assertThat(terms.graceUntil()).contains(terms.issued().plus(Duration.ofHours(1)));

        assertThat(FIRST.lease(server, key).pause()).hasMinutes(20);
        assertThat(SECOND.lease(server, key).text()).isEqualTo("no seat is free: the licence has 1 seat");
        assertThat(SECOND.lease(server, key).status()).isEqualTo(Status.FULL);
        assertThat(FIRST.release(server, key).status()).isEqualTo(Status.RELEASED);
        SECOND.leased(server, key);

        assertThat(shop.actions(key)).containsExactly(ISSUED, ACTIVATED, DENIED, RELEASED, ACTIVATED);
        assertThat(shop.log(Search.ALL).getLast())
                .extracting("customer", "machine", "generation", "address", "detail")
                .containsExactly("Ångström Labs", SECOND.fingerprint().toString(), 1, "127.0.0.1", "second");
    }

    @Test
    void anExpiredLeaseGivesUpAFloatingSeatButNotANodeLockedOne() throws InterruptedException {
        ActivationKey floating = shop.sell(Shop.floating(1).withLease(Duration.ofSeconds(2)));
        ActivationKey locked = shop.sell(Shop.nodeLocked(1).withLease(Duration.ofSeconds(1)));
        FIRST.leased(server, locked);
        Terms terms = FIRST.leased(server, floating).terms();

        LeaseReply next = SECOND.lease(server, floating);
        while (next.status() == Status.FULL) {
            assertThat(Instant.now()).isBefore(terms.issued().plusSeconds(30));
            Thread.sleep(50);
            next = SECOND.lease(server, floating);
        }
        assertThat(next.status()).isEqualTo(Status.LEASED);
        assertThat(terms.standingAt(Instant.EPOCH.plus(next.stamp(), ChronoUnit.MICROS)))
                .isEqualTo(Terms.Standing.EXPIRED);
        assertThat(shop.seats())
                .filteredOn("licence", floating.licence())
                .extracting("host")
                .doesNotContain("first");

        assertThat(SECOND.lease(server, locked).status()).isEqualTo(Status.FULL);
        shop.store.seats().free(locked.licence(), FIRST.fingerprint(), "");
        SECOND.leased(server, locked);
        assertThat(FIRST.lease(server, locked).status()).isEqualTo(Status.FULL);
        assertThat(shop.actions(locked)).containsExactly(ISSUED, ACTIVATED, DENIED, FREED, ACTIVATED, DENIED);
    }

    @Test
    void aRevokedLicenceIsNotRenewedAndGetsNoNewKey() {
        ActivationKey revoked = shop.sell(Shop.nodeLocked(5));
        ActivationKey kept = shop.sell(Shop.nodeLocked(5));
        FIRST.leased(server, revoked);
        assertThat(FIRST.leased(server, kept).generations()).containsExactly(1);

        shop.store.licences().revoke(revoked.licence(), "");
        shop.store.licences().revoke(revoked.licence(), "");
        shop.store.products().rotate(Shop.PRODUCT, OptionalInt.empty());
        shop.provisioned();
        assertThat(SECOND.leased(server, shop.sell(Shop.floating(1))).generations())
                .containsExactly(1, 2);

        assertThat(FIRST.leased(server, kept).generations()).containsExactly(1, 2);
        assertThat(FIRST.lease(server, revoked))
                .extracting("status", "text")
                .containsExactly(Status.REVOKED, "the licence was revoked");
        assertThat(SECOND.lease(server, revoked).status()).isEqualTo(Status.REVOKED);
        assertThat(shop.store.seats().heldOf(revoked.licence())).isZero();
        assertThat(shop.actions(revoked)).containsExactly(ISSUED, ACTIVATED, REVOKED, DENIED, DENIED);
        assertThat(shop.actions(kept)).containsExactly(ISSUED, ACTIVATED, REKEYED);
    }

    @Test
    void noLeaseOutlastsTheGracePeriodUntilTheLicenceIsExtended() {
        Entitlement lapsed = Shop.nodeLocked(1).withExpiry(inDays(-5));
        ActivationKey key = shop.sell(lapsed);
        Terms terms = FIRST.leased(server, key).terms();
        assertThat(terms.standingAt(Instant.now())).isEqualTo(Terms.Standing.GRACE);
        assertThat(terms.graceUntil()).isEqualTo(lapsed.end());

        shop.store.licences().change(key.licence(), old -> old.withExpiry(inDays(-8)), "");
        assertThat(FIRST.lease(server, key).status()).isEqualTo(Status.EXPIRED);
        shop.store.licences().change(key.licence(), old -> old.withExpiry(inDays(365)), "");
        assertThat(FIRST.leased(server, key).terms().standingAt(Instant.now())).isEqualTo(Terms.Standing.VALID);
    }

    @Test
    void aLicenceThatShrinksLosesItsSurplusSeats() {
        ActivationKey key = shop.sell(Shop.nodeLocked(2));
        FIRST.leased(server, key);
        SECOND.leased(server, key);
        shop.store.licences().change(key.licence(), old -> old.withSeats(1), "");
        assertThat(new Status[] {
                    FIRST.lease(server, key).status(), SECOND.lease(server, key).status()
                })
                .containsExactlyInAnyOrder(Status.LEASED, Status.FULL);
    }

    @Test
    void noLeaseOutlastsTheServersCertificate() {
        ActivationKey key = shop.sell(Shop.nodeLocked(1));
        Optional<Instant> tomorrow = inDays(1);
        shop.vendor.provision(Shop.KEY, Shop.PRODUCT, tomorrow);
        assertThat(shop.vendor.provision(Shop.KEY, Shop.PRODUCT).until()).isEqualTo(tomorrow);
        assertThat(FIRST.leased(server, key).terms().graceUntil()).isEqualTo(tomorrow);

        shop.vendor.provision(Shop.KEY, Shop.PRODUCT, inDays(-1));
        assertThat(FIRST.lease(shop.serve(), key).text()).contains("certificate has expired");
    }
}
