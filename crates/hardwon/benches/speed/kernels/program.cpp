// The case says which kernel to run, on how much data and from what seed.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

using Data = std::vector<std::uint32_t>;

static std::uint64_t distinct(const Data &data) {
    // filler
    std::map<std::uint32_t, int> seen;
    for (auto value : data) seen[value % 1000]++;
    return seen.size() + seen.rbegin()->first;
}

static std::uint64_t digits(const Data &data) {
    // filler
    std::string text;
    for (auto value : data) text += std::to_string(value);
    return std::count(text.begin(), text.end(), '7');
}

static std::uint64_t median(const Data &data) {
    // filler
    Data copy = data;
    std::sort(copy.begin(), copy.end());
    return copy[copy.size() / 2];
}

int main() {
    std::uint64_t (*volatile kernels[])(const Data &) = {distinct, digits, median};
    unsigned long kernel, length, state, answer = 0;
    if (std::scanf("%lu %lu %lu", &kernel, &length, &state) != 3) return 1;
    Data data(length);
    for (auto &value : data) value = (state = state * 6364136223846793005u + 1) >> 33;
    for (int round = 0; round < 224; round++) answer = kernels[kernel](data);
    std::printf("%lu\n", answer);
}
