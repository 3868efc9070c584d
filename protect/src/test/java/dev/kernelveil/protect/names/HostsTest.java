package dev.kernelveil.protect.names;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.formats.host.Program;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class HostsTest {
    private record Host(List<String> lookups, String mention) implements HostNames {
        @Override
        public List<Program> programs() {
            return List.of();
        }

        @Override
        public void forEachLookup(LongConsumer visitor) {
            lookups.forEach(name -> visitor.accept(Identifiers.hash(name)));
        }

        @Override
        public void forEachMention(LongConsumer visitor) {
            visitor.accept(Identifiers.hash(mention));
        }

        @Override
        public Map<String, String> exportedStubs() {
            return Map.of();
        }
    }

    @Test
    void aFilesOwnLookupsDoNotHideThoseOfOthers() {
        Host first = new Host(List.of("own", "own", "shared"), "logged");
        Host second = new Host(List.of("shared"), "logged");
        Hosts hosts = new Hosts();
        hosts.add("first.o", first);
        hosts.add("second.o", second);

        assertThat(hosts.lookingUp("own", Optional.of(first))).isEmpty();
        assertThat(hosts.lookingUp("own", Optional.of(second))).contains("first.o");
        assertThat(hosts.lookingUp("shared", Optional.of(first))).contains("second.o");
        assertThat(hosts.lookingUp("shared", Optional.empty())).contains("first.o");
        assertThat(hosts.lookingUp("logged", Optional.empty())).isEmpty();
        assertThat(hosts.mentioning("logged")).contains("first.o");
    }
}
