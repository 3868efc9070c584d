package dev.kernelveil.licensing.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.keys.Fingerprint;
import java.time.Instant;

/**
 * What a client asks for.
 *
 * @param stamp Unix microseconds. It must rise with each request of a machine, so that none can be replayed
 * @param host what the machine calls itself
 */
public record LeaseRequest(Action action, long stamp, Fingerprint machine, String host) {
    private static final Layout HEAD = new Layout();
    private static final Field ACTION = HEAD.u8();
    private static final Field STAMP = HEAD.u64();

    /** Leaves room to count on from any stamp. */
    private static final long LAST_STAMP = 1L << 62;

    public enum Action {
        /** Takes a seat, or keeps it. */
        LEASE(1),
        RELEASE(2);

        private final int code;

        Action(int code) {
            this.code = code;
        }

        private static Action of(long code) {
            for (Action action : values()) {
                if (action.code == code) {
                    return action;
                }
            }
            throw new BadInputException("this server does not know action " + code);
        }
    }

    public static long stampAt(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }

    public static LeaseRequest now(Action action, Fingerprint machine, String host) {
        return new LeaseRequest(action, stampAt(Instant.now()), machine, host);
    }

    byte[] encode() {
        ByteSink payload = new ByteSink();
        payload.grow(HEAD.size()).set(ACTION, action.code).set(STAMP, stamp);
        return payload.add(Bytes.of((machine + "\0" + host).getBytes(UTF_8)))
                .bytes()
                .array();
    }

    public static LeaseRequest decode(byte[] payload) {
        if (payload.length < HEAD.size()) {
            throw new BadInputException("the request is cut short");
        }
        Bytes bytes = Bytes.of(payload);
        String[] texts = new String(bytes.from(HEAD.size()).array(), UTF_8).split("\0", -1);
        long stamp = bytes.get(STAMP);
        if (stamp > LAST_STAMP) {
            throw new BadInputException("the request's stamp is not a time");
        }
        return new LeaseRequest(
                Action.of(bytes.get(ACTION)), stamp, Fingerprint.parse(texts[0]), texts.length > 1 ? texts[1] : "");
    }
}
