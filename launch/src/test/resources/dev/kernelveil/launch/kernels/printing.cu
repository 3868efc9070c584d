#include <stdio.h>

extern "C" __global__ void printing(int one, double third) {
    printf("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%i\n", -one, 42 * one, 42 * one, -42 * one, one, one, one, 0);
    printf("%u|%x|%#X|%#o|%hd|%lld|%llu|%lx|%%\n", -one, 255, 255, 8, short(-one), -1ll << 40, ~0ull, 1ul << 33);
    printf("%f|%.0f|%8.3f|%-8.1f|%e|%.2E|%#.0f\n", third, 2.5, -third, 0.25, third * 1e10, 9.999, 3.0);
    printf("%g|%g|%g|%G|%.10g|%g|%a\n", third, 1e-5, 100000.0, 1e20, third * 3, 0.0, 0.75);
    printf("%f|%F|%5s|%-5s|%.2s|%c|%3c|%p\n", one / (third - third), -one / (third - third), "ab", "ab", "abc", 'x',
           'y', (void *)4096);
    printf("%d\n", printf("%d %s\n", one, "two"));
}
