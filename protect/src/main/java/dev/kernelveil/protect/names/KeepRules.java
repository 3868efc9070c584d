package dev.kernelveil.protect.names;

import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The user's --keep globs. */
public final class KeepRules {
    private final List<String> globs;
    private final Set<String> used = ConcurrentHashMap.newKeySet();

    public KeepRules(List<String> globs) {
        this.globs = globs;
    }

    public boolean matches(String name) {
        if (globs.isEmpty()) {
            return false;
        }
        List<String> spellings = spellingsOf(name);
        boolean matched = false;
        for (String glob : globs) {
            String compact = glob.replace(" ", "");
            if (spellings.stream().anyMatch(spelling -> Glob.matches(compact, spelling.replace(" ", "")))) {
                used.add(glob);
                matched = true;
            }
        }
        return matched;
    }

    /** Mangled; demangled with and without its return type or parameters; and with and without its scopes. */
    private static List<String> spellingsOf(String name) {
        List<String> spellings = new ArrayList<>(List.of(name));
        Demangler.qualifiedName(name).ifPresent(qualified -> {
            String full = Demangler.demangle(name);
            String call = full.startsWith("void ") ? full.substring("void ".length()) : full;
            // cu++filt writes a template argument as (int)3, where people and other tools write 3.
            String plain = call.replaceAll("(?<=[<,]|, )\\((?:unsigned )?(?:int|long|short|char)\\)", "");
            spellings.addAll(
                    List.of(full, call, plain, qualified, qualified.substring(qualified.lastIndexOf(':') + 1)));
            for (String spelling : List.of(call, plain)) {
                int parameters = spelling.lastIndexOf(">(");
                spellings.add(parameters < 0 ? spelling : spelling.substring(0, parameters + 1));
            }
        });
        return spellings;
    }

    List<String> idle() {
        return globs.stream().filter(glob -> !used.contains(glob)).toList();
    }
}
