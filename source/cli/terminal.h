// Text for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::cli {

/// Someone else's text, with whatever a terminal would obey, or that is not UTF-8, written as an escape.
std::string plain(std::string_view input);
/// The same, but line ends stay.
std::string plainLines(std::string_view input);

/// "1.5 GiB", "12.3 ms"
std::string describeBytes(double bytes);
std::string describeTime(double nanoseconds);

/// The numbers are those of ECMA-48.
enum class Style : uint8_t { Bold = 1, Red = 31, Green = 32, Yellow = 33 };

/// Whether the descriptor is a terminal that can do more than print lines.
bool isTerminal(int descriptor);
bool wantsColour(int descriptor);
/// The bare text in a pipe, and under NO_COLOR.
std::string styled(int descriptor, Style style, std::string_view words);

/// The first row is the heading. The first `numeric` columns are set flush right.
std::string tabulate(const std::vector<std::vector<std::string>> &rows, size_t numeric);

/// While it lives, a terminal's last line says what is being done.
class Progress {
public:
    explicit Progress(std::string_view doing);
    Progress(const Progress &) = delete;
    Progress &operator=(const Progress &) = delete;
    ~Progress();
};

} // namespace nadir::cli
