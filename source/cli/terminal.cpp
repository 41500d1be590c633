#include "cli/terminal.h"

#include "base/text.h"
#include "os_interface/process.h"

#include <unistd.h>

#include <array>
#include <iostream>

namespace nadir::cli {
namespace {

std::string inUnits(double value, double step, std::span<const char *const> units) {
    size_t unit = 0;
    for (; unit + 1 < units.size() && value >= step; ++unit)
        value /= step;
    return text("{:.{}f} {}", value, unit == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2, units[unit]);
}

} // namespace

std::string plain(std::string_view input) {
    const std::string quoted = text("{:?}", input);
    std::string result;
    // Outside quotes, a quote or a backslash needs no escape.
    for (size_t at = 1; at + 1 < quoted.size(); ++at) {
        if (quoted[at] == '\\' && (quoted[at + 1] == '"' || quoted[at + 1] == '\\'))
            ++at;
        result += quoted[at];
    }
    return result;
}

std::string plainLines(std::string_view input) {
    std::string result;
    for (size_t end = 0; (end = input.find('\n')) != std::string_view::npos; input.remove_prefix(end + 1))
        result += plain(input.substr(0, end)) + '\n';
    return result + plain(input);
}

std::string describeBytes(double bytes) {
    return inUnits(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string describeTime(double nanoseconds) {
    return inUnits(nanoseconds, 1000, std::array{"ns", "us", "ms", "s"});
}

bool isTerminal(int descriptor) {
    const std::string kind = os::environmentVariable("TERM");
    return isatty(descriptor) != 0 && !kind.empty() && kind != "dumb";
}

bool wantsColour(int descriptor) {
    return isTerminal(descriptor) && os::environmentVariable("NO_COLOR").empty();
}

std::string styled(int descriptor, Style style, std::string_view words) {
    return wantsColour(descriptor) ? text("\x1b[{}m{}\x1b[0m", static_cast<int>(style), words)
                                   : std::string(words);
}

std::string tabulate(const std::vector<std::vector<std::string>> &rows, size_t numeric) {
    std::vector<size_t> widths(rows.front().size());
    for (const auto &row : rows)
        for (size_t column = 0; column + 1 < row.size() || column < numeric; ++column)
            widths[column] = std::max(widths[column], row[column].size());
    std::string table;
    for (const auto &row : rows) {
        for (size_t column = 0; column < row.size(); ++column)
            table += column < numeric ? text("  {:>{}}", row[column], widths[column])
                                      : text("  {:<{}}", row[column], widths[column]);
        table += '\n';
    }
    return table;
}

Progress::Progress(std::string_view doing) {
    constexpr size_t narrowestTerminal = 70;
    if (isTerminal(STDERR_FILENO))
        std::cerr << plain(doing).substr(0, narrowestTerminal) << "...\r";
}

Progress::~Progress() {
    if (isTerminal(STDERR_FILENO))
        std::cerr << "\x1b[K";
}

} // namespace nadir::cli
