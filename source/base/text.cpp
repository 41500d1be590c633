#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace nadir {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

std::string_view trim(std::string_view input) {
    const size_t first = input.find_first_not_of(whitespace);
    if (first == std::string_view::npos)
        return {};
    return input.substr(first, input.find_last_not_of(whitespace) - first + 1);
}

std::string lowercase(std::string_view input) {
    std::string result(input);
    // Not std::tolower, which follows the application's locale.
    for (char &c : result)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return result;
}

std::vector<std::string_view> split(std::string_view input, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start < input.size();) {
        const size_t end = std::min(input.find_first_of(separators, start), input.size());
        if (const std::string_view piece = trim(input.substr(start, end - start)); !piece.empty())
            pieces.push_back(piece);
        start = end + 1;
    }
    return pieces;
}

std::string quote(std::string_view input) {
    constexpr size_t longest = 200;
    return text("{:?}{}", input.substr(0, longest), input.size() > longest ? "..." : "");
}

void copyText(std::span<char> to, std::string_view from) noexcept {
    if (!to.empty())
        to[from.copy(to.data(), to.size() - 1)] = '\0';
}

} // namespace nadir
