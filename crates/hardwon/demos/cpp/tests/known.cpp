#include "../pairs.hpp"

int main() {
    return pairs::count({1, 2, 2, 3, 2}, 4) == 4 && pairs::count({}, 0) == 0 ? 0 : 1;
}
