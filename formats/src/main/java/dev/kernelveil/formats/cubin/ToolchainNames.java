package dev.kernelveil.formats.cubin;

import java.util.List;
import java.util.Set;

/** Names that NVIDIA's compiler makes up or its driver knows. They say nothing about the vendor's code, and stay. */
public final class ToolchainNames {
    private static final Set<String> NAMES = Set.of("_param", "_SREG", "malloc", "free", "vprintf", "vfprintf", "$str");

    private static final List<String> PREFIXES = List.of(
            "__cuda",
            "__nv_",
            "__internal_",
            "$__internal_",
            "__unnamed_",
            "__assert",
            "__ocg_const",
            "__local_depot",
            "__profile",
            "__UDT",
            "__UFT",
            "__CNPRT",
            "$str$",
            "$str1",
            "$str2",
            "$str3",
            "$str4",
            "$str5",
            "$str6",
            "$str7",
            "$str8",
            "$str9",
            "_$_str");

    /** nvcc puts this before the vendor's static names under -rdc. */
    private static final String VENDOR_PREFIX = "__nv_static_";

    private ToolchainNames() {}

    public static boolean contains(String name) {
        if (NAMES.contains(name)) {
            return true;
        }
        if (!name.startsWith("__") && !name.startsWith("$") && !name.startsWith("_$")) {
            return false;
        }
        for (String prefix : PREFIXES) {
            if (name.startsWith(prefix)) {
                return !name.startsWith(VENDOR_PREFIX);
            }
        }
        return false;
    }
}
