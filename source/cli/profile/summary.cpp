#include "cli/profile/summary.h"

#include "base/text.h"
#include "cli/terminal.h"

#include <unistd.h>

namespace nadir::cli {
namespace {

Json sortedBy(const char *key, std::vector<Json> rows) {
    std::ranges::sort(rows, std::greater(), [&](const Json &row) { return row[key].get<double>(); });
    return rows;
}

Json timesAsJson(const std::map<std::string, Summary::Times> &all) {
    std::vector<Json> rows;
    for (const auto &[name, times] : all)
        if (times.calls + times.untimed != 0)
            rows.push_back({{"name", name},
                            {"calls", times.calls + times.untimed},
                            {"untimed_calls", times.untimed},
                            {"total_ns", times.total},
                            {"min_ns", std::min(times.shortest, times.longest)},
                            {"max_ns", times.longest}});
    return sortedBy("total_ns", std::move(rows));
}

std::string wordsOf(const Json &string) {
    return plain(string.get<std::string>());
}

/// Most of the name of a SYCL kernel is the parameters of the lambdas around it, or of the library's
/// templates.
std::string shortName(const Json &name) {
    std::string whole = wordsOf(name);
    const bool isLambda = whole.find("{lambda(") != std::string::npos;
    const auto [opening, closing] =
        whole.starts_with("sycl::") && !isLambda ? std::pair('<', '>') : std::pair('(', ')');
    if (!isLambda && opening == '(')
        return whole;
    std::string result;
    int depth = 0;
    for (const char c : whole) {
        depth += c == opening ? 1 : 0;
        // The first argument of such a template is the user's name for the kernel.
        if (depth == 0 || (opening == '<' && result.find(',') == std::string::npos))
            result += c;
        depth -= c == closing && depth > 0 ? 1 : 0;
    }
    for (const std::string_view noise : {"::operator const", "_V1::"})
        for (size_t at = 0; (at = result.find(noise, at)) != std::string::npos;)
            result.erase(at, noise.size());
    return result.ends_with(',') ? result + " ...>" : result;
}

std::string percentOf(const Json &row, const char *key, double whole) {
    return text("{:.1f}%", whole > 0 ? 100 * row[key].get<double>() / whole : 0);
}

double sumOf(const Json &rows, const char *key) {
    double sum = 0;
    for (const Json &row : rows)
        sum += row[key].get<double>();
    return sum;
}

template <class Describe>
std::string section(std::string_view title, std::vector<std::string> heading, size_t numeric,
                    const Json &rows, size_t most, Describe describe) {
    if (rows.empty())
        return "";
    std::vector<std::vector<std::string>> table{std::move(heading)};
    for (size_t row = 0; row < std::min(rows.size(), most); ++row)
        table.push_back(describe(rows[row]));
    return text("\n{}\n{}{}", styled(STDERR_FILENO, Style::Bold, title), tabulate(table, numeric),
                rows.size() > most ? text("  and {} more\n", rows.size() - most) : "");
}

std::string timesSection(std::string_view title, const Json &rows, size_t most) {
    const double whole = sumOf(rows, "total_ns");
    return section(title, {"Share", "Total", "Calls", "Mean", "Min", "Max", "Name"}, 6, rows, most,
                   [&](const Json &row) {
                       const auto untimed = row["untimed_calls"].get<uint64_t>();
                       const double timed =
                           std::max(row["calls"].get<double>() - static_cast<double>(untimed), 1.0);
                       return std::vector{percentOf(row, "total_ns", whole),
                                          describeTime(row["total_ns"]),
                                          row["calls"].dump(),
                                          describeTime(row["total_ns"].get<double>() / timed),
                                          describeTime(row["min_ns"]),
                                          describeTime(row["max_ns"]),
                                          shortName(row["name"]) +
                                              (untimed != 0 ? text(" ({} calls not timed)", untimed) : "")};
                   });
}

std::string linesSection(const Json &rows, size_t most) {
    const double whole = sumOf(rows, "samples");
    const bool hasLines = std::ranges::any_of(rows, [](const Json &row) { return !row["line"].is_null(); });
    const std::string table = section(
        hasLines ? "Hot lines" : "Hot instructions", {"Share", "Samples", "Where", "Kernel"}, 2, rows, most,
        [&](const Json &row) {
            const std::filesystem::path file = row["line"].is_null() ? "" : row["file"].get<std::string>();
            return std::vector{percentOf(row, "samples", whole), row["samples"].dump(),
                               file.empty()
                                   ? text("{}{:#x}", wordsOf(row["kernel"]).empty() ? "" : "+",
                                          row["offset"].get<uint64_t>())
                                   : text("{}:{}", plain(file.filename().native()), row["line"].dump()),
                               shortName(row["kernel"])};
        });
    return table +
           (rows.empty() || hasLines ? "" : "  On the host, kernels built with -O2 -g give source lines.\n");
}

std::vector<std::string> describeCounter(const Json &row) {
    const auto value = row["value"].get<double>();
    const std::string unit = wordsOf(row["unit"]);
    return {row["pid"].dump(), wordsOf(row["device"]),
            unit == "ns" ? describeTime(value)
            : unit == "bytes"
                ? describeBytes(value)
                : text("{:.{}f} {}", value, row["kind"] == "sum" ? 0 : 2, unit == "number" ? "" : unit),
            wordsOf(row["name"]) + (row["kind"] == "sum" ? "" : " (mean)")};
}

} // namespace

Json toJson(const Summary &summary) {
    std::vector<Json> lines;
    for (const auto &[spot, samples] : summary.samples) {
        const bool hasLine = !spot.file.empty();
        lines.push_back({{"kernel", spot.function},
                         {"file", hasLine ? Json(spot.file) : Json()},
                         {"line", hasLine ? Json(spot.position) : Json()},
                         {"offset", hasLine ? Json() : Json(spot.position)},
                         {"samples", std::llround(samples)}});
    }
    Json counters = Json::array();
    for (const auto &[process, counter] : summary.counters)
        counters.push_back(
            {{"pid", process},
             {"device", counter.device},
             {"name", counter.name},
             {"unit", counter.unit},
             {"kind", counter.addsUp ? "sum" : "mean"},
             {"value", counter.addsUp ? counter.sum : counter.sum / std::max(counter.duration, 1.0)}});
    return {{"processes", summary.processes},
            {"kernels", timesAsJson(summary.kernels)},
            {"transfers", timesAsJson(summary.transfers)},
            {"hot_lines", sortedBy("samples", std::move(lines))},
            {"counters", counters},
            {"notes", summary.notes}};
}

std::string toReport(const Json &summary, size_t rows) {
    Json counted = Json::array();
    std::ranges::copy_if(summary["counters"], std::back_inserter(counted),
                         [](const Json &row) { return row["value"] != 0; });
    std::string report =
        timesSection("Time by kernel", summary["kernels"], rows) +
        timesSection("Copies and fills", summary["transfers"], rows) +
        linesSection(summary["hot_lines"], rows) +
        section("Counters", {"PID", "Device", "Value", "Name"}, 3, counted, rows, describeCounter);
    if (summary["kernels"].empty())
        report += summary["processes"] == 0 ? "\nThe program has not used Level Zero.\n"
                                            : "\nThe program has run no kernel.\n";
    for (const Json &note : summary["notes"])
        report += text("\n{}\n", wordsOf(note));
    return report;
}

} // namespace nadir::cli
