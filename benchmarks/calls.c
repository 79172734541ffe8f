/* Nanoseconds for one call of a trivial library function, in whichever way the program was linked. */
#include <stdio.h>
#include <time.h>

int next(int value);

int main(void) {
    enum { CALLS = 100000000 };
    double best = 1e9;
    for (int round = 0; round < 7; round++) {
        clock_t start = clock();
        for (int value = 0; value < CALLS;)
            value = next(value);
        double each = 1e9 * (clock() - start) / CLOCKS_PER_SEC / CALLS;
        best = each < best ? each : best;
    }
    printf("%.2f\n", best);
}
