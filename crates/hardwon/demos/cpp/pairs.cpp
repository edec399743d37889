#include "pairs.hpp"

namespace pairs {

long count(const std::vector<int> &values, int sum) {
    long found = 0;
    for (std::size_t i = 0; i < values.size(); i++) {
        for (std::size_t j = 0; j < i; j++) {
            found += long{values[i]} + values[j] == sum;
        }
    }
    return found;
}

}
