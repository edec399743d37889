/* The case says which kernel to run, on how much data and from what seed. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile uint64_t sink;

static uint64_t checksum(const uint32_t *data, size_t length) {
    // filler
    uint64_t total = 0;
    for (size_t i = 0; i < length; i++) sink = total += data[i];
    return total;
}

static uint64_t interpret(const uint32_t *data, size_t length) {
    // filler
    uint64_t a = 1, b = 2;
    for (size_t i = 0; i < length; i++) {
        switch (data[i] % 5) {
        case 0: a += b; break;
        case 1: b ^= a >> 3; break;
        case 2: a = a << 7 | a >> 57; break;
        case 3: b *= 31; break;
        default: a ^= data[i];
        }
    }
    return a ^ b;
}

static int compare(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static uint64_t median(const uint32_t *data, size_t length) {
    // filler
    uint32_t *copy = memcpy(malloc(length * sizeof *data), data, length * sizeof *data);
    qsort(copy, length, sizeof *copy, compare);
    uint64_t middle = copy[length / 2];
    free(copy);
    return middle;
}

int main(void) {
    uint64_t (*volatile kernels[])(const uint32_t *, size_t) = {checksum, interpret, median};
    unsigned long kernel, length, state, answer = 0;
    if (scanf("%lu %lu %lu", &kernel, &length, &state) != 3) return 1;
    uint32_t *data = malloc(length * sizeof *data);
    for (size_t i = 0; i < length; i++) data[i] = (state = state * 6364136223846793005u + 1) >> 33;
    for (int round = 0; round < 222; round++) answer = kernels[kernel](data, length);
    printf("%lu\n", answer);
}
