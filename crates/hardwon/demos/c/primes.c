#include "primes.h"

bool is_prime(unsigned n) {
    for (unsigned divisor = 2; divisor < n; divisor++) {
        if (n % divisor == 0) {
            return false;
        }
    }
    return n > 1;
}
