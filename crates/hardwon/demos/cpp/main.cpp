#include <cstdio>
#include <cstdlib>

#include "pairs.hpp"

int main(int count, char **arguments) {
    if (count > 1) {
        std::srand(std::atol(arguments[1]));
        for (int i = 0; i < 8000; i++) {
            std::printf("%d\n", std::rand() % 2000);
        }
        return 0;
    }
    std::vector<int> values;
    for (int value; std::scanf("%d", &value) == 1;) {
        values.push_back(value);
    }
    std::printf("%ld\n", pairs::count(values, 2000));
}
