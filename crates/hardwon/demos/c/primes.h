#include <stdbool.h>

bool is_prime(unsigned n);
