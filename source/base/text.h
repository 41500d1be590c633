// Formatting and splitting text.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nadir {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with the formatter compiled once instead of in every file.
template <class... Arguments>
std::string text(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    return formatArguments(pattern, fmt::make_format_args(arguments...));
}

inline constexpr std::string_view whitespace = " \t\r\n";

std::string_view trim(std::string_view input);
std::string lowercase(std::string_view input);

/// The pieces between any of `separators`, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view input, std::string_view separators);

/// Someone else's text in quotes, with control characters escaped, cut where it is very long.
std::string quote(std::string_view input);

/// The whole of `input` as a number, white space aside. An integer may have a `base`.
template <class Number, class... Base>
std::optional<Number> parseNumber(std::string_view input, Base... base) {
    input = trim(input);
    Number value{};
    const auto [end, error] = std::from_chars(input.begin(), input.end(), value, base...);
    return error == std::errc{} && end == input.end() ? std::optional(value) : std::nullopt;
}

/// The same in hexadecimal, with or without "0x".
template <class Number>
std::optional<Number> parseHex(std::string_view input) {
    input = trim(input);
    return parseNumber<Number>(input.substr(input.starts_with("0x") ? 2 : 0), 16);
}

/// Copies as much as fits, and always ends it with a null (unless `to` is empty).
void copyText(std::span<char> to, std::string_view from) noexcept;

} // namespace nadir
