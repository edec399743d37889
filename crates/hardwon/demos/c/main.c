#include <stdio.h>
#include <stdlib.h>

#include "primes.h"

int main(int count, char **arguments) {
    if (count > 1) {
        srand((unsigned)atol(arguments[1]));
        for (int i = 0; i < 2000; i++) {
            printf("%d\n", rand() % 50000);
        }
        return 0;
    }
    for (unsigned n; scanf("%u", &n) == 1;) {
        putchar(is_prime(n) ? 'p' : '-');
    }
    putchar('\n');
}
