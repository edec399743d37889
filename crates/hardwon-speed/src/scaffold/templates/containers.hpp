#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

template <class T> T json_value() {
    if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(json_fraction());
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(json_integer());
    } else if constexpr (std::is_same_v<T, std::string>) {
        size_t length;
        char *text = json_text(&length);
        T copy(text, length);
        free(text);
        return copy;
    } else {
        T items;
        for (json_open(); json_has_more();) items.push_back(json_value<typename T::value_type>());
        return items;
    }
}

template <class T, class = void> constexpr bool is_pair = false;
template <class T> constexpr bool is_pair<T, std::void_t<typename T::first_type>> = true;
template <class T, class = void> constexpr bool is_hashed = false;
template <class T> constexpr bool is_hashed<T, std::void_t<typename T::hasher>> = true;

template <class T> void show_value(const T &value) {
    if constexpr (std::is_floating_point_v<T>) {
        show_fraction(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        show_integer(static_cast<long long>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
        show_text(std::string_view(value).data(), std::string_view(value).size());
    } else if constexpr (is_pair<T>) {
        show_value(value.first);
        show_value(value.second);
    } else if constexpr (is_hashed<T>) {
        std::vector<const typename T::value_type *> sorted;
        for (const auto &item : value) sorted.push_back(&item);
        std::sort(sorted.begin(), sorted.end(), [](auto a, auto b) { return *a < *b; });
        show_integer(static_cast<long long>(sorted.size()));
        for (auto item : sorted) show_value(*item);
    } else if constexpr (std::is_same_v<T, std::vector<unsigned char>>) {
        show_text(reinterpret_cast<const char *>(value.data()), value.size());
    } else {
        show_integer(static_cast<long long>(value.size()));
        for (const auto &item : value) show_value<typename T::value_type>(item);
    }
}
