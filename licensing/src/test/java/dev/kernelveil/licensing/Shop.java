package dev.kernelveil.licensing;

import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.licensing.protocol.ActivationKey;
import dev.kernelveil.licensing.server.LicenceServer;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** A vendor with one product, a store, and any number of real servers on loopback. */
public final class Shop implements AutoCloseable {
    public static final VendorSecret SECRET = VendorSecret.parse("5e".repeat(32));
    public static final ServerKey KEY = ServerKey.parse("kernelveil-server-1-" + "a7".repeat(32));
    public static final String PRODUCT = "imaging";

    public final Store store;
    public final Vendor vendor;
    public final List<Throwable> failures = new CopyOnWriteArrayList<>();

    private final String location;
    private final Deque<Runnable> closing = new ArrayDeque<>();

    public Shop(String location) {
        this.location = location;
        store = Store.at(location);
        closing.push(store::close);
        vendor = new Vendor(SECRET, store);
    }

    public Shop provisioned() {
        vendor.provision(KEY, PRODUCT);
        return this;
    }

    /** Each replica has connections of its own, and shares nothing with another but the database. */
    public LicenceServer replica(LicenceServer.Options options) {
        Store own = Store.at(location);
        closing.push(own::close);
        LicenceServer server = new LicenceServer(own, KEY, options, failures::add);
        closing.push(server::close);
        return server;
    }

    URI serve() {
        return replica(LicenceServer.Options.onFreePorts()).url();
    }

    public static Entitlement floating(int seats) {
        return Entitlement.served(PRODUCT, "Ångström Labs", Entitlement.Kind.FLOATING, seats);
    }

    static Entitlement nodeLocked(int seats) {
        return Entitlement.served(PRODUCT, "Ångström Labs", Entitlement.Kind.NODE_LOCKED, seats);
    }

    public ActivationKey sell(Entitlement entitlement) {
        return store.activations(KEY)
                .issue(List.of(entitlement), Optional.empty(), "")
                .getFirst()
                .key();
    }

    List<Log.Event> log(Search search) {
        List<Log.Event> events = new ArrayList<>();
        store.log().each(search, events::add);
        return events;
    }

    List<Log.Action> actions(ActivationKey key) {
        return log(new Search("", "", "", key.licence())).stream()
                .map(Log.Event::action)
                .toList();
    }

    List<Seats.Seat> seats() {
        return store.seats().page(Search.ALL, "", 100_000).items();
    }

    @Override
    public void close() {
        closing.forEach(Runnable::run);
    }
}
