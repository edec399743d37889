#include <assert.h>

#include "primes.h"

int main(void) {
    assert(!is_prime(0) && !is_prime(1) && !is_prime(49));
    assert(is_prime(2) && is_prime(97));
}
