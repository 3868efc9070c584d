package dev.kernelveil.formats.text;

/** Patterns in which only '*' and '?' are special, since demangled names are full of brackets. */
public final class Glob {
    private Glob() {}

    public static boolean matches(String glob, String text) {
        int at = 0;
        int star = -1;
        int resume = 0;
        for (int i = 0; i < text.length(); ) {
            if (at < glob.length() && glob.charAt(at) == '*') {
                star = at++;
                resume = i;
            } else if (at < glob.length() && (glob.charAt(at) == '?' || glob.charAt(at) == text.charAt(i))) {
                at++;
                i++;
            } else if (star < 0) {
                return false;
            } else {
                at = star + 1;
                i = ++resume;
            }
        }
        return glob.substring(at).chars().allMatch(character -> character == '*');
    }
}
