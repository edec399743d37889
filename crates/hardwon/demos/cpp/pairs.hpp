#pragma once

#include <vector>

namespace pairs {

// The number of pairs of places whose values add up to `sum`.
long count(const std::vector<int> &values, int sum);

}
